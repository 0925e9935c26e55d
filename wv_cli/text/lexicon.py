"""The tokenizer's bulk path: each distinct token is turned into words once."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_text
from wv_cli.kernels.tokens import NOTHING, SENTENCE_END
from wv_cli.runtime.ranges import ranges
from wv_cli.text.packed import PackedWords
from wv_cli.text.word_table import Ids, WordTable, by_id

_WORDS_PER_CHECK = 50_000
_PLAIN = b"abcdefghijklmnopqrstuvwxyz0123456789"


class Parts(NamedTuple):
    """What each distinct token is cut into. The parts then stand for the tokens."""

    ids: Ids  # of each token's parts in turn
    starts: NDArray[np.int64]  # in `ids`, by token id
    lengths: NDArray[np.int64]

    def of(self, tokens: Ids) -> Ids:
        return self.ids[ranges(self.starts[tokens], self.lengths[tokens])]


class Lexicon(NamedTuple):
    """The words that tokens stand for. Its arrays go by token, or by part if there are any."""

    words: WordTable
    word_of: Ids  # a word, NOTHING or a break
    ends_sentence: NDArray[np.bool_]  # whether a break follows that
    parts: Parts | None = None

    @classmethod
    def unchanged(cls, words: WordTable) -> "Lexicon":
        ids = np.arange(len(words), dtype=np.int32)
        return cls(words, by_id(ids), np.zeros(len(words) - NOTHING, np.bool_))

    def word_ids(self, tokens: Ids) -> Ids:
        tokens = self.parts.of(tokens) if self.parts else tokens
        ids = self.word_of.take(tokens)
        if self.ends_sentence.any():
            ids = np.insert(ids, np.flatnonzero(self.ends_sentence.take(tokens)) + 1, SENTENCE_END)
        return ids[ids != NOTHING] if ids.min(initial=0) == NOTHING else ids

    def words_in_first(self, tokens: Sequence[int]) -> list[int]:
        """Return, for each number, how many distinct words so many of the first tokens give."""

        def distinct_before(ids: Ids) -> NDArray[np.int64]:
            return np.append(0, np.maximum.accumulate(ids).clip(-1) + 1)

        first = np.array(tokens, np.intp)
        if self.parts:
            first = distinct_before(self.parts.ids)[self.parts.starts[first]]
        words: list[int] = distinct_before(self.word_of)[first].tolist()
        return words


def _cut(tokens: WordTable, cut: Callable[[str], list[str]]) -> tuple[WordTable, Parts]:
    table, ids, lengths = WordTable(), [np.zeros(0, np.int32)], np.ones(len(tokens) - NOTHING, int)
    for places, batch in tokens.batches():
        parts = list(map(cut, batch))
        lengths[places] = list(map(len, parts))
        counts = tokens.counts[places].repeat(lengths[places])
        ids.append(table.add(list(chain.from_iterable(parts)), counts))
    return table, Parts(by_id(np.concatenate(ids)), lengths.cumsum() - lengths, lengths)


@cache
def _table_of(word: str) -> WordTable:
    (table := WordTable()).add([word])
    return table


def _are_normal(words: PackedWords) -> bool:
    firsts = range(0, len(words), _WORDS_PER_CHECK)
    blocks = (words.lines(first, first + _WORDS_PER_CHECK) for first in firsts)
    # Most words pass Unicode's quick check, where a whole block would not.
    wide = (word_text(block).split("\n") for block in blocks if not block.isascii())
    return all(map(partial(unicodedata.is_normalized, "NFC"), chain.from_iterable(wide)))


def _odd_ones(lines: bytes) -> list[int]:
    """Return the places of those with more than small ASCII letters and digits."""
    marks = np.frombuffer(lines.translate(None, _PLAIN), np.uint8)
    lengths = np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1)
    places: list[int] = np.flatnonzero(lengths > 1).tolist()
    return places


def _stay_as_they_are(words: PackedWords, spell: Callable[[str], str]) -> bool:
    firsts = range(0, len(words), _WORDS_PER_CHECK)
    odd = (
        words[first + place]
        for first in firsts
        for place in _odd_ones(words.lines(first, first + _WORDS_PER_CHECK))
    )
    return all(spell(word) == word for word in odd)


def _spelled(
    tokens: WordTable, spell: Callable[[str], str], *, keeps_plain: bool
) -> Iterator[tuple[slice, list[str]]]:
    for ids, batch in tokens.batches():
        lines = tokens.words.lines(ids.start, ids.stop)
        for place in _odd_ones(lines) if keeps_plain else range(len(batch)):
            batch[place] = spell(batch[place])
        yield ids, batch


def _in_nfc(tokens: WordTable) -> Iterator[tuple[slice, list[str]]]:
    for ids, batch in tokens.batches():
        yield ids, list(map(partial(unicodedata.normalize, "NFC"), batch))


def build_lexicon(
    tokens: WordTable,
    *,
    mark: str,
    cut: Callable[[str], list[str]] | None,
    spell: Callable[[str], str],
    respells: bool,
    keeps_plain: bool,
    ends: Callable[[str], bool] | None,
) -> Lexicon:
    """The token `mark` is a break. Unless `spell` respells, it only normalises.

    If it `keeps_plain` tokens, of small ASCII letters and digits, it is not asked about those.
    """
    tokens, parts = _cut(tokens, cut) if cut else (tokens, None)
    marks = tokens.find(_table_of(mark))
    marks = marks[marks >= 0]
    tokens.counts[marks] = 0
    words, word_of, ends_sentence, _ = Lexicon.unchanged(tokens)
    if ends:
        for ids, batch in tokens.batches():
            ends_sentence[ids] = list(map(ends, batch))
    if respells:
        unchanged = keeps_plain and _stay_as_they_are(tokens.words, spell)
    else:
        unchanged = _are_normal(tokens.words)
    if not unchanged:
        words = WordTable()
        spelled = _spelled(tokens, spell, keeps_plain=keeps_plain) if respells else _in_nfc(tokens)
        for ids, batch in spelled:
            found = words.add(batch, tokens.counts[ids])
            word_of[ids] = np.where(found < 0, NOTHING, found)
    word_of[marks] = SENTENCE_END
    return Lexicon(words, word_of, ends_sentence, parts)
