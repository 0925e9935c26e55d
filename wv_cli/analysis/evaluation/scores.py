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
from wv_cli.vectors.encoder import composed
from wv_cli.vectors.lookup import find
from wv_cli.vectors.search.answers import Answer, answers
from wv_cli.vectors.search.queries import Query, Term, paired_cosines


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

    def __init__(
        self, vectors: Embedding, top: int | None, fold: Callable[[str], str], compose: bool = False
    ) -> None:
        self.vectors, self.fold, self._compose = vectors, fold, compose
        self.composed: dict[str, Term | None] = {}
        self.keys = [fold(word) for word in vectors.words[:top]]
        self._rows = {key: row for row, key in reversed(list(enumerate(self.keys)))}
        self.among = np.arange(len(self.keys)) if len(self.keys) < len(vectors) else None

    def _term(self, word: str) -> Term | None:
        if (row := self._rows.get(self.fold(word))) is not None or not self._compose:
            return row
        if word not in self.composed:
            lowered = word if self.fold("a") != self.fold("A") else word.lower()
            row = find(self.vectors, lowered)  # past `top`
            self.composed[word] = composed(self.vectors, lowered) if row is None else row
        return self.composed[word]

    def terms(self, words: Sequence[str]) -> list[Term] | None:
        """None unless every word has a vector."""
        terms = [term for term in map(self._term, words) if term is not None]
        return terms if len(terms) == len(words) else None

    def can_ask(self, question: Sequence[str]) -> bool:
        """An answer must be in the vocabulary, or it could not be given."""
        return any(self.fold(word) in self._rows for word in question[3:]) and bool(
            self.terms(question[:3])
        )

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
    known, keys, correct = list(filter(vocabulary.can_ask, section.questions)), vocabulary.keys, 0
    asked = filter(None, (vocabulary.terms(question[:3]) for question in known))
    queries = [Query((b, c), (a,)) for a, b, c in asked]
    found = answers(vocabulary.vectors, queries, 5, "add", vocabulary.among, threads)
    with stage("Answering", len(known), "questions") as advance:
        for question, answer in zip(known, found, strict=True):
            words = list(map(vocabulary.fold, question))
            correct += predict(answer, keys, words[:3]) in words[3:]
            advance(1)
    return Hits(correct, len(known), len(section.questions))


def _ranks(values: Any) -> Any:
    """Ranks from 1; equal values share their mean rank."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _rating_scores(vocabulary: FoldedWords, ratings: Ratings, name: str) -> list[Score]:
    rows = list(map(vocabulary.terms, ratings.pairs))
    human = [score for score, pair in zip(ratings.scores, rows, strict=True) if pair]
    known = [pair for pair in rows if pair]
    cosines = paired_cosines(
        vocabulary.vectors, [a for a, _ in known], [b for _, b in known]
    ).round(12)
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
