"""`wv embed` with other options, beside fse, and on the corpus ten times over."""

from benchmarks.bench import Bench
from benchmarks.process import Absent, find, peer_script
from benchmarks.report import note, speed_up, timing_row, timing_table
from benchmarks.sections.embed import difference

TIMES = 10


def run(bench: Bench) -> None:
    vectors, corpus = bench.wv_train(runs=1).vectors, bench.corpus
    means, other = bench.scratch / "wv.npy", bench.scratch / "other.npy"
    embed = ["wv", "embed", vectors, "--threads", bench.threads]

    timing_table("Beside `wv embed`")
    ours = bench.measure([*embed, corpus, "-o", means])
    timing_row("`wv embed`", ours)
    for flags in (["--weight", "sif"], ["--lowercase", "--strip-punctuation"]):
        timing_row(
            f"with `{' '.join(flags)}`", bench.measure([*embed, corpus, *flags, "-o", other])
        )
    text = corpus.read_bytes().rstrip(b"\n") + b"\n"
    for shape, once in (("lines", text), ("one line", text.replace(b"\n", b" "))):
        (path := bench.scratch / f"ten as {shape}.txt").write_bytes(once * TIMES)
        ten = bench.measure([*embed, path, "-o", other], runs=1)
        growth = f"{ten.seconds / ours.seconds:.1f}× time, {ten.mib / ours.mib - 1:+.0%} memory"
        timing_row(f"ten times, as {shape}", ten, growth)
        path.unlink()
    try:
        python = find("fse-python", install="pip install fse")
    except Absent as absent:
        # On Python 3.11, fse 1.0.0 needs `requests`, and `cython fse/models/average_inner.pyx`.
        note(f"Skipped: {absent} fse-python must start the Python that has it.")
    else:
        script = peer_script("fse_embed")[-1]
        fse = bench.measure_peer([python, script, vectors, corpus, other, bench.threads])
        difference(means, other)
        timing_row("fse, `Average`", fse, f"{speed_up(ours, fse)} time")
    other.unlink()
