"""The one pass over the text: tokens are counted, and their ids are handed on."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.progress import log, stage
from wv_cli.base.words import WordForm
from wv_cli.text.blocks import Text
from wv_cli.text.options import TextOptions
from wv_cli.text.word_table import LONGEST_TOKEN, WordTable

SENTENCE_MARK = "</s>"  # a word like any other, except under the original programs' rules


@dataclass(frozen=True)
class Lexicon:
    """The words that the distinct tokens stand for, after the text options."""

    words: WordTable
    word_of: NDArray[np.int32]  # by token id; -1 if nothing is left of the token
    ends_sentence: NDArray[np.bool_]  # by token id


def _has_plain_words(tokens: WordTable, options: TextOptions) -> bool:
    return options.form == WordForm() and all(
        unicodedata.is_normalized("NFC", "\n".join(batch)) for _, batch in tokens.batches()
    )


def build_lexicon(tokens: WordTable, options: TextOptions) -> Lexicon:
    """Apply the text options once to each distinct token."""
    sentence_mark = tokens.add([SENTENCE_MARK] if options.original_tokens else [])
    words, word_of = tokens, np.arange(len(tokens), dtype=np.int32)
    ends_sentence = np.zeros(len(tokens), np.bool_)
    ends_sentence[sentence_mark], word_of[sentence_mark] = True, -1
    if options.split_sentences:
        for ids, batch in tokens.batches():
            ends_sentence[ids] = [token.endswith((".", "!", "?")) for token in batch]
    if not (options.original_tokens or _has_plain_words(tokens, options)):
        words = WordTable()
        for ids, batch in tokens.batches():
            word_of[ids] = words.add(list(map(options.form.apply, batch)), tokens.counts[ids])
    return Lexicon(words, word_of, ends_sentence)


class Scanner:
    """Turns any number of texts into ids of one table of tokens."""

    def __init__(self, keep_overlong: Callable[[bytes], object] | None = None) -> None:
        """`keep_overlong` gets the bytes of overlong tokens in pieces, and LF after each token."""
        self.tokens = WordTable()
        self.overlong = 0
        self._keep_overlong = keep_overlong

    def ids(self, text: Text) -> Iterator[NDArray[np.int32]]:
        """Token ids by block, with LINE_END for each line's end and OVERLONG for such a token."""
        for block in whole_token_blocks(*text, self._keep_overlong):
            yield self.tokens.count(block, text.separators, self._on_overlong)

    def scan(
        self, text: Text, receive: Callable[[NDArray[np.int32]], object] | None = None
    ) -> None:
        with stage("Reading") as advance:
            for ids in self.ids(text):
                if receive:
                    receive(ids)
                advance(len(ids))
        if not self._keep_overlong:
            warn_of_overlong(self.overlong)

    def _on_overlong(self, token: bytes) -> None:
        self.overlong += 1
        if self._keep_overlong:
            self._keep_overlong(token + b"\n")


def whole_token_blocks(
    blocks: Iterable[bytes],
    separators: bytes,
    keep_dropped: Callable[[bytes], object] | None = None,
) -> Iterator[bytes]:
    """Cut blocks anew, so that each ends in a separator. An overlong token may lose its start."""
    unfinished = b""
    for block in blocks:
        block, cut = unfinished + block, 0
        for separator in separators:
            cut = max(cut, block.rfind(separator, cut) + 1)
        yield block[:cut]
        # Of an unfinished token, only enough is held to show that it is overlong.
        held_from = max(cut, len(block) - LONGEST_TOKEN - 1)
        if keep_dropped and held_from > cut:
            keep_dropped(block[cut:held_from])
        unfinished = block[held_from:]
    if unfinished:
        yield unfinished + separators[:1]


def warn_of_overlong(count: int) -> None:
    if count:
        plural = "" if count == 1 else "s"
        log.warning(f"skipped {count:,} token{plural} longer than {LONGEST_TOKEN:,} bytes")
