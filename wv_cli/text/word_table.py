"""A growing table of distinct words, held as bytes so that millions of them stay cheap."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_bytes
from wv_cli.kernels.tokens import (
    LINE_END,
    NOTHING,
    PADDING,
    HashTable,
    count_tokens,
    find_words,
    move_slots,
)
from wv_cli.runtime.errors import DataError
from wv_cli.text.packed import PackedWords

Ids = NDArray[np.int32]
MOST_WORDS = 2**30
_FIRST_CAPACITY = 1 << 14
_WORDS_PER_BATCH = 1 << 16


def by_id(values: NDArray[Any], others: Any = None) -> NDArray[Any]:
    """Return `values`, padded so that ids which are no words find `others`, or else themselves."""
    padding = np.arange(NOTHING, 0) if others is None else np.full(-NOTHING, others)
    return np.concatenate((values, padding.astype(values.dtype)))


def _extended(array: NDArray[Any], size: int) -> NDArray[Any]:
    longer = np.zeros(size, array.dtype)
    longer[: len(array)] = array
    return longer


class WordTable:
    """Gives each word an id, in first-seen order, and counts it."""

    def __init__(self, expected: int = _FIRST_CAPACITY) -> None:
        """It has room for the `expected` number of words, and grows beyond."""
        self._size, capacity = 0, 1 << max(expected - 1, 15).bit_length()
        self._table = HashTable(
            slots=np.zeros((2 * capacity, 2), np.uint64),
            spellings=np.zeros(0, np.uint8),
            starts=np.zeros(capacity + 1, np.int64),
            counts=np.zeros(capacity, np.int64),
        )

    def __len__(self) -> int:
        return self._size

    @property
    def for_kernels(self) -> HashTable:
        """Return its arrays, which are valid until a word is added."""
        return self._table

    @property
    def counts(self) -> NDArray[np.int64]:
        return self._table.counts[: self._size]

    def count(
        self,
        block: bytes,
        separators: bytes,
        on_overlong: Callable[[bytes], object] | None = None,
        longest: int = 0,
    ) -> NDArray[np.int32]:
        """Count a block that ends in a separator. Returns its ids, with LINE_END for each LF.

        With `on_overlong`, a token of over `longest` bytes goes there and gets the id OVERLONG.
        """
        text = np.frombuffer(block + bytes(PADDING), np.uint8)
        is_separator = np.zeros(256, np.bool_)
        is_separator[list(separators)] = True
        longest = longest if on_overlong else len(block)
        ids = np.empty(len(block) + 1, np.int32)
        self._reserve_spellings(len(text))
        at = written = 0
        while at < len(block):
            if self._size == len(self._table.counts):
                self._double()
            at, overlong, self._size, written = count_tokens(
                text, at, len(block), is_separator, longest, self._table, self._size, ids, written
            )
            if overlong and on_overlong:
                on_overlong(block[at - overlong : at])
        return ids[:written]

    @property
    def words(self) -> PackedWords:
        """Return a view of those so far."""
        return PackedWords(self._table.spellings, self._table.starts[: self._size + 1])

    def add(self, words: Sequence[str], counts: NDArray[np.int64] | int = 0) -> NDArray[np.int32]:
        """Add `counts` to `words` and return their ids; -1 for an empty word."""
        if not len(words):
            return np.zeros(0, np.int32)
        ids, amounts = np.empty(len(words), np.int32), np.broadcast_to(counts, len(words))
        for first in range(0, len(words), _WORDS_PER_BATCH):
            part = slice(first, first + _WORDS_PER_BATCH)
            lines = (
                words.lines(part.start, part.stop)
                if isinstance(words, PackedWords)
                else word_bytes("\n".join(words[part]) + "\n")
            )
            stream = self.count(lines, b"\n")
            ids[part] = stream[np.flatnonzero(stream == LINE_END) - 1]
            found = ids[part] >= 0
            np.add.at(self._table.counts, ids[part][found], amounts[part][found] - 1)
        return ids

    def find(self, other: "WordTable", first: int = 0) -> NDArray[np.int32]:
        """Return for each word of `other`, from `first` on, its id here, or -1.

        Threads may ask at once, even while one adds words, which they may then miss.
        """
        ids, size = np.empty(len(other) - first, np.int32), self._size  # read before the arrays
        find_words(self._table, size, other._table, first, ids)
        return ids

    def batches(self) -> Iterator[tuple[slice, list[str]]]:
        """Yield all words in id order, a bounded number of strings at a time."""
        for first in range(0, self._size, _WORDS_PER_BATCH):
            part = slice(first, min(first + _WORDS_PER_BATCH, self._size))
            yield part, self.words[part]

    def spelled(self, ids: NDArray[np.int32], spaced: NDArray[np.bool_]) -> bytes:
        """Run the words together, with a space before those in `spaced`, and LF for LINE_END."""
        spellings, starts = self._table.spellings, self._table.starts
        is_word = ids != LINE_END
        firsts = np.where(is_word, starts[ids] - spaced, 0)
        sizes = np.where(is_word, starts[ids + 1] - 1 - firsts, 1)
        places = np.cumsum(sizes) - sizes
        text: NDArray[np.uint8] = spellings[
            np.arange(sizes.sum()) + (firsts - places).repeat(sizes)
        ]
        text[places[~is_word]] = ord("\n")
        text[places[spaced]] = ord(" ")
        return text.tobytes()

    def _reserve_spellings(self, more: int) -> None:
        used = int(self._table.starts[self._size])
        if used + more > len(self._table.spellings):
            spellings = _extended(self._table.spellings[:used], 2 * (used + more))
            self._table = self._table._replace(spellings=spellings)

    def _double(self) -> None:
        old, capacity = self._table, 2 * self._size
        if capacity > MOST_WORDS:
            raise DataError(f"the corpus has over {MOST_WORDS:,} distinct tokens; clean it first")
        slots = np.zeros((2 * capacity, 2), np.uint64)
        move_slots(old.slots, slots)
        starts, counts = _extended(old.starts, capacity + 1), _extended(old.counts, capacity)
        self._table = HashTable(slots, old.spellings, starts, counts)
