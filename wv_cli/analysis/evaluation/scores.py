"""Scoring vectors on analogy questions and on human ratings of similarity."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.evaluation.test_sets import IF_BILINGUAL, Ratings, RelatedPairs, Section
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.wording import some_of
from wv_cli.search.index import Answer
from wv_cli.search.neighbours import answers
from wv_cli.search.queries import Query, paired_cosines
from wv_cli.vectors.lookup import Lookup
from wv_cli.vectors.model import Model, Term

WHOLE = "all"  # the section that is a file's total
Drawn = NDArray[np.intp] | slice

_PART_OF_SPEECH = r"[nvjars]|noun|propn|verb|adj|adv|(?:nn|vb|jj|rb)[a-z]{0,2}"
_TAGGED = re.compile(rf"(.+)[-_/|.#:](?:{_PART_OF_SPEECH})(?:[.#]\d+)?", re.IGNORECASE)  # sun-n
_SUFFIXED = re.compile(r"(.+)[-_/|.#:]([A-Za-z]{1,4})")  # sun-en, if all have the same
_PAIRS_OF_BATS = 50


@dataclass(frozen=True)
class Measure:
    """One model's score on one section, as a function of the cases that a bootstrap draws."""

    section: str
    metric: str
    covered: int
    total: int
    cases: int
    value_on: Callable[[Drawn], float]


def hit_rate(
    section: str, metric: str, hits: NDArray[Any], trials: NDArray[Any], total: int
) -> Measure:
    """`hits` and `trials` have a number for each case."""

    def rate(drawn: Drawn) -> float:
        return float(hits[drawn].sum() / max(trials[drawn].sum(), 1))

    return Measure(section, metric, int(trials.sum()), total, len(hits), rate)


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


def _without_tags(words: set[str]) -> dict[str, str]:
    """Return each word's bare form; empty unless every word has a tag."""
    found = [match for word in words if (match := _TAGGED.fullmatch(word))]
    if len(found) < len(words):
        found = [match for word in words if (match := _SUFFIXED.fullmatch(word))]
        if len(found) < len(words) or len({match[2] for match in found}) > 1:
            return {}
    return {match[0]: match[1] for match in found}


class ScoredModel:
    """A model's first `top` words, under a rule for case. With `compose`, unseen words too."""

    def __init__(
        self, vectors: Model, top: int | None, fold: Callable[[str], str], compose: bool = False
    ) -> None:
        self.vectors, self.fold, self._compose = vectors, fold, compose
        self.composed: dict[str, Term | None] = {}
        lookup = Lookup(vectors.words[:top], {}, fold)
        self.keys, self._find, self._untagged = lookup.words, lookup.row, dict[str, str]()
        self.among = np.arange(len(self.keys)) if len(self.keys) < len(vectors) else None

    def reading(self, words: Iterable[str]) -> "ScoredModel":
        """Return the model as it reads a test set of these words.

        A tag that all have, and the model lacks, comes off.
        """
        bare = _without_tags(set(words))
        known = [sum(self._find(w) is not None for w in own) for own in (bare, bare.values())]
        if known[1] <= known[0] or self._untagged:
            return self
        log.info(f"taking off the tag that every word has, as in {some_of([min(bare)])}")
        (model := copy(self))._untagged = bare
        return model

    def row(self, word: str) -> int | None:
        return self._find(self._untagged.get(word, word))

    def key(self, word: str) -> str:
        """Return the word as it stands among the `keys`, if it does."""
        return self.fold(word) if (row := self.row(word)) is None else self.keys[row]

    def term(self, word: str) -> Term | None:
        if (row := self.row(word)) is not None or not self._compose:
            return row
        if (word := self._untagged.get(word, word)) not in self.composed:
            ignores_case = self.fold("a") == self.fold("A")
            self.composed[word] = self.vectors.term(word.lower() if ignores_case else word)
        return self.composed[word]

    def terms(self, words: Sequence[str]) -> list[Term] | None:
        """Return the words' terms, or None unless every word has a vector."""
        terms = [term for term in map(self.term, words) if term is not None]
        return terms if len(terms) == len(words) else None

    def can_ask(self, question: Sequence[str]) -> bool:
        """An answer must be in the vocabulary, or it could not be given."""
        has_answer = any(self.row(word) is not None for word in question[3:])
        return has_answer and bool(self.terms(question[:3]))


def advice(models: Sequence[ScoredModel], words: Iterable[str]) -> str:
    """Return what to try when the models cover nothing of a test set."""
    unknown = [w for w in dict.fromkeys(words) if any(model.row(w) is None for model in models)]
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
    """Follow gensim's rule, and pass over the question's own words in another case."""
    return next((keys[row] for row in answer.rows if keys[row] not in given), None)


def _are_right(
    vocabulary: ScoredModel, questions: Sequence[Sequence[str]], predict: Predict, threads: int
) -> NDArray[np.bool_]:
    asked = filter(None, (vocabulary.terms(question[:3]) for question in questions))
    queries = [Query((b, c), (a,)) for a, b, c in asked]
    found = answers(vocabulary.vectors, queries, 5, "add", vocabulary.among, threads)
    right = []
    with stage("Answering", len(questions), "questions") as advance:
        for question, answer in zip(questions, found, strict=True):
            words = list(map(vocabulary.key, question))
            right.append(predict(answer, vocabulary.keys, words[:3]) in words[3:])
            advance(1)
    return np.array(right, bool)


def count_hits(vocabulary: ScoredModel, section: Section, predict: Predict) -> Hits:
    known = list(filter(vocabulary.can_ask, section.questions))
    correct = int(_are_right(vocabulary, known, predict, 1).sum())
    return Hits(correct, len(known), len(section.questions))


def analogy_measures(
    models: Sequence[ScoredModel], sections: list[Section], name: str, threads: int
) -> list[list[Measure]]:
    """Return, for each model, its accuracy on the questions that all of them can be asked."""
    words = dict.fromkeys(word for s in sections for q in s.questions for word in q)
    models = [model.reading(words) for model in models]
    known = [[q for q in s.questions if all(m.can_ask(q) for m in models)] for s in sections]
    totals = [len(section.questions) for section in sections]
    if not any(known):
        raise DataError(
            f"{name}: 0 of {sum(totals)} questions have all four words in the vocabulary; "
            + advice(models, words)
        )
    names = [section.name for section in sections]

    def measures(model: ScoredModel) -> list[Measure]:
        right = [_are_right(model, questions, _first_new_word, threads) for questions in known]
        parts = [*zip(names, right, totals, strict=True), (WHOLE, np.hstack(right), sum(totals))]
        return [
            hit_rate(section, "accuracy", hits, np.ones_like(hits), total)
            for section, hits, total in parts
            if section
        ]

    return list(map(measures, models))


def _may_be_bilingual(model: ScoredModel, pairs: Sequence[tuple[str, list[str]]]) -> bool:
    """A dictionary has a line for each translation, and those that a model knows are loan words."""
    known = [(word, partners) for word, partners in pairs if model.terms([word])]
    same = sum(model.key(word) == model.key(partners[0]) for word, partners in known)
    if 2 * same > len(known):
        return True
    if len({word for word, _ in pairs}) < 0.9 * len(pairs):
        return True
    native = sum(
        any(map(model.terms, zip(partners))) or word[:-1] in partners[0] for word, partners in known
    )
    # A small model may lack most partners in a file of BATS too, as the names of young animals.
    is_bats = len(pairs) == _PAIRS_OF_BATS and native - same > 1
    return bool(known) and native - same < len(known) / 2 and not is_bats


def related_pair_measures(
    models: Sequence[ScoredModel], related: RelatedPairs, name: str, threads: int
) -> list[list[Measure]]:
    words = [each for word, partners in related.pairs for each in (word, *partners)]
    models = [model.reading(words) for model in models]
    if all(_may_be_bilingual(model, related.pairs) for model in models):
        raise DataError(f"{name} looks like translations, not analogies; {IF_BILINGUAL}")
    log.info(f"{name}: each two of its {len(related.pairs)} pairs make an analogy question")
    return analogy_measures(models, [Section("", related.questions())], name, threads)


def _centred_ranks(values: Any) -> Any:
    """Equal values share their mean rank."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes + len(values)) / 2)[group]


def _spearman(human: Any, cosines: Any, drawn: Drawn) -> float:
    """A draw in which either side is all ties gives 0."""
    x, y = _centred_ranks(human[drawn]), _centred_ranks(cosines[drawn])
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) or 1))


def rating_measures(
    models: Sequence[ScoredModel], ratings: Ratings, name: str
) -> list[list[Measure]]:
    """Return, for each model, its rank correlation on the pairs that all of them know."""
    models = [model.reading(chain(*ratings.pairs)) for model in models]
    is_known = [all(model.terms(pair) for model in models) for pair in ratings.pairs]
    human, pairs = np.array(ratings.scores)[is_known], list(compress(ratings.pairs, is_known))
    covered, total = len(pairs), len(is_known)

    def measures(model: ScoredModel) -> list[Measure]:
        terms = model.terms(list(chain(*pairs))) or []
        cosines = paired_cosines(model.vectors, terms[::2], terms[1::2]).round(12)
        if len(set(human)) < 2 or len(set(cosines)) < 2:
            raise DataError(
                f"{name}: {covered} of {total} pairs are in the vocabulary, and a correlation "
                "needs two that differ in both score and cosine; "
                + advice(models, chain(*ratings.pairs))
            )
        spearman = partial(_spearman, human, cosines)
        return [Measure(WHOLE, "spearman", covered, total, covered, spearman)]

    return list(map(measures, models))
