"""From texts' vectors to their labels' scores, and to rows of text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import address_of
from wv_cli.kernels.simd import LANES, VECTOR_BYTES, fma, load, splat, store, total

COLUMNS_AT_ONCE = 2 * LANES
NUDGE = 1e-5  # which fastText adds to each probability before it takes the logarithm
ROW_BYTES = 10  # of a label's row, besides its name


@kernel
def score_labels(
    texts: NDArray[np.float32], columns: NDArray[np.float32], scores: NDArray[np.float32]
) -> None:
    """Multiply the texts with the labels' columns, which are (blocks, size, COLUMNS_AT_ONCE).

    Each sum is added up in order and unfused, as in fastText: there a last bit can choose another
    step of the sigmoid. And so a text's scores do not depend on the others in its batch.
    """
    last = len(texts) - 1
    for block in range(len(columns)):
        for first in range(0, len(texts), 4):
            four = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
            a = b = c = d = e = f = g = h = splat(np.float32(0))
            for place in range(texts.shape[1]):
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


@helper
def _store_two(address: int, first: Any, second: Any) -> None:
    store(address, first)
    store(address + VECTOR_BYTES, second)


@helper
def _dot(texts: Any, text: int, nodes: Any, node: int) -> Any:
    size = texts.shape[1]
    x, y = address_of(texts) + 4 * size * text, address_of(nodes) + 4 * size * node
    sums = splat(np.float32(0))
    for at in range(0, size // LANES * VECTOR_BYTES, VECTOR_BYTES):
        sums = fma(load(x + at), load(y + at), sums)
    product = total(sums)
    for place in range(size - size % LANES, size):
        product += texts[text, place] * nodes[node, place]
    return product


@kernel
def walk_tree(
    texts: NDArray[np.float32],
    nodes: NDArray[np.float32],
    children: NDArray[np.int32],
    least: float,
    only_best: bool,
    waiting: NDArray[np.int32],
    chances: NDArray[np.float64],
    probabilities: NDArray[np.float32],
) -> None:
    """Compute a hierarchical softmax. A child is a row of `nodes`, or ~column for a label.

    A branch below `least`, or with `only_best` below the best label so far, leaves its labels'
    probabilities as they are. `waiting` and `chances` are scratch, one for each label.
    """
    for text in range(len(texts)):
        waiting[0], chances[0], count, floor = len(children) - 1, 1.0, np.int64(1), least
        while count:
            count -= 1
            node, chance = waiting[count], chances[count]
            if chance < floor:
                continue
            if node < 0:
                probabilities[text, ~node] = chance
                floor = chance if only_best else floor
                continue
            right = 1 / (1 + np.exp(-_dot(texts, text, nodes, node)))
            likelier = np.int64(right > 0.5)  # is walked first, so that the other may be cut
            waiting[count + likelier], chances[count + likelier] = children[node, 1], right
            waiting[count + 1 - likelier] = children[node, 0]
            chances[count + 1 - likelier] = 1 - right
            chances[count] = chance * (chances[count] + NUDGE)
            chances[count + 1] = chance * (chances[count + 1] + NUDGE)
            count += 2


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
