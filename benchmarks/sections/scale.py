"""The corpus ten times over, as lines and as one line. Min-count 50 keeps the job's vocabulary."""

from benchmarks.bench import MIN_COUNT, Bench
from benchmarks.process import Failed, peer_script
from benchmarks.report import speed_up, timing_row, timing_table

TIMES = 10


def run(bench: Bench) -> None:
    text = bench.corpus.read_bytes().rstrip(b"\n") + b"\n"
    lines, one_line = bench.scratch / "lines.txt", bench.scratch / "one-line.txt"
    lines.write_bytes(text * TIMES)
    one_line.write_bytes(text.replace(b"\n", b" ") * TIMES)
    shapes = {"ten times": lines, f"one line of {len(text) * TIMES / 1e6:.0f} MB": one_line}

    timing_table("Speed ÷ Counter's")
    counter = bench.measure_peer([*peer_script("counter_vocab"), lines])
    timing_row("Python `Counter`, ten times", counter)
    for shape, path in shapes.items():
        ours = bench.measure(["wv", "vocab", path])
        if ours.out != counter.out:
            raise Failed(f"wv vocab and Counter disagree on the corpus as {shape}")
        timing_row(f"`wv vocab`, {shape}", ours, speed_up(ours, counter))

    timing_table("Beside the corpus once")
    once = bench.wv_train().run
    timing_row("`wv train`, once", once)
    flags = ["--min-count", MIN_COUNT * TIMES, "--threads", bench.threads]
    for shape, path in shapes.items():
        ours = bench.measure(["wv", "train", path, *flags, "-o", bench.scratch / "ten.bin"], runs=1)
        growth = f"{ours.seconds / once.seconds:.1f}× time, {ours.mib / once.mib - 1:+.0%} memory"
        timing_row(f"`wv train`, {shape}", ours, growth)
        path.unlink()
