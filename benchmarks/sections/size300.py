"""Skip-gram at size 300."""

from benchmarks.bench import Bench
from benchmarks.report import TrainingTable


def run(bench: Bench) -> None:
    table = TrainingTable("gensim skip-gram, size 300", bench.gensim_train(vector_size=300))
    table.add_wv(bench, "--size", 300)
