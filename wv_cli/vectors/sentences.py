"""The vector of a text: the mean of its words' vectors. See docs/sentences.md."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import OptionError
from wv_cli.base.machine import usable_cores
from wv_cli.base.mapping import check_unchanged
from wv_cli.base.threads import in_threads
from wv_cli.base.words import SENTENCE_BREAK, WordForm, tokens_in
from wv_cli.corpus.block_words import block_words
from wv_cli.corpus.line_blocks import LineBlocks
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.scan import warn_of_overlong
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.sources.token_lists import TokenLists
from wv_cli.corpus.word_table import WordTable
from wv_cli.kernels.means import mean_rows
from wv_cli.kernels.tokens import LINE_END, OVERLONG
from wv_cli.vectors.arguments import listed, word_from
from wv_cli.vectors.embedding import Embedding, once_per_vectors, subwords_of
from wv_cli.vectors.encoder import composed_rows
from wv_cli.vectors.matrices import lengths
from wv_cli.vectors.rows import check_densifiable, dense
from wv_cli.vectors.sif import sif_of

Weight = Literal["mean", "sif"]
Floats = NDArray[np.float32]
Ids = NDArray[np.int32]

_NUMBERS_PER_BLOCK = 1 << 20


class Means(NamedTuple):
    """Of some lines."""

    rows: Floats
    counts: NDArray[np.int64]  # of the words that had a vector


@once_per_vectors
def _vocabulary(vectors: Embedding) -> tuple[WordTable, Ids]:
    """The words in NFC, as text is read, and each one's row. The last row is -1."""
    lengths(vectors)  # refuses nan and inf
    words, rows = vectors.words, np.arange(len(vectors), dtype=np.int32)
    if "\n" in (joined := "\0".join(words)) or not unicodedata.is_normalized("NFC", joined):
        # No token holds a line feed. As in queries, a word in NFC goes before its other forms.
        words = ["" if "\n" in word else word for word in words]
        words += [unicodedata.normalize("NFC", word) for word in words]
        rows = np.tile(rows, 2)
    table = WordTable()
    ids, firsts = np.unique(table.add(words), return_index=True)
    return table, np.append(rows[firsts[ids >= 0]], np.int32(-1))


class _Texts(TokenLists):
    """Strings and token lists. As in a record, no phrase is joined across a string's line end."""

    sentence_mark = SENTENCE_BREAK

    def __init__(self, texts: Iterable[Any], options: TextOptions) -> None:
        super().__init__(map(self._tokens_of, texts), options)

    def _tokens_of(self, text: Any) -> list[str]:
        if isinstance(text, str):
            return tokens_in(text, bool(self.options.paragraphs))
        return list(map(word_from, listed(text, "a string or a list of tokens for each text")))


class Embedder:
    def __init__(self, vectors: Embedding, weight: Weight = "mean") -> None:
        if weight not in ("mean", "sif"):
            raise OptionError(f"`weight` must be one of mean, sif, not {weight!r}")
        self._vectors, self.size = vectors, int(vectors.matrix.shape[1])
        self._words, self._row_of = _vocabulary(vectors)
        self._sif = sif_of(vectors) if weight == "sif" else None

    def _table(self, words: WordTable, rows: Ids) -> tuple[Floats, Ids]:
        """A plain array with these words' vectors, and each word's row in that, or -1."""
        vectors, matrix = self._vectors, self._vectors.matrix
        check_unchanged(matrix)
        if (
            isinstance(matrix, np.ndarray)
            and matrix.flags.c_contiguous
            and not subwords_of(vectors)
        ):
            return matrix, rows
        found = np.flatnonzero(rows >= 0)
        check_densifiable(table := matrix[rows[found]], "embedding text")
        table = dense(table)
        if subwords_of(vectors) and len(unseen := np.flatnonzero(rows < 0)):
            composed, has_vector = composed_rows(vectors, words.words.at(unseen))
            table = np.concatenate((table, composed[has_vector]))
            found = np.concatenate((found, unseen[has_vector]))
        places = np.full(len(rows), -1, np.int32)
        places[found] = np.arange(len(found))
        return np.ascontiguousarray(table), places

    def _block_means(self, words: WordTable, ids: Ids) -> Means:
        rows = self._row_of[self._words.find(words)]
        table, places = self._table(words, rows)
        lines = np.count_nonzero(ids == LINE_END)
        means = Means(np.empty((lines, self.size), np.float32), np.empty(lines, np.int64))
        (table := table.view()).flags.writeable = False  # as a mapped one is: one kernel serves
        weights = self._sif.weights[rows] if self._sif else np.ones(len(rows), np.float32)
        mean_rows(ids, places, weights, table, np.zeros(self.size), *means)
        if self._sif:
            self._sif.remove_common(means.rows)
        return means

    def blocks_of(self, source: Source, *, whole_files: bool = False) -> LineBlocks:
        return LineBlocks(source, max(_NUMBERS_PER_BLOCK // self.size, 1), whole_files=whole_files)

    def means(self, blocks: LineBlocks) -> Iterator[Means]:
        """A row for each line, in order. Memory does not grow with the text."""

        def work(block: bytes) -> tuple[Means, bool, int]:
            is_open = not block.endswith(b"\n")
            words, ids = block_words(block + b"\n" if is_open else block, blocks.source)
            skipped = int(np.count_nonzero(ids == OVERLONG))
            return self._block_means(words, ids), is_open, skipped

        total, count = np.zeros(self.size), 0  # of the parts of a long line so far
        overlong = 0
        results = in_threads(work, blocks, blocks.source.options.threads, in_order=True)
        with closing(results):
            for means, is_open, skipped in results:
                overlong += skipped
                if is_open or count:
                    total += means.counts[0] * means.rows[0].astype(np.float64)
                    count += int(means.counts[0])
                if is_open:
                    continue
                if count:
                    means.rows[0], means.counts[0] = total / count, count
                    total[:], count = 0, 0
                yield means
        warn_of_overlong(overlong)

    def matrix_of(self, texts: Sequence[Any], options: TextOptions) -> Floats:
        """A row for each string or list of tokens."""
        matrix, done = np.empty((len(texts), self.size), np.float32), 0
        for rows, _ in self.means(self.blocks_of(_Texts(texts, options))):
            matrix[done : done + len(rows)] = rows
            done += len(rows)
        return matrix


def text_options(vectors: Embedding, options: TextOptions, given: Collection[str]) -> TextOptions:
    """These options, with the model's word forms but for the settings that are `given`."""
    recorded = WordForm.from_settings(vectors.settings).settings
    if not (recorded["lowercase"] or recorded["split_sentences"]):  # it was made by no rules
        del recorded["text_rules"]
    options = replace(options, **{name: recorded[name] for name in recorded if name not in given})
    options.form.check()
    return options


@once_per_vectors
def _own_options(vectors: Embedding) -> TextOptions:
    return text_options(vectors, TextOptions(threads=usable_cores()), ())


def embed_texts(vectors: Embedding, texts: Any, weight: Weight = "mean") -> Floats:
    """A row for each string or list of tokens; for one bare string, its vector."""
    is_one = isinstance(texts, str)
    many = [texts] if is_one else listed(texts, "a list of texts")
    matrix = Embedder(vectors, weight).matrix_of(many, _own_options(vectors))
    return matrix[0] if is_one else matrix
