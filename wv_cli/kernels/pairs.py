"""Listed pairs: a word's input row predicts its context."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.objectives import Negatives, RateSchedule, Tree, own_columns, rate_at
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.scalars import address_of
from wv_cli.kernels.simd import LANES, load
from wv_cli.kernels.tile import INPUTS, Tile, learn_tile, no_columns, set_row

_ONES_THEN_ZEROS = np.repeat(np.array([1, 0], np.float32), LANES)


@kernel
def learn_pairs(
    words: NDArray[np.int32],
    contexts: NDArray[np.int32],
    inputs: TableRows,
    negatives: Negatives | None,
    tree: Tree | None,
    schedule: RateSchedule,
    tiles: tuple[Tile, Tile],
) -> tuple[float, float]:
    """Train on all pairs but the last LANES, which only fill a tile.

    Returns the summed loss of the measured pairs, and their number.
    """
    tile, upcoming = tiles
    count = len(words) - LANES
    turns, loss, measured = -(-count // INPUTS), 0.0, 0.0
    ahead = no_columns(tile)
    for turn in range(turns + 1):  # each tile is filled a turn before it is trained
        tile, upcoming, columns = upcoming, tile, ahead
        if turn < turns:
            first = turn * INPUTS
            for member in range(INPUTS):
                set_row(upcoming, member, inputs, words[first + member])
            members = min(INPUTS, count - first)
            pairs = load(address_of(_ONES_THEN_ZEROS) + 4 * (LANES - members))
            ahead = own_columns(upcoming, negatives, tree, turn, contexts[first:], pairs)
            measured += members * rate_at(schedule, turn, turns)[1]
        if turn:
            rate, measure = rate_at(schedule, turn - 1, turns)
            loss += learn_tile(tile, columns, upcoming, ahead, rate, True, measure)
    return loss, measured
