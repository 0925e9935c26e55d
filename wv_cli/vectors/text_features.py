"""A classifier's features: each text as a bag of rows, for its words and both kinds of n-gram."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.text_bags import Buckets, TokenRows, fill_text_bags, list_token_rows
from wv_cli.text.packed import PackedWords
from wv_cli.text.word_table import Ids, WordTable
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.classifier import END_OF_LINE, TextRule

_ROWS_AT_ONCE = 1 << 16


def _buckets(count: int, first_row: int, kept: NDArray[np.int32] | None) -> Buckets:
    bits = np.zeros(0 if kept is None else count // 64 + 1, np.uint64)
    if kept is not None:
        np.bitwise_or.at(bits, kept >> 6, np.uint64(1) << (kept & 63).astype(np.uint64))
    ones = np.bitwise_count(bits).astype(np.int32)
    return Buckets(count, first_row, bits, ones.cumsum(dtype=np.int32) - ones)


class TextFeatures:
    def __init__(
        self,
        words: Sequence[str],
        rule: TextRule,
        kept: NDArray[np.int32] | None = None,
        *,
        verbatim: bool = False,
    ) -> None:
        """`words` have rows of their own. In `verbatim` text, END_OF_LINE hides what follows."""
        self._words, self._rule, self._verbatim = WordTable(), rule, verbatim
        ids = self._words.add(words)
        self._row_of = np.full(len(self._words) + 1, -1, np.int32)
        self._row_of[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
        self._buckets = _buckets(rule.buckets, len(words), kept)

    def own_rows(self, tokens: WordTable) -> Ids:
        """For each token, its row or -1."""
        return self._row_of[self._words.find(tokens)]

    def _listed(self, tokens: PackedWords, chosen: Ids, own_rows: Ids, line_end: int) -> TokenRows:
        min_n, max_n, _, _ = self._rule
        lengths = tokens.starts[chosen + 1] - tokens.starts[chosen]
        most = len(chosen) + (max_n and (max_n - min_n + 1) * int(lengths.sum() + len(chosen)))
        listed = TokenRows(
            np.empty(len(chosen) + 1, np.int64),
            np.empty(most + 1, np.int32),
            np.empty(len(chosen), np.int32),
        )
        scratch = np.empty(lengths.max() + 3, np.uint8), np.empty(lengths.max() + 3, np.int32)
        spelled = tokens.spellings, tokens.starts, chosen, own_rows
        list_token_rows(*spelled, line_end, min_n, max_n, self._buckets, *scratch, listed)
        return listed

    def bags_of(
        self, tokens: PackedWords, chosen: Ids, own_rows: Ids, end: int, ids: Ids, most: int
    ) -> Iterator[Bags]:
        """Up to `most` bags at a time, each of which is valid until the next is taken.

        `ids` are places in `chosen`, which are ids of `tokens`. END_OF_LINE has the place `end`.
        """
        listed = self._listed(tokens, chosen, own_rows, int(chosen[end]))
        rule = end, self._verbatim, self._rule.word_ngrams, self._buckets
        starts, (hashes, rows) = (
            np.empty(most + 1, np.int64),
            np.empty((2, _ROWS_AT_ONCE), np.int32),
        )
        while len(ids):
            count, taken = fill_text_bags(ids, listed, *rule, hashes, starts, rows)
            if count:
                yield Bags(starts[: count + 1], rows[: starts[count]])
            else:  # one long text
                hashes, rows = np.empty((2, 2 * len(rows)), np.int32)
            ids = ids[taken:]

    def bags(self, words: WordTable, ids: Ids, most: int) -> Iterator[Bags]:
        """Of a batch of documents. Its `words` gain END_OF_LINE."""
        end, chosen = int(words.add([END_OF_LINE])[0]), np.arange(len(words), dtype=np.int32)
        return self.bags_of(words.words, chosen, self.own_rows(words), end, ids, most)
