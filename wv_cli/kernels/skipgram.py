"""Skip-gram: each context word's input row predicts the centre."""

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.objectives import Step, aim_tile, expect_inputs, rate_at
from wv_cli.kernels.tile import MOST_INPUTS, Tile, learn_tile
from wv_cli.kernels.windows import Windows


@kernel
def learn_skipgram(windows: Windows, window: int, step: Step, tile: Tile) -> tuple[float, int]:
    """Train on every window. Returns the summed loss of the measured pairs, and their number."""
    words, offset, starts, stops = windows
    centres = words[offset : offset + len(starts)]
    loss, measured_pairs = 0.0, 0
    for turn, first in enumerate(range(0, len(centres), step.group)):
        stop = min(first + step.group, len(centres))
        outputs, upcoming = aim_tile(tile, step, centres, first, turn)
        upcoming = expect_inputs(tile, step, words, offset + stop + window, upcoming)
        rate, measure = rate_at(step, first, len(centres)), turn % step.measure_every == 0
        for low in range(starts[first], stops[stop - 1], MOST_INPUTS):
            inputs = pairs = 0
            for position in range(low, min(low + MOST_INPUTS, stops[stop - 1])):
                kind = 0
                for centre in range(first, stop):
                    paired = (
                        (starts[centre] <= position)
                        & (position < stops[centre])
                        & (position != offset + centre)
                    )
                    kind |= paired << (centre - first)
                    pairs += paired
                tile.inputs[inputs] = step.inputs_at + words[position] * tile.row_bytes
                tile.kinds[inputs] = kind
                inputs += kind != 0
            if inputs:
                loss += learn_tile(tile, inputs, outputs, upcoming, rate, measure)
                measured_pairs += pairs * measure
                upcoming = 0
    return loss, measured_pairs
