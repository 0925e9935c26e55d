"""Ranking documents by the cosine of their embedded text."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import Documents
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.wording import some_of
from wv_cli.search.index import Answer, Index, barring_zeros
from wv_cli.vectors.features import Features, Weight
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Floats, Matrix, precise_units, row_lengths


class EmbeddedSearch:
    def __init__(self, model: Model, weight: Weight, documents: Documents) -> None:
        self._model, self._documents = model.comparable(), documents
        self._features = Features(model, weight)
        held = bytearray()
        with stage("Embedding", unit="documents") as advance:
            for rows, _, _ in self._features.embed(documents):
                # A bytearray grows by an eighth, without a copy.
                require_memory(len(held) // 8, "embedding more documents", "search fewer at once")
                held += rows.data
                advance(len(rows))
        self._rows = np.frombuffer(held, np.float32).reshape(-1, model.size)
        lengths = row_lengths(self._rows)
        if (zeros := np.count_nonzero(lengths == 0)) == len(lengths):
            raise DataError(
                "no word of the documents has a vector; check the paths and the text options"
            )
        if zeros:
            log.warning(
                f"{zeros:,} of {len(lengths):,} documents have no known word, and match nothing"
            )
        self._index = Index(self._rows, lengths, barring_zeros(lengths))

    def _query_of_text(self, text: str) -> Floats:
        source = self._documents.source
        words = dict.fromkeys(self._model.lookup.joined(source.tokenizer.words(text)))
        unknown = [word for word in words if self._model.term(word) is None]
        vector: Floats = self._features.matrix_of([text], source.options)[0]
        if not vector.any():
            why = f"the vectors lack {some_of(unknown)}" if unknown else "it holds no words"
            raise DataError(
                f"the query {some_of([text])} has a zero vector: {why}; try other words"
            )
        if unknown:
            log.warning(
                f"the vectors lack {some_of(unknown)}; searching by the other words of "
                f"{some_of([text])}"
            )
        return vector

    def query(self, sought: str | int) -> Matrix:
        """Return the vector of a text or of a document, at length 1."""
        if isinstance(sought, str):
            query = self._query_of_text(sought)
        elif not (query := self._rows[sought]).any():
            [name] = self._documents.names.of(np.array([sought]))
            raise DataError(f"{name} has no known word, so nothing is like it")
        return precise_units(query[None])

    def rank(self, query: Matrix, k: int, without: Collection[int] = ()) -> Answer:
        """Return the `k` best documents."""
        return next(self._index.top(query, k, exclude=[without]))

    def scores(self, query: Matrix, passages: Documents) -> NDArray[np.float64]:
        """Return their cosines. One without a known word comes last."""
        batches = self._features.embed(passages)
        return np.concatenate(
            [np.where(counts, precise_units(rows) @ query[0], -2) for rows, counts, _ in batches]
        )
