"""CBOW: wv at its default rate, gensim at the original's 0.05."""

from benchmarks.bench import Bench
from benchmarks.report import TrainingTable


def run(bench: Bench) -> None:
    table = TrainingTable("gensim CBOW", bench.gensim_train(sg=0, alpha=0.05))
    table.add_wv(bench, "--model", "cbow")
    for rate in (0.075, 0.15):  # the paper's rate for this gradient, and twice that
        flags = ("--model", "cbow", "--cbow-gradient", "corrected", "--alpha", rate)
        table.add(f"`wv train {' '.join(map(str, flags))}`", bench.wv_train(*flags, runs=1))
