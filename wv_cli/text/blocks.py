"""Corpora as streams of UTF-8 blocks. A block may end inside a token, never inside a character."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from wv_cli.base.errors import DataError
from wv_cli.base.sources import BLOCK_CHARACTERS, decoded_blocks, open_bytes, source_name
from wv_cli.base.words import word_bytes
from wv_cli.kernels.tokens import blank_unicode_spaces
from wv_cli.text.options import TextOptions

WHITESPACE = b" \n\t\r\x0b\x0c\x1c\x1d\x1e\x1f"
_TOKEN_LIST_SEPARATORS = b"\0\n"
_DECODING_FIX = (
    "name its encoding with --encoding (such as latin-1 or utf-16), "
    "or get past stray bytes with --errors replace"
)


class Text(NamedTuple):
    """Blocks, and the bytes that separate their tokens: LF, which also ends a line, and others."""

    blocks: Iterable[bytes]
    separators: bytes


def decoded(stream: io.BufferedReader, source: str, options: TextOptions) -> Iterator[str]:
    name = source_name(source)
    return decoded_blocks(stream, name, options.encoding, options.errors, _DECODING_FIX)


def _with_ascii_spaces(block: str) -> bytes:
    data = block.encode("utf-8", "replace")  # some codecs can produce lone surrogates
    if len(data) == len(block):
        return data
    text = np.frombuffer(bytearray(data), np.uint8)
    blank_unicode_spaces(text, len(text))
    return text.tobytes()


def _ending_in_line_feed(blocks: Iterable[bytes]) -> Iterator[bytes]:
    last = b"\n"
    for last in filter(None, blocks):
        yield last
    if not last.endswith(b"\n"):
        yield b"\n"


def stream_blocks(stream: io.BufferedReader, source: str, options: TextOptions) -> Iterator[bytes]:
    return _ending_in_line_feed(map(_with_ascii_spaces, decoded(stream, source, options)))


def source_blocks(source: str, options: TextOptions) -> Iterator[bytes]:
    with open_bytes(source) as stream:
        yield from stream_blocks(stream, source, options)


def text_of_files(sources: Iterable[str], options: TextOptions) -> Text:
    blocks = (block for source in sources for block in source_blocks(source, options))
    return Text(blocks, WHITESPACE)


def _token_list_blocks(sentences: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    block = bytearray()
    for number, sentence in enumerate(sentences, 1):
        if isinstance(sentence, str | bytes):
            raise DataError(f"sentence {number} is a string; give a list of tokens: line.split()")
        tokens = list(map(str, sentence))
        line = "\0".join(tokens)
        if "\n" in line or line.count("\0") > max(len(tokens) - 1, 0):
            raise DataError(f"a token of sentence {number} holds a line feed or NUL; remove it")
        block += word_bytes(line) + b"\n"
        if len(block) >= BLOCK_CHARACTERS:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def text_of_token_lists(sentences: Iterable[Iterable[Any]]) -> Text:
    """Tokens are taken whole, so they may hold spaces."""
    return Text(_token_list_blocks(sentences), _TOKEN_LIST_SEPARATORS)
