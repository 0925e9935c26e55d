"""GloVe's AdaGrad step (Pennington, Socher and Manning 2014), as their C program takes it.

    e = w·c + b + b' - ln X;   f = min(1, (X / x_max)^0.75);   loss = f e² / 2
    g = rate clip(f e c, ±100);   w -= g / √G;   G += g²      (and c alike, from the old w)
    b -= f e / √G;   G += (f e)²                              (no rate and no clipping)

Every G starts at 1. The tables hold G - 1, so their padding of zeros is harmless.
Threads update shared rows without locks (Hogwild); a lost update is only noise.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import address_of, prefetch
from wv_cli.kernels.simd import VECTOR_BYTES, clip, fma, inverse_sqrt, load, splat, store, total

GLOVE_CELL = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32)])
_LARGEST_GRADIENT = 100.0
_AHEAD = 4  # cells
_ONE = np.float32(1)


class Side(NamedTuple):
    """What is learned about the words, or about the contexts."""

    vectors_at: int
    squares_at: int
    biases: NDArray[np.float32]  # rows of (bias, its sum of squares)


@helper
def _step_vector(at: int, squares_at: int, old: Any, gradient: Any) -> None:
    squares = load(squares_at)
    store(at, old - gradient * inverse_sqrt(squares + splat(_ONE)))
    store(squares_at, fma(gradient, gradient, squares))


@helper
def _step_bias(biases: Any, row: Any, gradient: Any) -> None:
    biases[row, 0] -= gradient / np.sqrt(biases[row, 1] + _ONE)
    biases[row, 1] += gradient * gradient


@helper
def _product(words: Any, contexts: Any, cell: Any, row_bytes: int, used_bytes: int) -> Any:
    w = words.vectors_at + row_bytes * cell["word"]
    c = contexts.vectors_at + row_bytes * cell["context"]
    products = load(w) * load(c)
    for at in range(VECTOR_BYTES, used_bytes, VECTOR_BYTES):
        products = fma(load(w + at), load(c + at), products)
    return total(products)


@kernel
def learn_cells(
    cells: NDArray[np.void],
    weights: NDArray[np.float32],
    words: Side,
    contexts: Side,
    row_bytes: int,
    used_bytes: int,
    rate: float,
) -> float:
    """One step for each cell, whose f is in `weights`. Returns the summed loss."""
    limit, last = splat(np.float32(rate * _LARGEST_GRADIENT)), len(cells) - 1
    product, loss = _product(words, contexts, cells[0], row_bytes, used_bytes), 0.0
    for index in range(len(cells)):
        cell, following = cells[index], cells[min(index + 1, last)]
        word, context = np.uint64(cell["word"]), np.uint64(cell["context"])
        error = product + (words.biases[word, 0] + contexts.biases[context, 0] - cell["log_count"])
        weighted = weights[index] * error
        loss += weighted * error
        scale = splat(np.float32(rate) * weighted)
        # The next product is begun now, so that its latency is hidden behind this step.
        product = _product(words, contexts, following, row_bytes, used_bytes)
        w, c = row_bytes * cell["word"], row_bytes * cell["context"]
        upcoming = cells[min(index + _AHEAD, last)]
        next_w, next_c = row_bytes * upcoming["word"], row_bytes * upcoming["context"]
        prefetch(address_of(words.biases) + words.biases.strides[0] * upcoming["word"])
        prefetch(address_of(contexts.biases) + contexts.biases.strides[0] * upcoming["context"])
        for at in range(0, used_bytes, VECTOR_BYTES):
            prefetch(words.vectors_at + next_w + at)
            prefetch(words.squares_at + next_w + at)
            prefetch(contexts.vectors_at + next_c + at)
            prefetch(contexts.squares_at + next_c + at)
            w_at, c_at = words.vectors_at + w + at, contexts.vectors_at + c + at
            old_w, old_c = load(w_at), load(c_at)
            _step_vector(w_at, words.squares_at + w + at, old_w, clip(scale * old_c, limit))
            _step_vector(c_at, contexts.squares_at + c + at, old_c, clip(scale * old_w, limit))
        _step_bias(words.biases, word, weighted)
        _step_bias(contexts.biases, context, weighted)
        if (following["word"] == cell["word"]) | (following["context"] == cell["context"]):
            product = _product(words, contexts, following, row_bytes, used_bytes)
    return loss / 2
