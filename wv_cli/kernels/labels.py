"""From texts' vectors to their labels' scores, and to rows of text."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import address_of
from wv_cli.kernels.simd import LANES, VECTOR_BYTES, dot, load, splat, store, total

COLUMNS_AT_ONCE = 2 * LANES
NUDGE = 1e-5  # which fastText adds to each probability before it takes the logarithm
ROW_BYTES = 10  # of a label's row, besides its name
NOT_OFFERED = np.float32(-1)  # in place of a probability
SOFTMAX, SIGMOID, STEPS, TREE = range(4)

_STEP, _LAST_STEP = np.float32(32), np.float32(8)  # fastText's sigmoid has so many to a unit, to ±8
_ONE, _WIDEST = np.float32(1), np.float32(80)  # e to the power of less would be a slow denormal
_ROUNDER = np.float32(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
_LOG2_E, _LN2_HIGH, _LN2_LOW = map(np.float32, (1.44269504, 0.693359375, -2.12194440e-4))
_SERIES = tuple(map(np.float32, (1 / 5040, 1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1, 1)))
_INFINITE_BITS, _ALL_BUT_SIGN = np.int32(0x7F800000), np.int32(0x7FFFFFFF)


class Scorer(NamedTuple):
    """What gives a text's vector its labels' probabilities. Labels are numbered from the rarest."""

    link: int
    labels: int
    columns: NDArray[np.float32]  # (blocks, size, COLUMNS_AT_ONCE); empty for a tree
    nodes: NDArray[np.float32]  # of a tree
    children: NDArray[np.int32]  # of each node: a row of `nodes`, or ~label
    order: NDArray[np.int32]  # in which fastText meets the labels
    # Then a probability is NUDGE higher, and may pass 1; and ties come in fastText's order.
    as_fasttext: bool


class LabelScratch(NamedTuple):
    """Each has room for all labels and one more."""

    waiting: NDArray[np.int64]
    logs: NDArray[np.float32]


@helper
def score_texts(texts: Any, count: int, columns: Any, scores: Any) -> None:
    """Multiply the first `count` texts with the labels' columns.

    Each sum is added up in order and unfused, as in fastText: there a last bit can choose another
    step of the sigmoid. And so a text's scores do not depend on the others in its batch.
    """
    last = count - 1
    for block in range(len(columns)):
        for first in range(0, count, 4):
            four = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
            a = b = c = d = e = f = g = h = splat(np.float32(0))
            for place in range(columns.shape[1]):
                at = address_of(columns) + block * columns.strides[0] + place * 2 * VECTOR_BYTES
                left, right = load(at), load(at + VECTOR_BYTES)
                x = splat(texts[np.uint64(four[0]), place])
                a, b = a + x * left, b + x * right
                x = splat(texts[np.uint64(four[1]), place])
                c, d = c + x * left, d + x * right
                x = splat(texts[np.uint64(four[2]), place])
                e, f = e + x * left, f + x * right
                x = splat(texts[np.uint64(four[3]), place])
                g, h = g + x * left, h + x * right
            to, stride = address_of(scores) + block * 2 * VECTOR_BYTES, scores.strides[0]
            _store_two(to + four[0] * stride, a, b)
            _store_two(to + four[1] * stride, c, d)
            _store_two(to + four[2] * stride, e, f)
            _store_two(to + four[3] * stride, g, h)


@kernel
def score_labels(
    texts: NDArray[np.float32], columns: NDArray[np.float32], scores: NDArray[np.float32]
) -> None:
    score_texts(texts, len(texts), columns, scores)


@helper
def _store_two(address: int, first: Any, second: Any) -> None:
    store(address, first)
    store(address + VECTOR_BYTES, second)


@helper
def _nudged_log(probability: Any) -> Any:
    """It rounds as in fastText, where that decides which unlikely labels are cut or tied."""
    return np.float32(np.log(np.float32(probability) + NUDGE))


@helper
def walk_tree(
    scorer: Scorer, text: Any, least: float, only_best: bool, scratch: LabelScratch, found: Any
) -> bool:
    """Compute a hierarchical softmax. Returns whether all its scores were finite.

    The labels of a branch below `least`, or with `only_best` below the best so far, are not
    offered.
    """
    (waiting, logs), children = scratch, scorer.children
    for label in range(scorer.labels):
        found[np.uint64(label)] = NOT_OFFERED
    waiting[0], logs[0], count, floor = len(children) - 1, 0, np.int64(1), _nudged_log(least)
    while count:
        count -= 1
        node, log = waiting[count], logs[count]
        if log < floor:
            continue
        if node < 0:
            found[~node] = np.exp(log) if scorer.as_fasttext else min(np.exp(log), _ONE)
            floor = log if only_best else floor
            continue
        score = dot(address_of(text), scorer.nodes[node])
        if not np.isfinite(score):
            return False
        right = np.float32(1 / (_ONE + np.exp(-score)))
        likelier = np.int64(right > 0.5)  # is walked first, so that the other may be cut
        waiting[count + likelier], waiting[count + 1 - likelier] = (
            children[node, 1],
            children[node, 0],
        )
        logs[count + likelier] = log + _nudged_log(right)
        logs[count + 1 - likelier] = log + _nudged_log(_ONE - right)
        count += 2
    return True


@helper
def _bits(number: Any) -> Any:
    return np.float32(number).view(np.int32)


@helper
def _exp(power: Any) -> Any:
    """It is right to a few last bits. Unlike the C library's, a loop of it is vectorised."""
    power = -_WIDEST if power < -_WIDEST else _WIDEST if power > _WIDEST else power
    rounded = power * _LOG2_E + _ROUNDER
    whole = rounded - _ROUNDER
    rest, series = power - whole * _LN2_HIGH - whole * _LN2_LOW, np.float32(0)
    for coefficient in _SERIES:
        series = series * rest + coefficient
    return series * np.int32((_bits(rounded) + 127) << 23).view(np.float32)


@helper
def _in_order(bits: Any) -> Any:
    """Map a float's bits to an integer of the same rank, and back."""
    return np.int32(bits ^ (bits >> 31 & _ALL_BUT_SIGN))


@helper
def _highest(numbers: Any, count: int) -> Any:
    """LLVM vectorises a maximum only over integers."""
    highest: Any = np.int32(-(2**31))
    for at in range(count):
        highest = max(highest, _in_order(_bits(numbers[np.uint64(at)])))
    return np.int32(_in_order(highest)).view(np.float32)


@helper
def _stepped_sigmoid(score: Any) -> Any:
    step = np.floor((score + _LAST_STEP) * _STEP) / _STEP - _LAST_STEP
    chance = _ONE / (_ONE + _exp(-step))
    return _ONE if score > _LAST_STEP else np.float32(0) if score < -_LAST_STEP else chance


@helper
def apply_link(link: int, scores: Any, count: int) -> bool:
    """Turn a text's scores into probabilities, in place. Returns whether they were finite."""
    largest: Any = np.int32(0)
    for at in range(count):
        largest = max(largest, np.int32(_bits(scores[np.uint64(at)]) & _ALL_BUT_SIGN))
    if link == SIGMOID:
        for at in range(count):
            scores[np.uint64(at)] = _ONE / (_ONE + _exp(-scores[np.uint64(at)]))
    elif link == STEPS:
        for at in range(count):
            scores[np.uint64(at)] = _stepped_sigmoid(scores[np.uint64(at)])
    else:
        highest, sums = _highest(scores, count), splat(np.float32(0))
        whole = (count + LANES - 1) // LANES * LANES  # for which a row of scores has room
        for at in range(whole):
            scores[np.uint64(at)] = _exp(scores[np.uint64(at)] - highest)
        for at in range(count, whole):
            scores[np.uint64(at)] = 0
        for at in range(0, whole, LANES):
            sums += load(address_of(scores) + 4 * at)
        for at in range(0, whole, LANES):
            place = address_of(scores) + 4 * at
            store(place, load(place) / splat(total(sums)))
    return largest < _INFINITE_BITS


@kernel
def find_probabilities(
    scorer: Scorer,
    texts: NDArray[np.float32],
    least: float,
    only_best: bool,
    scratch: LabelScratch,
    scores: NDArray[np.float32],
) -> bool:
    """Turn the texts' scores, of which a tree needs none, into probabilities.

    Returns whether all were finite.
    """
    are_finite = True
    for text in range(len(texts)):
        if scorer.link == TREE:
            are_finite &= walk_tree(scorer, texts[text], least, only_best, scratch, scores[text])
        else:
            are_finite &= apply_link(scorer.link, scores[text], scorer.labels)
    return are_finite


@helper
def _rise(heap: Any, hole: Any, entry: Any, shift: int) -> None:
    while hole and heap[(hole - 1) >> 1] >> shift > entry >> shift:
        heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    heap[hole] = entry


@helper
def _move_least_to(heap: Any, last: Any, shift: int) -> None:
    """The hole sinks to a leaf before the entry rises, as in C++, which settles the ties."""
    entry, heap[last], hole = heap[last], heap[0], np.int64(0)
    while 2 * hole + 1 < last:
        child = min(2 * hole + 2, last - 1)
        child -= child == 2 * hole + 2 and heap[child] >> shift > heap[child - 1] >> shift
        heap[hole], hole = heap[child], child
    _rise(heap, hole, entry, shift)


@helper
def _reported(scorer: Scorer, probability: Any) -> Any:
    if not scorer.as_fasttext or scorer.link == TREE:
        return probability
    return np.exp(_nudged_log(probability))


@helper
def choose_best(
    scorer: Scorer, found: Any, k: int, threshold: float, heap: Any, labels: Any, best: Any
) -> Any:
    """Write up to `k` labels that reach the threshold, best first, and their probabilities.

    Returns how many. The rarer label wins a tie, unless they come as in fastText.
    """
    count, floor = scorer.labels, max(np.float32(threshold), np.float32(0))
    if k == 1:
        label: Any = np.int32(0)
        highest, ties = _highest(found, count), np.int32(0)
        for at in range(count):  # It counts from the end, since a maximum is vectorised.
            is_best = found[np.uint64(at)] == highest
            label, ties = max(label, np.int32(is_best * (count - at))), np.int32(ties + is_best)
        if ties == 1 or not (scorer.as_fasttext and scorer.link == TREE):
            labels[0], best[0] = count - max(label, 1), _reported(scorer, highest)
            return np.int64(highest >= floor)
    # An entry holds the probability's bits, and below them the label as fastText numbers it.
    size: Any = np.int64(0)
    shift = 32 if scorer.as_fasttext else 0
    for label in scorer.order:
        probability = found[np.uint64(label)]
        if not probability >= floor:
            continue
        entry = np.int64(_bits(_reported(scorer, probability))) << 32 | count - 1 - label
        if size == k and entry >> shift < heap[0] >> shift:
            floor = max(floor, probability)
            continue
        _rise(heap, size, entry, shift)
        if size == k:
            _move_least_to(heap, size, shift)
        size = min(size + 1, k)
    for last in range(size - 1, 0, -1):
        _move_least_to(heap, last, shift)
    for rank in range(size):
        labels[rank] = count - 1 - (heap[rank] & 0xFFFFFFFF)
        best[rank] = np.int32(heap[rank] >> 32).view(np.float32)
    return size


@kernel
def choose_labels(
    scorer: Scorer,
    found: NDArray[np.float32],
    threshold: float,
    scratch: LabelScratch,
    labels: NDArray[np.int64],
    best: NDArray[np.float32],
) -> None:
    """Fill each text's row of `labels` and of `best`. Where it has too few, the rest is -1."""
    k = labels.shape[1]
    for text in range(len(found)):
        size = choose_best(
            scorer, found[text], k, threshold, scratch.waiting, labels[text], best[text]
        )
        for rank in range(size, k):
            labels[text, rank], best[text, rank] = -1, NOT_OFFERED


@kernel
def write_label_rows(
    labels: NDArray[np.int64],
    probabilities: NDArray[np.float32],
    spellings: NDArray[np.uint8],
    starts: NDArray[np.int64],
    text: NDArray[np.uint8],
) -> int:
    """Write a line for each row: its labels up to the first -1, and their probabilities."""
    size = np.int64(0)
    for row in range(len(labels)):
        for rank in range(labels.shape[1]):
            label = labels[row, rank]
            if label < 0:
                break
            if rank:
                text[size], size = ord("\t"), size + 1
            for at in range(starts[label], starts[label + 1] - 1):
                text[np.uint64(size)], size = spellings[np.uint64(at)], size + 1
            digits = np.uint64(np.rint(np.float64(probabilities[row, rank]) * 1e6))
            for place in (8, 7, 6, 5, 4, 3, 1):
                text[np.uint64(size + place)] = np.uint64(ord("0")) + digits % np.uint64(10)
                digits //= np.uint64(10)
            text[size], text[size + 2], size = ord("\t"), ord("."), size + ROW_BYTES - 1
        text[size], size = ord("\n"), size + 1
    return int(size)
