"""Ranking documents by the cosine of their tf-idf vectors.

weight = (1 + log10 count) log10(N / df), where df of the N documents hold the term.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.corpus.sources.source import Source
from wv_cli.counts.cells import Band, joined
from wv_cli.counts.documents import count_terms

_TIE_DIGITS = 12  # cosines that differ only by rounding are ties
_NAMED_IN_MESSAGES = 3
_LONGEST_QUOTE = 60


class TermWeights(NamedTuple):
    terms: NDArray[np.integer]
    weights: NDArray[np.float64]
    document: int | None = None  # that it came from, which is no answer


def _weights(counts: NDArray[Any], idf: NDArray[np.float64]) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = (1 + np.log10(counts.astype(np.float64))) * idf
    return weights


def _quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[:_LONGEST_QUOTE]}...'"


def _some(names: Sequence[str], count: int) -> str:
    more = count - _NAMED_IN_MESSAGES
    return ", ".join(names[:_NAMED_IN_MESSAGES]) + (f" and {more:,} more" if more > 0 else "")


class Index:
    """For each term, the documents that hold it, so that a query reads only its own terms."""

    def __init__(self, source: Source, *, lines: bool) -> None:
        self._form = source.options.form
        self._terms, self.documents, self._counts = count_terms(source, lines=lines)
        self._has_words = np.zeros(len(self.documents), np.bool_)
        for band in self._counts.bands():
            self._has_words[band.cells["column"]] = True
        # Blank lines keep their numbers, but must not change the weights.
        self._size = int(self._has_words.sum()) if lines else len(self.documents)
        self._idf = np.log10(self._size / np.maximum(np.diff(self._counts.starts), 1))
        squares = np.zeros(len(self.documents))
        for band in self._counts.bands():
            np.add.at(squares, band.cells["column"].astype(np.intp), self._weights_in(band) ** 2)
        self._lengths = np.sqrt(squares)

    def _weights_in(self, band: Band) -> NDArray[np.float64]:
        return _weights(band.cells["value"], band.by_cell(self._idf))

    def cells(self, *, weighted: bool) -> Iterator[tuple[str, str, float]]:
        """(term, document, count or weight) for the cells that are not zero."""
        terms = np.array(self._terms.words[0 : len(self._idf)], object)
        for band in self._counts.bands():
            values = self._weights_in(band) if weighted else band.cells["value"].astype(np.int64)
            kept = values > 0
            names = self.documents.names(band.cells["column"][kept])
            yield from zip(band.by_cell(terms)[kept], names, values[kept].tolist(), strict=True)

    def _why_zero(self, has_words: bool) -> str:
        if not has_words:
            return "it holds no words"
        if self._size == 1:
            return "there is only one document; name more files, or add --lines"
        return "each of its words is in every document, which gives it weight 0"

    def warn_of_zero_vectors(self) -> None:
        zero = np.flatnonzero(
            (self._lengths == 0) & (self._has_words | (not self.documents.are_lines))
        )
        if len(zero):
            names = _some(self.documents.names(zero[:_NAMED_IN_MESSAGES]), len(zero))
            why = "only words that are in every document, or none,"
            if len(zero) == 1:
                why = self._why_zero(self._has_words[zero[0]])
                log.warning(f"{names} has a zero tf-idf vector and matches nothing: {why}")
            else:
                log.warning(
                    f"{names} hold {why} so their tf-idf vectors are zero and match nothing"
                )

    def _query_of_text(self, text: str) -> TermWeights:
        counts = Counter(self._form.words_in(text))
        words = list(counts)
        terms = self._terms.add(words)
        known = terms < len(self._idf)
        unknown = [_quoted(words[place]) for place in np.flatnonzero(~known)]
        missing = f"no document holds {_some(unknown, len(unknown))}"
        weights = _weights(np.array([*counts.values()])[known], self._idf[terms[known]])
        if not weights.any():
            why = self._why_zero(bool(words))
            if unknown:
                why = missing + ", and the other words are in every document" * bool(known.any())
                why += f"; {self._advice()}"
            raise DataError(f"the query {_quoted(text)} has a zero tf-idf vector: {why}")
        if unknown:
            log.warning(f"{missing}; searching by the other words of {_quoted(text)}")
        return TermWeights(terms[known], weights)

    def _advice(self) -> str:
        if self._form.lowercase and self._form.strip_punctuation:
            return "try other words"
        return "try other words, or --lowercase and --strip-punctuation"

    def _query_of_document(self, document: int) -> TermWeights:
        if self._lengths[document] == 0:
            (name,) = self.documents.names(np.array([document]))
            why = self._why_zero(self._has_words[document])
            raise DataError(f"{name} has a zero tf-idf vector, so nothing is like it: {why}")
        terms, counts = [], []
        for band in self._counts.bands():
            places = np.flatnonzero(band.cells["column"] == document)
            terms.append(band.rows.start + np.searchsorted(band.lengths.cumsum(), places, "right"))
            counts.append(band.cells["value"][places])
        found = np.concatenate(terms)
        return TermWeights(found, _weights(np.concatenate(counts), self._idf[found]), document)

    def rank(self, sought: str | int, k: int) -> list[tuple[str, float]]:
        """For a text or a document, the best `k` (name, cosine) that share a weighted term."""
        query = (
            self._query_of_text(sought)
            if isinstance(sought, str)
            else self._query_of_document(sought)
        )
        products = np.zeros(len(self.documents))
        for term, weight in zip(query.terms.tolist(), query.weights.tolist(), strict=True):
            if weight:
                cells = joined(list(self._counts.parts(slice(term, term + 1), take=False)))
                products[cells["column"]] += _weights(cells["value"], weight * self._idf[term])
        if query.document is not None:
            products[query.document] = 0
        found = np.flatnonzero(products > 0)
        cosines = products[found] / (self._lengths[found] * np.linalg.norm(query.weights))
        return self.documents.best(found, cosines.round(_TIE_DIGITS), k)
