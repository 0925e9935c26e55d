"""Neighbour overlap (Gonen et al. 2020), in bounded memory.

Overlap needs each word's neighbours as a set. With a thousand of them, putting them in order
would be most of an ordinary search's time, so this one only selects.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.progress import stage
from wv_cli.base.threads import in_threads
from wv_cli.vectors.rows import Matrix, dense, is_sparse, row_slices

_COSINES_PER_BATCH = 1 << 22
_MOST_THREADS = 8  # each holds a batch
_STRIDE = 16


def _highest(cosines: NDArray[np.float32], k: int) -> NDArray[np.intp]:
    """The positions of the `k` highest values. Earlier ones win ties, in every model alike."""
    # A threshold from a sample nearly always leaves a few more than k to choose from.
    sample = cosines[::_STRIDE]
    rank = min(3 * k // (2 * _STRIDE) + 4, len(sample))
    places = np.flatnonzero(cosines >= np.partition(sample, -rank)[-rank])
    if len(places) < k:
        places = np.arange(len(cosines))
    values = cosines[places]
    least = np.partition(values, -k)[-k]
    return np.concatenate([places[values > least], places[values == least]])[:k]


def kept_neighbours(units: Sequence[Matrix], k: int, threads: int) -> NDArray[np.intp]:
    """How many of its `k` nearest in the first model each word keeps, in its worst later one.

    `units` holds each model's unit rows for the same words, in the same order.
    """
    count = units[0].shape[0]
    columns = [rows.T.tocsr() if is_sparse(rows) else rows.T for rows in units]
    kept = np.empty(count, np.intp)

    def nearest(model: int, part: slice) -> NDArray[np.intp]:
        cosines = dense(units[model][part] @ columns[model])
        np.fill_diagonal(cosines[:, part], -np.inf)
        return np.array([_highest(row, k) for row in cosines])

    def compare(part: slice) -> int:
        first, *later = (nearest(model, part) for model in range(len(units)))
        marked = np.zeros((len(first), count), bool)
        np.put_along_axis(marked, first, True, axis=1)
        shared = [np.take_along_axis(marked, other, axis=1).sum(axis=1) for other in later]
        kept[part] = np.min(shared, axis=0)
        return len(first)

    parts = row_slices(count, count, _COSINES_PER_BATCH)
    with stage("Comparing neighbours", count) as advance:
        for done in in_threads(compare, parts, min(threads, _MOST_THREADS)):
            advance(done)
    return kept
