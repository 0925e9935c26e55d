"""Which words gave a text its label.

A label's score is the product of one vector with the mean of the text's rows, so each row has an
exact share in it. A word gets the shares of its own row and of its character n-grams, and an equal
part of each run of words that it is in.
"""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import Batch
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.ranges import ranges
from wv_cli.search.scoring import tree_children
from wv_cli.text.word_table import Ids
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.classifier import LabelTables
from wv_cli.vectors.features import ExactRows
from wv_cli.vectors.model import Model
from wv_cli.vectors.row_map import RowMap, Tokens
from wv_cli.vectors.rows import Floats, row_slices

Places = NDArray[np.intp]
_BAGS_AT_ONCE = 1 << 12


class Shares(NamedTuple):
    """A cell for each distinct word of each text. With the text's `rest`, they sum to its score."""

    texts: Places
    words: Places  # ids in the batch
    shares: NDArray[np.float64]
    rest: NDArray[np.float64]  # the label's offset, and the share of the line's end


def _label_vectors(tables: LabelTables) -> Floats:
    """Return the vector whose product with a text's is each label's score, the rarest first.

    A softmax ignores what all labels share, so there the score is the label's logit less the mean
    logit. In a tree it is the sum of the logits of the turns that lead to the label.
    """
    if tables.link != "tree":
        outputs = tables.outputs[::-1]
        return np.array(outputs - outputs.mean(axis=0) if tables.link == "softmax" else outputs)
    vectors, nodes = np.zeros((2, *tables.outputs.shape), np.float32)
    children: Any = tree_children(tables.label_counts[::-1]) if len(vectors) > 1 else []
    for node in reversed(range(len(children))):  # from the root down
        for sign, child in zip((-1, 1), children[node], strict=True):
            below = vectors[~child] if child < 0 else nodes[child]
            below[:] = nodes[node] + sign * tables.outputs[node]
    return np.asarray(vectors)


def _products(table: Floats, rows: NDArray[Any], vectors: Floats, labels: NDArray[Any]) -> Floats:
    products = np.empty(len(rows), np.float32)
    for part in row_slices(len(rows), table.shape[1], 1 << 17):
        products[part] = np.einsum("ij,ij->i", table[rows[part]], vectors[labels[part]])
    return products


class Explainer:
    """Labels are numbered as by `Labeller`."""

    def __init__(self, model: Model) -> None:
        assert model.classifier is not None
        self._tables = tables = model.classifier
        self._exact, self._vectors = ExactRows(model.words), _label_vectors(tables)
        # A number that ends every row is the label's offset, and no word's doing.
        self._offsets = tables.constant * self._vectors[:, -1].astype(float)
        if tables.constant:
            self._vectors[:, -1] = 0
        self._words_alone = RowMap(len(model), tables.rule._replace(word_ngrams=1), tables.kept)
        self._runs_alone = RowMap(0, tables.rule._replace(min_n=0, max_n=0))

    def _token_sums(self, tokens: Tokens) -> tuple[Floats, NDArray[np.int64]]:
        """Return the sum and the number of each token's rows."""
        ids = np.full((len(tokens.own_rows), 2), LINE_END, np.int32)
        ids[:, 0] = np.arange(len(ids))
        has_end, sums, sizes = tokens.own_rows[tokens.end] >= 0, [], []
        for starts, rows, _ in self._words_alone.bags(tokens, ids.ravel(), _BAGS_AT_ONCE):
            if has_end:  # Each bag closes with the row of the line's end.
                rows, starts = np.delete(rows, starts[1:] - 1), starts - np.arange(len(starts))
            sums.append(Bags(starts, rows).sums(self._tables.inputs))
            sizes.append(np.diff(starts))
        return np.concatenate(sums), np.concatenate(sizes)

    def _counted_ids(self, ids: Ids, end: int) -> Ids:
        """Return the words that the model sees, and LINE_END."""
        ids = ids.compress((ids >= 0) | (ids == LINE_END))
        if not (self._tables.verbatim and (ids == end).any()):
            return ids
        # In fastText a written end hides the rest of its line.
        places, is_last = np.arange(len(ids)), ids == LINE_END
        last_written = np.maximum.accumulate(np.where(ids == end, places, -1))
        return ids.compress(last_written <= np.maximum.accumulate(np.where(is_last, places, -1)))

    def _runs(self, tokens: Tokens, ids: Ids, after: Places) -> tuple[Places, Places, Places]:
        """Return the first place, the length and the row of each run of words that has a row."""
        tables, without_rows = self._tables, np.full_like(tokens.own_rows, -1)
        bags = self._runs_alone.bags(tokens._replace(own_rows=without_rows), ids, _BAGS_AT_ONCE)
        buckets = np.concatenate([each.rows.astype(np.intp) for each in bags])
        counts = after.clip(max=tables.rule.word_ngrams - 1)
        firsts, lengths = np.arange(len(ids)).repeat(counts), ranges(np.full(len(ids), 2), counts)
        if tables.kept is None:
            return firsts, lengths, tables.words + buckets
        ranks = tables.kept.searchsorted(buckets)
        has_row = np.append(tables.kept, -1)[ranks] == buckets
        return firsts[has_row], lengths[has_row], tables.words + ranks[has_row]

    def shares(self, batch: Batch, labels: NDArray[np.int64]) -> Shares:
        """`labels` has one for each text."""
        tokens, count = self._exact.tokens(batch.words), len(labels)
        ids = self._counted_ids(batch.ids, tokens.end)
        ends = np.flatnonzero(ids == LINE_END)
        texts = np.arange(count).repeat(np.diff(ends, prepend=-1))
        words = np.where(ids < 0, tokens.end, ids)
        sums, sizes = self._token_sums(tokens)
        shares = _products(sums, words, self._vectors, labels[texts]).astype(float)
        rows_in_text = np.bincount(texts, sizes[words], count)
        if self._tables.rule.word_ngrams > 1:
            firsts, lengths, rows = self._runs(tokens, ids, ends[texts] - np.arange(len(ids)))
            own = _products(self._tables.inputs, rows, self._vectors, labels[texts[firsts]])
            shares += np.bincount(
                ranges(firsts, lengths), (own / lengths).repeat(lengths), len(ids)
            )
            rows_in_text += np.bincount(texts[firsts], minlength=count)
        shares /= np.maximum(rows_in_text, 1)[texts]
        is_word = ids >= 0
        cells, places = np.unique(texts[is_word] * len(sums) + ids[is_word], return_inverse=True)
        by_cell = np.bincount(places, shares[is_word], len(cells)).astype(float)
        return Shares(*np.divmod(cells, len(sums)), by_cell, shares[ends] + self._offsets[labels])

    def best_words(self, batch: Batch, labels: NDArray[np.int64], most: int) -> list[list[str]]:
        """Return each text's words with the largest shares; none where its label is -1."""
        texts, words, shares, _ = self.shares(batch, labels)
        order, counts = np.lexsort((-shares, texts)), np.bincount(texts, minlength=len(labels))
        wanted = np.where(labels < 0, 0, counts.clip(max=min(most, len(order))))
        names = iter(batch.words.words.at(words[order[ranges(counts.cumsum() - counts, wanted)]]))
        return [list(islice(names, size)) for size in wanted.tolist()]
