"""The n-gram vectors of a subword model, which give any word a vector."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_text
from wv_cli.io.mapping import check_unchanged
from wv_cli.runtime.machine import require_memory, usable_cores
from wv_cli.runtime.progress import stage
from wv_cli.runtime.workers import in_threads
from wv_cli.text.ngrams import NgramRule
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.rows import Floats, row_slices

_MOST_THREADS = 16


@dataclass(frozen=True, eq=False)
class Subwords:
    """An unseen word's vector is the mean of its n-grams' rows, times `turn`, plus `offset`.

    Those two keep it in step with aligned or centred words, without a copy of the rows.
    """

    rule: NgramRule
    rows: Floats
    buckets: NDArray[np.int32] | None = None  # of each row, if not all have one; the rest are zero
    turn: NDArray[np.floating[Any]] | None = None
    offset: NDArray[np.floating[Any]] | None = None
    encoding: str | None = None  # of the bytes that were hashed, if not UTF-8
    pruned: bool = False  # a bucket without a row is left out of the mean, as in fastText's .ftz

    def as_trained(self, words: Sequence[str]) -> Sequence[str]:
        """Return the words that have, as UTF-8 and stray bytes, the bytes which training saw."""
        if (encoding := self.encoding) is None:
            return words

        def recoded(word: str) -> str:
            with suppress(UnicodeError):
                return word_text(word.encode(encoding, "surrogateescape"))
            return word

        return list(map(recoded, words))

    def used_by(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """Return, for each row, whether any of the words has it."""
        is_used = np.zeros(len(self.rows), np.bool_)
        for part in self.rule.blocks(len(words)):
            rows = self.rows_of(self.rule.buckets_of(self.as_trained(words[part])).items)
            is_used[rows[rows >= 0]] = True
        return is_used

    def only_of(self, words: Sequence[str]) -> "Subwords | None":
        """Drop the rows of other words, from which those could be spelled out again."""
        if not len(rows := np.flatnonzero(self.used_by(words))):
            return None
        buckets = rows.astype(np.int32) if self.buckets is None else self.buckets[rows]
        check_unchanged(self.rows)
        return replace(self, rows=self.rows[rows], buckets=buckets)

    @cached_property
    def _order(self) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        assert self.buckets is not None
        order = np.argsort(self.buckets)
        return self.buckets[order], order

    def rows_of(self, buckets: NDArray[np.int32]) -> NDArray[np.intp]:
        """A bucket without a row gives -1."""
        if self.buckets is None:
            return buckets.astype(np.intp)
        ordered, rows = self._order
        places = np.minimum(ordered.searchsorted(buckets), len(rows) - 1)
        return np.where(ordered[places] == buckets, rows[places], -1)

    def moved(self, rows: Floats) -> Floats:
        """Return rows, or their means, as the words' vectors have been moved."""
        moved = rows if self.turn is None else rows @ self.turn
        return np.asarray(moved if self.offset is None else moved + self.offset, np.float32)

    def bucket_rows(self, buckets: NDArray[np.int32]) -> Floats:
        """Return rows that need no `turn` or `offset`."""
        found = self.rows_of(buckets)
        return self.moved(np.where(found[:, None] < 0, 0, self.rows[found]))

    def over(self, older: "Subwords") -> "Subwords":
        """Return these rows, and those of `older` for the buckets that they lack."""
        assert self.buckets is not None
        theirs = (
            np.arange(len(older.rows), dtype=np.int32) if older.buckets is None else older.buckets
        )
        others = theirs[self.rows_of(theirs) < 0]
        if not len(others) and older.offset is None:
            return self
        size = self.rows.shape[1]
        require_memory(4 * size * (len(self.rows) + len(others)), "the n-grams", "train afresh")
        rows = np.empty((len(self.rows) + len(others), size), np.float32)
        rows[: len(self.rows)] = self.rows
        for part in row_slices(len(others), size):
            rows[len(self.rows) :][part] = older.bucket_rows(others[part])
        if older.offset is not None:  # it still stands for the buckets that neither has
            rows -= older.offset
        return Subwords(self.rule, rows, np.concatenate((self.buckets, others)), None, older.offset)

    def after(self, turn: Any = None, centre: Any = None) -> "Subwords":
        """Follow the words, once `centre` is subtracted and they are multiplied by `turn`."""
        offset = self.offset
        if centre is not None:
            offset = -centre if offset is None else offset - centre
        if turn is None:
            return replace(self, offset=offset)
        both = turn if self.turn is None else self.turn @ turn
        return replace(self, turn=both, offset=None if offset is None else offset @ turn)

    def means(
        self, words: Sequence[str], *, compiled: bool = False
    ) -> tuple[Floats, NDArray[np.int64], NDArray[np.int64]]:
        """Return each word's mean n-gram, its number of n-grams, and how many have a row."""
        check_unchanged(self.rows)
        starts, buckets = self.rule.buckets_of(self.as_trained(words))
        [kept] = ((rows := self.rows_of(buckets)) >= 0).nonzero()
        present = kept.searchsorted(starts)
        sums = Bags(present, rows[kept].astype(np.int32)).sums(self.rows, compiled=compiled)
        with_row = present[1:] - present[:-1]
        sizes = with_row if self.pruned else starts[1:] - starts[:-1]
        sums /= np.maximum(sizes, 1).astype(np.float32)[:, None]
        return self.moved(sums), sizes, with_row

    def _for_each_block(
        self, words: Sequence[str], fill: Callable[[slice, Floats, Floats], Any]
    ) -> Floats:
        result = np.empty((len(words), self.rows.shape[1]), np.float32)

        def work(part: slice) -> int:
            with np.errstate(all="ignore"):  # readers and writers refuse nan and inf, by the row
                means, sizes, _ = self.means(words[part])
                result[part] = fill(part, means, sizes.astype(np.float32)[:, None])
            return len(sizes)

        with stage("Composing words", len(words)) as advance:
            for done in in_threads(
                work, self.rule.blocks(len(words)), min(usable_cores(), _MOST_THREADS)
            ):
                advance(done)
        return result

    def composed(self, words: Sequence[str], own: Floats) -> Floats:
        """A known word's vector is the mean of its own row and its n-grams' rows."""
        return self._for_each_block(words, lambda part, mean, n: (own[part] + n * mean) / (n + 1))

    def own_rows(self, words: Sequence[str], vectors: Any) -> Floats:
        """Return the rows that give these vectors, where every bucket counts in the mean."""
        return replace(self, pruned=False)._for_each_block(
            words, lambda part, mean, n: (n + 1) * vectors[part] - n * mean
        )
