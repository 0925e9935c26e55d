"""One step of logistic regression between a few input rows and a few output rows.

Negative sampling and hierarchical softmax, for skip-gram, CBOW and pairs, are all this step.
Input x is paired with output c `weight` times, of which `positives` carry the label 1:

    loss = -positives ln σ(x·c) - (weight - positives) ln σ(-x·c)
    gradient = rate (positives - weight σ(x·c));   x += gradient c;   c += gradient x

All scores come from the old values, so a tile is three small matrix products, held in
registers. Threads update shared rows without locks (Hogwild); a lost update is only noise.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import NONE_FROZEN, Frozen, is_frozen
from wv_cli.kernels.scalars import CACHE_LINE, address_of, prefetch
from wv_cli.kernels.simd import (
    PANEL,
    VECTOR_BYTES,
    add_to_rows,
    fma_all,
    fma_each,
    lane_sums,
    load,
    load_halves,
    load_panel,
    panel_addresses,
    sigmoid,
    splat,
    splat_panel,
    store,
    zero_panel,
)

MOST_INPUTS = 16
_PANEL_BYTES = 4 * PANEL


class Tile(NamedTuple):
    """A thread's scratch space. Rows are named by address."""

    inputs: NDArray[np.int64]
    masks: NDArray[np.int64]  # for each input, its row of `weights` and `positives`
    outputs: NDArray[np.int64]
    weights: NDArray[np.float32]  # (masks, outputs)
    positives: NDArray[np.float32]
    upcoming: NDArray[np.int64]  # the next tile's outputs, to prefetch
    scores: NDArray[np.float32]  # (panels, inputs, PANEL)
    gradients: NDArray[np.float32]
    old_inputs: NDArray[np.float32]  # as the first panel found them, for the later panels
    spare_row: NDArray[np.float32]  # zeros, to fill the last panel
    frozen: Frozen
    stand_ins: NDArray[np.float32]  # copies of frozen rows: of the inputs, then of the outputs
    row_bytes: int  # from one row of a table to the next
    used_bytes: int  # of a row, in whole vectors


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line."""
    size = math.prod(shape)
    buffer = np.zeros(size + CACHE_LINE // 4, np.float32)
    skip = -buffer.ctypes.data % CACHE_LINE // 4
    return buffer[skip : skip + size].reshape(shape)


def new_tile(masks: int, outputs: int, size: int, frozen: Frozen = NONE_FROZEN) -> Tile:
    row_bytes = 4 * size + -4 * size % CACHE_LINE
    panels = -(-outputs // PANEL)
    spare_row = aligned_zeros(row_bytes // 4)
    return Tile(
        inputs=np.zeros(MOST_INPUTS + 1, np.int64),
        masks=np.zeros(MOST_INPUTS + 1, np.int64),
        outputs=np.full(panels * PANEL, spare_row.ctypes.data, np.int64),
        weights=aligned_zeros(masks, panels * PANEL),
        positives=aligned_zeros(masks, panels * PANEL),
        upcoming=np.zeros(panels * PANEL, np.int64),
        scores=aligned_zeros(panels, MOST_INPUTS, PANEL),
        gradients=aligned_zeros(panels, MOST_INPUTS, PANEL),
        old_inputs=aligned_zeros(MOST_INPUTS * row_bytes // 4),
        spare_row=spare_row,
        frozen=frozen,
        stand_ins=aligned_zeros(MOST_INPUTS + panels * PANEL, row_bytes // 4),
        row_bytes=row_bytes,
        used_bytes=4 * size + -4 * size % VECTOR_BYTES,
    )


@helper
def movable(tile: Tile, row: int, stand_in: int = 0) -> int:
    """The address of the row itself or, if it is frozen, of a copy."""
    if not is_frozen(tile.frozen, row, tile.row_bytes):
        return row
    copy = address_of(tile.stand_ins) + stand_in * tile.row_bytes
    for at in range(0, tile.used_bytes, VECTOR_BYTES):
        store(copy + at, load(row + at))
    return copy


@helper
def _score(tile: Tile, inputs: int, panel: int) -> None:
    outputs = panel_addresses(address_of(tile.outputs) + 8 * PANEL * panel)
    scores = address_of(tile.scores) + panel * MOST_INPUTS * _PANEL_BYTES
    for index in range(0, inputs, 2):
        x, y = tile.inputs[index], tile.inputs[index + 1]
        x_sums, y_sums = zero_panel(), zero_panel()
        for offset in range(0, tile.used_bytes, VECTOR_BYTES):
            c = load_panel(outputs, offset)
            x_sums = fma_each(load(x + offset), c, x_sums)
            y_sums = fma_each(load(y + offset), c, y_sums)
        store(scores + index * _PANEL_BYTES, lane_sums(x_sums, y_sums))


@helper
def _find_gradients(tile: Tile, inputs: int, panel: int, rate: float) -> None:
    weights, positives = address_of(tile.weights), address_of(tile.positives)
    for index in range(0, inputs, 2):
        x = tile.masks[index] * tile.weights.strides[0] + panel * _PANEL_BYTES
        y = tile.masks[index + 1] * tile.weights.strides[0] + panel * _PANEL_BYTES
        place = (panel * MOST_INPUTS + index) * _PANEL_BYTES
        chance = sigmoid(load(address_of(tile.scores) + place))
        error = load_halves(positives + x, positives + y) - chance * load_halves(
            weights + x, weights + y
        )
        store(address_of(tile.gradients) + place, splat(rate) * error)


@helper
def _update(tile: Tile, inputs: int, panel: int, keep: bool, recall: bool) -> None:
    """Each row is read and written once. Prefetches are spread out, lest they queue.

    `keep` saves the inputs as they were, and `recall` moves the outputs by those. Callers pass
    constants, so that both branches compile out of the loop.
    """
    outputs = panel_addresses(address_of(tile.outputs) + 8 * PANEL * panel)
    gradients = address_of(tile.gradients) + panel * MOST_INPUTS * _PANEL_BYTES
    for offset in range(0, tile.used_bytes, VECTOR_BYTES):
        if offset % CACHE_LINE == 0:
            for row in range(PANEL):
                prefetch(tile.upcoming[np.uint64(PANEL * panel + row)] + offset)
        c, changes = load_panel(outputs, offset), zero_panel()
        old = address_of(tile.old_inputs) + offset * MOST_INPUTS
        for index in range(inputs):
            address = tile.inputs[index] + offset
            x, gradient = load(address), splat_panel(gradients + index * _PANEL_BYTES)
            store(address, fma_all(gradient, c, x))
            if keep:
                store(old + index * VECTOR_BYTES, x)
            if recall:
                x = load(old + index * VECTOR_BYTES)
            changes = fma_each(x, gradient, changes)
        add_to_rows(outputs, offset, changes)


@helper
def _loss(tile: Tile, inputs: int, outputs: int) -> float:
    loss = 0.0
    for index in range(inputs):
        mask = tile.masks[index]
        for output in range(outputs):
            if tile.weights[mask, output]:
                score = np.float64(tile.scores[output // PANEL, index, output % PANEL])
                softplus = max(score, 0.0) + math.log1p(math.exp(-abs(score)))
                loss += tile.weights[mask, output] * softplus
                loss -= tile.positives[mask, output] * score
    return loss


@helper
def learn_tile(tile: Tile, inputs: int, outputs: int, rate: Any, measure: bool) -> float:
    """Take one step on the tile's first rows. Returns the loss before it, if `measure`, else 0.

    From `outputs` to the end of its panel, rows must be the spare one, with weight 0.
    """
    panels = (outputs + PANEL - 1) // PANEL
    if len(tile.frozen.flags):
        for index in range(inputs):
            tile.inputs[index] = movable(tile, tile.inputs[index], index)
        for index in range(outputs):
            tile.outputs[index] = movable(tile, tile.outputs[index], MOST_INPUTS + index)
    tile.inputs[np.uint64(inputs)] = tile.inputs[0]  # inputs are scored in twos
    for panel in range(panels):
        _score(tile, inputs, panel)
        _find_gradients(tile, inputs, panel, rate)
    if panels > 1:
        _update(tile, inputs, 0, True, False)
        for panel in range(1, panels):
            _update(tile, inputs, panel, False, True)
    elif panels:
        _update(tile, inputs, 0, False, False)
    return _loss(tile, inputs, outputs) if measure else 0.0
