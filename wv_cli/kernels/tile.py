"""One step of logistic regression between six input rows and some output rows.

Negative sampling and hierarchical softmax, for skip-gram, CBOW and pairs, are all this step.
Input x is paired with output c `weight` times, of which `positives` carry the label 1:

    loss = -positives ln σ(x·c) - (weight - positives) ln σ(-x·c)
    step = rate (positives - weight σ(x·c));   x += step c;   c += step x

A column of the tile holds these numbers for all inputs, in the lanes of one vector. Its output is
one row that they share, or else each has its own. All scores come from the old values, so a tile is
three small matrix products, held in registers. Threads update shared rows without locks (Hogwild);
a lost update is only noise.

One rule keeps any rate from diverging: no step exceeds MOST_SHIFT / (|x|² + LEAST_SQUARE). So a
pair shifts its own score by a bounded amount through c, and x never gains more than a fifth of c.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import TableRows, rate_of, row_at
from wv_cli.kernels.scalars import (
    CACHE_LINE,
    load_address,
    load_float,
    prefetch,
    prefetch_to_read,
    store_address,
    store_float,
)
from wv_cli.kernels.segments import store_segment
from wv_cli.kernels.simd import (
    LANES,
    PANEL,
    VECTOR_BYTES,
    clip,
    dots_with_two,
    fma_each,
    lane_sums,
    load,
    load_panel,
    panel_addresses,
    sigmoid,
    softplus,
    splat,
    store,
    total,
    zero_panel,
)
from wv_cli.kernels.strips import (
    gain_from_row,
    gain_from_rows,
    give_to_row,
    give_to_rows,
    load_strip,
    narrow_strip,
    wide_strip,
)

INPUTS = PANEL
MOST_SHIFT, LEAST_SQUARE = 1.5, 8.0


class Tile(NamedTuple):
    """The addresses of a thread's scratch space, where `Columns` says which parts are in use."""

    rows: int  # of the inputs, then of each column in turn: one if it is shared, else INPUTS
    rates: int  # of those rows
    weights: int  # a vector for each column
    positives: int
    steps: int
    output_steps: int  # the same, times the rates of the column's rows
    old_inputs: int  # a panel for each vector of a row
    spare_row: int  # zeros, for a place that no row fills
    used_bytes: int  # of a row, in whole vectors
    middle: int  # the first column whose row moves


class Columns(NamedTuple):
    """The shared columns are range(first, stop), and `own` more follow them.

    The rows of those before the tile's middle rest: they move the inputs, but take no step.
    """

    first: int
    stop: int
    own: int


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line."""
    size = math.prod(shape)
    buffer = np.zeros(size + CACHE_LINE // 4, np.float32)
    skip = -buffer.ctypes.data % CACHE_LINE // 4
    return buffer[skip : skip + size].reshape(shape)


def new_tiles(outputs: int, size: int) -> tuple[tuple[Tile, Tile], object]:
    """One to train, and one to fill meanwhile; and their memory, which the caller must hold."""
    vectors, places = -(-size // LANES), INPUTS + 2 * outputs + 1
    numbers, spare = aligned_zeros(8, places, LANES), aligned_zeros(1 + INPUTS, vectors * LANES)
    rows = np.full((2, places), spare.ctypes.data)
    common = (part.ctypes.data for part in (*numbers[6:], spare[1], spare[0]))
    for_both = (*common, spare[0].nbytes, outputs)

    def tile(side: int) -> Tile:
        own = (part.ctypes.data for part in (rows[side], *numbers[side:6:2]))
        return Tile._make((*own, *for_both))

    return (tile(0), tile(1)), (numbers, spare, rows)


@helper
def set_scratch_row(tile: Tile, place: int, address: int, rate: Any) -> None:
    store_address(tile.rows + 8 * place, address)
    store_float(tile.rates + 4 * place, rate)


@helper
def set_row(tile: Tile, place: int, rows: TableRows, index: int) -> None:
    store_address(tile.rows + 8 * place, row_at(rows, index))
    store_float(tile.rates + 4 * place, rate_of(rows, index))


@helper
def no_columns(tile: Tile) -> Columns:
    zero: Any = np.int64(0)  # or Numba would first compile the step for a literal 0
    return Columns(tile.middle, tile.middle, zero)


@helper
def _find_steps(tile: Tile, columns: Columns, rate: Any, measure: bool) -> Any:
    inputs, outputs, used = panel_addresses(tile.rows), tile.rows + 8 * INPUTS, tile.used_bytes
    first, stop, own = columns
    squares = zero_panel()
    for at in range(0, used, VECTOR_BYTES):
        x = load_panel(inputs, at)
        squares = fma_each(x, x, squares)
        store_segment(tile.old_inputs + INPUTS * at, x)
    limit, loss = splat(MOST_SHIFT) / (lane_sums(squares) + splat(LEAST_SQUARE)), splat(0)
    for column in range(first, stop, 2):
        one, other = load_address(outputs + 8 * column), load_address(outputs + 8 * column + 8)
        scores = dots_with_two(inputs, one, other, used)
        store(tile.steps + column * VECTOR_BYTES, scores[0])
        store(tile.steps + (column + 1) * VECTOR_BYTES, scores[1])
    for column in range(own):
        rows, sums = panel_addresses(outputs + 8 * (stop + column * INPUTS)), zero_panel()
        for at in range(0, used, VECTOR_BYTES):
            sums = fma_each(load_panel(rows, at), load_panel(inputs, at), sums)
        store(tile.steps + (stop + column) * VECTOR_BYTES, lane_sums(sums))

    span = first * VECTOR_BYTES, (stop + own) * VECTOR_BYTES, VECTOR_BYTES
    if measure:
        for at in range(*span):
            score = load(tile.steps + at)
            loss += load(tile.weights + at) * softplus(score) - load(tile.positives + at) * score
    for at in range(*span):
        store(tile.steps + at, sigmoid(load(tile.steps + at)))
    for column in range(first, stop + own):
        at = column * VECTOR_BYTES
        error = load(tile.positives + at) - load(tile.weights + at) * load(tile.steps + at)
        step = clip(splat(rate) * error, limit)
        store(tile.steps + at, step)
        store(tile.output_steps + at, step * splat(load_float(tile.rates + 4 * (INPUTS + column))))
    for column in range(own):
        at, place = (stop + column) * VECTOR_BYTES, INPUTS + stop + column * INPUTS
        store(tile.output_steps + at, load(tile.steps + at) * load(tile.rates + 4 * place))
    return total(loss)


@helper
def _fetch(rows: int, place: int, at: int, strip: Any, to_write: bool) -> None:
    for line in range(0, len(strip) // PANEL * VECTOR_BYTES, CACHE_LINE):
        if to_write:
            prefetch(load_address(rows + 8 * place) + at + line)
        else:
            prefetch_to_read(load_address(rows + 8 * place) + at + line)


@helper
def _update_strip(
    tile: Tile,
    columns: Columns,
    upcoming: Tile,
    ahead: Columns,
    in_place: bool,
    at: int,
    zeros: Any,
) -> None:
    """Prefetches are spread out, lest they queue. A resting row is not taken from other cores."""
    first, stop, own = columns
    outputs, changes = tile.rows + 8 * INPUTS, zeros
    fetched = upcoming.rows + 8 * (INPUTS + ahead.stop - stop)
    for column in range(first, tile.middle):
        row = load_address(outputs + 8 * column) + at
        changes = gain_from_row(changes, row, tile.steps + column * VECTOR_BYTES)
        _fetch(fetched, column, at, zeros, False)
    for column in range(tile.middle, stop):
        row = load_address(outputs + 8 * column) + at
        changes = gain_from_row(changes, row, tile.steps + column * VECTOR_BYTES)
        _fetch(fetched, column, at, zeros, True)
    for column in range(own):
        place, steps = stop + column * INPUTS, tile.steps + (stop + column) * VECTOR_BYTES
        changes = gain_from_rows(changes, outputs + 8 * place, at, steps)
        for member in range(INPUTS):
            _fetch(fetched, place + member, at, zeros, True)
    give_to_rows(changes, tile.rows, at, tile.rates, in_place)
    x = load_strip(zeros, tile.old_inputs + INPUTS * at)
    for column in range(tile.middle, stop):
        row = load_address(outputs + 8 * column) + at
        give_to_row(x, row, tile.output_steps + column * VECTOR_BYTES)
    for column in range(own):
        steps = tile.output_steps + (stop + column) * VECTOR_BYTES
        give_to_rows(x, outputs + 8 * (stop + column * INPUTS), at, steps, True)
    for member in range(INPUTS):
        _fetch(upcoming.rows, member, at, zeros, True)


@helper
def _update(tile: Tile, columns: Columns, upcoming: Tile, ahead: Columns, in_place: bool) -> None:
    wide = tile.used_bytes & -2 * VECTOR_BYTES
    for at in range(0, wide, 2 * VECTOR_BYTES):
        _update_strip(tile, columns, upcoming, ahead, in_place, at, wide_strip())
    if wide < tile.used_bytes:
        _update_strip(tile, columns, upcoming, ahead, in_place, wide, narrow_strip())


@helper
def learn_tile(
    tile: Tile,
    columns: Columns,
    upcoming: Tile,
    ahead: Columns,
    rate: Any,
    in_place: bool,
    measure: bool,
) -> float:
    """Take one step. Returns the loss before it, if `measure`.

    Unless `in_place`, each input is replaced by its change. The rows of `upcoming`, whose columns
    are `ahead`, are fetched.
    """
    loss = _find_steps(tile, columns, rate, measure)
    _update(tile, columns, upcoming, ahead, in_place)
    return loss
