"""Many strings as stretches of one array of UTF-8, so that no Python step is taken for each."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_text
from wv_cli.kernels.spans import Bytes, Places, copy_spans, find_spaces, hash_spans, trim_spans


class Spans:
    """String i is data[begins[i]:ends[i]]."""

    def __init__(self, data: Bytes, begins: Places, ends: Places) -> None:
        self.data, self.begins, self.ends = data.view(), begins, ends
        self.data.flags.writeable = False  # A kernel would be compiled twice for the two kinds.

    @classmethod
    def between(cls, data: Bytes, edges: Places) -> "Spans":
        return cls(data, edges[:-1], edges[1:])

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        if len(parts) == 1:
            return parts[0]
        shifts = np.cumsum([0, *(len(part.data) for part in parts[:-1])])
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.begins + n for part, n in zip(parts, shifts, strict=True)]),
            np.concatenate([part.ends + n for part, n in zip(parts, shifts, strict=True)]),
        )

    def __len__(self) -> int:
        return len(self.begins)

    @property
    def lengths(self) -> Places:
        return self.ends - self.begins

    def text(self, place: int) -> str:
        return word_text(self.data[self.begins[place] : self.ends[place]].tobytes())

    def at(self, places: NDArray[Any] | slice) -> "Spans":
        if isinstance(places, slice):
            return Spans(self.data, self.begins[places], self.ends[places])
        return Spans(self.data, self.begins.take(places), self.ends.take(places))

    def packed(self) -> Bytes:
        """Return the strings end to end."""
        out = np.empty(self.lengths.sum(), np.uint8)
        copy_spans(self.data, self.begins, self.ends, out)
        return out

    def packed_edges(self) -> Places:
        """Return where each string begins in `packed`, and where the last ends."""
        return np.append(0, self.lengths.cumsum())

    def trimmed(self) -> "Spans":
        begins, ends = self.begins.copy(), self.ends.copy()
        trim_spans(self.data, begins, ends)
        return Spans(self.data, begins, ends)

    def have_spaces(self) -> NDArray[np.bool_]:
        found = np.empty(len(self), np.bool_)
        find_spaces(self.data, self.begins, self.ends, found)
        return found

    def hashes(self) -> NDArray[np.uint16]:
        found = np.empty(len(self), np.uint16)
        hash_spans(self.data, self.begins, self.ends, found)
        return found

    def places_among(self, words: Collection[str]) -> Places:
        """Return the places of the strings that are one of these short words."""
        is_first, found = np.zeros(256, np.bool_), np.zeros(0, np.int64)
        is_first[[word.encode()[0] for word in words]] = True
        firsts = self.data.take(self.begins, mode="clip") if len(self.data) else np.zeros(0, int)
        possible = np.flatnonzero(is_first.take(firsts))
        for word in map(str.encode, words if len(possible) else ()):
            own = possible[self.ends[possible] - self.begins[possible] == len(word)]
            for at, byte in enumerate(word):
                own = own[self.data[self.begins[own] + at] == byte]
            found = np.append(found, own)
        return np.sort(found)

    def cut_at(self, separator: str) -> tuple["Spans", Places]:
        """Return the parts of the strings, and the string that each is from."""
        data, ends = self.packed(), self.lengths.cumsum()
        cuts = np.flatnonzero(data == ord(separator))
        owners = ends.searchsorted(cuts, "right")
        parts = Spans(
            data,
            np.insert(cuts + 1, cuts.searchsorted(ends - self.lengths), ends - self.lengths),
            np.insert(cuts, cuts.searchsorted(ends), ends),
        )
        return parts, np.arange(len(self)).repeat(np.bincount(owners, minlength=len(self)) + 1)
