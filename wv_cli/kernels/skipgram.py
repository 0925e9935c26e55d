"""Skip-gram by blocks: each word's input row predicts the other words of its block.

A reach drawn from 1 to W pairs two words at distance d with chance (W + 1 - d) / W. Cut the text
into blocks of B > W words at a random phase, and they share a block with chance (B - d) / B. So the
pairs within blocks, weighted by the ratio of the two, have word2vec's expected gradient.

At W = 5 a block is one tile, and each pair weighs 1.2. With a sentence that ends after d:

    inputs          a  b  c  d  e  f
    target a        .  1  1  1  .  .      in units of 1.2
    target b        1  .  1  1  .  .
    ...
    target f        .  .  .  .  1  .
    each negative   3  3  3  3  1  1      times 5 negatives / 10 draws

That is 16 products and under 4 rows for each word, where word2vec takes 36 and 37. A longer block
is several groups of six words, with a tile for each two groups that have pairs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.objectives import (
    Negatives,
    RateSchedule,
    Tree,
    block_negatives,
    block_paths,
    rate_at,
)
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.scalars import address_of, prefetch_ahead
from wv_cli.kernels.simd import LANES, VECTOR_BYTES, load, splat, store, total, where_equal
from wv_cli.kernels.subwords import Ngrams, compose_group, give_back_group
from wv_cli.kernels.tile import (
    INPUTS,
    Columns,
    Tile,
    learn_tile,
    no_columns,
    set_row,
    set_scratch_row,
)

FIRST_LANES = (np.arange(LANES) < INPUTS).astype(np.float32)
ROOM_AFTER = 3 * INPUTS + LANES  # a kernel looks two groups ahead, and reads whole vectors


class Blocks(NamedTuple):
    """A stretch of text in groups of INPUTS words, with ROOM_AFTER places past its last."""

    words: NDArray[np.int32]
    sentences: NDArray[np.int32]  # of each word, ascending
    input_sentences: NDArray[np.int32]  # the same, but -1 for a word that is another chunk's input
    tiles: NDArray[np.int32]  # rows of where the inputs start, and where the targets do
    weights: NDArray[np.float32]  # by the input's place less the target's, with 0 in the middle


@kernel
def list_tiles(
    sentences: NDArray[np.int32],
    start: int,
    stop: int,
    window: int,
    block: int,
    phase: int,
    tiles: NDArray[np.int32],
) -> int:
    """For the groups in [start, stop). Blocks start at multiples of `block`, less `phase`."""
    count, end = 0, len(sentences) - ROOM_AFTER
    block_start = start - (start + phase) % block
    for first in range(start, stop, INPUTS):
        block_start += block * (first >= block_start + block)
        low, high = first, first + INPUTS
        while low > max(block_start, first - window, INPUTS - 1):
            if sentences[low - 1] != sentences[first]:
                break
            low -= INPUTS
        while high < min(block_start + block, first + INPUTS + window, end):
            if sentences[high] != sentences[first + INPUTS - 1]:
                break
            high += INPUTS
        for targets in range(low, high, INPUTS):
            tiles[count, 0], tiles[count, 1] = first, targets
            count += 1
    return count


@kernel
def alternate_halves(tiles: NDArray[np.int32], out: NDArray[np.int32]) -> None:
    for turn in range(len(tiles)):
        place = turn // 2 + turn % 2 * ((len(tiles) + 1) // 2)
        out[turn, 0], out[turn, 1] = tiles[place, 0], tiles[place, 1]


@kernel
def learn_skipgram(
    blocks: Blocks,
    scratch: NDArray[np.float32],
    inputs: TableRows,
    ngrams: Ngrams | None,
    negatives: Negatives | None,
    tree: Tree | None,
    schedule: RateSchedule,
    tiles: tuple[Tile, Tile],
) -> tuple[float, float]:
    """Train on every tile. Returns the summed loss of the measured pairs, and their weight.

    `scratch` has 3 * INPUTS rows. With n-grams, a group's words are composed there once, for all
    of its tiles; fastText does that for every pair.
    """
    words, sentences, input_sentences, listed, weights = blocks
    tile, upcoming = tiles
    pairs, composed = address_of(scratch), address_of(scratch) + INPUTS * scratch.strides[0]
    loss = measured = 0.0
    ahead = no_columns(tile)
    if tree is not None:
        tree.noted[:] = 0
    for turn in range(len(listed) + 1):  # each tile is filled a turn before it is trained
        tile, upcoming, columns = upcoming, tile, ahead
        first = -1
        if turn < len(listed):
            first, other = listed[np.uint64(turn), 0], listed[np.uint64(turn), 1]
            for stream in (words, sentences, input_sentences):
                prefetch_ahead(address_of(stream) + 4 * first)
            prefetch_ahead(address_of(listed) + 8 * turn)
            every_pair = splat(0)
            for member in range(INPUTS):
                if ngrams is None:
                    set_row(upcoming, member, inputs, words[np.uint64(first + member)])
                else:
                    set_scratch_row(upcoming, member, composed + member * scratch.strides[0], 1)
                distance = len(weights) // 2 + first - other - member
                column = where_equal(
                    address_of(input_sentences) + 4 * first,
                    sentences[np.uint64(other + member)],
                    load(address_of(weights) + 4 * distance) * load(address_of(FIRST_LANES)),
                )
                store(pairs + member * VECTOR_BYTES, column)
                every_pair += column
            if rate_at(schedule, turn, len(listed))[1]:
                measured += total(every_pair)
            ahead, targets = no_columns(tile), words[other:]
            if negatives is not None:
                ahead = block_negatives(upcoming, ahead, negatives, turn, targets, pairs)
            if tree is not None:
                ahead = block_paths(upcoming, ahead, tree, turn, targets, pairs)
        if turn:
            rate, measure = rate_at(schedule, turn - 1, len(listed))
            loss += learn_tile(
                tile, Columns(columns.first, columns.stop, 0), upcoming, ahead, rate, True, measure
            )
        if ngrams is not None:
            last = listed[turn - 1, 0] if turn else -1
            if last != first and last >= 0:
                later = words[first if first >= 0 else last :]
                give_back_group(words[last:], later, inputs, ngrams, composed)
            if last != first and first >= 0:
                compose_group(words[first:], inputs, ngrams, composed)
    return loss, measured
