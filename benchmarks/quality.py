"""Three scores by gensim's evaluators and test sets, and how far two models agree."""

from functools import cache
from pathlib import Path
from statistics import fmean, mean
from typing import NamedTuple

from gensim.models import KeyedVectors
from gensim.test.utils import datapath

ANALOGIES = Path(datapath("questions-words.txt"))
ANALOGY_WORDS = 30_000
COMPARED_WORDS, NEIGHBOURS = 2000, 10


class Quality(NamedTuple):
    google: float
    wordsim: float
    simlex: float

    @property
    def q(self) -> float:
        return mean(self)


def _loaded(path: Path) -> KeyedVectors:
    binary = path.suffix == ".bin"
    return KeyedVectors.load_word2vec_format(path, binary=binary, unicode_errors="replace")


def shared_neighbours(one: Path, other: Path) -> float:
    """Return how many of a frequent word's nearest neighbours both models give, on average."""
    models = _loaded(one), _loaded(other)

    def shared(word: str) -> int:
        first, second = (dict(each.most_similar(word, topn=NEIGHBOURS)) for each in models)
        return len(first.keys() & second.keys())

    return fmean(map(shared, models[0].index_to_key[:COMPARED_WORDS]))


@cache
def score(path: Path) -> Quality:
    vectors = _loaded(path)
    accuracy, _ = vectors.evaluate_word_analogies(ANALOGIES, restrict_vocab=ANALOGY_WORDS)

    def spearman(name: str) -> float:
        return float(vectors.evaluate_word_pairs(datapath(name))[1].statistic)

    return Quality(accuracy, spearman("wordsim353.tsv"), spearman("simlex999.txt"))
