"""Words as one run of bytes. As Python strings, millions would take five times the memory."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.runtime.ranges import ranges

WORDS_PER_BATCH = 1 << 13


class PackedWords(Sequence[str]):
    """Word i is spellings[starts[i]:starts[i + 1]], less the LF that ends it."""

    def __init__(self, spellings: NDArray[np.uint8], starts: NDArray[np.int64]) -> None:
        self.spellings, self.starts = spellings, starts

    @classmethod
    def of(cls, words: Sequence[str]) -> "PackedWords":
        spellings = np.frombuffer(bytearray(word_bytes("\n".join([*words, ""]))), np.uint8)
        return cls(spellings, np.append(0, np.flatnonzero(spellings == ord("\n")) + 1))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def lines(self, first: int, stop: int) -> bytes:
        return self.spellings[self.starts[first] : self.starts[min(stop, len(self))]].tobytes()

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return word_text(self.lines(chosen, chosen + 1)[:-1])
        if chosen.step != 1:
            return [self[place] for place in chosen]
        return word_text(self.lines(chosen.start, chosen.stop)).split("\n")[:-1]

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), WORDS_PER_BATCH):
            yield from self[first : first + WORDS_PER_BATCH]

    def starting_with(self, prefix: bytes) -> NDArray[np.intp]:
        found = np.flatnonzero(np.diff(self.starts) > len(prefix))
        for place, byte in enumerate(prefix):
            found = found[self.spellings[self.starts[found] + place] == byte]
        return found

    def at(self, ids: NDArray[np.integer]) -> "PackedWords":
        """Return a copy of these words."""
        starts = np.zeros(len(ids) + 1, np.int64)
        np.cumsum(self.starts[ids + 1] - self.starts[ids], out=starts[1:])
        spellings = np.empty(starts[-1], np.uint8)
        for first in range(0, len(ids), WORDS_PER_BATCH):
            edges = starts[first : first + WORDS_PER_BATCH + 1]
            places = ranges(self.starts[ids[first : first + WORDS_PER_BATCH]], np.diff(edges))
            spellings[edges[0] : edges[-1]] = self.spellings[places]
        return PackedWords(spellings, starts)
