"""CBOW: wv at its default rate, gensim at the original's 0.05."""

from benchmarks.bench import Bench
from benchmarks.report import TrainingTable


def run(bench: Bench) -> None:
    table = TrainingTable("gensim CBOW", bench.gensim_train(sg=0, alpha=0.05))
    table.add_wv(bench, "--model", "cbow")
