"""Ten neighbours of each word, on the vectors of the skip-gram job."""

from itertools import cycle, islice
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.process import Failed, Run, peer_script, run_once
from benchmarks.report import speed_up, timing_row, timing_table


def check_same_cosines(ours: Run, theirs: Run) -> None:
    """Words that tie may change places, but the cosine at each rank may not change."""
    mine, other = (
        [float(line.rpartition("\t")[2]) for line in run.out.split("\n")[:-1]]
        for run in (ours, theirs)
    )
    if len(mine) != len(other) or max(abs(a - b) for a, b in zip(mine, other, strict=True)) > 1e-4:
        raise Failed("wv and gensim found different neighbours")


def compare(bench: Bench, case: str, words: list[str] | None, vectors: Path, *copies: Path) -> None:
    """Ask gensim about `vectors`, and wv about them and each copy; without words, about all."""
    stdin, flags = "".join(f"{word}\n" for word in words or ()), [] if words else ["--all"]
    peer = bench.measure_peer([*peer_script("gensim_similar"), vectors, *flags], stdin)
    timing_row(f"gensim, {case}, `{vectors.suffix}`", peer)
    for path in (vectors, *copies):
        ours = bench.measure(["wv", "similar", path, *flags], stdin)
        check_same_cosines(ours, peer)
        timing_row(f"wv, {case}, `{path.suffix}`", ours, speed_up(ours, peer))


def run(bench: Bench) -> None:
    binary, text = bench.wv_train(runs=1).vectors, bench.scratch / "queried.txt"
    run_once(["wv", "export", binary, "-o", text])
    with text.open(encoding="utf-8") as rows:
        words = [row.partition(" ")[0] for row in islice(rows, 1, 10_001)]
    timing_table("Speed ÷ gensim's")
    compare(bench, "one query", words[-1:], binary)
    compare(bench, "one query", words[-1:], text)
    compare(bench, "10,000 piped queries", list(islice(cycle(words), 10_000)), binary)
    compare(bench, "every word (`--all`)", None, binary)
