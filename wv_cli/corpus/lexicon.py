"""From tokens to words: the text options, applied once to each distinct token."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.base import words as forms
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.word_table import WordTable

SENTENCE_MARK = "</s>"  # a word like any other, except under the original programs' rules


@dataclass(frozen=True)
class Lexicon:
    """The words that the distinct tokens stand for, after the text options."""

    words: WordTable
    word_of: NDArray[np.int32]  # by token id; -1 if nothing is left of the token
    ends_sentence: NDArray[np.bool_]  # by token id


def _has_plain_words(tokens: WordTable, options: TextOptions) -> bool:
    if options.form.changes_words:
        return False
    words = tokens.words
    texts = (
        forms.word_text(words.lines(first, first + 50_000))
        for first in range(0, len(words), 50_000)
    )
    return all(unicodedata.is_normalized("NFC", text) for text in texts)


def build_lexicon(tokens: WordTable, source: Source) -> Lexicon:
    """Apply the text options once to each distinct token."""
    options = source.options
    sentence_mark = tokens.add([SENTENCE_MARK] if source.original_tokens else [])
    words, word_of = tokens, np.arange(len(tokens), dtype=np.int32)
    ends_sentence = np.zeros(len(tokens), np.bool_)
    ends_sentence[sentence_mark], word_of[sentence_mark] = True, -1
    if options.split_sentences:
        for ids, batch in tokens.batches():
            ends_sentence[ids] = [forms.ends_sentence(token, options.text_rules) for token in batch]
    if not (source.original_tokens or _has_plain_words(tokens, options)):
        words = WordTable()
        for ids, batch in tokens.batches():
            word_of[ids] = words.add(list(map(options.form.apply, batch)), tokens.counts[ids])
    return Lexicon(words, word_of, ends_sentence)
