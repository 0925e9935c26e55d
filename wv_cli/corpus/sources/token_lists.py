"""Sentences from a Python program. Tokens are taken whole, so they may hold spaces."""

from collections.abc import Iterable, Iterator
from typing import Any

from wv_cli.base.errors import DataError
from wv_cli.base.ranks import Ranks
from wv_cli.base.words import word_bytes
from wv_cli.corpus.blocks import WHOLE_TOKENS, in_blocks
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.sources.shards import Place
from wv_cli.corpus.sources.source import Shard, Source


def _lines(sentences: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    for number, sentence in enumerate(sentences, 1):
        if isinstance(sentence, str | bytes):
            raise DataError(f"sentence {number} is a string; give a list of tokens: line.split()")
        tokens = list(map(str, sentence))
        line = "\0".join(tokens)
        if "\n" in line or line.count("\0") > max(len(tokens) - 1, 0):
            raise DataError(f"a token of sentence {number} holds a line feed or NUL; remove it")
        yield word_bytes(line) + b"\n"


class TokenLists(Source):
    separators = WHOLE_TOKENS

    def __init__(self, sentences: Iterable[Iterable[Any]], options: TextOptions) -> None:
        super().__init__([], options)
        self._sentences = sentences

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        yield Shard([(Place(0), in_blocks(_lines(self._sentences)))])
