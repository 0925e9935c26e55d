"""The mean of the skip-gram vectors of each line of the corpus, written as `.npy`."""

from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.process import Failed, peer_script
from benchmarks.report import mib, note, row, seconds, speed_up, summarise, table


def difference(ours: Path, theirs: Path) -> float:
    mine, other = np.load(ours), np.load(theirs)
    if mine.shape != other.shape or not (largest := float(np.abs(mine - other).max())) < 1e-4:
        raise Failed(f"wv and {theirs.stem} gave different vectors")
    return largest


def run(bench: Bench) -> None:
    vectors, corpus = bench.wv_train(runs=1).vectors, bench.corpus
    ours_at, theirs_at = bench.scratch / "wv.npy", bench.scratch / "gensim.npy"
    ours = bench.measure(
        ["wv", "embed", vectors, "--threads", bench.threads, corpus, "-o", ours_at]
    )
    gensim = bench.measure_peer([*peer_script("gensim_embed"), vectors, corpus, theirs_at])
    largest = difference(ours_at, theirs_at)
    table("Program", "Time", "Speed-up", "MiB")
    row("`wv embed`", seconds(ours), speed_up(ours, gensim), mib(ours))
    row("gensim's `get_mean_vector`", seconds(gensim), "", mib(gensim))
    note(f"The largest difference between their numbers is {largest:.0e}.")
    lines = len(np.load(ours_at, mmap_mode="r"))
    summarise(f"a vector for each of {lines:,} lines", "gensim", gensim, ours, "the same vectors")
