"""Listed pairs: a word's input row predicts its context."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.objectives import Plan, prefetch_inputs, rate_of, set_outputs
from wv_cli.kernels.rows import row_at
from wv_cli.kernels.tile import Tile, learn_tile


@kernel
def learn_pairs(
    words: NDArray[np.int32], contexts: NDArray[np.int32], plan: Plan, tile: Tile
) -> tuple[float, int]:
    """Train on every pair. Returns the summed loss of the measured pairs, and their number."""
    loss, measured = 0.0, 0
    for turn, first in enumerate(range(0, len(words), plan.group)):
        inputs = min(plan.group, len(words) - first)
        outputs = set_outputs(tile, plan, contexts, turn, 1)
        prefetch_inputs(plan, words, first + inputs, 1, tile.row_bytes)
        for member in range(inputs):
            tile.inputs[member] = row_at(plan.inputs, words[first + member], tile.row_bytes)
            tile.masks[member] = 1 << member
        rate, measure = rate_of(plan, turn, len(words))
        loss += learn_tile(tile, inputs, outputs, rate, measure)
        measured += inputs * measure
    return loss, measured
