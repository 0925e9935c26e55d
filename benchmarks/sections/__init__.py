"""One file per section, each with a `run(bench)` that prints its table as it measures."""
