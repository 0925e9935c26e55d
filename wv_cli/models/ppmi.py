"""Sparse vectors: a word's positive PMI with each context."""

import numpy as np
from scipy.sparse import csr_array

from wv_cli.corpus.encoded import Data
from wv_cli.counts.cells import starts_of
from wv_cli.counts.cooccurrence import counts_of
from wv_cli.counts.pmi import pmi_bands
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.settings.training import Settings
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Matrix

SHRINK_THE_MATRIX = "raise `min_count`, or lower `max_vocab` or `window`"


def ppmi_matrix(data: Data, settings: Settings) -> Matrix:
    counts = counts_of(data, settings)
    index = np.dtype(np.int32 if len(counts) < 2**31 else np.int64)
    require_memory((4 + index.itemsize) * len(counts), "the PPMI matrix", SHRINK_THE_MATRIX)
    # Room for every cell; the pages that are never written cost nothing.
    values, columns = np.empty(len(counts), np.float32), np.empty(len(counts), index)
    lengths, size = np.zeros(counts.shape[0], np.int64), 0
    for band in pmi_bands(counts, settings.smoothing, settings.shift, positive=True):
        place = slice(size, size := size + len(band.cells))
        values[place], columns[place] = band.cells["value"], band.cells["column"]
        lengths[band.rows] = band.lengths
    if size == 0:
        fix = "lower `shift`" if settings.shift > 1 else "use a larger or more varied corpus"
        raise DataError(f"no pair has a positive PMI, so every vector would be zero; {fix}")
    parts = values[:size], columns[:size], starts_of(lengths).astype(index)
    return csr_array(parts, shape=counts.shape)


def ppmi_model(data: Data, settings: Settings) -> Model:
    return Model(
        w_words=data.vocabulary.words,
        w_counts=data.vocabulary.counts,
        w=ppmi_matrix(data, settings),
        c_words=data.context_words,
    )
