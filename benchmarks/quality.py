"""Three quality scores, by gensim's evaluators on the test sets that gensim ships."""

from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from gensim.models import KeyedVectors
from gensim.test.utils import datapath

ANALOGIES = Path(datapath("questions-words.txt"))
ANALOGY_WORDS = 30_000


class Quality(NamedTuple):
    google: float
    wordsim: float
    simlex: float

    @property
    def q(self) -> float:
        return mean(self)


@cache
def score(path: Path) -> Quality:
    binary = path.suffix == ".bin"
    vectors = KeyedVectors.load_word2vec_format(path, binary=binary, unicode_errors="replace")
    accuracy, _ = vectors.evaluate_word_analogies(ANALOGIES, restrict_vocab=ANALOGY_WORDS)

    def spearman(name: str) -> float:
        return float(vectors.evaluate_word_pairs(datapath(name))[1].statistic)

    return Quality(accuracy, spearman("wordsim353.tsv"), spearman("simlex999.txt"))
