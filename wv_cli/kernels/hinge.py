"""A classifier's step: squared hinge loss for each label, by Adagrad with one sum a row.

A text's vector h is the sum of its rows, by tf-idf weights of length 1, and a label's score is
its output row's product with h. A true label should reach MARGIN, and any other stay below 0.
Most do, so a step changes few output rows, and a text that is already right changes nothing.

PANEL texts are scored at once, so that each output row is read once for all of them.

Threads would fight over the rows that most texts use. Where such a busy row has steps to spare,
only the first text of each PANEL moves it, and with PANEL times the gradient.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.bags import sum_bag
from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import CACHE_LINE, address_of, prefetch_to_read
from wv_cli.kernels.simd import (
    PANEL,
    VECTOR_BYTES,
    dots_with_two,
    fma,
    load,
    panel_addresses,
    splat,
    store,
    total,
)

MARGIN = 2.0
_AHEAD = 4  # rows


class Layer(NamedTuple):
    address: int  # of its padded rows
    squares: NDArray[np.float32]  # for each row, the sum of its squared gradients so far
    rate: float  # as a share of the run's
    busy_below: float = 0.0  # an idf; every output row has the idf 0


class Loss(NamedTuple):
    slack: float  # an error below it is not worth a step
    is_softmax: bool = False  # in place of the hinge


class LabelledBags(NamedTuple):
    """Text i has rows[starts[i]:starts[i + 1]], and its labels likewise."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    label_starts: NDArray[np.int64]
    labels: NDArray[np.int32]


class Scratch(NamedTuple):
    places: NDArray[np.int32]  # for each input row; any values
    vectors: NDArray[np.float32]  # PANEL texts and a gradient, padded
    addresses: NDArray[np.int64]  # of those
    stops: NDArray[np.int64]  # of the texts' distinct rows
    scores: NDArray[np.float32]  # (labels + 1, LANES)


@helper
def _weigh(
    rows: Any,
    weights: Any,
    start: int,
    stop: int,
    idf: Any,
    places: Any,
    table: int,
    row_bytes: int,
) -> int:
    """Move the distinct rows to the front, with their weights. Returns where they stop."""
    end = start
    for at in range(start, stop):
        row, ahead = rows[np.uint64(at)], rows[np.uint64(min(at + 4 * _AHEAD, stop - 1))]
        prefetch_to_read(address_of(places) + 4 * ahead)
        prefetch_to_read(address_of(idf) + 4 * ahead)
        place = places[np.uint64(row)]
        if start <= place < end and rows[np.uint64(place)] == row:
            weights[np.uint64(place)] += idf[np.uint64(row)]
        else:
            rows[np.uint64(end)], weights[np.uint64(end)] = row, idf[np.uint64(row)]
            places[np.uint64(row)], end = end, end + 1
            for line in range(0, row_bytes, CACHE_LINE):
                prefetch_to_read(table + row * row_bytes + line)
    square = np.float32(1e-30)
    for at in range(start, end):
        square += weights[np.uint64(at)] * weights[np.uint64(at)]
    scale = np.float32(1) / np.sqrt(square)
    for at in range(start, end):
        weights[np.uint64(at)] *= scale
    return end


@helper
def _square(row: int, row_bytes: int) -> Any:
    squares = splat(np.float32(0))
    for at in range(row, row + row_bytes, VECTOR_BYTES):
        squares = fma(load(at), load(at), squares)
    return total(squares)


@helper
def _move_output(
    outputs: Layer,
    label: int,
    error: Any,
    square: Any,
    rate: Any,
    busy_factor: Any,
    text: int,
    to: int,
    row_bytes: int,
) -> None:
    """Move the label's row, and add its part of the text's gradient at `to`."""
    row, errors = outputs.address + label * row_bytes, splat(error)
    for at in range(0, row_bytes, VECTOR_BYTES):
        store(to + at, fma(errors, load(row + at), load(to + at)))
    if outputs.busy_below > 0:
        error *= busy_factor
    if error != 0:
        squares = outputs.squares[np.uint64(label)] + error * error * square
        outputs.squares[np.uint64(label)] = squares
        step = splat(np.float32(rate * outputs.rate) * error / np.sqrt(squares))
        for at in range(0, row_bytes, VECTOR_BYTES):
            store(row + at, fma(step, load(text + at), load(row + at)))


@helper
def _move_inputs(
    inputs: Layer,
    rows: Any,
    weights: Any,
    idf: Any,
    start: int,
    stop: int,
    rate: Any,
    busy_factor: Any,
    by: int,
    row_bytes: int,
) -> None:
    square, own_rate = _square(by, row_bytes), np.float32(rate * inputs.rate)
    for index in range(start, stop):
        row, weight = np.uint64(rows[np.uint64(index)]), weights[np.uint64(index)]
        if inputs.busy_below > 0 and idf[row] < inputs.busy_below:
            weight *= busy_factor
        if weight == 0:  # as for the end of a line
            continue
        squares = inputs.squares[row] = inputs.squares[row] + weight * weight * square
        step = splat(own_rate * weight / np.sqrt(squares))
        later = rows[np.uint64(min(index + _AHEAD, stop - 1))]
        prefetch_to_read(address_of(inputs.squares) + 4 * later)
        ahead = inputs.address + later * row_bytes
        own = inputs.address + np.int64(row) * row_bytes
        for line in range(0, row_bytes, CACHE_LINE):
            prefetch_to_read(ahead + line)
            for at in range(line, line + CACHE_LINE, VECTOR_BYTES):
                store(own + at, fma(step, load(by + at), load(own + at)))


@helper
def _to_softmax(scores: Any) -> None:
    highest, summed = scores[0], np.float32(0)
    for label in range(len(scores)):
        highest = max(highest, scores[label])
    for label in range(len(scores)):
        scores[label] = np.exp(scores[label] - highest)
        summed += scores[label]
    for label in range(len(scores)):
        scores[label] /= summed


@kernel
def learn_labels(
    texts: LabelledBags,
    weights: NDArray[np.float32],
    idf: NDArray[np.float32],
    inputs: Layer,
    outputs: Layer,
    rate: float,
    loss_kind: Loss,
    scratch: Scratch,
) -> float:
    """Returns the loss. It overwrites the texts' rows; `weights` is scratch, as long as those."""
    slack, is_softmax = loss_kind
    starts, rows, label_starts, labels = texts
    places, vectors, addresses, stops, scores = scratch
    count, row_bytes, loss = len(outputs.squares), vectors.strides[0], 0.0
    panel, gradient = panel_addresses(address_of(addresses)), addresses[PANEL]
    for first in range(0, len(starts) - 1, PANEL):
        members = min(PANEL, len(starts) - 1 - first)
        for member in range(members):
            start, to = starts[first + member], addresses[member]
            stops[member] = _weigh(
                rows,
                weights,
                start,
                starts[first + member + 1],
                idf,
                places,
                inputs.address,
                row_bytes,
            )
            size = row_bytes // 4
            sum_bag(rows, weights, start, stops[member], inputs.address, row_bytes, size, to)
        for label in range(0, count, 2):
            row = outputs.address + label * row_bytes
            both = dots_with_two(panel, row, row + row_bytes * (label + 1 < count), row_bytes)
            store(address_of(scores) + label * VECTOR_BYTES, both[0])
            store(address_of(scores) + (label + 1) * VECTOR_BYTES, both[1])
        for member in range(members):
            text, vector = first + member, addresses[member]
            factor = np.float32(members * (member == 0))
            square, is_wrong = _square(vector, row_bytes), False
            for at in range(0, row_bytes, VECTOR_BYTES):
                store(gradient + at, splat(np.float32(0)))
            target = np.float32(MARGIN)
            if is_softmax:
                _to_softmax(scores[:count, member])
                target = np.float32(1 / max(label_starts[text + 1] - label_starts[text], 1))
            for at in range(label_starts[text], label_starts[text + 1]):
                label = int(labels[at])
                error, scores[label, member] = target - scores[label, member], 0
                if not error <= slack:  # so that NaN reaches the loss
                    _move_output(
                        outputs, label, error, square, rate, factor, vector, gradient, row_bytes
                    )
                    loss, is_wrong = loss + error * error, True
            for label in range(count):
                error = -scores[label, member]
                if error < -slack:
                    _move_output(
                        outputs, label, error, square, rate, factor, vector, gradient, row_bytes
                    )
                    loss, is_wrong = loss + error * error, True
            if is_wrong:
                start, stop = starts[text], stops[member]
                _move_inputs(
                    inputs, rows, weights, idf, start, stop, rate, factor, gradient, row_bytes
                )
    return loss
