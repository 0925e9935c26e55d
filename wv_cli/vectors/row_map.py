"""From token ids to bags of rows. Each distinct token is mapped to its rows once.

A plain word has one row. A classifier's token also has those of its character n-grams, and its
texts those of their runs of words.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import LONGEST_TEXT
from wv_cli.kernels.text_bags import Buckets, TokenRows, fill_bags, list_token_rows
from wv_cli.kernels.tokens import LINE_END, NOTHING
from wv_cli.runtime.ranges import ranges
from wv_cli.text.packed import PackedWords
from wv_cli.text.word_table import Ids
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.classifier import TextRule

_ROWS_AT_ONCE = 1 << 16
_WORDS_ALONE = TextRule(min_n=0, max_n=0, word_ngrams=1, buckets=0)


class Tokens(NamedTuple):
    """The distinct tokens of some texts, whose ids are places in these arrays."""

    own_rows: Ids  # -1 for a token without one
    end: int = -1  # the token that each line's end stands for, if any does
    spelled: tuple[PackedWords, Ids] | None = None  # for n-grams: some words, and which they are


def buckets_after(first_row: int, count: int, kept: NDArray[np.int32] | None) -> Buckets:
    bits = np.zeros(0 if kept is None else count // 64 + 1, np.uint64)
    if kept is not None:
        np.bitwise_or.at(bits, kept >> 6, np.uint64(1) << (kept & 63).astype(np.uint64))
    ones = np.bitwise_count(bits).astype(np.int32)
    return Buckets(count, first_row, bits, ones.cumsum(dtype=np.int32) - ones)


def distinct_shares(ids: Ids) -> NDArray[np.float64]:
    """Return for each text the share of its words that are not repeats."""
    ends, places = np.flatnonzero(ids == LINE_END), np.flatnonzero(ids >= 0)
    texts = ends.searchsorted(places)
    keys = np.sort(texts.astype(np.int64) << 32 | ids[places])
    repeats = np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=len(ends))
    return 1 - repeats / np.maximum(np.bincount(texts, minlength=len(ends)), 1)


def in_pieces(ids: Ids, hiding: int) -> tuple[Ids, NDArray[np.intp]]:
    """Cut long texts into several, and return each text's first piece.

    What follows the token `hiding` in a long text is left out.
    """
    ends = np.flatnonzero(ids == LINE_END)
    lengths, ids = np.diff(ends, prepend=-1) - 1, ids.copy()
    for text in np.flatnonzero(lengths > LONGEST_TEXT).tolist():
        own = ids[ends[text] - lengths[text] : ends[text]]
        if (is_end := own == hiding).any():
            own[is_end.argmax() :] = NOTHING
    more = np.maximum(lengths - 1, 0) // LONGEST_TEXT
    cuts = (ends - lengths).repeat(more) + LONGEST_TEXT * ranges(np.ones_like(more), more)
    return np.insert(ids, cuts, LINE_END), np.arange(len(ends)) + more.cumsum() - more


class RowMap:
    def __init__(
        self,
        words: int,
        rule: TextRule = _WORDS_ALONE,
        kept: NDArray[np.int32] | None = None,
        *,
        verbatim: bool = False,
    ) -> None:
        """The buckets' rows follow the words'. In `verbatim` text, a written end hides the rest."""
        self._rule, self._verbatim = rule, verbatim
        self._buckets = buckets_after(words, rule.buckets, kept)

    def _token_rows(self, tokens: Tokens) -> TokenRows:
        own_rows, (min_n, max_n, _, buckets) = tokens.own_rows, self._rule
        hashes = np.zeros(len(own_rows), np.int32)
        if not buckets:
            has_row = own_rows >= 0
            rows = np.append(own_rows[has_row], np.int32(0))
            return TokenRows(np.append(0, has_row.cumsum()), rows, hashes)
        assert tokens.spelled
        words, chosen = tokens.spelled
        lengths = words.starts[chosen + 1] - words.starts[chosen]
        most = len(chosen) + (max_n and (max_n - min_n + 1) * int(lengths.sum() + len(chosen)))
        listed = TokenRows(
            np.empty(len(chosen) + 1, np.int64), np.empty(most + 1, np.int32), hashes
        )
        scratch = np.empty(lengths.max() + 3, np.uint8), np.empty(lengths.max() + 3, np.int32)
        spelled = words.spellings, words.starts, chosen, own_rows, int(chosen[tokens.end])
        list_token_rows(*spelled, min_n, max_n, self._buckets, *scratch, listed)
        return listed

    def bags(self, tokens: Tokens, ids: Ids, most: int, room: int = 0) -> Iterator[Bags]:
        """Yield up to `most` bags at a time, each of which is valid until the next is taken.

        There is `room` for so many rows at once, or else for as many as stay in the cache.
        """
        listed, starts = self._token_rows(tokens), np.empty(most + 1, np.int64)
        rule = tokens.end, self._verbatim, self._rule.word_ngrams, self._buckets
        hashes, rows = np.empty((2, room or _ROWS_AT_ONCE), np.int32)
        while len(ids):
            count, taken = fill_bags(ids, listed, *rule, hashes, starts, rows)
            if count:
                yield Bags(starts[: count + 1], rows[: starts[count]])
            else:  # one long text
                hashes, rows = np.empty((2, 2 * len(rows)), np.int32)
            ids = ids[taken:]
