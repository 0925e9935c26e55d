"""Skip-gram with hierarchical softmax and no negatives."""

from benchmarks.bench import Bench
from benchmarks.report import TrainingTable


def run(bench: Bench) -> None:
    table = TrainingTable("gensim hierarchical softmax", bench.gensim_train(hs=1, negative=0))
    table.add_wv(bench, "--hs", "--negative", 0)
