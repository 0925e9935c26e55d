"""fastText's quantised matrix: a row is cut into parts, and a byte names each part's centroid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.rows import Floats, inverse, row_lengths, row_slices

CENTROIDS = 256
_LEVELS = 16  # of each of a part's two numbers
_SAMPLED_ROWS, _ROUNDS = 10_000, 10


class Quantised(NamedTuple):
    codes: NDArray[np.uint8]  # (rows, parts)
    width: int  # of a part; the last has what is left
    centroids: Floats  # CENTROIDS for each part in turn
    length_codes: NDArray[np.uint8] | None  # if rows are coded at length 1
    lengths: Floats | None

    @np.errstate(over="ignore")  # what uses the rows refuses inf
    def rows(self, order: NDArray[np.intp]) -> Floats:
        size, width = len(self.centroids) // CENTROIDS, self.width
        parts = self.codes.shape[1]
        table = np.zeros((parts, CENTROIDS, width), np.float32)
        whole = (parts - 1) * CENTROIDS * width
        table[:-1] = self.centroids[:whole].reshape(-1, CENTROIDS, width)
        table[-1, :, : size - (parts - 1) * width] = self.centroids[whole:].reshape(CENTROIDS, -1)
        listed, firsts = table.reshape(-1, width), CENTROIDS * np.arange(parts)
        rows = np.empty((len(order), size), np.float32)
        for part in row_slices(len(rows), size, 1 << 16):
            found = listed.take(self.codes[order[part]] + firsts, axis=0)
            rows[part] = found.reshape(len(found), -1)[:, :size]
            if self.lengths is not None and self.length_codes is not None:
                rows[part] *= self.lengths[self.length_codes[order[part]], None]
        return rows

    def with_constant(self, constant: float) -> "Quantised":
        """Return the matrix, whose parts must be whole, with one more column of this number."""
        assert self.lengths is not None and self.length_codes is not None
        codes = np.column_stack((self.codes, self.length_codes))
        return self._replace(
            codes=codes, centroids=np.append(self.centroids, constant / self.lengths)
        )


def _levels(values: Floats, count: int) -> NDArray[np.float64]:
    """Return rising levels that the values are near, by Lloyd's k-means on a line."""
    values = np.sort(values)
    low, high = np.quantile(values, [0.002, 0.998]).tolist()
    levels: NDArray[np.float64] = np.linspace(low, high, count)
    sums = np.append(0, values.cumsum(dtype=float))
    for _ in range(_ROUNDS):
        edges = np.concatenate(([0], values.searchsorted(_between(levels)), [len(values)]))
        sizes = np.diff(edges)
        levels = np.where(sizes > 0, np.diff(sums[edges]) / np.maximum(sizes, 1), levels)
    return levels


def _between(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    return (levels[1:] + levels[:-1]) / 2


class Grid:
    """Centroids for pairs of numbers, in rows of length 1: nearly k-means', but far quicker."""

    def __init__(self, rows: Floats) -> None:
        sample = rows[:: max(len(rows) // _SAMPLED_ROWS, 1)]
        columns = list(sample.T * inverse(row_lengths(sample)))
        parts = [columns[at : at + 2] for at in range(0, len(columns), 2)]
        self._levels = [
            [_levels(each, _LEVELS if own[1:] else CENTROIDS) for each in own] for own in parts
        ]
        longest = 1.2 * row_lengths(rows).max() or 1.0  # with room for rows that are adjusted
        self._lengths = np.geomspace(longest / 1e5, longest, CENTROIDS)

    def quantised(self, rows: Floats) -> Quantised:
        lengths, codes = row_lengths(rows), np.empty((len(rows), len(self._levels)), np.uint8)
        for part, levels in enumerate(self._levels):
            columns = rows[:, 2 * part : 2 * part + 2].T * inverse(lengths)
            places = [
                _between(own).searchsorted(each) for own, each in zip(levels, columns, strict=True)
            ]
            codes[:, part] = np.ravel_multi_index(places, list(map(len, levels)))
        grids = [
            np.stack(np.meshgrid(*own, indexing="ij"), axis=-1).ravel() for own in self._levels
        ]
        length_codes = _between(self._lengths).searchsorted(lengths).astype(np.uint8)
        return Quantised(
            codes, 2, np.concatenate(grids).astype("<f4"), length_codes, self._lengths.astype("<f4")
        )
