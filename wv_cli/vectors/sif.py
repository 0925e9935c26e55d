"""Smooth inverse frequency (Arora, Liang and Ma 2017).

A text's vector is the mean of a / (a + p(w)) v(w), less its part along the direction that all
texts share. The paper takes that direction from the texts at hand. Here it is that of the model's
average text, the sum of p(w) a / (a + p(w)) v(w), so no text's vector depends on the others.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.embedding import Embedding, once_per_vectors
from wv_cli.vectors.rows import row_slices

_A = 1e-3


class Sif(NamedTuple):
    weights: NDArray[np.float32]  # by row; the last is for unseen words
    common: NDArray[np.float32]  # of length 1, or zero

    def remove_common(self, means: NDArray[np.float32]) -> None:
        means -= np.vecdot(means, self.common)[:, None] * self.common


def _probabilities(vectors: Embedding) -> NDArray[np.float64]:
    """Without counts, the words are taken to be in order of frequency, and to obey Zipf's law."""
    counts = vectors.counts
    has_counts = counts is not None and np.any(counts)
    amounts = np.asarray(counts if has_counts else 1 / np.arange(1, len(vectors) + 1), np.float64)
    return amounts / float(amounts.sum())


@once_per_vectors
def sif_of(vectors: Embedding) -> Sif:
    probabilities = _probabilities(vectors)
    weights = _A / (_A + probabilities)
    shares, average = probabilities * weights, np.zeros(vectors.matrix.shape[1])
    for part in row_slices(*vectors.matrix.shape):
        average += shares[part] @ vectors.matrix[part]
    common = average / (np.linalg.norm(average) or 1)
    return Sif(np.append(weights, 1).astype(np.float32), common.astype(np.float32))
