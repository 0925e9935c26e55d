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
from wv_cli.kernels.objectives import GROUP, Plan, prefetch_inputs, rate_of, set_outputs, word_at
from wv_cli.kernels.rows import row_at
from wv_cli.kernels.scalars import address_of
from wv_cli.kernels.simd import VECTOR_BYTES, load, splat, store
from wv_cli.kernels.subwords import Ngrams, add_ngrams, move_ngrams
from wv_cli.kernels.tile import Tile, aligned_zeros, learn_tile, movable
from wv_cli.kernels.windows import Windows

_SUM, _NOTE = range(2)  # a position's rows
_TOTAL, _MEAN, _COPY = range(3)  # a stream's rows


class Streams(NamedTuple):
    """Scratch space. Each centre of a group moves through its own third of the chunk."""

    rings: NDArray[np.float32]  # (GROUP, positions, 2, row)
    rows: NDArray[np.float32]  # (GROUP, 3, row)
    terms: NDArray[np.int64]  # (GROUP, positions): how many rows each P adds up
    spans: NDArray[np.int64]  # (GROUP, 2): a ring holds the positions from one to the other


def new_streams(widest_window: int, row_bytes: int) -> Streams:
    positions, row = 1 << widest_window.bit_length(), row_bytes // 4
    return Streams(
        aligned_zeros(GROUP, positions, 2, row),
        aligned_zeros(GROUP, 3, row),
        np.zeros((GROUP, positions), np.int64),
        np.zeros((GROUP, 2), np.int64),
    )


@helper
def _at(streams: Streams, member: int, position: int, row: int) -> int:
    strides, place = streams.rings.strides, position & (streams.rings.shape[1] - 1)
    return address_of(streams.rings) + member * strides[0] + place * strides[1] + row * strides[2]


@helper
def _row(streams: Streams, member: int, row: int) -> int:
    return (
        address_of(streams.rows) + member * streams.rows.strides[0] + row * streams.rows.strides[1]
    )


@helper
def _terms(streams: Streams, member: int, position: int) -> Any:
    return streams.terms[member, np.uint64(position & (streams.terms.shape[1] - 1))]


@helper
def _enter(
    streams: Streams,
    member: int,
    stop: int,
    words: Any,
    ngrams: Ngrams | None,
    plan: Plan,
    tile: Tile,
) -> None:
    for position in range(streams.spans[member, 1], stop):
        word = word_at(words, position)
        row, terms = row_at(plan.inputs, word, tile.row_bytes), 1
        before, after = (
            _at(streams, member, position, _SUM),
            _at(streams, member, position + 1, _SUM),
        )
        for at in range(0, tile.used_bytes, VECTOR_BYTES):
            store(after + at, load(before + at) + load(row + at))
        if ngrams is not None:
            terms += add_ngrams(ngrams, word, after, tile)
        place = np.uint64((position + 1) & (streams.terms.shape[1] - 1))
        streams.terms[member, place] = _terms(streams, member, position) + terms
        streams.spans[member, 1] = position + 1


@helper
def _leave(
    streams: Streams,
    member: int,
    stop: int,
    words: Any,
    ngrams: Ngrams | None,
    plan: Plan,
    tile: Tile,
) -> None:
    total, zero = _row(streams, member, _TOTAL), splat(np.float32(0))
    for position in range(streams.spans[member, 0], stop):
        word = word_at(words, position)
        row = movable(tile, row_at(plan.inputs, word, tile.row_bytes))
        note = _at(streams, member, position, _NOTE)
        for at in range(0, tile.used_bytes, VECTOR_BYTES):
            due = load(total + at) + load(note + at)
            store(total + at, due)
            store(note + at, zero)
            store(row + at, load(row + at) + due)
        if ngrams is not None:
            upcoming = word_at(words, streams.spans[member, 1] + 1)
            move_ngrams(ngrams, word, upcoming, total, tile)
        streams.spans[member, 0] = position + 1


@helper
def _restart(
    streams: Streams,
    member: int,
    start: int,
    words: Any,
    ngrams: Ngrams | None,
    plan: Plan,
    tile: Tile,
) -> None:
    """Give every row its due, and begin the sums again at `start`."""
    end, zero = streams.spans[member, 1], splat(np.float32(0))
    _leave(streams, member, end, words, ngrams, plan, tile)
    for at in range(0, tile.used_bytes, VECTOR_BYTES):
        store(_row(streams, member, _TOTAL) + at, zero)
        store(_at(streams, member, end, _NOTE) + at, zero)
        store(_at(streams, member, start, _SUM) + at, zero)
    streams.spans[member, 0] = streams.spans[member, 1] = start


@helper
def _count(streams: Streams, member: int, start: int, centre: int, stop: int) -> Any:
    own = _terms(streams, member, centre + 1) - _terms(streams, member, centre)
    return _terms(streams, member, stop) - _terms(streams, member, start) - own


@helper
def _average(streams: Streams, member: int, start: int, centre: int, stop: int, used: int) -> None:
    a, b = _at(streams, member, start, _SUM), _at(streams, member, centre, _SUM)
    c, d = _at(streams, member, centre + 1, _SUM), _at(streams, member, stop, _SUM)
    share = splat(np.float32(1) / np.float32(_count(streams, member, start, centre, stop)))
    mean, copy = _row(streams, member, _MEAN), _row(streams, member, _COPY)
    for at in range(0, used, VECTOR_BYTES):
        value = ((load(b + at) - load(a + at)) + (load(d + at) - load(c + at))) * share
        store(mean + at, value)
        store(copy + at, value)


@helper
def _note(
    streams: Streams, member: int, start: int, centre: int, stop: int, share: Any, used: int
) -> None:
    a, b = _at(streams, member, start, _NOTE), _at(streams, member, centre, _NOTE)
    c, d = _at(streams, member, centre + 1, _NOTE), _at(streams, member, stop, _NOTE)
    mean, copy = _row(streams, member, _MEAN), _row(streams, member, _COPY)
    for at in range(0, used, VECTOR_BYTES):
        change = (load(mean + at) - load(copy + at)) * splat(share)
        store(a + at, load(a + at) + change)
        store(b + at, load(b + at) - change)
        store(c + at, load(c + at) + change)
        store(d + at, load(d + at) - change)


@kernel
def learn_cbow(
    windows: Windows,
    window: int,
    divide: bool,
    restart_every: int,
    ngrams: Ngrams | None,
    streams: Streams,
    plan: Plan,
    tile: Tile,
) -> tuple[float, int]:
    """Train on every window. Returns the summed loss of the measured centres, and their number.

    The centres of a group lie far apart: neighbours would push the context words that they
    share away from the same negatives three times over, which costs accuracy and saves nothing.

    With `divide`, each of a context's m rows gets its true gradient, 1/m of the mean's; without,
    all of it, as in the original. `restart_every`, a power of two, bounds the rounding of the sums
    and how long a row waits.
    """
    words, offset, starts, stops = windows
    centres, used = words[offset : offset + len(starts)], tile.used_bytes
    turns = (len(centres) + plan.group - 1) // plan.group
    loss, measured = 0.0, 0
    for turn in range(turns):
        outputs = set_outputs(tile, plan, centres, turn, turns)
        prefetch_inputs(plan, words, offset + turn + 2 + window, turns, tile.row_bytes)
        inputs = 0
        for member in range(plan.group):
            index = turn + member * turns
            if index >= len(centres):
                break
            centre, start, stop = offset + index, starts[np.uint64(index)], stops[np.uint64(index)]
            if turn & (restart_every - 1) == 0:
                _restart(streams, member, max(centre - window, 0), words, ngrams, plan, tile)
            _leave(streams, member, centre - window, words, ngrams, plan, tile)
            _enter(streams, member, min(centre + window + 1, len(words)), words, ngrams, plan, tile)
            if stop - start > 1:
                _average(streams, member, start, centre, stop, used)
                tile.inputs[inputs], tile.masks[inputs] = _row(streams, member, _MEAN), 1 << member
                inputs += 1
        if inputs == 0:
            continue
        rate, measure = rate_of(plan, turn, len(centres))
        if inputs == GROUP:  # as a constant, it unrolls the loops over inputs
            loss += learn_tile(tile, GROUP, outputs, rate, measure)
        else:
            loss += learn_tile(tile, inputs, outputs, rate, measure)
        measured += inputs * measure
        for place in range(inputs):
            member = tile.masks[place] >> 1
            index = turn + member * turns
            centre, start, stop = offset + index, starts[np.uint64(index)], stops[np.uint64(index)]
            share = np.float32(1 / _count(streams, member, start, centre, stop) if divide else 1)
            _note(streams, member, start, centre, stop, share, used)
    for member in range(plan.group):
        _restart(streams, member, 0, words, ngrams, plan, tile)
    return loss, measured
