"""Skip-gram: each context word's input row predicts the centre."""

import numpy as np

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.objectives import GROUP, Step, aim_tile, pace, prefetch_inputs
from wv_cli.kernels.scalars import count_bits
from wv_cli.kernels.tile import MOST_INPUTS, Tile, learn_tile
from wv_cli.kernels.windows import Windows

_KIND_BITS = 64 // MOST_INPUTS
_ALL_ONES = 0x1111111111111111  # the lowest bit of each kind


@helper
def _ones_below(count: int) -> int:
    count = min(max(count, 0), MOST_INPUTS)
    return _ALL_ONES >> (_KIND_BITS * (MOST_INPUTS - count)) if count else 0


@helper
def _kinds_from(windows: Windows, first: int, stop: int, low: int) -> int:
    """The kinds of the MOST_INPUTS positions from `low` on, packed into one number."""
    kinds = 0
    for member in range(GROUP):
        if first + member < stop:
            index, centre = np.uint64(first + member), windows.offset + first + member - low
            window = _ones_below(windows.stops[index] - low) ^ _ones_below(
                windows.starts[index] - low
            )
            kinds |= (window ^ _ones_below(centre + 1) ^ _ones_below(centre)) << member
    return kinds


@kernel
def learn_skipgram(windows: Windows, window: int, step: Step, tile: Tile) -> tuple[float, int]:
    """Train on every window. Returns the summed loss of the measured pairs, and their number.

    The centres of a group must share one reach, so that their windows form one stretch.
    """
    words, offset, starts, stops = windows
    centres = words[offset : offset + len(starts)]
    one_turn = _ones_below(step.most_inputs) * ((1 << GROUP) - 1)
    loss, measured = 0.0, 0
    for turn, first in enumerate(range(0, len(centres), step.group)):
        stop = min(first + step.group, len(centres))
        outputs = aim_tile(tile, step, centres, turn, 1)
        prefetch_inputs(step, words, offset + stop + window, 1, tile.row_bytes)
        rate, measure = pace(step, turn, len(centres))
        end = stops[np.uint64(stop - 1)]
        for low in range(starts[np.uint64(first)], end, step.most_inputs):
            kinds, inputs = _kinds_from(windows, first, stop, low) & one_turn, 0
            measured += count_bits(kinds) * measure
            position = low
            while kinds:
                kind, place = kinds & ((1 << GROUP) - 1), np.uint64(inputs)
                tile.inputs[place] = step.inputs_at + words[np.uint64(position)] * tile.row_bytes
                tile.kinds[place] = kind
                inputs += kind != 0
                kinds, position = kinds >> _KIND_BITS, position + 1
            if inputs:
                loss += learn_tile(tile, inputs, outputs, rate, measure)
    return loss, measured
