"""Ranking documents by the cosine of their tf-idf vectors."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wv_cli.corpus.documents import Documents
from wv_cli.counts.term_documents import inverse_document_frequencies, term_counts, tfidf_weights
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.search.index import Answer, Index
from wv_cli.text.word_table import WordTable, by_id
from wv_cli.vectors.rows import Matrix, row_slices

_NAMED_IN_MESSAGES = 3
_LONGEST_QUOTE = 60


def _quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[:_LONGEST_QUOTE]}...'"


def _some(names: Sequence[str], count: int) -> str:
    more = count - _NAMED_IN_MESSAGES
    return ", ".join(names[:_NAMED_IN_MESSAGES]) + (f" and {more:,} more" if more > 0 else "")


class TfIdfSearch:
    def __init__(self, documents: Documents, *, weighted: bool = True) -> None:
        """Unless it is `weighted`, its cells are the counts."""
        self._documents, self._tokenizer = documents, documents.source.tokenizer
        self._terms = WordTable()
        self._matrix = matrix = term_counts(documents, self._terms)[0]
        self._has_words = np.bincount(matrix.indices, minlength=len(documents)) > 0
        # Blank lines keep their numbers, but must not change the weights.
        self._size = len(documents) if documents.by_file else int(self._has_words.sum())
        document_frequency = np.diff(matrix.indptr)
        self._idf = inverse_document_frequencies(matrix, self._size)
        if weighted:
            matrix.data = tfidf_weights(matrix.data, self._idf.repeat(document_frequency))
        self._lengths = np.sqrt(np.bincount(matrix.indices, matrix.data**2.0, len(documents)))
        self._index = Index(matrix, self._lengths)

    def cells(self) -> Iterator[tuple[str, str, float]]:
        """Yield (term, document, value) for the cells that are not zero."""
        terms, matrix = np.array(self._terms.words[0 : len(self._idf)], object), self._matrix
        for part in row_slices(matrix.nnz, 1):
            places = np.flatnonzero(matrix.data[part]) + part.start
            yield from zip(
                terms[matrix.indptr.searchsorted(places, "right") - 1],
                self._documents.names.of(matrix.indices[places]),
                matrix.data[places].tolist(),
                strict=True,
            )

    def _why_zero(self, has_words: bool) -> str:
        if not has_words:
            return "it holds no words"
        if self._size == 1:
            return "there is only one document; name more files, or add --lines"
        return "each of its words is in every document, which gives it weight 0"

    def warn_of_zero_vectors(self) -> None:
        zero = np.flatnonzero((self._lengths == 0) & (self._has_words | self._documents.by_file))
        if len(zero):
            names = _some(
                list(map(str, self._documents.names.of(zero[:_NAMED_IN_MESSAGES]))), len(zero)
            )
            why = "only words that are in every document, or none,"
            if len(zero) == 1:
                why = self._why_zero(self._has_words[zero[0]])
                log.warning(f"{names} has a zero tf-idf vector and matches nothing: {why}")
            else:
                log.warning(
                    f"{names} hold {why} so their tf-idf vectors are zero and match nothing"
                )

    def _advice(self) -> str:
        if self._tokenizer.lowercase and self._tokenizer.strip_punctuation:
            return "try other words"
        return "try other words, or --lowercase and --strip-punctuation"

    def _query_of_text(self, text: str) -> Matrix:
        counts = Counter(self._tokenizer.words(text))
        words = list(counts)
        terms = self._terms.add(words)
        known = terms < len(self._idf)
        unknown = [_quoted(words[place]) for place in np.flatnonzero(~known)]
        missing = f"no document holds {_some(unknown, len(unknown))}"
        weights = tfidf_weights(np.array([*counts.values()])[known], self._idf[terms[known]])
        if not weights.any():
            why = self._why_zero(bool(words))
            if unknown:
                why = missing + ", and the other words are in every document" * bool(known.any())
                why += f"; {self._advice()}"
            raise DataError(f"the query {_quoted(text)} has a zero tf-idf vector: {why}")
        if unknown:
            log.warning(f"{missing}; searching by the other words of {_quoted(text)}")
        return csr_array((weights, terms[known], [0, len(weights)]), shape=(1, len(self._idf)))

    def _query_of_document(self, document: int) -> Matrix:
        if self._lengths[document] == 0:
            (name,) = self._documents.names.of(np.array([document]))
            why = self._why_zero(self._has_words[document])
            raise DataError(f"{name} has a zero tf-idf vector, so nothing is like it: {why}")
        return self._matrix[document : document + 1]

    def query(self, sought: str | int) -> Matrix:
        """Return the vector of a text or of a document, at length 1."""
        if isinstance(sought, str):
            query = self._query_of_text(sought)
        else:
            query = self._query_of_document(sought)
        return query / np.linalg.norm(query.data)

    def rank(self, query: Matrix, k: int, without: Collection[int] = ()) -> Answer:
        """Return the `k` best documents that share a weighted term with the query."""
        rows, cosines = next(self._index.top(query, k, exclude=[without]))
        return Answer(rows[cosines > 0], cosines[cosines > 0])

    def scores(self, query: Matrix, passages: Documents) -> NDArray[np.float64]:
        """Return dot products: by cosine a one-word heading would beat the sentence below."""
        cells, scores = query.tocoo(), []
        (sought := WordTable()).add(self._terms.words.at(cells.col))
        for batch in passages.map(lambda batch: batch):
            terms = by_id(sought.find(batch.words), -1)[batch.ids]
            rows = np.cumsum(batch.ids == LINE_END)[terms >= 0]
            (rows, terms), counts = np.unique([rows, terms[terms >= 0]], axis=1, return_counts=True)
            products = tfidf_weights(counts, self._idf[cells.col[terms]]) * cells.data[terms]
            scores.append(np.bincount(rows, products, len(batch.numbers)))
        return np.concatenate(scores)
