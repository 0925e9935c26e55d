"""Summing a sparse matrix one row at a time, in a dense accumulator (Gustavson 1978).

A row's terms are always added in the same order, so its sums do not depend on which thread
takes it, or along with which other rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import address_of, prefetch, trailing_zeros

CELL = np.dtype([("column", np.int32), ("value", np.float64)])
_AHEAD = 8  # occurrences
_ONE = np.uint64(1)
_LAST_COLUMN = 2**31 - 1


class Occurrences(NamedTuple):
    """Word r is at ids[order[starts[r]:starts[r + 1]]]. A sentence begins with ~id."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]
    order: NDArray[np.int32]
    weights: NDArray[np.float64]  # of a pair, by its distance less one
    backward: float = 1.0  # a factor for the contexts that stand before the word


class Accumulator(NamedTuple):
    """A thread's scratch space, which is left clean after each row."""

    sums: NDArray[np.float64]  # by column
    touched: NDArray[np.int32]  # the columns in use, in no order
    marks: NDArray[np.uint64]  # a bit for each column
    marked: NDArray[np.uint64]  # a bit for each word of `marks`
    best: NDArray[np.int64]  # room for the strongest cells


def new_accumulator(columns: int, strongest: int = 0) -> Accumulator:
    return Accumulator(
        sums=np.zeros(columns),
        touched=np.zeros(columns + 1, np.int32),
        marks=np.zeros((columns >> 6) + 1, np.uint64),
        marked=np.zeros((columns >> 12) + 1, np.uint64),
        best=np.zeros(strongest, np.int64),
    )


@helper
def _plain(encoded: Any) -> Any:
    return np.uint64(encoded ^ (encoded >> 31))


@kernel
def group_by_key(
    keys: NDArray[np.int32], offset: int, starts: NDArray[np.int64], order: NDArray[np.int32]
) -> None:
    """Sort stably by counting, with ~key as key.

    `starts` holds zeros, two more than there are distinct keys. Afterwards the places of key k,
    plus `offset`, are order[starts[k]:starts[k + 1]].
    """
    cursors, counts = starts[1:], starts[2:]
    for key in keys:
        counts[_plain(key)] += 1
    for index in range(1, len(starts)):
        starts[index] += starts[index - 1]
    for place in range(len(keys)):
        key = _plain(keys[place])
        order[np.uint64(cursors[key])] = offset + place
        cursors[key] += 1


@helper
def _add(sums: Any, touched: Any, used: int, column: Any, value: float) -> Any:
    """Values are above 0, so a sum of 0 marks a new column. No branch: it would be a coin toss."""
    before = sums[column]
    sums[column] = before + value
    touched[np.uint64(used)] = column
    return used + (before == 0)


@helper
def _add_window(
    ids: Any, centre: Any, weights: Any, backward: float, sums: Any, touched: Any, used: int
) -> int:
    for gap in range(min(len(weights), centre)):
        if ids[np.uint64(centre - gap)] < 0:
            break
        context = _plain(ids[np.uint64(centre - gap - 1)])
        used = _add(sums, touched, used, context, backward * weights[gap])
    for gap in range(min(len(weights), len(ids) - centre - 1)):
        encoded = ids[np.uint64(centre + gap + 1)]
        if encoded < 0:
            break
        used = _add(sums, touched, used, np.uint64(encoded), weights[gap])
    return used


@helper
def _drain(accumulator: Any, used: int, cells: Any, written: int) -> int:
    """Write the row's cells by column. Walking a bitmap sorts them without comparisons."""
    sums, touched, marks, marked, _ = accumulator
    low, high = len(sums), -1
    for column in touched[:used]:
        marks[np.uint64(column >> 6)] |= _ONE << np.uint64(column & 63)
        marked[np.uint64(column >> 12)] |= _ONE << np.uint64(column >> 6 & 63)
        low, high = min(low, column), max(high, column)
    for group in range(low >> 12, (high >> 12) + 1):
        words, marked[group] = marked[group], 0
        while words:
            word = np.uint64(group << 6 | trailing_zeros(words))
            bits, marks[word] = marks[word], 0
            while bits:
                at = word << np.uint64(6) | np.uint64(trailing_zeros(bits))
                cell = cells[np.uint64(written)]
                cell["column"], cell["value"], sums[at] = at, sums[at], 0
                written += 1
                bits &= bits - _ONE
            words &= words - _ONE
    return written


@helper
def _drain_strongest(accumulator: Any, used: int, cells: Any, written: int) -> tuple[int, float]:
    """Write the row's strongest cells, best first; ties go by column. Also return its total."""
    sums, touched, _, _, best = accumulator
    kept, total, least = 0, 0.0, -1
    for column in touched[:used]:
        value = sums[np.uint64(column)]
        # Positive floats sort as their bits do.
        key = np.int64(np.float32(value).view(np.int32)) << 32 | np.int64(_LAST_COLUMN - column)
        total, sums[np.uint64(column)] = total + value, 0
        if key > least:
            place, kept = min(kept, len(best) - 1), min(kept + 1, len(best))
            while place > 0 and best[np.uint64(place - 1)] < key:
                best[np.uint64(place)] = best[np.uint64(place - 1)]
                place -= 1
            best[np.uint64(place)] = key
            least = best[-1] if kept == len(best) else least
    for key in best[:kept]:
        cell = cells[np.uint64(written)]
        cell["column"] = _LAST_COLUMN - (key & _LAST_COLUMN)
        cell["value"] = np.int32(key >> 32).view(np.float32)
        written += 1
    return written, total


@kernel
def sum_rows(
    addends: NDArray[np.void],
    addend_starts: NDArray[np.int64],
    occurrences: Occurrences,
    accumulator: Accumulator,
    cells: NDArray[np.void],
    lengths: NDArray[np.int64],
    totals: NDArray[np.float64] | None,
) -> int:
    """Add some matrices and the windows around each row's word. Returns the number of cells.

    Row r of matrix m is addends[addend_starts[m, r]:addend_starts[m, r + 1]], in any order and
    perhaps with repeats. The result's rows follow each other in `cells`. With `totals`, they keep
    only their strongest cells, as many as the accumulator allows.
    """
    ids, starts, order, weights, backward = occurrences
    sums, touched = accumulator.sums, accumulator.touched
    written = 0
    for row in range(len(lengths)):
        used = 0
        for matrix in range(len(addend_starts)):
            for index in range(addend_starts[matrix, row], addend_starts[matrix, row + 1]):
                cell = addends[np.uint64(index)]
                used = _add(sums, touched, used, np.uint64(cell["column"]), cell["value"])
        for index in range(starts[row], starts[row + 1]):
            upcoming = address_of(ids) + 4 * order[min(index + _AHEAD, len(order) - 1)]
            prefetch(upcoming - 32)
            prefetch(upcoming + 32)
            used = _add_window(ids, np.int64(order[index]), weights, backward, sums, touched, used)
        before = written
        if totals is None:
            written = _drain(accumulator, used, cells, written)
        else:
            written, totals[row] = _drain_strongest(accumulator, used, cells, written)
        lengths[row] = written - before
    return written
