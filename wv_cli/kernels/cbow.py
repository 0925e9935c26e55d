"""CBOW: the mean of the context's input rows predicts the centre.

No loop here depends on the window. With P[i] the running sum of the rows before position i,

    a context's sum = P[stop] - P[start] - (P[centre + 1] - P[centre])

Its change g is noted as +g, -g, +g and -g at the same four places, from left to right. A row gets
the running total of the notes when it leaves the window, so each shared row is read once and
written once. With n-grams, a position's row is the sum of all of its word's rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.objectives import Negatives, RateSchedule, Tree, own_columns, rate_at
from wv_cli.kernels.rows import TableRows, rate_of, row_at
from wv_cli.kernels.scalars import address_of, prefetch
from wv_cli.kernels.simd import LANES, VECTOR_BYTES, fma, load, splat, store, total
from wv_cli.kernels.subwords import Ngrams, add_ngrams, move_ngrams
from wv_cli.kernels.tile import INPUTS, Tile, aligned_zeros, learn_tile, set_scratch_row
from wv_cli.kernels.windows import Windows

_SUM, _NOTE = range(2)  # a position's rows
SPACING = 3  # between the centres of a tile; so many tiles make a round
ROUND = INPUTS * SPACING


class Ring(NamedTuple):
    """Scratch space for the positions that are in some window of the round."""

    rows: NDArray[np.float32]  # (positions, 2, row)
    terms: NDArray[np.int64]  # how many rows each P adds up
    means: NDArray[np.float32]  # a row for each input, and the running total of the notes
    targets: NDArray[np.int32]
    pairs: NDArray[np.float32]


def new_ring(reach: int, row_bytes: int) -> Ring:
    positions, row = 1 << (2 * reach + ROUND).bit_length(), row_bytes // 4
    return Ring(
        aligned_zeros(positions, 2, row),
        np.zeros(positions, np.int64),
        aligned_zeros(INPUTS + 1, row),
        np.zeros(LANES, np.int32),
        aligned_zeros(LANES),
    )


@helper
def _slot(ring: Ring, position: int) -> Any:
    return np.uint64(position & (len(ring.terms) - 1))


@helper
def _at(ring: Ring, position: int, row: int) -> int:
    place = 2 * np.int64(_slot(ring, position)) + row
    return address_of(ring.rows) + place * ring.rows.strides[1]


@helper
def _mean(ring: Ring, member: int) -> int:
    return address_of(ring.means) + member * ring.means.strides[0]


@helper
def _context(ring: Ring, windows: Windows, index: int, row: int) -> tuple[int, int, int, int, Any]:
    """The four places of a centre's context, and the number of rows between them."""
    index = min(index, len(windows.starts) - 1)
    start, stop = windows.starts[np.uint64(index)], windows.stops[np.uint64(index)]
    centre = windows.offset + index
    own = ring.terms[_slot(ring, centre + 1)] - ring.terms[_slot(ring, centre)]
    count = max(ring.terms[_slot(ring, stop)] - ring.terms[_slot(ring, start)] - own, 1)
    a, b = _at(ring, start, row), _at(ring, centre, row)
    return a, b, _at(ring, centre + 1, row), _at(ring, stop, row), count


@helper
def _set_targets(ring: Ring, windows: Windows, first: int, tile: Tile) -> Any:
    """Returns 1 in the lane of each centre that has a context."""
    words, offset, starts, stops = windows
    for member in range(INPUTS):
        index = np.uint64(min(first + member * SPACING, len(starts) - 1))
        is_centre = first + member * SPACING < len(starts)
        ring.targets[member] = words[offset + np.int64(index)]
        ring.pairs[member] = is_centre and stops[index] - starts[index] > 1
        set_scratch_row(tile, member, _mean(ring, member), 1)
    return load(address_of(ring.pairs))


@helper
def _enter(
    ring: Ring, position: int, word: int, inputs: TableRows, ngrams: Ngrams | None, used: int
) -> None:
    row, terms = row_at(inputs, word), 1
    before, after = _at(ring, position, _SUM), _at(ring, position + 1, _SUM)
    for at in range(0, used, VECTOR_BYTES):
        store(after + at, load(before + at) + load(row + at))
    if ngrams is not None:
        terms += add_ngrams(ngrams, word, after, used)
    ring.terms[_slot(ring, position + 1)] = ring.terms[_slot(ring, position)] + terms


@helper
def _leave(ring: Ring, position: int, word: int, inputs: TableRows, used: int) -> None:
    due, note = _mean(ring, INPUTS), _at(ring, position, _NOTE)
    row, rate = row_at(inputs, word), splat(rate_of(inputs, word))
    for at in range(0, used, VECTOR_BYTES):
        change = load(due + at) + load(note + at)
        store(due + at, change)
        store(note + at, splat(0))
        store(row + at, fma(rate, change, load(row + at)))


@helper
def _average(ring: Ring, windows: Windows, index: int, mean: int, ahead: int, used: int) -> None:
    a, b, c, d, count = _context(ring, windows, index, _SUM)
    share = splat(np.float32(1) / np.float32(count))
    for at in range(0, used, VECTOR_BYTES):
        store(mean + at, ((load(b + at) - load(a + at)) + (load(d + at) - load(c + at))) * share)
        prefetch(ahead + at)


@helper
def _note(ring: Ring, windows: Windows, index: int, mean: int, divide: bool, used: int) -> None:
    a, b, c, d, count = _context(ring, windows, index, _NOTE)
    share = splat(1 / count if divide else 1.0)
    for at in range(0, used, VECTOR_BYTES):
        change = load(mean + at) * share
        store(a + at, load(a + at) + change)
        store(b + at, load(b + at) - change)
        store(c + at, load(c + at) + change)
        store(d + at, load(d + at) - change)


@kernel
def learn_cbow(
    windows: Windows,
    reach: int,
    divide: bool,
    restart_every: int,
    ring: Ring,
    inputs: TableRows,
    ngrams: Ngrams | None,
    negatives: Negatives | None,
    tree: Tree | None,
    schedule: RateSchedule,
    tiles: tuple[Tile, Tile],
) -> tuple[float, float]:
    """Train on every window. Returns the summed loss of the measured centres, and their number.

    The centres of a tile lie apart: neighbours would push the context words that they share away
    from the same negatives six times over, which costs accuracy and saves nothing.

    With `divide`, each of a context's m rows gets its true gradient, 1/m of the mean's; without,
    all of it, as in the original. After `restart_every` rounds, all rows get their steps and the
    sums begin again.
    """
    words, offset, starts, _ = windows
    tile, upcoming = tiles
    used, due, last = tile.used_bytes, _mean(ring, INPUTS), len(words) - 1
    turns, loss, measured = -(-len(starts) // ROUND) * SPACING, 0.0, 0.0
    upcoming_columns: Any = np.int64(0), np.int64(0)
    left = entered = max(offset - reach, 0)  # the ring holds the positions between
    for turn in range(-1, turns + 1):  # each tile is filled a turn before it is trained
        tile, upcoming, (shared, own) = upcoming, tile, upcoming_columns
        if turn + 1 < turns:
            first = (turn + 1) // SPACING * ROUND + (turn + 1) % SPACING
            pairs = _set_targets(ring, windows, first, upcoming)
            upcoming_columns = own_columns(upcoming, negatives, tree, turn + 1, ring.targets, pairs)
            measured += total(pairs) * rate_at(schedule, turn + 1, turns)[1]
        if turn < 0:
            continue

        first, within = turn // SPACING * ROUND, turn % SPACING
        if within == 0:
            restarts = turn % (SPACING * restart_every) == 0 or turn == turns
            for position in range(left, entered if restarts else offset + first - reach):
                word = words[np.uint64(position)]
                _leave(ring, position, word, inputs, used)
                if ngrams is not None:
                    later = words[min(entered + position - left, last)]
                    move_ngrams(ngrams, inputs, word, later, due, used)
            left = max(offset + first - reach, 0)
            if turn == turns:
                break
            if restarts:
                for at in range(0, used, VECTOR_BYTES):
                    store(due + at, splat(0))
                    store(_at(ring, entered, _NOTE) + at, splat(0))
                    store(_at(ring, left, _SUM) + at, splat(0))
                entered = left
            while entered <= min(offset + first + ROUND + reach - 1, last):
                _enter(ring, entered, words[np.uint64(entered)], inputs, ngrams, used)
                entered += 1

        first += within
        for member in range(INPUTS):
            ahead = row_at(inputs, words[min(entered + within * INPUTS + member, last)])
            _average(ring, windows, first + member * SPACING, _mean(ring, member), ahead, used)
        rate, measure = rate_at(schedule, turn, turns)
        loss += learn_tile(tile, shared, own, upcoming, rate, False, measure)
        for member in range(INPUTS):
            _note(ring, windows, first + member * SPACING, _mean(ring, member), divide, used)
    return loss, measured
