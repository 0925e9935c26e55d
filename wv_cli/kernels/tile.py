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
    store_address,
    store_float,
)
from wv_cli.kernels.simd import (
    LANES,
    PANEL,
    VECTOR_BYTES,
    add_to_rows,
    clip,
    dot,
    dots_with_two,
    fma,
    fma_each,
    lane_sums,
    load,
    load_panel,
    panel_addresses,
    sigmoid,
    softplus,
    splat,
    splat_panel,
    store,
    total,
    zero_panel,
)

INPUTS = PANEL
MOST_SHIFT, LEAST_SQUARE = 1.5, 8.0


class Tile(NamedTuple):
    """The addresses of a thread's scratch space. The shared columns come before the others."""

    rows: int  # of the inputs, then of each column in turn: one if it is shared, else INPUTS
    rates: int  # of those rows
    weights: int  # a vector for each column
    positives: int
    steps: int
    spare_row: int  # zeros, for a place that no row fills
    used_bytes: int  # of a row, in whole vectors


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line."""
    size = math.prod(shape)
    buffer = np.zeros(size + CACHE_LINE // 4, np.float32)
    skip = -buffer.ctypes.data % CACHE_LINE // 4
    return buffer[skip : skip + size].reshape(shape)


def new_tiles(outputs: int, size: int) -> tuple[tuple[Tile, Tile], object]:
    """One to train, and one to fill meanwhile; and their memory, which the caller must hold."""
    vectors, places = -(-size // LANES), INPUTS + outputs + 1
    numbers, spare = aligned_zeros(7, places, LANES), aligned_zeros(vectors * LANES)
    rows, steps = np.full((2, places), spare.ctypes.data), numbers[6].ctypes.data

    def tile(side: int) -> Tile:
        rates, weights, positives = (part.ctypes.data for part in numbers[side:6:2])
        own = rows[side].ctypes.data, rates, weights, positives
        return Tile(*own, steps, spare.ctypes.data, spare.nbytes)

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
def _find_steps(tile: Tile, shared: int, own: int, rate: Any, measure: bool) -> Any:
    inputs, outputs, used = panel_addresses(tile.rows), tile.rows + 8 * INPUTS, tile.used_bytes
    for column in range(0, shared, 2):
        first, second = load_address(outputs + 8 * column), load_address(outputs + 8 * column + 8)
        scores = dots_with_two(inputs, first, second, used)
        store(tile.steps + column * VECTOR_BYTES, scores[0])
        store(tile.steps + (column + 1) * VECTOR_BYTES, scores[1])
    for column in range(own):
        rows, sums = panel_addresses(outputs + 8 * (shared + column * INPUTS)), zero_panel()
        for at in range(0, used, VECTOR_BYTES):
            sums = fma_each(load_panel(rows, at), load_panel(inputs, at), sums)
        store(tile.steps + (shared + column) * VECTOR_BYTES, lane_sums(sums))
    squares = zero_panel()
    for at in range(0, used, VECTOR_BYTES):
        x = load_panel(inputs, at)
        squares = fma_each(x, x, squares)

    limit, loss = splat(MOST_SHIFT) / (lane_sums(squares) + splat(LEAST_SQUARE)), splat(0)
    for at in range(0, (shared + own) * VECTOR_BYTES, VECTOR_BYTES):
        score = load(tile.steps + at)
        weight, positives = load(tile.weights + at), load(tile.positives + at)
        if measure:
            loss += weight * softplus(score) - positives * score
        store(tile.steps + at, clip(splat(rate) * (positives - weight * sigmoid(score)), limit))
    return total(loss)


@helper
def _update(tile: Tile, shared: int, own: int, upcoming: Tile, in_place: bool) -> None:
    """Each row is read and written once. Prefetches are spread out, lest they queue."""
    inputs, used = panel_addresses(tile.rows), tile.used_bytes
    for at in range(0, used, VECTOR_BYTES):
        x, changes = load_panel(inputs, at), zero_panel()
        for column in range(shared):
            place = INPUTS + column
            address = load_address(tile.rows + 8 * place) + at
            c, steps = load(address), splat_panel(tile.steps + column * VECTOR_BYTES)
            changes = fma_each(c, steps, changes)
            store(address, fma(splat(load_float(tile.rates + 4 * place)), dot(steps, x), c))
            prefetch(load_address(upcoming.rows + 8 * place) + at)
        for column in range(own):
            place = INPUTS + shared + column * INPUTS
            rows = panel_addresses(tile.rows + 8 * place)
            steps = splat_panel(tile.steps + (shared + column) * VECTOR_BYTES)
            changes = fma_each(load_panel(rows, at), steps, changes)
            add_to_rows(rows, at, tile.rates + 4 * place, fma_each(steps, x, zero_panel()), True)
            for member in range(INPUTS):
                prefetch(load_address(upcoming.rows + 8 * (place + member)) + at)
        add_to_rows(inputs, at, tile.rates, changes, in_place)
        for member in range(INPUTS):
            prefetch(load_address(upcoming.rows + 8 * member) + at)


@helper
def learn_tile(
    tile: Tile, shared: int, own: int, upcoming: Tile, rate: Any, in_place: bool, measure: bool
) -> float:
    """Take one step on so many columns of each kind. Returns the loss before it, if `measure`.

    Unless `in_place`, each input is replaced by its change. The rows of `upcoming` are fetched.
    """
    loss = _find_steps(tile, shared, own, rate, measure)
    _update(tile, shared, own, upcoming, in_place)
    return loss
