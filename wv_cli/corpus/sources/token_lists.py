"""Sentences from a Python program. Tokens are taken whole, so they may hold spaces."""

from collections.abc import Iterable, Iterator, Sequence

from wv_cli.corpus.blocks import WHOLE_TOKENS, in_blocks
from wv_cli.corpus.sources.shards import Place
from wv_cli.corpus.sources.source import Shard, Source
from wv_cli.io.decoding import BOM, without_surrogates, word_bytes
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import TextOptions


def _lines(sentences: Iterable[Sequence[str]], errors: str) -> Iterator[bytes]:
    for number, tokens in enumerate(sentences, 1):
        line = "\0".join(tokens).replace(BOM, "")
        if "\n" in line or line.count("\0") > max(len(tokens) - 1, 0):
            raise DataError(f"a token of sentence {number} holds a line feed or NUL; remove it")
        try:
            yield word_bytes(line) + b"\n"
        except UnicodeError:
            try:
                yield without_surrogates(line, errors).encode() + b"\n"
            except ValueError as error:
                raise DataError(f"sentence {number} {error}") from None


class TokenLists(Source):
    separators = WHOLE_TOKENS

    def __init__(self, sentences: Iterable[Sequence[str]], options: TextOptions) -> None:
        super().__init__([], options)
        self._sentences = sentences

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        yield Shard([(Place(0), in_blocks(_lines(self._sentences, self.options.errors)))])
