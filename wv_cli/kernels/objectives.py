"""The columns of a tile that predict its six targets: by negatives, by the Huffman tree, or both.

Kernels take each objective or None. Numba compiles each case apart, so an absent one costs nothing.
In a block, every input may predict every target, and `pairs` has a column of weights for each
target. Otherwise input i predicts target i alone, and `pairs` is one column.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import TableRows, rate_of, row_at
from wv_cli.kernels.scalars import (
    CACHE_LINE,
    address_of,
    prefetch_ahead,
    prefetch_to_read,
    store_float,
)
from wv_cli.kernels.simd import VECTOR_BYTES, load, places_of, splat, store, total, where_equal
from wv_cli.kernels.tile import INPUTS, Columns, Tile, no_columns, set_row, set_scratch_row

_NOTED_NODES = 256  # among the first so many, paths that meet share a column
_LABELS = np.array([0, 1], np.float32)


class Negatives(NamedTuple):
    contexts: TableRows
    drawn: NDArray[np.int32]  # (tiles, draws): the inputs of a tile share them
    weight: float  # of each draw, for each pair
    moved: int  # the rows of only so many draws move, and their steps make up for the others


class Tree(NamedTuple):
    nodes: TableRows
    starts: NDArray[np.int64]  # word i passes path[starts[i]:starts[i + 1]]
    path: NDArray[np.int32]  # ~node where the label is 0
    rests: NDArray[np.int32]  # for each turn in a cycle of 2^n, how many of the first nodes rest
    noted: NDArray[np.int64]  # scratch space, from `new_notes`


def new_notes() -> NDArray[np.int64]:
    return np.zeros(_NOTED_NODES, np.int64)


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
def _add_column(
    tile: Tile, columns: Columns, row: int, rate: Any, rests: bool
) -> tuple[Columns, int]:
    """Give the row a shared column. No branch tells its side, as a node's cannot be predicted."""
    is_resting: Any = np.int64(rests)
    first, stop = columns.first - is_resting, columns.stop + 1 - is_resting
    column = columns.stop + ((first - columns.stop) & -is_resting)
    set_scratch_row(tile, INPUTS + column, row, rate)
    return Columns(first, stop, columns.own), column


@helper
def _add_negative(
    tile: Tile, columns: Columns, negatives: Negatives, draw: int, word: int, pairs: Any
) -> Columns:
    contexts, drawn, weight, moved = negatives
    if draw < moved:
        rate = rate_of(contexts, word) * np.float32(drawn.shape[1] / moved)
        columns, column = _add_column(tile, columns, row_at(contexts, word), rate, False)
    else:
        columns, column = _add_column(tile, columns, row_at(contexts, word), 0, True)
    _set_column(tile, column, pairs * splat(weight), splat(0))
    return columns


@helper
def block_negatives(
    tile: Tile, columns: Columns, negatives: Negatives, turn: int, targets: Any, pairs: int
) -> Columns:
    """Add shared columns for the targets and the negatives."""
    prefetch_ahead(address_of(negatives.drawn) + turn * negatives.drawn.strides[0])
    every_pair = splat(0)
    for target in range(INPUTS):
        weights = load(pairs + target * VECTOR_BYTES)
        set_row(tile, INPUTS + columns.stop + target, negatives.contexts, targets[target])
        _set_column(tile, columns.stop + target, weights, weights)
        every_pair += weights
    columns = Columns(columns.first, columns.stop + INPUTS, columns.own)
    for draw in range(negatives.drawn.shape[1]):
        word, weights = negatives.drawn[np.uint64(turn), draw], every_pair
        same = places_of(address_of(targets), word)
        if same != 0:  # a target is never its own negative
            weights = splat(0)
            for target in range(INPUTS):
                weights += load(pairs + target * VECTOR_BYTES) * splat(~same >> target & 1)
        columns = _add_negative(tile, columns, negatives, draw, word, weights)
    return columns


@helper
def block_paths(
    tile: Tile, columns: Columns, tree: Tree, turn: int, targets: Any, pairs: int
) -> Columns:
    """Add shared columns for the nodes that the targets pass."""
    nodes, starts, path, rests, noted = tree
    resting, stamp = rests[np.uint64(turn & (len(rests) - 1))], (turn + 1) << 32
    for target in range(INPUTS):
        word, weights = np.uint64(targets[target]), load(pairs + target * VECTOR_BYTES)
        later = address_of(path) + 4 * starts[np.uint64(targets[INPUTS + target])]
        prefetch_to_read(address_of(starts) + 8 * targets[2 * INPUTS + target])
        prefetch_to_read(later)
        prefetch_to_read(later + CACHE_LINE)
        if total(weights) == 0:
            continue
        for step in range(starts[word], starts[word + np.uint64(1)]):
            signed = path[np.uint64(step)]
            node, positives = (
                signed ^ (signed >> 31),
                weights * splat(_LABELS[np.uint64(signed >= 0)]),
            )
            note = np.uint64(min(node, len(noted) - 1))
            if noted[note] >= stamp:
                column = noted[note] - stamp
                at = column * VECTOR_BYTES
                summed = load(tile.weights + at) + weights
                _set_column(tile, column, summed, load(tile.positives + at) + positives)
            else:
                row, rate = row_at(nodes, node), rate_of(nodes, node)
                columns, column = _add_column(tile, columns, row, rate, node < resting)
                _set_column(tile, column, weights, positives)
                noted[note] = (stamp + column) * (node < len(noted) - 1)
    return columns


@helper
def own_columns(
    tile: Tile, negatives: Negatives | None, tree: Tree | None, turn: int, targets: Any, pairs: Any
) -> Columns:
    """For inputs with one target each. Here no node rests."""
    columns, shared, own = no_columns(tile), tile.middle, 0
    if negatives is not None:
        for draw in range(negatives.drawn.shape[1]):
            word = negatives.drawn[np.uint64(turn), draw]
            weights = pairs - where_equal(address_of(targets), word, pairs)
            columns = _add_negative(tile, columns, negatives, draw, word, weights)
        shared, own = columns.stop, 1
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
    return Columns(columns.first, shared, own)
