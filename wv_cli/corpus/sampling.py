"""The random choices of word2vec: which words are kept, and which are drawn as negatives."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.sampling import draw_from_alias_table, fill_alias_table
from wv_cli.kernels.windows import ALWAYS_KEPT


def keep_chances(
    counts: NDArray[np.int64], sample: float, min_count: int = 0
) -> NDArray[np.uint32]:
    """min(1, sqrt(r) + r) with r = sample / frequency, scaled so that 1 is ALWAYS_KEPT.

    Words below `min_count`, which only --init brings, are always kept and left out of the total.
    The others are then thinned just as they would be in a fresh run on the same text.
    """
    if sample == 0:
        return np.full(len(counts), ALWAYS_KEPT, np.uint32)
    frequent = counts >= min_count
    ratio = min(sample, 1.0) * counts[frequent].sum(dtype=np.float64) / np.maximum(counts, 1)
    chances: NDArray[np.float64] = np.where(frequent, np.sqrt(ratio) + ratio, 1).clip(max=1)
    return (chances * ALWAYS_KEPT).astype(np.uint32)


def kept_counts(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """How often each word is expected to survive subsampling in an epoch."""
    return counts * (keep_chances(counts, sample) / ALWAYS_KEPT)


class Sampler:
    """Draws index i with a chance proportional to weights[i] ** exponent; never a weight of 0."""

    def __init__(self, weights: NDArray[np.number], exponent: float = 1.0) -> None:
        shares = np.zeros(len(weights))
        np.power(weights / weights.max(), exponent, out=shares, where=weights > 0)
        shares *= len(shares) / shares.sum()
        is_large = shares >= 1
        self._table = np.empty((len(shares), 3), np.uint32)
        order = np.argsort(is_large, kind="stable")
        fill_alias_table(shares, order, len(shares) - int(is_large.sum()), self._table)

    def draw(self, key: int, count: int, uses: int = 1, apart: int = 1024) -> NDArray[np.int32]:
        """With several `uses`, a draw comes again so many places `apart`."""
        drawn = np.empty(count, np.int32)
        draw_from_alias_table(self._table, key, uses, apart, drawn)
        return drawn
