"""`LineReader`: the vector of one line or word in a few microseconds, by fastText's rules.

`Features` maps each distinct token of a batch once, which pays only for large batches.
"""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import FASTTEXT_SEPARATORS
from wv_cli.io.chunks import byte_table
from wv_cli.io.decoding import word_bytes
from wv_cli.io.mapping import check_unchanged, file_behind
from wv_cli.kernels.jit import specialised
from wv_cli.kernels.lines import (
    IS_LABEL,
    NO_ROW,
    RECENT_SIZE,
    RECENT_TOKENS,
    ROWS_AT_ONCE,
    Dictionary,
    RowScratch,
    Table,
    average_lines,
    average_words,
)
from wv_cli.kernels.scalars import CACHE_LINE
from wv_cli.kernels.simd import LANES
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.kernels.tokens import PADDING
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.word_table import WordTable
from wv_cli.vectors.classifier import END_OF_LINE, TextRule
from wv_cli.vectors.row_map import buckets_after
from wv_cli.vectors.rows import Floats

Scratch = TypeVar("Scratch")
END_OF_TEXT = bytes(PADDING)
_USUAL_TEXT_BYTES, _STRETCH = 1 << 18, 1 << 12
_MOST_COPIED_BYTES = 64 << 20


class Room(NamedTuple):
    """What a text may hold at most."""

    token_bytes: int
    tokens: int


def _room_for(text: bytes) -> Room:
    """A token lies between two spaces, of which a usual text has one in every stretch."""
    is_separator = np.frombuffer(text, np.uint8) <= ord(" ")
    longest = run = 0
    for start in range(0, len(text), _STRETCH):
        run = 0 if text.find(b" ", start, start + _STRETCH) >= 0 else run + 1
        longest = max(longest, run)
    return Room((longest + 2) * _STRETCH, int(np.count_nonzero(is_separator)) + 1)


class ScratchPool(Generic[Scratch]):
    """Working memory for any number of threads. It has no lock, which a fork could leave held."""

    def __init__(self, make: Callable[[Room], Scratch]) -> None:
        self._make, self._free = make, list[Scratch]()

    def take(self, text: bytes) -> Scratch:
        if len(text) > _USUAL_TEXT_BYTES:
            return self._make(_room_for(text))
        try:
            return self._free.pop()
        except IndexError:
            return self._make(Room(_USUAL_TEXT_BYTES, _USUAL_TEXT_BYTES // 2 + 1))

    def give_back(self, scratch: Scratch, text: bytes) -> None:
        if len(text) <= _USUAL_TEXT_BYTES:
            self._free.append(scratch)


def fasttext_tokens(line: bytes) -> list[bytes]:
    return line.replace(b"\0", b" ").split()


def _with_unchecked_rows(inputs: Floats) -> Floats:
    """Asking whether a mapped file has changed takes as long as a sentence, so copy a small one."""
    check_unchanged(inputs)
    is_small = inputs.nbytes <= _MOST_COPIED_BYTES
    is_placed_well = file_behind(inputs) is None and inputs.ctypes.data % CACHE_LINE == 0
    if inputs.strides[1] == 4 and (is_placed_well or not is_small):
        return inputs
    (copy := aligned_zeros(*inputs.shape))[:] = inputs
    return copy


class LineReader:
    """Threads may use one at once."""

    def __init__(
        self,
        words: Sequence[str],
        labels: Sequence[str],
        rule: TextRule,
        inputs: Floats,
        kept: NDArray[np.int32] | None = None,
        *,
        verbatim: bool = True,
        prefix: str = LABEL_PREFIX,
    ) -> None:
        """The labels, and unknown tokens with the `prefix`, are left out of a line."""
        self.inputs, self.rule = _with_unchecked_rows(inputs), rule
        self.file = file_behind(self.inputs)
        self.table = Table(self.inputs.ctypes.data, self.inputs.strides[0], inputs.shape[1])
        tokens = WordTable()
        word_ids, label_ids, [end] = map(tokens.add, (words, labels, [END_OF_LINE]))
        own_rows = np.full(len(tokens) + 1, NO_ROW, np.int32)
        own_rows[label_ids[label_ids >= 0]] = IS_LABEL
        own_rows[word_ids[word_ids >= 0]] = np.flatnonzero(word_ids >= 0)
        self.dictionary = Dictionary(
            tokens.for_kernels,
            own_rows,
            int(end),
            verbatim,
            np.array(list(word_bytes(prefix)), np.uint8),
            byte_table(FASTTEXT_SEPARATORS),
            rule.min_n,
            rule.max_n,
            rule.word_ngrams,
            buckets_after(len(words), rule.buckets, kept),
        )
        self._pool = ScratchPool(self.new_scratch)
        self._average_lines: Callable[..., None] | None = None
        self._average_words: Callable[..., int] | None = None

    @property
    def ngram_sizes(self) -> int:
        return self.rule.max_n and self.rule.max_n - self.rule.min_n + 1

    def new_scratch(self, room: Room) -> RowScratch:
        """Only as much of it as a text needs is ever touched."""
        bracketed = room.token_bytes + 4
        rows = ROWS_AT_ONCE + self.ngram_sizes * bracketed + self.rule.word_ngrams + 2 * RECENT_SIZE
        return RowScratch(
            np.empty(bracketed, np.uint8),
            np.empty(bracketed, np.int32),
            np.empty(room.tokens + 2, np.int32),
            np.empty(rows, np.int32),
            np.zeros(self.table.size + LANES, np.float32),
            # A spare entry follows, since whole vectors are read.
            aligned_zeros(RECENT_TOKENS * bool(self.rule.max_n) + 1, RECENT_SIZE).view(np.int32),
        )

    def line_means(self, text: bytes, lines: int) -> tuple[Floats, NDArray[np.int64]]:
        """Return each line's mean row, and how many rows it has."""
        if self.file is not None:
            self.file.check()
        means, sizes = np.empty((lines, self.table.size), np.float32), np.empty(lines, np.int64)
        scratch = self._pool.take(text)
        arguments = self.dictionary, self.table, scratch, text + END_OF_TEXT, means, sizes
        self._average_lines = self._average_lines or specialised(average_lines, *arguments)
        self._average_lines(*arguments)
        self._pool.give_back(scratch, text)
        return means, sizes

    def _average(self, text: bytes, means: Floats) -> NDArray[np.int32]:
        """Returns the last word's rows."""
        if self.file is not None:
            self.file.check()
        is_usual = len(text) <= _USUAL_TEXT_BYTES  # else it may be one word, even with spaces
        scratch = self._pool.take(text) if is_usual else self.new_scratch(Room(len(text), 0))
        arguments = self.dictionary, self.table, scratch, text + END_OF_TEXT, means
        self._average_words = self._average_words or specialised(average_words, *arguments)
        rows = scratch.rows[: self._average_words(*arguments)].copy()
        self._pool.give_back(scratch, text)
        return rows

    def word_means(self, words: Sequence[bytes]) -> Floats:
        """Return for each word the mean of its own row and its n-grams', or else zeros.

        Only the last may hold a line feed.
        """
        self._average(b"\n".join(words), means := np.zeros((len(words), self.table.size), "f4"))
        return means

    def word_rows(self, word: bytes) -> NDArray[np.int32]:
        """Return the word's own row, if it has one, and then those of its n-grams."""
        return self._average(word, np.zeros((1, self.table.size), np.float32))
