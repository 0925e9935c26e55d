"""The one pass over the text: tokens are counted, and their ids are handed on."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.base import words as forms
from wv_cli.base.progress import log, stage
from wv_cli.base.ranks import Ranks
from wv_cli.base.spool import Spool
from wv_cli.corpus.blocks import Text, whole_token_blocks
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.sources.shards import Place
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.word_table import LONGEST_TOKEN, WordTable
from wv_cli.kernels.tokens import LINE_END

SENTENCE_MARK = "</s>"  # a word like any other, except under the original programs' rules


@dataclass(frozen=True)
class Lexicon:
    """The words that the distinct tokens stand for, after the text options."""

    words: WordTable
    word_of: NDArray[np.int32]  # by token id; -1 if nothing is left of the token
    ends_sentence: NDArray[np.bool_]  # by token id


def _has_plain_words(tokens: WordTable, options: TextOptions) -> bool:
    return not options.form.changes_words and all(
        unicodedata.is_normalized("NFC", "\n".join(batch)) for _, batch in tokens.batches()
    )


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

    def _on_overlong(self, token: bytes) -> None:
        self.overlong += 1
        if self._keep_overlong:
            self._keep_overlong(token + b"\n")


def warn_of_overlong(count: int) -> None:
    if count:
        plural = "" if count == 1 else "s"
        log.warning(f"skipped {count:,} token{plural} longer than {LONGEST_TOKEN:,} bytes")


class Extent(NamedTuple):
    """What one shard held."""

    place: Place
    lines: int
    tokens_so_far: int  # distinct ones, in this shard and those before it


class Scan(NamedTuple):
    ids: Spool  # of tokens, with LINE_END after each document, so that their numbers survive
    lexicon: Lexicon
    extents: list[Extent]


def scan(
    source: Source,
    ranks: Ranks | None = None,
    *,
    keep_ids: bool = True,
    keep_overlong: Callable[[bytes], object] | None = None,
) -> Scan:
    """Read this rank's shards."""
    ranks = ranks or Ranks()
    spool, scanner, extents = Spool(source.options.temp_dir), Scanner(keep_overlong), []
    with stage("Reading") as advance:
        for place, text in source.shards(ranks):
            lines = 0
            for ids in scanner.ids(text):
                if keep_ids:
                    spool.append(ids)
                lines += int(np.count_nonzero(ids == LINE_END))
                advance(len(ids))
            extents.append(Extent(place, lines, len(scanner.tokens)))
    overlong = sum(ranks.gather(scanner.overlong))
    if ranks.leads and not keep_overlong:
        warn_of_overlong(overlong)
    return Scan(spool, build_lexicon(scanner.tokens, source), extents)
