"""Ranking documents by the cosine of their embedded text."""

import numpy as np

from wv_cli.base.errors import DataError
from wv_cli.base.machine import require_memory
from wv_cli.base.progress import log, stage
from wv_cli.base.words import some_of
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import Source
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.encoder import has_vector
from wv_cli.vectors.rows import at_length_1
from wv_cli.vectors.sentences import Embedder, Floats, Weight


class EmbeddedIndex:
    """Each document's vector at length 1, or zero if it has no known word."""

    def __init__(self, vectors: Embedding, weight: Weight, source: Source, *, lines: bool) -> None:
        self._vectors, self._options = vectors, source.options
        self._embedder = embedder = Embedder(vectors, weight)
        blocks, held = embedder.blocks_of(source, whole_files=not lines), bytearray()
        with stage("Embedding", unit="documents") as advance:
            for rows, _ in embedder.means(blocks):
                # A bytearray grows by an eighth, without a copy.
                require_memory(len(held) // 8, "embedding more documents", "search fewer at once")
                held += at_length_1(rows).data
                advance(len(rows))
        self.documents = Documents(blocks.files, lines=lines)
        self._units = np.frombuffer(held, np.float32).reshape(-1, embedder.size)
        self._have_vectors = np.flatnonzero(self._units.any(axis=1))
        if not len(self._have_vectors):
            raise DataError(
                "no word of the documents has a vector; check the paths and the text options"
            )
        if zeros := len(self._units) - len(self._have_vectors):
            log.warning(
                f"{zeros:,} of {len(self._units):,} documents have no known word, and match nothing"
            )

    def _query_of_text(self, text: str) -> Floats:
        words = self._options.form.words_in(text)
        unknown = [word for word in dict.fromkeys(words) if not has_vector(self._vectors, word)]
        vector: Floats = at_length_1(self._embedder.matrix_of([text], self._options))[0]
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

    def rank(self, sought: str | int, k: int) -> list[tuple[str, float]]:
        """For a text or a document, the best `k` (name, cosine)."""
        found = self._have_vectors
        if isinstance(sought, str):
            query = self._query_of_text(sought)
        elif (query := self._units[sought]).any():
            found = found[found != sought]
        else:
            [name] = self.documents.names(np.array([sought]))
            raise DataError(f"{name} has no known word, so nothing is like it")
        # Unlike a matrix product, this rounds equal rows alike, so that they tie.
        return self.documents.best(found, np.vecdot(self._units, query)[found].clip(-1, 1), k)
