"""From tokens to words: the text options, applied once to each distinct token."""

import unicodedata
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.base import words as forms
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.word_table import WordTable
from wv_cli.kernels.tokens import LINE_END, OVERLONG

SENTENCE_MARK = "</s>"  # a word like any other, except under the original programs' rules


class Lexicon(NamedTuple):
    """The words that the distinct tokens stand for, after the text options."""

    words: WordTable
    word_of: NDArray[np.int32]  # by token id; -1 if nothing is left of the token
    ends_sentence: NDArray[np.bool_]  # by token id


def as_they_are(tokens: WordTable) -> Lexicon:
    return Lexicon(tokens, np.arange(len(tokens), dtype=np.int32), np.zeros(len(tokens), np.bool_))


def _has_plain_words(tokens: WordTable, options: TextOptions) -> bool:
    if options.form.respells:
        return False
    words = tokens.words
    texts = (
        forms.word_text(words.lines(first, first + 50_000))
        for first in range(0, len(words), 50_000)
    )
    return all(unicodedata.is_normalized("NFC", text) for text in texts)


def build_lexicon(tokens: WordTable, source: Source) -> Lexicon:
    """Apply the text options once to each distinct token, or to each of their `Parts`."""
    options = source.options
    mark = forms.SENTENCE_BREAK if options.token_pattern else source.sentence_mark
    marks = tokens.add([mark] if mark else [])
    if not source.original_tokens:
        tokens.counts[marks] = 0
    words, word_of, ends_sentence = as_they_are(tokens)
    if options.split_sentences and not options.token_pattern:
        for ids, batch in tokens.batches():
            ends_sentence[ids] = [forms.ends_sentence(token, options.text_rules) for token in batch]
    if not (source.original_tokens or _has_plain_words(tokens, options)):
        words = WordTable()
        for ids, batch in tokens.batches():
            word_of[ids] = words.add(list(map(options.form.apply, batch)), tokens.counts[ids])
    ends_sentence[marks], word_of[marks] = True, -1
    return Lexicon(words, word_of, ends_sentence)


class Parts(NamedTuple):
    """What `token_pattern` cuts each distinct token into. The parts then stand for the tokens."""

    table: WordTable
    ids: NDArray[np.int32]  # of each token's parts in turn, and then OVERLONG and LINE_END
    starts: NDArray[np.int64]  # in `ids`, by token id
    lengths: NDArray[np.int64]

    def of(self, tokens: NDArray[np.int32]) -> NDArray[np.int32]:
        lengths = self.lengths[tokens]
        shifts = self.starts[tokens] - (lengths.cumsum() - lengths)
        parts: NDArray[np.int32] = self.ids[np.arange(lengths.sum()) + shifts.repeat(lengths)]
        return parts


def cut_tokens(tokens: WordTable, options: TextOptions) -> Parts:
    table, ids, lengths = WordTable(), [], np.ones(len(tokens) + 2, np.int64)
    for places, batch in tokens.batches():
        parts = list(map(options.form.parts_of, batch))
        lengths[places] = list(map(len, parts))
        counts = tokens.counts[places].repeat(lengths[places])
        ids.append(table.add(list(chain.from_iterable(parts)), counts))
    ids.append(np.array([OVERLONG, LINE_END], np.int32))
    return Parts(table, np.concatenate(ids), lengths.cumsum() - lengths, lengths)
