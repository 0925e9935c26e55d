"""The outputs of a tile: centres and their negatives, or the path to a word in the Huffman tree.

With negative sampling, a group of neighbouring centres shares one draw of negatives. An
input's kind is the set of the group's centres that it is paired with, one bit each. It meets
each of them once, and each negative once for each of them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.simd import PANEL
from wv_cli.kernels.tile import Tile

LARGEST_GROUP = 3


class Step(NamedTuple):
    """What a kernel is to do with one chunk."""

    inputs_at: int  # the address of W
    outputs_at: int  # the address of C, or of the tree's nodes
    group: int  # centres that share negatives
    negatives: NDArray[np.int32]  # (groups + 1, K): one more is read, for prefetching
    path_starts: NDArray[np.int64]  # empty, unless the objective is hierarchical softmax
    path_nodes: NDArray[np.int32]  # ~node where the label is 0
    first_rate: float
    last_rate: float
    measure_every: int  # the loss is summed over every so many groups


def set_group_labels(tile: Tile, group: int, negatives: int) -> None:
    paired = np.arange(1 << group)[:, None] >> np.arange(group) & 1
    tile.positives[:, :group] = tile.meetings[:, :group] = paired
    tile.meetings[:, group : group + negatives] = paired.sum(axis=1, keepdims=True)


@helper
def _count_meetings(tile: Tile, step: Step, column: int, skipped: int) -> None:
    for kind in range(len(tile.meetings)):
        meetings = 0
        for member in range(step.group):
            meetings += (kind & ~skipped) >> member & 1
        tile.meetings[kind, column] = meetings


@helper
def _aim_at_negatives(tile: Tile, step: Step, targets: Any, first: int, turn: int) -> int:
    last, row_bytes = len(targets) - 1, tile.row_bytes
    for member in range(step.group):
        tile.outputs[member] = step.outputs_at + targets[min(first + member, last)] * row_bytes
        following = targets[min(first + step.group + member, last)]
        tile.upcoming[member] = step.outputs_at + following * row_bytes
    every_member = len(tile.meetings) - 1
    for draw in range(step.negatives.shape[1]):
        column = step.group + draw
        tile.outputs[column] = step.outputs_at + step.negatives[turn, draw] * row_bytes
        tile.upcoming[column] = step.outputs_at + step.negatives[turn + 1, draw] * row_bytes
        skipped = 0  # a centre is never its own negative
        for member in range(step.group):
            skipped |= (tile.outputs[member] == tile.outputs[column]) << member
        if skipped or tile.meetings[every_member, column] != step.group:
            _count_meetings(tile, step, column, skipped)
    return step.group + step.negatives.shape[1]


@helper
def _aim_at_path(tile: Tile, step: Step, targets: Any, first: int) -> tuple[int, int]:
    start = step.path_starts[targets[first]]
    depth = step.path_starts[targets[first] + 1] - start
    for level in range(depth):
        node = step.path_nodes[start + level]
        tile.outputs[level] = step.outputs_at + max(node, ~node) * tile.row_bytes
        tile.meetings[1, level], tile.positives[1, level] = 1, node >= 0
    for level in range(depth, (depth + PANEL - 1) // PANEL * PANEL):
        tile.meetings[1, level] = tile.positives[1, level] = 0
    following = targets[min(first + 1, len(targets) - 1)]
    start = step.path_starts[following]
    upcoming = step.path_starts[following + 1] - start
    for level in range(upcoming):
        node = step.path_nodes[start + level]
        tile.upcoming[level] = step.outputs_at + max(node, ~node) * tile.row_bytes
    return depth, upcoming


@helper
def aim_tile(tile: Tile, step: Step, targets: Any, first: int, turn: int) -> tuple[int, int]:
    """Set the outputs for group `turn`, which starts at targets[first].

    Returns how many outputs and upcoming rows were set.
    """
    if len(step.path_starts):
        return _aim_at_path(tile, step, targets, first)
    outputs = _aim_at_negatives(tile, step, targets, first, turn)
    return outputs, outputs


@helper
def expect_inputs(tile: Tile, step: Step, words: Any, first: int, upcoming: int) -> int:
    """List for prefetching the input rows of the next group, from words[first] on."""
    for member in range(step.group):
        word = words[min(first + member, len(words) - 1)]
        tile.upcoming[upcoming + member] = step.inputs_at + word * tile.row_bytes
    return upcoming + step.group


@helper
def rate_at(step: Step, done: int, total: int) -> Any:
    return np.float32(step.first_rate + (step.last_rate - step.first_rate) * done / total)
