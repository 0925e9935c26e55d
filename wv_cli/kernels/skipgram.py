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

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.objectives import GROUP, Plan, prefetch_inputs, rate_of, set_outputs, word_at
from wv_cli.kernels.rows import row_at
from wv_cli.kernels.scalars import address_of, count_bits
from wv_cli.kernels.simd import VECTOR_BYTES, load, splat, store
from wv_cli.kernels.subwords import Ngrams, add_ngrams, move_ngrams
from wv_cli.kernels.tile import MOST_INPUTS, Tile, learn_tile, movable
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


@helper
def _slot(ring: Any, position: int) -> int:
    """Of a position's composed vector. The next row holds what it was when it was composed."""
    return address_of(ring) + (position & (len(ring) - 1)) * ring.strides[0]


@helper
def _compose(word: int, slot: int, ngrams: Ngrams, plan: Plan, tile: Tile) -> None:
    own = row_at(plan.inputs, word, tile.row_bytes)
    for at in range(0, tile.used_bytes, VECTOR_BYTES):
        store(slot + at, load(own + at))
    share = splat(np.float32(1 / (1 + add_ngrams(ngrams, word, slot, tile))))
    for at in range(0, tile.used_bytes, VECTOR_BYTES):
        mean = load(slot + at) * share
        store(slot + at, mean)
        store(slot + tile.row_bytes + at, mean)


@helper
def _give_back(word: int, upcoming: int, slot: int, ngrams: Ngrams, plan: Plan, tile: Tile) -> None:
    """As in fastText, each of the word's rows gets the whole change of their mean."""
    own = movable(tile, row_at(plan.inputs, word, tile.row_bytes))
    for at in range(0, tile.used_bytes, VECTOR_BYTES):
        change = load(slot + at) - load(slot + tile.row_bytes + at)
        store(slot + at, change)
        store(own + at, load(own + at) + change)
    move_ngrams(ngrams, word, upcoming, slot, tile)


@kernel
def learn_skipgram(
    windows: Windows,
    window: int,
    restart_every: int,
    ngrams: Ngrams | None,
    ring: NDArray[np.float32],
    plan: Plan,
    tile: Tile,
) -> tuple[float, int]:
    """Train on every window. Returns the summed loss of the measured pairs, and their number.

    The centres of a group must share one reach, so that their windows form one stretch.

    With n-grams, a word's vector is composed once, as it enters the window. It is trained in
    `ring`, and its rows get the change when it leaves; fastText does both for every pair.
    After every `restart_every` groups, all leave and enter again.
    `ring` is (a power of two of at least 2 * window + GROUP, 2, row).
    """
    words, offset, starts, stops = windows
    centres = words[offset : offset + len(starts)]
    one_turn = _ones_below(plan.most_inputs) * ((1 << GROUP) - 1)
    loss, measured = 0.0, 0
    left = entered = max(offset - window, 0)  # the ring holds the positions between
    for turn, first in enumerate(range(0, len(centres), plan.group)):
        stop = min(first + plan.group, len(centres))
        outputs = set_outputs(tile, plan, centres, turn, 1)
        prefetch_inputs(plan, words, offset + stop + window, 1, tile.row_bytes)
        rate, measure = rate_of(plan, turn, len(centres))
        end = stops[np.uint64(stop - 1)]
        if ngrams is not None:
            restarts = turn & (restart_every - 1) == restart_every - 1
            while left < (entered if restarts else offset + first - window):
                upcoming = word_at(words, left + 2 * window + 2 * plan.group)
                _give_back(word_at(words, left), upcoming, _slot(ring, left), ngrams, plan, tile)
                left += 1
            if restarts:
                left = entered = max(offset + first - window, 0)
            while entered < min(offset + stop + window, len(words)):
                _compose(word_at(words, entered), _slot(ring, entered), ngrams, plan, tile)
                entered += 1
        for low in range(starts[np.uint64(first)], end, plan.most_inputs):
            masks, inputs = _masks_from(windows, first, stop, low) & one_turn, 0
            measured += count_bits(masks) * measure
            position = low
            while masks:
                mask, place = masks & ((1 << GROUP) - 1), np.uint64(inputs)
                row = row_at(plan.inputs, words[np.uint64(position)], tile.row_bytes)
                tile.inputs[place] = row if ngrams is None else _slot(ring, position)
                tile.masks[place] = mask
                inputs += mask != 0
                masks, position = masks >> _MASK_BITS, position + 1
            if inputs:
                loss += learn_tile(tile, inputs, outputs, rate, measure)
    if ngrams is not None:
        for position in range(left, entered):
            word = word_at(words, position)
            _give_back(word, word, _slot(ring, position), ngrams, plan, tile)
    return loss, measured
