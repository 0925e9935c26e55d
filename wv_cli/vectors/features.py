"""`Features`: a document as a weighted bag of rows, whose sum is its vector."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import LONGEST_TEXT, Batch, Documents, text_lengths
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.sources.strings import Strings
from wv_cli.io.mapping import check_unchanged
from wv_cli.kernels.tokens import LINE_END, NOTHING
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.reading import TextOptions
from wv_cli.text.word_table import Ids, WordTable
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.classifier import END_OF_LINE
from wv_cli.vectors.model import Model, once_per_model
from wv_cli.vectors.phrase_rows import PhraseRows
from wv_cli.vectors.row_map import RowMap, Tokens, in_pieces
from wv_cli.vectors.rows import Floats, check_densifiable, dense, row_slices

_A = 1e-3
Weight = Literal["mean", "sif"]
Sizes = NDArray[np.int64]

_NUMBERS_PER_BATCH = 1 << 20


class Sif(NamedTuple):
    """Smooth inverse frequency (Arora, Liang and Ma 2017).

    A text's vector is the mean of a / (a + p(w)) v(w), less its part along the direction that
    all texts share. The paper takes that direction from the texts at hand. Here it is that of the
    model's average text, the sum of p(w) a / (a + p(w)) v(w), so no text depends on the others.
    """

    weights: NDArray[np.float32]  # by row; the last is for unseen words
    common: NDArray[np.float32]  # of length 1, or zero

    def remove_common(self, means: NDArray[np.float32]) -> None:
        means -= np.vecdot(means, self.common)[:, None] * self.common


def _probabilities(vectors: Model) -> NDArray[np.float64]:
    """Without counts, the words are taken to be in order of frequency, and to obey Zipf's law."""
    counts: Any = vectors.counts
    if counts is None or not np.any(counts):
        counts = 1 / (1 + vectors.frequency_ranks("`weight` sif", "use `weight` mean"))
    amounts = np.asarray(counts, np.float64)
    return amounts / float(amounts.sum())


@once_per_model
def sif_of(vectors: Model) -> Sif:
    probabilities = _probabilities(vectors)
    weights = _A / (_A + probabilities)
    shares, average = probabilities * weights, np.zeros(vectors.matrix.shape[1])
    for part in row_slices(*vectors.matrix.shape):
        average += shares[part] @ vectors.matrix[part]
    common = average / (np.linalg.norm(average) or 1)
    return Sif(np.append(weights, 1).astype(np.float32), common.astype(np.float32))


@once_per_model
def _phrase_rows(vectors: Model) -> PhraseRows:
    return PhraseRows(vectors.words)


class Embedded(NamedTuple):
    """The vectors of some documents."""

    rows: Floats
    counts: NDArray[np.int64]  # of the words that had a vector
    keys: Sequence[Any]


class ExactRows:
    """A classifier finds its words as they are spelled, as fastText does."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = WordTable()
        ids = self._words.add(words)
        self._row_of = np.full(len(self._words) + 1, -1, np.int32)
        self._row_of[ids[ids >= 0]] = np.flatnonzero(ids >= 0)

    def tokens(self, words: WordTable) -> Tokens:
        """Add END_OF_LINE to the words, and find their rows."""
        end, chosen = int(words.add([END_OF_LINE])[0]), np.arange(len(words), dtype=np.int32)
        return Tokens(self._row_of[self._words.find(words)], end, (words.words, chosen))


class Features:
    """A text's vector is the mean of its rows.

    Among word vectors, each word has one row, which n-grams may compose. A classifier's rows are
    those of fastText, and are added up in its order.
    """

    def __init__(self, model: Model, weight: Weight = "mean") -> None:
        if weight not in ("mean", "sif"):
            raise OptionError(f"`weight` must be one of mean, sif, not {weight!r}")
        self._model, self.size = model, model.size
        if tables := model.classifier:
            self._map = RowMap(len(model), tables.rule, tables.kept, verbatim=tables.verbatim)
            self._exact = ExactRows(model.words)
        else:
            self._map = RowMap(len(model.finite()))
        self._sif = sif_of(model) if weight == "sif" else None
        self._joins_by_spelling = not tables and model.lookup.joins_by_spelling
        is_array = isinstance(model.matrix, np.ndarray) and model.matrix.strides[1] == 4
        self._reads_in_place = is_array and not model.ngrams

    def _table(self, words_at: Callable[[Any], Sequence[str]], rows: Ids) -> tuple[Floats, Ids]:
        """Return a plain array with these words' vectors, and each word's row in that, or -1."""
        model, matrix = self._model, self._model.matrix
        if self._reads_in_place:
            return matrix, rows
        found = np.flatnonzero(rows >= 0)
        check_densifiable(table := matrix[rows[found]], "embedding text")
        table = dense(table)
        if model.ngrams and len(unseen := np.flatnonzero(rows < 0)):
            composed, has_vector = model.composed(words_at(unseen), compiled=True)
            table = np.concatenate((table, composed[has_vector]))
            found = np.concatenate((found, unseen[has_vector]))
        places = np.full(len(rows), -1, np.int32)
        places[found] = np.arange(len(found))
        return table, places

    def _phrases_in(self, source: Source) -> PhraseRows | None:
        """The items of a basket or a group are no phrase."""
        options = source.options
        is_text = not (options.joins or options.reads_log or options.reads_baskets)
        return _phrase_rows(self._model) if is_text and self._joins_by_spelling else None

    def _word_rows(self, batch: Batch, phrases: PhraseRows | None) -> tuple[Ids, Ids]:
        """Return the batch's ids with any phrases joined, and the model's row for each id."""
        rows, ids = self._model.lookup.rows(batch.words), batch.ids
        if self._joins_by_spelling and ord(" ") in batch.words.words.lines(0, len(rows)):
            unknown = np.flatnonzero(rows < 0)
            for place, name in zip(unknown, batch.words.words.at(unknown), strict=True):
                if " " in name and (row := self._model.lookup.row(name)) is not None:
                    rows[place] = row
        if phrases:
            ids, more = phrases.joined(batch.words, ids)
            rows = np.append(rows, more)
        return ids, rows

    def _of_words(self, batch: Batch, phrases: PhraseRows | None) -> tuple[Floats, Sizes]:
        ids, rows = self._word_rows(batch, phrases)
        table, places = self._table(batch.words.words.at, rows)
        ids = ids if batch.numbers else np.append(ids, np.int32(LINE_END))
        [bags] = self._map.bags(Tokens(places), ids, len(batch.numbers) or 1, len(ids))
        return self._weighted_means(bags, table, places, rows), np.diff(bags.starts)

    def of_words(self, texts: Sequence[Sequence[str]]) -> Floats:
        """Return a row for each of a few texts that the tokenizer has cut."""
        model = self._model
        model.check_unchanged()
        if self._reads_in_place:
            starts, found = [0], []
            for text in texts:
                found += [row for row in model.lookup.stored_rows(text) if row >= 0]
                starts.append(len(found))
            bags = Bags(np.array(starts), rows := np.array(found, np.int32))
            return self._weighted_means(bags, model.matrix, rows, rows)
        words = list(chain.from_iterable(texts))
        rows = np.fromiter(model.lookup.stored_rows(words), np.int32, len(words))
        table, places = self._table(lambda chosen: [words[place] for place in chosen], rows)
        [kept] = (places >= 0).nonzero()
        bags = Bags(kept.searchsorted([0, *accumulate(map(len, texts))]), places[kept])
        return self._weighted_means(bags, table, places, rows)

    def _weighted_means(self, bags: Bags, table: Floats, places: Ids, rows: Ids) -> Floats:
        if not self._sif:
            return bags.means(table)
        by_row = self._sif.weights
        if places is not rows:  # the table holds only the rows of this batch
            by_row = np.empty(len(table), np.float32)
            by_row[places[places >= 0]] = self._sif.weights[rows[places >= 0]]
        means = bags._replace(weights=by_row[bags.rows]).means(table)
        self._sif.remove_common(means)
        return means

    def means(
        self, batch: Batch, most: int, phrases: PhraseRows | None = None
    ) -> Iterator[tuple[Floats, Sizes]]:
        """Yield the vectors of a batch's documents, and how many rows each is the mean of.

        A classifier's come up to `most` at a time, since they have many rows.
        """
        check_unchanged(self._model.matrix)
        if not (classifier := self._model.classifier):
            yield self._of_words(batch, phrases)
            return
        tokens = self._exact.tokens(batch.words)

        def of_texts(ids: Ids) -> Iterator[tuple[Floats, Sizes]]:
            for bags in self._map.bags(tokens, ids, most):
                yield bags.means_in_fasttext_order(classifier.inputs), np.diff(bags.starts)

        if len(batch.ids) <= LONGEST_TEXT or text_lengths(batch.ids).max() <= LONGEST_TEXT + 1:
            yield from of_texts(batch.ids)
            return
        ids, firsts = in_pieces(batch.ids, tokens.end if classifier.verbatim else NOTHING)
        means, sizes = map(np.concatenate, zip(*of_texts(ids), strict=True))
        sums, sizes = (np.add.reduceat(each, firsts) for each in (means * sizes[:, None], sizes))
        yield (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32), sizes

    def _embedded(self, phrases: PhraseRows | None, batch: Batch) -> Embedded:
        [(means, sizes)] = self.means(batch, len(batch.numbers), phrases)
        return Embedded(means, sizes, batch.keys)

    def embed(self, documents: Documents) -> Generator[Embedded, None, None]:
        """Yield a row for each document, in order."""
        total, count = np.zeros(self.size), 0  # of the parts of a long document so far
        work = partial(self._embedded, self._phrases_in(documents.source))
        with closing(documents.map(work, max(_NUMBERS_PER_BATCH // self.size, 1))) as batches:
            for batch in batches:
                if count or not batch.keys:
                    total += batch.counts[0] * batch.rows[0].astype(np.float64)
                    count += int(batch.counts[0])
                if not batch.keys:
                    continue
                if count:
                    batch.rows[0], batch.counts[0] = total / count, count
                    total[:], count = 0, 0
                yield batch

    def matrix_of(self, texts: Sequence[str | list[str]], options: TextOptions) -> Floats:
        """Return a row for each string or list of tokens."""
        matrix, done = np.empty((len(texts), self.size), np.float32), 0
        for rows, _, _ in self.embed(Documents(Strings.of(texts, replace(options, by_file=None)))):
            matrix[done : done + len(rows)] = rows
            done += len(rows)
        return matrix
