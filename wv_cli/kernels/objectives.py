"""The outputs of a tile: centres and their negatives, or the path to a word in the Huffman tree.

With negative sampling, a group of centres shares one draw of negatives. An
input's kind is the set of the group's centres that it is paired with, one bit each. It meets
each of them once, and each negative once for each of them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.scalars import CACHE_LINE, address_of, count_bits, prefetch
from wv_cli.kernels.simd import PANEL
from wv_cli.kernels.tile import Tile

GROUP = 3  # with five negatives, its outputs fill whole panels


class Step(NamedTuple):
    """What a kernel is to do with one chunk."""

    inputs_at: int  # the address of W
    outputs_at: int  # the address of C, or of the tree's nodes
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
    tile.positives[:, :GROUP] = tile.meetings[:, :GROUP] = paired
    tile.meetings[:, GROUP : GROUP + negatives] = paired.sum(axis=1, keepdims=True)


@helper
def word_at(words: Any, position: int) -> Any:
    """Past the end, the last word: a short group or a prefetch needs some valid row."""
    return np.int64(words[np.uint64(min(position, len(words) - 1))])


@helper
def _aim_at_negatives(tile: Tile, step: Step, targets: Any, turn: int, apart: int) -> int:
    base, row_bytes = step.outputs_at, tile.row_bytes
    advance = step.group if apart == 1 else 1
    for member in range(GROUP):
        target = turn * advance + member * apart
        tile.outputs[member] = base + word_at(targets, target) * row_bytes
        tile.upcoming[member] = base + word_at(targets, target + advance) * row_bytes
    for draw in range(step.negatives.shape[1]):
        column = np.uint64(GROUP + draw)
        row = base + step.negatives[np.uint64(turn), draw] * row_bytes
        tile.outputs[column] = row
        tile.upcoming[column] = base + step.negatives[np.uint64(turn + 1), draw] * row_bytes
        skipped = 0  # a centre is never its own negative
        for member in range(GROUP):
            skipped |= (tile.outputs[member] == row) << member
        if skipped or tile.meetings[(1 << GROUP) - 1, column] != GROUP:
            for kind in range(1 << GROUP):
                tile.meetings[kind, column] = count_bits(kind & ~skipped)
    return GROUP + step.negatives.shape[1]


@helper
def _list_path(step: Step, word: int, row_bytes: int, rows: Any) -> tuple[int, int]:
    start, stop = step.path_starts[word], step.path_starts[word + 1]
    for level in range(stop - start):
        node = step.path_nodes[np.uint64(start + level)]
        rows[level] = step.outputs_at + max(node, ~node) * row_bytes
    return start, stop


@helper
def _aim_at_path(tile: Tile, step: Step, targets: Any, first: int) -> int:
    _list_path(step, word_at(targets, first + 1), tile.row_bytes, tile.upcoming)
    start, stop = _list_path(step, word_at(targets, first), tile.row_bytes, tile.outputs)
    path = step.path_nodes[start:stop]
    for level in range((len(path) + PANEL - 1) // PANEL * PANEL):
        on_path = level < len(path)
        tile.meetings[1, level], tile.positives[1, level] = on_path, on_path and path[level] >= 0
        if not on_path:
            tile.outputs[level] = address_of(tile.spare_row)
    return len(path)


@helper
def aim_tile(tile: Tile, step: Step, targets: Any, turn: int, apart: int) -> int:
    """Set the outputs for group `turn`, and return how many there are.

    If a group's members are 1 `apart`, the next group follows them; else each moves on by 1.
    """
    if len(step.path_starts):
        return _aim_at_path(tile, step, targets, turn)
    return _aim_at_negatives(tile, step, targets, turn, apart)


@helper
def prefetch_inputs(step: Step, words: Any, first: int, apart: int, row_bytes: int) -> None:
    """Fetch the input rows that the next group adds, from words[first] on."""
    for offset in range(0, row_bytes, CACHE_LINE):
        for member in range(GROUP):
            prefetch(step.inputs_at + word_at(words, first + member * apart) * row_bytes + offset)


@helper
def pace(step: Step, turn: int, targets: int) -> tuple[Any, bool]:
    """The rate for a group, and whether its loss is measured."""
    fall = (step.last_rate - step.first_rate) * step.group / targets
    return np.float32(step.first_rate + fall * turn), turn & (step.measure_every - 1) == 0
