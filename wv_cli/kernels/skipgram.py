"""Skip-gram: each context word's input row predicts the centre.

One tile trains a group of three centres. With the centres c, d and e, and a reach of 2:

    inputs            a  b  c  d  e  f  g
    centre c (bit 0)  1  1  .  1  1  .  .     a centre's row is its window, less itself
    centre d (bit 1)  .  1  1  .  1  1  .
    centre e (bit 2)  .  .  1  1  .  1  1
    pair mask         1  3  6  5  3  6  4     each column, read as a number
    each negative     1  2  2  2  2  2  1     weight: the number of bits in the mask

The outputs are c, d, e and the negatives, which the three share. So b is a positive of c and of
d, has weight 0 with e, and is scored once with each negative, at weight 2. Twelve pairs with five
negatives each would be 72 products on 63 output rows; the tile takes 56 products on 8.
"""

import numpy as np

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.objectives import GROUP, Plan, prefetch_inputs, rate_of, set_outputs
from wv_cli.kernels.scalars import count_bits
from wv_cli.kernels.tile import MOST_INPUTS, Tile, learn_tile
from wv_cli.kernels.windows import Windows

_MASK_BITS = 64 // MOST_INPUTS
_ALL_ONES = 0x1111111111111111  # the lowest bit of each mask


@helper
def _ones_below(count: int) -> int:
    count = min(max(count, 0), MOST_INPUTS)
    return _ALL_ONES >> (_MASK_BITS * (MOST_INPUTS - count)) if count else 0


@helper
def _ones_between(start: int, stop: int) -> int:
    return _ones_below(stop) ^ _ones_below(start)


@helper
def _masks_from(windows: Windows, first: int, stop: int, low: int) -> int:
    """The picture's pair masks for the positions from `low` on, at four bits for each."""
    masks = 0
    for member in range(GROUP):
        if first + member < stop:
            index, centre = np.uint64(first + member), windows.offset + first + member - low
            window = _ones_between(windows.starts[index] - low, windows.stops[index] - low)
            masks |= (window ^ _ones_between(centre, centre + 1)) << member
    return masks


@kernel
def learn_skipgram(windows: Windows, window: int, plan: Plan, tile: Tile) -> tuple[float, int]:
    """Train on every window. Returns the summed loss of the measured pairs, and their number.

    The centres of a group must share one reach, so that their windows form one stretch.
    """
    words, offset, starts, stops = windows
    centres = words[offset : offset + len(starts)]
    one_turn = _ones_below(plan.most_inputs) * ((1 << GROUP) - 1)
    loss, measured = 0.0, 0
    for turn, first in enumerate(range(0, len(centres), plan.group)):
        stop = min(first + plan.group, len(centres))
        outputs = set_outputs(tile, plan, centres, turn, 1)
        prefetch_inputs(plan, words, offset + stop + window, 1, tile.row_bytes)
        rate, measure = rate_of(plan, turn, len(centres))
        end = stops[np.uint64(stop - 1)]
        for low in range(starts[np.uint64(first)], end, plan.most_inputs):
            masks, inputs = _masks_from(windows, first, stop, low) & one_turn, 0
            measured += count_bits(masks) * measure
            position = low
            while masks:
                mask, place = masks & ((1 << GROUP) - 1), np.uint64(inputs)
                tile.inputs[place] = plan.inputs_at + words[np.uint64(position)] * tile.row_bytes
                tile.masks[place] = mask
                inputs += mask != 0
                masks, position = masks >> _MASK_BITS, position + 1
            if inputs:
                loss += learn_tile(tile, inputs, outputs, rate, measure)
    return loss, measured
