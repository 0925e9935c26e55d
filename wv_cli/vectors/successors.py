"""For each item of a log, the items that most often came after it.

A hundred numbers cannot hold every exact sequel, and counts say nothing of a pair that they have
not met. So a model of a log keeps both, and `search/recommendations.py` lets each do its part.
Counts also serve the items that are too rare for a vector, which would spoil others' neighbours.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.ranges import ranges
from wv_cli.vectors.rows import Floats, RowNumbers

PREFIX = "successors."  # of its arrays among a model's `extra`
_ARRAYS = {"starts": "<i8", "rows": "<i4", "counts": "<f4", "totals": "<f4"}
MOST = 50  # for each item; twice as many recommend no better


class Successors(NamedTuple):
    """Item r was followed by rows[starts[r]:starts[r + 1]], as often as `counts` has it."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    counts: Floats
    totals: Floats  # of each item's counts, with those that were not kept
    rare: Sequence[str] | None = None  # the items after the model's words; None if it keeps none

    @classmethod
    def strongest(
        cls, items: NDArray[Any], rows: NDArray[Any], counts: NDArray[Any], totals: NDArray[Any]
    ) -> "Successors":
        """Keep the strongest of distinct cells, each of an item, a successor and a count.

        Ties go to the first.
        """
        # Positive floats sort as their bits do, and one key sorts far sooner than two.
        bits = counts.astype(np.float32).view(np.int32)
        kept = np.argsort((items.astype(np.int64) << 32) - bits, kind="stable")
        lengths = np.bincount(items, minlength=len(totals))
        kept = kept[ranges(np.cumsum(lengths) - lengths, lengths.clip(max=MOST))]
        return cls(
            np.append(0, np.cumsum(lengths.clip(max=MOST))),
            rows[kept].astype(np.int32),
            counts[kept].astype(np.float32),
            totals.astype(np.float32),
        )

    @classmethod
    def stacked(cls, parts: Iterable["Successors"]) -> "Successors":
        """Join the tables of consecutive runs of items."""
        starts, rows, counts, totals, _ = zip(*parts, strict=True)
        lengths = np.concatenate(list(map(np.diff, starts)))
        return cls(
            np.append(0, np.cumsum(lengths)), np.hstack(rows), np.hstack(counts), np.hstack(totals)
        )

    @classmethod
    def summed(cls, tables: Sequence["Successors"]) -> "Successors":
        """Add up the tables of the same items in several logs."""
        size = len(tables[0].totals)

        def band(items: RowNumbers) -> Successors:
            cells = [(table, *table.cells_of(items)) for table in tables]
            keys = np.concatenate([owners * size + t.rows[at] for t, owners, at in cells])
            keys, places = np.unique(keys, return_inverse=True)
            counts = np.bincount(places, np.concatenate([t.counts[at] for t, _, at in cells]))
            totals = np.sum([table.totals[items] for table in tables], axis=0)
            return cls.strongest(*np.divmod(keys, size), counts, totals)

        return cls.stacked(map(band, np.array_split(np.arange(size), 1 + size // 20_000)))

    @classmethod
    def stored(cls, extra: Mapping[str, NDArray[Any]], words: int) -> "Successors | None":
        """Return the table in the `extra` of a model of so many words, if it holds one."""
        if not (arrays := [extra[PREFIX + name] for name in _ARRAYS if PREFIX + name in extra]):
            return None
        if [(a.dtype.str, a.ndim) for a in arrays] == [(kind, 1) for kind in _ARRAYS.values()]:
            (starts, rows, counts, totals), names = arrays, extra.get(PREFIX + "rare")
            rare = None if names is None else word_text(names.tobytes()).split("\n")[:-1]
            if (
                len(starts) - 1 == len(totals) == words + len(rare or ())
                and (starts[0], starts[-1], len(counts)) == (0, len(rows), len(rows))
                and (starts[:-1] <= starts[1:]).all()
                and 0 <= rows.min(initial=0) <= rows.max(initial=0) < len(totals)
                and 0 < counts.min(initial=1) <= counts.max(initial=1) < np.inf
                and 0 <= totals.min() <= totals.max() < np.inf
            ):
                return cls(starts, rows, counts, totals, rare)
        raise DataError("the model's table of successors is damaged; fetch the file again")

    def as_extra(self) -> dict[str, NDArray[Any]]:
        extra = {PREFIX + name: getattr(self, name) for name in _ARRAYS}
        if self.rare is not None:
            names = word_bytes("\n".join([*self.rare, ""]))
            extra[PREFIX + "rare"] = np.frombuffer(names, np.uint8)
        return extra

    def cells_of(self, items: RowNumbers) -> tuple[RowNumbers, RowNumbers]:
        """Return, for each cell of these items: whose it is among them, and its place in `rows`."""
        lengths = self.starts[items + 1] - (starts := self.starts[items])
        return np.arange(len(items)).repeat(lengths), ranges(starts, lengths)

    def moved(self, old: RowNumbers, new: RowNumbers, size: int) -> "Successors":
        """Renumber the `old` items as `new`, among `size` items. No trace of the others is left."""
        number, totals = np.full(len(self.totals), -1, np.int32), np.zeros(size, np.float32)
        number[old], totals[new] = new, self.totals[old]
        order = np.argsort(new)
        owners, places = self.cells_of(old[order])
        stays = (rows := number[self.rows[places]]) >= 0
        lengths = np.bincount(new[order][owners[stays]], minlength=size)
        return Successors(
            np.append(0, np.cumsum(lengths)), rows[stays], self.counts[places[stays]], totals
        )


def merged(parts: Sequence[tuple[Sequence[str], Successors]], words: Sequence[str]) -> Successors:
    """Merge the tables of models whose words are among these into one for these words."""
    rare = [name for _, table in parts for name in table.rare or ()]
    place = {word: row for row, word in enumerate(dict.fromkeys([*words, *rare]))}

    def moved(own: Sequence[str], table: Successors) -> Successors:
        new = np.array([place[name] for name in (*own, *(table.rare or ()))], np.intp)
        return table.moved(np.arange(len(new)), new, len(place))

    total = Successors.summed([moved(*part) for part in parts])
    keeps_rare = any(table.rare is not None for _, table in parts)
    return total._replace(rare=list(place)[len(words) :] if keeps_rare else None)
