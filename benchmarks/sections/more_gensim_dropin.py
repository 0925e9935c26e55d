"""As gensim-dropin, for CBOW, hierarchical softmax and subwords."""

from benchmarks.bench import Bench
from benchmarks.report import table
from benchmarks.sections.gensim_dropin import compare
from benchmarks.sections.training import COLUMNS


def run(bench: Bench) -> None:
    table(*COLUMNS)
    compare(bench, "`Word2Vec()`", "Word2Vec")
    compare(bench, "`Word2Vec(hs=1, negative=0)`", "Word2Vec", hs=1, negative=0)
    compare(bench, "`FastText(sg=1)`", "FastText", sg=1)
