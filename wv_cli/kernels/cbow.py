"""CBOW: the mean of the context's input rows predicts the centre.

Centres are trained in rounds, and those of a round share one reach. With P[i] the running sum of
the rows before position i,

    a context's sum = P[stop] - P[start] - (P[centre + 1] - P[centre])

At one reach, a word is in the context of just those centres that are in its own. So its change is
the same sum over the centres' changes, and each row is read once and written once in a round. With
n-grams, a position's row is the sum of all of its word's rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.objectives import Negatives, RateSchedule, Tree, own_columns, rate_at
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.scalars import address_of, below, random_bits, store_float
from wv_cli.kernels.segments import load_segment, minus, over_segments, plus, store_segment, times
from wv_cli.kernels.simd import LANES, load, splat, total
from wv_cli.kernels.subwords import Ngrams, give_to_word, plus_word, rows_of_word
from wv_cli.kernels.tile import INPUTS, Tile, aligned_zeros, learn_tile, no_columns, set_scratch_row


class Text(NamedTuple):
    """Its centres are words[start:stop]. Each round draws its reach by `key`, unless `fixed`."""

    words: NDArray[np.int32]
    sentences: NDArray[np.int32]  # of each word
    start: int
    stop: int
    window: int
    fixed: bool
    key: int


class Round(NamedTuple):
    """Scratch space. A round's positions count from the first word of any of its contexts."""

    sums: NDArray[np.float32]  # P, and later the same for the centres' changes
    means: NDArray[np.float32]  # a row for each centre, which its change replaces
    spans: NDArray[np.int64]  # for each position: its context's start and stop, and the rows in P
    shares: NDArray[np.float32]  # for each centre: 1 / the rows in its context
    targets: NDArray[np.int32]
    pairs: NDArray[np.float32]


def new_round(spacing: int, reach: int, row_bytes: int) -> Round:
    """The centres of a tile lie `spacing` apart, so that many tiles make a round."""
    centres = INPUTS * spacing
    positions = centres + 2 * reach + 1
    return Round(
        aligned_zeros(positions, row_bytes // 4),
        aligned_zeros(centres, row_bytes // 4),
        np.zeros((positions, 3), np.int64),
        np.zeros(centres, np.float32),
        np.zeros(LANES, np.int32),
        aligned_zeros(LANES),
    )


@helper
def _row(rows: NDArray[np.float32], index: int, at: int) -> int:
    return address_of(rows) + index * rows.strides[0] + at


@helper
def _set_targets(space: Round, text: Text, turn: int, tile: Tile) -> Any:
    """Returns 1 in the lane of each centre that has a context."""
    words, sentences, spacing = text.words, text.sentences, len(space.means) // INPUTS
    first = text.start + turn // spacing * len(space.means)
    for member in range(INPUTS):
        place = turn % spacing + member * spacing
        centre = min(first + place, text.stop - 1)
        before, after = max(centre - 1, 0), min(centre + 1, len(words) - 1)
        own = sentences[np.uint64(centre)]
        has_before = (before < centre) & (sentences[np.uint64(before)] == own)
        has_after = (after > centre) & (sentences[np.uint64(after)] == own)
        space.targets[member] = words[np.uint64(centre)]
        space.pairs[member] = (has_before | has_after) & (first + place < text.stop)
        set_scratch_row(tile, member, _row(space.means, place, 0), 1)
    return load(address_of(space.pairs))


@helper
def _bound_contexts(
    space: Round, text: Text, first: int, stop: int, reach: int, ngrams: Ngrams | None
) -> tuple[int, int]:
    """Fill `spans` and `shares` for these centres. Returns where their contexts start and stop."""
    sentences, spans, low, high = text.sentences, space.spans, first, stop
    while low > max(first - reach, 0) and sentences[low - 1] == sentences[first]:
        low -= 1
    while high < min(stop + reach, len(sentences)) and sentences[high] == sentences[stop - 1]:
        high += 1
    begins = rows = 0
    ends, sentence, last_sentence = high - low, sentences[low], sentences[high - 1]
    for position in range(high - low):
        own = sentences[np.uint64(low + position)]
        begins, sentence = max(begins, position * (own != sentence)), own
        rows += rows_of_word(ngrams, text.words[np.uint64(low + position)])
        spans[np.uint64(position), 0] = max(position - reach, begins)
        spans[np.uint64(position + 1), 2] = rows
    for position in range(high - low - 1, -1, -1):
        own = sentences[np.uint64(low + position)]
        ends, last_sentence = ends + (position + 1 - ends) * (own != last_sentence), own
        spans[np.uint64(position), 1] = min(position + reach + 1, ends)
    for centre in range(stop - first):
        at = np.uint64(first - low + centre)
        rows = spans[np.uint64(spans[at, 1]), 2] - spans[np.uint64(spans[at, 0]), 2]
        rows -= spans[at + np.uint64(1), 2] - spans[at, 2]
        space.shares[np.uint64(centre)] = np.float32(1) / np.float32(max(rows, 1))
    return low, high


@helper
def _context_sum(
    zeros: Any, at: int, sums: Any, start: int, own: int, after: int, stop: int
) -> Any:
    """The sum from `start` to `stop`, less that from `own` to `after`."""
    left = minus(load_segment(zeros, _row(sums, own, at)), _row(sums, start, at))
    return minus(plus(left, _row(sums, stop, at)), _row(sums, after, at))


@helper
def _average(
    zeros: Any,
    at: int,
    space: Round,
    words: Any,
    centres: tuple[int, int],
    inputs: TableRows,
    ngrams: Ngrams | None,
) -> None:
    running = zeros
    for position in range(len(words)):
        running = plus_word(running, at, inputs, ngrams, words[position])
        store_segment(_row(space.sums, position + 1, at), running)
    for centre in range(*centres):
        start, stop = space.spans[np.uint64(centre), 0], space.spans[np.uint64(centre), 1]
        summed = _context_sum(zeros, at, space.sums, start, centre, centre + 1, stop)
        share = splat(space.shares[np.uint64(centre - centres[0])])
        store_segment(_row(space.means, centre - centres[0], at), times(summed, share))


@helper
def _share_out(
    zeros: Any,
    at: int,
    space: Round,
    words: Any,
    later: Any,
    centres: tuple[int, int],
    inputs: TableRows,
    ngrams: Ngrams | None,
) -> None:
    running, first, count = zeros, centres[0], centres[1] - centres[0]
    for centre in range(count):
        running = plus(running, _row(space.means, centre, at))
        store_segment(_row(space.sums, centre + 1, at), running)
    for position in range(len(words)):
        start = min(max(space.spans[position, 0] - first, 0), count)
        stop = min(max(space.spans[position, 1] - first, 0), count)
        own, after = min(max(position - first, 0), count), min(max(position + 1 - first, 0), count)
        change = _context_sum(zeros, at, space.sums, start, own, after, stop)
        give_to_word(
            change, at, inputs, ngrams, words[position], later[min(position, len(later) - 1)]
        )


@kernel
def learn_cbow(
    text: Text,
    divide: bool,
    space: Round,
    inputs: TableRows,
    ngrams: Ngrams | None,
    negatives: Negatives | None,
    tree: Tree | None,
    schedule: RateSchedule,
    tiles: tuple[Tile, Tile],
) -> tuple[float, float]:
    """Train on every centre. Returns the summed loss of the measured ones, and their number.

    The centres of a tile lie apart: neighbours would push the context words that they share away
    from the same negatives six times over, which costs accuracy and saves nothing.

    With `divide`, each of a context's m rows gets its true gradient, 1/m of the mean's; without,
    all of it, as in the original.
    """
    tile, upcoming = tiles
    length, spacing = len(space.means), len(space.means) // INPUTS
    turns, loss, measured = -((text.start - text.stop) // length) * spacing, 0.0, 0.0
    ahead, words, later, centres = no_columns(tile), text.words, text.words, (text.start, text.stop)
    for turn in range(-1, turns):  # each tile is filled a turn before it is trained
        tile, upcoming, columns = upcoming, tile, ahead
        if turn + 1 < turns:
            pairs = _set_targets(space, text, turn + 1, upcoming)
            ahead = own_columns(upcoming, negatives, tree, turn + 1, space.targets, pairs)
            measured += total(pairs) * rate_at(schedule, turn + 1, turns)[1]
        if turn < 0:
            continue
        if turn % spacing == 0:
            first = text.start + turn * INPUTS
            stop = min(first + length, text.stop)
            reach = (
                text.window if text.fixed else 1 + below(random_bits(text.key, turn), text.window)
            )
            low, high = _bound_contexts(space, text, first, stop, reach, ngrams)
            words, later, centres = (
                text.words[low:high],
                text.words[high - 1 :],
                (first - low, stop - low),
            )
            over_segments(inputs.row_bytes, _average, (space, words, centres, inputs, ngrams))
        if divide:
            for member in range(INPUTS):
                store_float(
                    tile.rates + 4 * member, space.shares[turn % spacing + member * spacing]
                )
        rate, measure = rate_at(schedule, turn, turns)
        loss += learn_tile(tile, columns, upcoming, ahead, rate, False, measure)
        if turn % spacing == spacing - 1:
            arguments = space, words, later, centres, inputs, ngrams
            over_segments(inputs.row_bytes, _share_out, arguments)
    return loss, measured
