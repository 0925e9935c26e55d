"""Listed pairs: a word's input row predicts its context."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.objectives import Step, aim_tile, pace, prefetch_inputs
from wv_cli.kernels.tile import Tile, learn_tile


@kernel
def learn_pairs(
    words: NDArray[np.int32], contexts: NDArray[np.int32], step: Step, tile: Tile
) -> tuple[float, int]:
    """Train on every pair. Returns the summed loss of the measured pairs, and their number."""
    loss, measured = 0.0, 0
    for turn, first in enumerate(range(0, len(words), step.group)):
        inputs = min(step.group, len(words) - first)
        outputs = aim_tile(tile, step, contexts, turn, 1)
        prefetch_inputs(step, words, first + inputs, 1, tile.row_bytes)
        for member in range(inputs):
            tile.inputs[member] = step.inputs_at + words[first + member] * tile.row_bytes
            tile.kinds[member] = 1 << member
        rate, measure = pace(step, turn, len(words))
        loss += learn_tile(tile, inputs, outputs, rate, measure)
        measured += inputs * measure
    return loss, measured
