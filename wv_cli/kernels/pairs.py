"""Listed pairs: a word's input row predicts its context."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.objectives import Step, aim_tile, expect_inputs, rate_at
from wv_cli.kernels.tile import Tile, learn_tile


@kernel
def learn_pairs(
    words: NDArray[np.int32], contexts: NDArray[np.int32], step: Step, tile: Tile
) -> tuple[float, int]:
    """Train on every pair. Returns the summed loss of the measured pairs, and their number."""
    loss, measured = 0.0, 0
    for turn, first in enumerate(range(0, len(words), step.group)):
        inputs = min(step.group, len(words) - first)
        outputs, upcoming = aim_tile(tile, step, contexts, first, turn)
        upcoming = expect_inputs(tile, step, words, first + inputs, upcoming)
        for member in range(inputs):
            tile.inputs[member] = step.inputs_at + words[first + member] * tile.row_bytes
            tile.kinds[member] = 1 << member
        rate, measure = rate_at(step, first, len(words)), turn % step.measure_every == 0
        loss += learn_tile(tile, inputs, outputs, upcoming, rate, measure)
        measured += inputs * measure
    return loss, measured
