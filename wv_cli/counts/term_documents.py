"""How often each document holds each term, and the tf-idf weights of those counts.

weight = (1 + log10 count) log10(N / df), where df of the N documents hold the term.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from wv_cli.corpus.documents import Batch, Documents
from wv_cli.corpus.encoded import Data
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import VocabularyRule
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.text.word_table import WordTable

_MOST_DOCUMENTS = 2**31 - 2


@dataclass(frozen=True)
class TermDocuments(Data):
    """What LSA trains on. It needs no order of words, so its spool is empty."""

    counts: Any  # sparse (documents, words), stored by word; each document has a word


def term_counts(documents: Documents, terms: WordTable) -> tuple[Any, Fingerprint]:
    """Return the sparse counts as (documents, terms), stored by term, and what text was read.

    The table gains the terms and their totals.
    """

    def count(batch: Batch) -> tuple[Batch, Any]:
        is_word = batch.ids >= 0
        rows = np.cumsum(batch.ids == LINE_END, dtype=np.int32)[is_word]
        cells = np.ones(len(rows), np.int32), (rows, batch.ids[is_word])
        return batch, csr_array(cells, shape=(len(batch.numbers) + 1, len(batch.words))).tocoo()

    parts, text = [np.zeros((3, 0), np.int32)], Fingerprint()
    with stage("Counting") as advance:
        for batch, own in documents.map(count):
            if batch.numbers.stop > _MOST_DOCUMENTS:
                raise DataError(f"there are over {_MOST_DOCUMENTS:,} documents; give fewer at once")
            ids, text = (
                terms.add(batch.words.words, batch.words.counts),
                text.with_block(batch.text),
            )
            parts.append(
                np.array([own.data, own.row + batch.numbers.start, ids[own.col]], np.int32)
            )
            advance(len(batch.ids))
    counts, rows, columns = np.concatenate(parts, axis=1)
    del parts
    if not len(counts):
        raise DataError("the documents are empty; check the paths and the text options")
    return coo_array((counts, (rows, columns)), shape=(len(documents), len(terms))).tocsc(), text


def inverse_document_frequencies(counts: Any, documents: int) -> NDArray[np.float64]:
    """`counts` are stored by term."""
    idf: NDArray[np.float64] = np.log10(documents / np.maximum(np.diff(counts.indptr), 1))
    return idf


def tfidf_weights(counts: NDArray[Any], idf: NDArray[np.float64]) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = np.log10(counts, dtype=np.float64)
    weights += 1
    weights *= idf
    return weights


def read_term_documents(source: Source, rule: VocabularyRule) -> TermDocuments:
    documents, terms = Documents(source), WordTable()
    counts, text = term_counts(documents, terms)
    vocabulary = rule.words(terms)
    columns = terms.add(vocabulary.words)
    counts.resize(len(documents), len(terms))  # A given vocabulary may have further words.
    counts = counts[:, columns]
    counts = counts[np.flatnonzero(np.bincount(counts.indices))]
    log.info(f"{counts.shape[0]:,} of {len(documents):,} {documents.kind} serve as documents")
    return TermDocuments(vocabulary, vocabulary, Spool(source.options.temp_dir), counts, text=text)
