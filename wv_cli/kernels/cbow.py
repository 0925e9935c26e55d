"""CBOW: the mean of the context's input rows predicts the centre."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.objectives import Plan, prefetch_inputs, rate_of, set_outputs
from wv_cli.kernels.scalars import address_of
from wv_cli.kernels.simd import VECTOR_BYTES, fma, load, splat, store
from wv_cli.kernels.tile import Tile, learn_tile
from wv_cli.kernels.windows import Windows


@helper
def _list_context(windows: Windows, centre: int, plan: Plan, row_bytes: int, rows: Any) -> int:
    count = 0
    for position in range(windows.starts[centre], windows.stops[centre]):
        rows[np.uint64(count)] = plan.inputs_at + windows.words[np.uint64(position)] * row_bytes
        count += position != windows.offset + centre
    return count


@helper
def _average(rows: Any, count: int, row_bytes: int, mean: int, copy: int) -> None:
    share = splat(np.float32(1 / count))
    for offset in range(0, row_bytes, VECTOR_BYTES):
        total = load(rows[0] + offset)
        for index in range(1, count):
            total = total + load(rows[np.uint64(index)] + offset)
        store(mean + offset, total * share)
        store(copy + offset, total * share)


@helper
def _spread(rows: Any, count: int, row_bytes: int, mean: int, copy: int, share: float) -> None:
    """Pass on to each context row a share of what the tile added to their mean."""
    for offset in range(0, row_bytes, VECTOR_BYTES):
        change = load(mean + offset) - load(copy + offset)
        for index in range(count):
            address = rows[index] + offset
            store(address, fma(change, splat(np.float32(share)), load(address)))


@kernel
def learn_cbow(
    windows: Windows,
    window: int,
    divide: bool,
    means: NDArray[np.float32],
    rows: NDArray[np.int64],
    plan: Plan,
    tile: Tile,
) -> tuple[float, int]:
    """Train on every window. Returns the summed loss of the measured centres, and their number.

    The centres of a group lie far apart: neighbours would push the context words that they
    share away from the same negatives three times over, which costs accuracy and saves nothing.
    With `divide`, a context row gets its true gradient, 1/m of the mean's; without, all of
    it, as in the original. Scratch: `means` (2 * group, row) and `rows` (group, widest window).
    """
    words, offset, starts, stops = windows
    centres, row_bytes = words[offset : offset + len(starts)], tile.row_bytes
    turns = (len(centres) + plan.group - 1) // plan.group
    loss, measured = 0.0, 0
    for turn in range(turns):
        outputs = set_outputs(tile, plan, centres, turn, turns)
        prefetch_inputs(plan, words, offset + turn + 1 + window, turns, row_bytes)
        inputs = 0
        for member, centre in enumerate(range(turn, len(centres), turns)):
            count = _list_context(windows, centre, plan, row_bytes, rows[member])
            if count:
                mean = address_of(means) + 2 * member * row_bytes
                _average(rows[member], count, row_bytes, mean, mean + row_bytes)
                tile.inputs[inputs], tile.masks[inputs] = mean, 1 << member
                inputs += 1
        if inputs == 0:
            continue
        rate, measure = rate_of(plan, turn, len(centres))
        loss += learn_tile(tile, inputs, outputs, rate, measure)
        measured += inputs * measure
        for member, centre in enumerate(range(turn, len(centres), turns)):
            count = stops[centre] - starts[centre] - 1
            if count:
                mean = address_of(means) + 2 * member * row_bytes
                share = 1 / count if divide else 1.0
                _spread(rows[member], count, row_bytes, mean, mean + row_bytes, share)
    return loss, measured
