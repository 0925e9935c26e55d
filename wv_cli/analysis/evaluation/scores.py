"""Scoring vectors on analogy questions and on human ratings of similarity."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wv_cli.analysis.evaluation.test_sets import Ratings, Section
from wv_cli.base.errors import DataError
from wv_cli.base.progress import stage
from wv_cli.base.words import some_of
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.matrices import paired_cosines
from wv_cli.vectors.search.answers import Answer, answers
from wv_cli.vectors.search.queries import Query


@dataclass(frozen=True)
class Score:
    section: str
    metric: str
    value: float
    covered: int
    total: int


@dataclass(frozen=True)
class Hits:
    """Right answers, among the questions whose four words are known, among all questions."""

    correct: int = 0
    covered: int = 0
    total: int = 0

    def __add__(self, other: "Hits") -> "Hits":
        return Hits(
            self.correct + other.correct, self.covered + other.covered, self.total + other.total
        )

    @property
    def accuracy(self) -> float:
        return self.correct / max(self.covered, 1)


class FoldedWords:
    """The first `top` words, under a case rule. Of words that fold together the earliest wins."""

    def __init__(self, vectors: Embedding, top: int | None, fold: Callable[[str], str]) -> None:
        self.vectors, self.fold = vectors, fold
        self.keys = [fold(word) for word in vectors.words[:top]]
        self._rows = {key: row for row, key in reversed(list(enumerate(self.keys)))}
        self.among = np.arange(len(self.keys)) if len(self.keys) < len(vectors) else None

    def rows(self, words: Sequence[str]) -> list[int] | None:
        """None unless every word is known."""
        keys = [self.fold(word) for word in words]
        return [self._rows[key] for key in keys] if all(k in self._rows for k in keys) else None

    def question(self, words: Sequence[str]) -> list[int] | None:
        """Its three words and those of its answers that are known; None without four."""
        right = [word for word in words[3:] if self.fold(word) in self._rows]
        return self.rows([*words[:3], *right]) if right else None

    def advice(self, items: Iterable[Sequence[str]]) -> str:
        unknown = [word for item in items for word in item if self.fold(word) not in self._rows]
        if any(" " in word for word in unknown):
            return f"unknown are {some_of(unknown, 3)}; --rename-spaced puts _ for their spaces"
        return (
            f"unknown are {some_of(unknown, 3)}; " if unknown else ""
        ) + "check the language, case and --top"


def keeping_case(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def ignoring_case(word: str) -> str:
    return keeping_case(word).upper()


# Picks the predicted word's key from the best five answers, given the question's own keys.
Predict = Callable[[Answer, Sequence[str], Sequence[str]], str | None]


def _first_new_word(answer: Answer, keys: Sequence[str], given: Sequence[str]) -> str | None:
    """gensim's rule: pass over the question's own words in another case."""
    return next((keys[row] for row, _ in answer if keys[row] not in given), None)


def count_hits(
    vocabulary: FoldedWords, section: Section, predict: Predict = _first_new_word, threads: int = 1
) -> Hits:
    known = [rows for rows in map(vocabulary.question, section.questions) if rows]
    keys = vocabulary.keys
    correct = 0
    queries = [Query((b, c), (a,)) for a, b, c, *_ in known]
    found = answers(vocabulary.vectors, queries, 5, "add", vocabulary.among, threads)
    with stage("Answering", len(known), "questions") as advance:
        for rows, answer in zip(known, found, strict=True):
            words = [keys[row] for row in rows]
            correct += predict(answer, keys, words[:3]) in words[3:]
            advance(1)
    return Hits(correct, len(known), len(section.questions))


def _ranks(values: Any) -> Any:
    """Ranks from 1; equal values share their mean rank."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _rating_scores(vocabulary: FoldedWords, ratings: Ratings, name: str) -> list[Score]:
    rows = list(map(vocabulary.rows, ratings.pairs))
    human = [score for score, pair in zip(ratings.scores, rows, strict=True) if pair]
    known = np.array([pair for pair in rows if pair], np.intp).reshape(-1, 2)
    cosines = paired_cosines(vocabulary.vectors, known[:, 0], known[:, 1]).round(12)
    if len(set(human)) < 2 or len(set(cosines)) < 2:
        raise DataError(
            f"{name}: {len(known)} of {len(rows)} pairs are in the vocabulary, and a correlation "
            f"needs two that differ in both score and cosine; {vocabulary.advice(ratings.pairs)}"
        )
    spearman = float(np.corrcoef(_ranks(human), _ranks(cosines))[0, 1])
    return [Score("all", "spearman", spearman, len(known), len(rows))]


def _analogy_scores(
    vocabulary: FoldedWords, sections: list[Section], name: str, threads: int
) -> list[Score]:
    hits = [
        (section.name, count_hits(vocabulary, section, threads=threads)) for section in sections
    ]
    whole = sum((part for _, part in hits), Hits())
    if not whole.covered:
        raise DataError(
            f"{name}: 0 of {whole.total} questions have all four words in the vocabulary; "
            + vocabulary.advice(q for section in sections for q in section.questions)
        )
    return [
        Score(section, "accuracy", part.accuracy, part.covered, part.total)
        for section, part in [*hits, ("all", whole)]
        if section
    ]


def evaluate(
    vocabulary: FoldedWords, test_set: list[Section] | Ratings, name: str, threads: int = 1
) -> list[Score]:
    if isinstance(test_set, Ratings):
        return _rating_scores(vocabulary, test_set, name)
    return _analogy_scores(vocabulary, test_set, name, threads)
