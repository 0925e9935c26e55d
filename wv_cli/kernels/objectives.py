"""The columns of a tile that predict its six targets: by negatives, by the Huffman tree, or both.

Kernels take each objective or None. Numba compiles each case apart, so an absent one costs nothing.
In a block, every input may predict every target, and `pairs` has a column of weights for each
target. Otherwise input i predicts target i alone, and `pairs` is one column.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.scalars import CACHE_LINE, address_of, prefetch_to_read, store_float
from wv_cli.kernels.simd import VECTOR_BYTES, load, places_of, splat, store, where_equal
from wv_cli.kernels.tile import INPUTS, Tile, set_row, set_scratch_row

_TOP_NODES = 7  # which most tiles pass, so that their targets' paths share a column for each


class Negatives(NamedTuple):
    contexts: TableRows
    drawn: NDArray[np.int32]  # (tiles, draws): the inputs of a tile share them
    weight: float  # of each draw, for each pair


class Tree(NamedTuple):
    nodes: TableRows
    starts: NDArray[np.int64]  # word i passes path[starts[i]:starts[i + 1]]
    path: NDArray[np.int32]  # ~node where the label is 0


class RateSchedule(NamedTuple):
    first_rate: float
    last_rate: float
    measure_every: int  # the loss is summed over every so many tiles; a power of two


@helper
def rate_at(schedule: RateSchedule, turn: int, turns: int) -> tuple[Any, bool]:
    """The rate for a tile, and whether its loss is measured."""
    rate = schedule.first_rate + (schedule.last_rate - schedule.first_rate) * turn / turns
    return np.float32(rate), turn & (schedule.measure_every - 1) == 0


@helper
def _set_column(tile: Tile, column: int, weights: Any, positives: Any) -> None:
    store(tile.weights + column * VECTOR_BYTES, weights)
    store(tile.positives + column * VECTOR_BYTES, positives)


@helper
def block_negatives(tile: Tile, negatives: Negatives, turn: int, targets: Any, pairs: int) -> int:
    """Fill the first shared columns, and return their number."""
    every_pair = splat(0)
    for target in range(INPUTS):
        weights = load(pairs + target * VECTOR_BYTES)
        set_row(tile, INPUTS + target, negatives.contexts, targets[target])
        _set_column(tile, target, weights, weights)
        every_pair += weights
    for draw in range(negatives.drawn.shape[1]):
        word, weights = negatives.drawn[np.uint64(turn), draw], every_pair
        same = places_of(address_of(targets), word)
        if same != 0:  # a target is never its own negative
            weights = splat(0)
            for target in range(INPUTS):
                weights += load(pairs + target * VECTOR_BYTES) * splat(~same >> target & 1)
        set_row(tile, 2 * INPUTS + draw, negatives.contexts, word)
        _set_column(tile, INPUTS + draw, weights * splat(negatives.weight), splat(0))
    return INPUTS + negatives.drawn.shape[1]


@helper
def block_paths(tile: Tile, tree: Tree, targets: Any, pairs: int, columns: int) -> int:
    """Add shared columns for the nodes that the targets pass. Returns how many there are now."""
    top, tops = columns, min(_TOP_NODES, len(tree.starts) - 2)
    for node in range(tops):
        set_row(tile, INPUTS + top + node, tree.nodes, node)
        _set_column(tile, top + node, splat(0), splat(0))
    columns += tops
    for target in range(INPUTS):
        word, weights = np.uint64(targets[target]), load(pairs + target * VECTOR_BYTES)
        later = address_of(tree.path) + 4 * tree.starts[np.uint64(targets[INPUTS + target])]
        prefetch_to_read(later)
        prefetch_to_read(later + CACHE_LINE)
        for step in range(tree.starts[word], tree.starts[word + np.uint64(1)]):
            signed = tree.path[np.uint64(step)]
            node, positives = signed ^ (signed >> 31), weights * splat(1 + (signed >> 31))
            if node < tops:
                at = (top + node) * VECTOR_BYTES
                summed = load(tile.weights + at) + weights
                _set_column(tile, top + node, summed, load(tile.positives + at) + positives)
            else:
                set_row(tile, INPUTS + columns, tree.nodes, node)
                _set_column(tile, columns, weights, positives)
                columns += 1
    return columns


@helper
def own_columns(
    tile: Tile, negatives: Negatives | None, tree: Tree | None, turn: int, targets: Any, pairs: Any
) -> tuple[int, int]:
    """For inputs with one target each. Returns the number of shared columns, and of the others."""
    shared = own = 0
    if negatives is not None:
        shared, own = negatives.drawn.shape[1], 1
        for draw in range(shared):
            word = negatives.drawn[np.uint64(turn), draw]
            weights = pairs - where_equal(address_of(targets), word, pairs)
            set_row(tile, INPUTS + draw, negatives.contexts, word)
            _set_column(tile, draw, weights * splat(negatives.weight), splat(0))
        for target in range(INPUTS):
            set_row(tile, INPUTS + shared + target, negatives.contexts, targets[target])
        _set_column(tile, shared, pairs, pairs)
    if tree is not None:
        depth = 0
        for target in range(INPUTS):
            depth = max(depth, tree.starts[targets[target] + 1] - tree.starts[targets[target]])
        for level in range(depth):
            _set_column(tile, shared + own, pairs, pairs)
            for target in range(INPUTS):
                step = tree.starts[targets[target]] + level
                place, at = shared + (own + 1) * INPUTS + target, (shared + own) * VECTOR_BYTES
                signed = -1
                if step < tree.starts[targets[target] + 1]:
                    signed = tree.path[step]
                    set_row(tile, place, tree.nodes, max(signed, ~signed))
                else:
                    set_scratch_row(tile, place, tile.spare_row, 0)
                    store_float(tile.weights + at + 4 * target, 0)
                if signed < 0:
                    store_float(tile.positives + at + 4 * target, 0)
            own += 1
    return shared, own
