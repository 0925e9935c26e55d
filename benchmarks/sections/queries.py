"""Ten neighbours of each word, from the binary file of the skip-gram vectors."""

from itertools import cycle, islice
from pathlib import Path

import wv_cli
from benchmarks.bench import Bench
from benchmarks.process import Failed, Run, peer_script
from benchmarks.report import mib, note, row, seconds, speed_up, summarise, table

COLUMNS = ("Queries", "gensim", "`wv`", "Speed-up", "gensim's MiB", "`wv`'s MiB")
MANY = 10_000


def check_same_cosines(ours: Run, theirs: Run) -> None:
    """Words that tie may change places, but the cosine at each rank may not change."""
    mine, other = (
        [float(line.rpartition("\t")[2]) for line in run.out.split("\n")[:-1]]
        for run in (ours, theirs)
    )
    if len(mine) != len(other) or max(abs(a - b) for a, b in zip(mine, other, strict=True)) > 1e-4:
        raise Failed("wv and gensim found different neighbours")


def compare(
    bench: Bench, case: str, words: list[str] | None, vectors: Path, copy: Path | None = None
) -> tuple[Run, Run]:
    """Ask gensim about `vectors`, and wv about them or their copy; without words, about all."""
    stdin, flags = "".join(f"{word}\n" for word in words or ()), [] if words else ["--all"]
    peer = bench.measure_peer([*peer_script("gensim_similar"), vectors, *flags], stdin)
    ours = bench.measure(["wv", "similar", copy or vectors, *flags], stdin)
    check_same_cosines(ours, peer)
    row(case, seconds(peer), seconds(ours), speed_up(ours, peer), mib(peer), mib(ours))
    return peer, ours


def run(bench: Bench) -> None:
    vectors = bench.wv_train(runs=1).vectors
    vocabulary = wv_cli.load(vectors).words
    words = list(islice(cycle(vocabulary), MANY))
    table(*COLUMNS)
    compare(bench, "one", words[-1:], vectors)
    runs = compare(bench, f"{MANY:,}, piped", words, vectors)
    note(f"The file has {len(vocabulary):,} words. Both programs give the same cosines, to 1e-4.")
    summarise(f"the neighbours of {MANY:,} words", "gensim", *runs, "the same cosines")
