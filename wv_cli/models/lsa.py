"""Latent semantic analysis, as word vectors.

The rows of M are the documents' tf-idf vectors at length 1, and M ≈ U Σ Vᵀ. A word's vector is its
idf times its row of V Σ^power. So the mean of a text's word vectors points where LSA would put
that text, and `embed` and `search` need to know nothing of LSA.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.counts.term_documents import TermDocuments, inverse_document_frequencies, tfidf_weights
from wv_cli.models.subspace import bytes_needed, leading_components
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import log
from wv_cli.settings.training import Settings
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import inverse

_NOISE = 1e-4  # of the length of a word's column
_DOCUMENTS = "a document is a line or a record, or with `by_file` a file"


def _unit_tfidf(counts: Any, idf: NDArray[np.float64]) -> Any:
    """At one length, long documents have no more say than short ones."""
    weights = tfidf_weights(counts.data, idf.repeat(np.diff(counts.indptr)))
    weights *= inverse(np.sqrt(np.bincount(counts.indices, weights**2)))[counts.indices]
    return type(counts)((weights.astype(np.float32), counts.indices, counts.indptr), counts.shape)


def lsa_model(data: TermDocuments, settings: Settings) -> Model:
    documents, words = data.counts.shape
    idf = inverse_document_frequencies(data.counts, max(documents, 1))
    if not (matrix := _unit_tfidf(data.counts, idf)).data.any():
        raise DataError(
            f"no word of the vocabulary tells one document from another, of {documents:,}; "
            + _DOCUMENTS
        )
    needed = bytes_needed(matrix, settings.size, settings.threads)
    require_memory(needed, "the SVD", "lower `size` or `max_vocab`, or raise `min_count`")
    values, basis = leading_components(matrix, settings.size, settings.seed, settings.threads)
    if len(values) < settings.size:
        log.warning(
            f"{documents:,} documents and {words:,} words give only {len(values)} components, so "
            f"each vector ends in zeros, and search is much like tf-idf; {_DOCUMENTS}"
        )
    # A word that no component reaches gets zeros, and not a direction made of rounding.
    lengths = np.sqrt(matrix.power(2).sum(axis=0))
    reach = np.sqrt(np.einsum("wc,wc,c->w", basis, basis, (values**2).astype(np.float32)))
    basis[(lengths == 0) | (reach <= _NOISE * lengths)] = 0
    # A component's sign is arbitrary, so its largest entry is made positive.
    signs = np.where(basis.max(axis=0) < -basis.min(axis=0), -1, 1)
    basis *= (signs * values**settings.power).astype(np.float32)
    vectors = np.zeros((words, settings.size), np.float32)
    np.multiply(basis, idf.astype(np.float32)[:, None], out=vectors[:, : len(values)])
    return Model(data.vocabulary.words, vectors, data.vocabulary.counts)
