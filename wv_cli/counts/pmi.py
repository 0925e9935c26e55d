"""Pointwise mutual information, smoothed and shifted as by Levy, Goldberg and Dagan (2015).

PMI = log2(P(w, c) / (P(w) P(c))) - log2(shift), with P(c) proportional to n(c)^smoothing.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wv_cli.counts.cells import Band, CellMatrix, starts_of

_ROUNDING = 1e-12  # independent words have PMI 0, whichever way the logarithms round


def _totals(counts: CellMatrix) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    by_word, by_context = np.zeros(counts.shape[0]), np.zeros(counts.shape[1])
    for rows, lengths, cells in counts.bands():
        values, filled = cells["value"].copy(), lengths > 0
        by_word[rows][filled] = np.add.reduceat(values, starts_of(lengths)[:-1][filled])
        np.add.at(by_context, cells["column"].astype(np.intp), values)
    return by_word, by_context


def _log2(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log2(totals, out=np.zeros_like(totals), where=totals > 0)


def pmi_bands(
    counts: CellMatrix, smoothing: float, shift: float, *, positive: bool
) -> Iterator[Band]:
    """Yield the PMI of every pair that was seen, or only where it is positive. Uses up `counts`."""
    by_word, by_context = _totals(counts)
    smoothed = by_context**smoothing * (by_context > 0)
    word_terms = _log2(by_word) + np.log2(shift) - np.log2(smoothed.sum())
    context_terms = _log2(smoothed)
    for band in counts.bands(take=True):
        pmi = np.log2(band.cells["value"].copy())
        pmi -= band.by_cell(word_terms)
        pmi -= context_terms.take(band.cells["column"])
        kept = np.flatnonzero(pmi > _ROUNDING) if positive else np.arange(len(pmi))
        cells = band.cells.take(kept)
        cells["value"] = pmi.take(kept)
        yield Band(band.rows, np.diff(np.searchsorted(kept, starts_of(band.lengths))), cells)
