"""The `Model`: what trainers and readers give, and what everything else takes."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, wraps
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.mapping import MappedFile, file_behind, release_pages
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.vectors.classifier import LabelTables
from wv_cli.vectors.lookup import Lookup
from wv_cli.vectors.order import is_sorted
from wv_cli.vectors.rows import (
    Chosen,
    Floats,
    Matrix,
    at_length_1,
    inverse,
    is_sparse,
    row_lengths,
    row_slices,
    scaled,
)
from wv_cli.vectors.subwords import Subwords

Term = int | NDArray[np.floating[Any]]  # a vector; a row's number stands for it until it is needed
Derived = TypeVar("Derived")
CENTRES = {"w": "w_centre", "c": "c_centre"}  # by table, their names in `extra`
# In `extra`: for each word, whether it was aligned on its translation, or on its own spelling.
ANCHORS, BY_DICTIONARY, BY_SPELLING = "anchors", 1, 2


def are_mostly_undecoded(words: Sequence[str]) -> bool:
    """Return whether most of those that are not ASCII hold bytes that are not UTF-8."""
    others = [word for word in words if not word.isascii()]
    return 2 * sum(map(_is_decoded, others)) < len(others)


def _is_decoded(word: str) -> bool:
    return not word.isascii() and not re.search("[\udc80-\udcff]", word)


@dataclass(frozen=True, eq=False)
class Model:
    """Words, tables and settings. It never changes, so what is derived from it is kept.

    Queries see `words`, `matrix` and `counts`: those of the table that the settings choose.
    """

    w_words: Sequence[str]
    w: Matrix
    w_counts: NDArray[np.int64] | None = None
    c: Matrix | None = None  # None where the model has no context vectors; `w` itself when tied
    c_words: Sequence[str] | None = None  # names the rows of `c` if they are not the words
    _: KW_ONLY
    subwords: Subwords | None = None  # `w` then holds the composed vectors
    classifier: LabelTables | None = None  # `w` then is the start of its inputs
    extra: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # biases, tree nodes, ...
    settings: Mapping[str, Any] = field(default_factory=dict)  # named as the flags
    provenance: Mapping[str, Any] = field(default_factory=dict)  # release, corpus and losses
    run: Mapping[str, Any] = field(default_factory=dict)  # where a checkpoint stands

    @classmethod
    def measured(cls, words: Sequence[str], w: Matrix, lengths: NDArray[np.float64]) -> Self:
        """Build a model for a reader that has found the lengths on its way."""
        vars(model := cls(words, w))["lengths"] = lengths
        return model

    @property
    def tables(self) -> dict[str, Matrix]:
        return {"w": self.w, **({} if self.c is None else {"c": self.c}), **self.extra}

    @property
    def centres(self) -> dict[str, Floats]:
        """Return what has been subtracted from each table. It holds the odds against any pair."""
        stored = {name: self.extra[key] for name, key in CENTRES.items() if key in self.extra}
        return {name: row for name, row in stored.items() if row.shape == self.w.shape[1:]}

    @property
    def anchors(self) -> NDArray[np.uint8] | None:
        stored = self.extra.get(ANCHORS)
        return stored if stored is not None and stored.shape == (len(self),) else None

    @property
    def role(self) -> str:
        """Return what queries see: w, c or w+c."""
        return "w" if self.c is None else self.settings.get("vectors") or "w"

    @property
    def shows_own_contexts(self) -> bool:
        return self.c_words is not None and self.role == "c"

    @cached_property
    def words(self) -> Sequence[str]:
        return self.c_words or () if self.shows_own_contexts else self.w_words

    @property
    def counts(self) -> NDArray[np.int64] | None:
        return None if self.shows_own_contexts else self.w_counts

    @cached_property
    def matrix(self) -> Matrix:
        if self.role != "w+c":
            return self.tables[self.role]
        if is_sparse(self.w):
            return self.w + self.c
        total = np.empty(self.w.shape, np.float32)
        for part in row_slices(len(total), total.shape[1], 1 << 21):
            with np.errstate(all="ignore"):  # `lengths` refuses nan and inf, by the row
                total[part] = self.w[part] + self.tables["c"][part]
            release_pages(self.w)  # so that only the sum stays in memory, not all three
        total.flags.writeable = False  # a change here would never reach W and C
        return total

    @property
    def size(self) -> int:
        return int(self.w.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def check(self) -> Self:
        count, matrix, counts = len(self), self.matrix, self.counts
        if matrix.ndim != 2 or matrix.shape[0] != count or matrix.shape[1] == 0:
            raise DataError(f"{count} words need one row each, not a {matrix.shape} matrix")
        if counts is not None and len(counts) != count:
            raise DataError(f"{count} words need one count each, not {len(counts)}")
        return self

    @cached_property
    def _ranks(self) -> NDArray[np.intp] | None:
        counts, ranks = self.counts, np.arange(len(self))
        # An update of vectors without counts has counted only the words of its own text.
        if (counts is None or not counts.all()) and not is_sorted(self.words):
            return ranks
        if counts is None:
            return None
        ranks[np.argsort(-counts, kind="stable")] = np.arange(len(self))
        return ranks

    def frequency_ranks(self, needed_by: str, fix: str = "leave it out") -> NDArray[np.intp]:
        """Rank the rows from 0: by count, or by place unless the words are sorted."""
        if self._ranks is None:
            raise DataError(
                f"{needed_by} needs to know which words are frequent, but these are sorted "
                f"({some_of(self.words[:4], 3)}) and have no counts; {fix}"
            )
        return self._ranks

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.check().words, self.settings)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """Return the tokenizer as it was recorded. Those of `lookup` add what the words show."""
        return Tokenizer.of(self.settings)

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        """Return the length of every vector. Refuses vectors that hold nan or inf."""
        found = row_lengths(self.check().matrix)
        if not (finite := np.isfinite(found)).all():
            row = int(finite.argmin())
            raise DataError(f"row {row + 1} ('{self.words[row]}') holds nan or inf")
        return found

    def finite(self) -> Self:
        _ = self.lengths  # every query needs them anyway
        return self

    def comparable(self) -> Self:
        """Refuse vectors whose cosines say nothing of their words."""
        if self.provenance.get("classifier_labels") in (1, 2):
            raise DataError(
                "these vectors are those of a classifier of under three labels, so they lie nearly "
                "on one line and their cosines mean nothing; use `wv classify`, or train word "
                "vectors on the text"
            )
        return self

    @cached_property
    def mapped_file(self) -> MappedFile | None:
        return file_behind(self.matrix)

    def check_unchanged(self) -> None:
        if self.mapped_file is not None:
            self.mapped_file.check()

    def unit_rows(self, rows: Chosen = slice(None)) -> Matrix:
        """Return a float32 copy at length 1; sparse if the vectors are. Zero rows stay zero."""
        self.check_unchanged()
        chosen = rows if isinstance(rows, slice) else np.asarray(rows, np.intp)
        return scaled(self.matrix[chosen], inverse(self.lengths[chosen]))

    @property
    def ngrams(self) -> Subwords | None:
        """Return the subwords, unless queries see context vectors, which have none."""
        return None if self.role == "c" and self.c is not self.w else self.subwords

    @cached_property
    def _lacks_encoding(self) -> bool:
        return are_mostly_undecoded(self.words[:100_000])

    def composed(
        self, words: Sequence[str], *, compiled: bool = False
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Return vectors for unseen words in their trained form, and which had a trained n-gram."""
        assert self.ngrams is not None
        if (odd := list(filter(_is_decoded, words))) and self._lacks_encoding:
            raise DataError(
                f"{some_of(odd, 1)} cannot be composed: the model's words are not UTF-8; name "
                "their `encoding`"
            )
        with np.errstate(all="ignore"):
            rows, _, trained = self.ngrams.means(words, compiled=compiled)
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            word = words[int(finite.argmin())]
            raise DataError(f"the n-grams of '{word[:60]}' hold nan or inf; the file is damaged")
        usable = (trained > 0) & rows.any(axis=1)
        return at_length_1(rows) if self.settings.get("normalize") else rows, usable

    def term(self, word: str) -> Term | None:
        """Return the row of a word as typed, or else its composed vector, if it has either."""
        if (row := self.lookup.row(word)) is not None or self.ngrams is None:
            return row
        if not (word := self.lookup.tokenizer.word(word)):
            return None
        [vector], [usable] = self.composed([word])
        return vector if usable else None


def word_vectors(model: Model) -> Model:
    """Return the vectors of a classifier's trained words, composed with their n-grams."""
    if model.classifier is None:
        return model
    if not len(model):
        raise DataError("the classifier has only n-grams, and no words that could have vectors")
    count = len(model) if model.w_counts is None else max(int(np.count_nonzero(model.w_counts)), 1)
    words, own, subwords = model.w_words[:count], model.w[:count], model.classifier.subwords
    w = subwords.composed(words, own) if subwords else np.array(own)  # BLAS needs aligned rows
    counts = None if model.w_counts is None else model.w_counts[:count]
    settings = {name: value for name, value in model.tokenizer.settings.items() if value}
    settings |= subwords.rule._asdict() | {"subwords": True} if subwords else {}
    provenance = {"classifier_labels": len(model.classifier.labels)}
    return Model(words, w, counts, subwords=subwords, settings=settings, provenance=provenance)


def once_per_model(derive: Callable[[Model], Derived]) -> Callable[[Model], Derived]:
    """Cache what the folders below this one derive from a model, as `cached_property` would."""
    results: WeakKeyDictionary[Model, Derived] = WeakKeyDictionary()

    @wraps(derive)
    def cached(model: Model) -> Derived:
        try:
            return results[model]
        except KeyError:
            pass
        return results.setdefault(model, derive(model))

    return cached
