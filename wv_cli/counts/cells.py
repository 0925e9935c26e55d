"""A sparse matrix whose rows stay in memory while a budget allows, and otherwise go to disk."""

import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.paths import StrPath
from wv_cli.io.spool import Spool
from wv_cli.kernels.cooccurrence import CELL

CellArray = NDArray[np.void]  # of CELL
CELLS_PER_BAND = 1 << 18
_EXACT_INTEGERS = 2**53


class Band(NamedTuple):
    """Consecutive rows of a matrix, with their cells in order."""

    rows: slice
    lengths: NDArray[np.int64]
    cells: CellArray

    def by_cell(self, of_each_row: NDArray[Any]) -> NDArray[Any]:
        """Return, for each cell, the element that belongs to its row of the whole matrix."""
        return np.repeat(of_each_row[self.rows], self.lengths)


def starts_of(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate(([0], np.cumsum(lengths)))


def cut_rows(starts: NDArray[np.int64], size: int) -> list[slice]:
    """Runs of whole rows that tile the matrix, each of about `size` in the units of `starts`."""
    cuts = np.searchsorted(starts, np.arange(size, starts[-1], size)).tolist()
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts, len(starts) - 1}))]


def concatenated(parts: Sequence[CellArray]) -> CellArray:
    if len(parts) == 1:
        return parts[0]
    # As bytes, since NumPy would copy records field by field.
    return np.concatenate([np.zeros(0, np.uint8), *(p.view(np.uint8) for p in parts)]).view(CELL)


class Budget:
    """The bytes of cells that may yet be held in memory, and where the others go."""

    def __init__(self, memory: int, folder: StrPath | None) -> None:
        self.left, self.folder = memory, folder
        self.lock = threading.Lock()


@dataclass
class _Piece:
    first_row: int
    unread: int
    held: CellArray | None  # None if on disk, or read already
    on_disk_at: int = 0


class CellMatrix:
    """Filled by `put`, then closed. Each row can be taken once, which frees its memory."""

    def __init__(self, shape: tuple[int, int], budget: Budget) -> None:
        self.shape = shape
        self.starts = np.zeros(shape[0] + 1, np.int64)
        self._budget = budget
        self._pieces: list[_Piece] = []
        self._disk: Spool | None = None

    def __len__(self) -> int:
        return int(self.starts[-1])

    def put(self, band: Band) -> None:
        """Bands may come in any order."""
        self.starts[1:][band.rows] = band.lengths
        piece = _Piece(band.rows.start, len(band.cells), band.cells)
        self._pieces.append(piece)
        with self._budget.lock:
            if band.cells.nbytes <= self._budget.left:
                self._budget.left -= band.cells.nbytes
                return
        if self._disk is None:
            self._disk = Spool(self._budget.folder, CELL)
        piece.held, piece.on_disk_at = None, len(self._disk)
        self._disk.append(band.cells)

    def close(self) -> None:
        np.cumsum(self.starts, out=self.starts)
        self._pieces = sorted((p for p in self._pieces if p.unread), key=lambda p: p.first_row)
        self._edges = [*(int(self.starts[p.first_row]) for p in self._pieces), len(self)]

    def parts(self, rows: slice, *, take: bool) -> Iterator[CellArray]:
        start, stop = int(self.starts[rows.start]), int(self.starts[rows.stop])
        while start < stop:
            index = bisect_right(self._edges, start) - 1
            piece, size = self._pieces[index], min(stop, self._edges[index + 1]) - start
            skip = start - self._edges[index]
            start += size
            if (held := piece.held) is None:
                assert self._disk is not None
                yield self._disk.read(piece.on_disk_at + skip, piece.on_disk_at + skip + size)
                continue
            with self._budget.lock:
                piece.unread -= size * take
                if piece.unread == 0:
                    piece.held = None
                    self._budget.left += held.nbytes
            yield held[skip : skip + size]

    def bands(self, *, take: bool = False, size: int = CELLS_PER_BAND) -> Iterator[Band]:
        """Yield the matrix in order. Where it is cut does not depend on how it is stored."""
        for rows in cut_rows(self.starts, size):
            lengths = np.diff(self.starts[rows.start : rows.stop + 1])
            yield Band(rows, lengths, concatenated(list(self.parts(rows, take=take))))


def holds_whole_numbers(matrix: CellMatrix) -> bool:
    values = (band.cells["value"] for band in matrix.bands())
    return all(((v == np.floor(v)) & (v <= _EXACT_INTEGERS)).all() for v in values)


def list_cells(
    bands: Iterable[Band], row_names: Sequence[str], column_names: Sequence[str], *, whole: bool
) -> Iterator[tuple[str, str, float]]:
    """Yield (row, column, value), with values as integers if they are `whole`."""
    rows, columns = np.array(row_names, object), np.array(column_names, object)
    for band in bands:
        values = band.cells["value"].astype(np.int64 if whole else np.float64)
        yield from zip(
            band.by_cell(rows), columns[band.cells["column"]], values.tolist(), strict=True
        )
