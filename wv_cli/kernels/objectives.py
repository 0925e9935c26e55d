"""The outputs of a tile: centres and their negatives, or the path to a word in the Huffman tree.

With negative sampling, a group of centres shares one draw of negatives. An input's pair mask has
a bit for each centre that it is paired with; skipgram.py has a worked picture.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import Rows, row_at
from wv_cli.kernels.scalars import CACHE_LINE, address_of, count_bits, prefetch
from wv_cli.kernels.simd import PANEL
from wv_cli.kernels.tile import Tile

GROUP = 3  # with five negatives, its outputs fill whole panels


class Plan(NamedTuple):
    """What a kernel is to do with one chunk."""

    inputs: Rows  # of W
    outputs: Rows  # of C, or of the tree's nodes
    group: int  # centres in a tile: GROUP or 1; always 1 for hierarchical softmax
    most_inputs: int  # in a tile; skip-gram takes more than these in turns
    negatives: NDArray[np.int32]  # (groups + 1, K): one more is read, for prefetching
    path_starts: NDArray[np.int64]  # empty, unless the objective is hierarchical softmax
    path_nodes: NDArray[np.int32]  # ~node where the label is 0
    first_rate: float
    last_rate: float
    measure_every: int  # the loss is summed over every so many groups; a power of two


def set_group_labels(tile: Tile, negatives: int) -> None:
    paired = np.arange(1 << GROUP)[:, None] >> np.arange(GROUP) & 1
    tile.positives[:, :GROUP] = tile.weights[:, :GROUP] = paired
    tile.weights[:, GROUP : GROUP + negatives] = paired.sum(axis=1, keepdims=True)


@helper
def word_at(words: Any, position: int) -> Any:
    """Past the end, the last word: a short group or a prefetch needs some valid row."""
    return np.int64(words[np.uint64(min(position, len(words) - 1))])


@helper
def _set_negatives(tile: Tile, plan: Plan, targets: Any, turn: int, apart: int) -> int:
    row_bytes = tile.row_bytes
    advance = plan.group if apart == 1 else 1
    for member in range(GROUP):
        target = turn * advance + member * apart
        tile.outputs[member] = row_at(plan.outputs, word_at(targets, target), row_bytes)
        tile.upcoming[member] = row_at(plan.outputs, word_at(targets, target + advance), row_bytes)
    for draw in range(plan.negatives.shape[1]):
        column = np.uint64(GROUP + draw)
        row = row_at(plan.outputs, plan.negatives[np.uint64(turn), draw], row_bytes)
        tile.outputs[column] = row
        tile.upcoming[column] = row_at(
            plan.outputs, plan.negatives[np.uint64(turn + 1), draw], row_bytes
        )
        skipped = 0  # a centre is never its own negative
        for member in range(GROUP):
            skipped |= (tile.outputs[member] == row) << member
        if skipped or tile.weights[(1 << GROUP) - 1, column] != GROUP:
            for mask in range(1 << GROUP):
                tile.weights[mask, column] = count_bits(mask & ~skipped)
    return GROUP + plan.negatives.shape[1]


@helper
def _list_path(plan: Plan, word: int, row_bytes: int, rows: Any) -> tuple[int, int]:
    start, stop = plan.path_starts[word], plan.path_starts[word + 1]
    for level in range(stop - start):
        node = plan.path_nodes[np.uint64(start + level)]
        rows[level] = row_at(plan.outputs, max(node, ~node), row_bytes)
    return start, stop


@helper
def _set_path(tile: Tile, plan: Plan, targets: Any, first: int) -> int:
    _list_path(plan, word_at(targets, first + 1), tile.row_bytes, tile.upcoming)
    start, stop = _list_path(plan, word_at(targets, first), tile.row_bytes, tile.outputs)
    path = plan.path_nodes[start:stop]
    for level in range((len(path) + PANEL - 1) // PANEL * PANEL):
        on_path = level < len(path)
        tile.weights[1, level], tile.positives[1, level] = on_path, on_path and path[level] >= 0
        if not on_path:
            tile.outputs[level] = address_of(tile.spare_row)
    return len(path)


@helper
def set_outputs(tile: Tile, plan: Plan, targets: Any, turn: int, apart: int) -> int:
    """Set the outputs for group `turn`, and return how many there are.

    If a group's members are 1 `apart`, the next group follows them; else each moves on by 1.
    """
    if len(plan.path_starts):
        return _set_path(tile, plan, targets, turn)
    return _set_negatives(tile, plan, targets, turn, apart)


@helper
def prefetch_inputs(plan: Plan, words: Any, first: int, apart: int, row_bytes: int) -> None:
    """Fetch the input rows that the next group adds, from words[first] on."""
    for member in range(GROUP):
        row = row_at(plan.inputs, word_at(words, first + member * apart), row_bytes)
        for offset in range(0, row_bytes, CACHE_LINE):
            prefetch(row + offset)


@helper
def rate_of(plan: Plan, turn: int, targets: int) -> tuple[Any, bool]:
    """The rate for a group, and whether its loss is measured."""
    fall = (plan.last_rate - plan.first_rate) * plan.group / targets
    return np.float32(plan.first_rate + fall * turn), turn & (plan.measure_every - 1) == 0
