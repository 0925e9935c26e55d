"""Corpora as streams of UTF-8 blocks. A block may end inside a token, never inside a character."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from wv_cli.base.inputs import decoded_blocks, input_name
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.word_table import LONGEST_TOKEN
from wv_cli.kernels.tokens import blank_unicode_spaces

WHITESPACE = b" \n\t\r\x0b\x0c\x1c\x1d\x1e\x1f"
_DECODING_FIX = (
    "name its encoding with `encoding` (such as latin-1 or utf-16), "
    "or get past stray bytes with `errors` replace"
)


class Text(NamedTuple):
    """Blocks, and the bytes that separate their tokens: LF, which also ends a line, and others."""

    blocks: Iterable[bytes]
    separators: bytes


class Dropped(bytes):
    """The start of an overlong token, which is not to be counted."""


def decoded(
    stream: BinaryIO, path: str, options: TextOptions, from_start: bool = True
) -> Iterator[str]:
    name, encoding = input_name(path), options.encoding
    return decoded_blocks(
        stream, name, encoding, options.errors, _DECODING_FIX, from_start=from_start
    )


def _with_ascii_spaces(block: str) -> bytes:
    data = block.encode("utf-8", "replace")  # some codecs can produce lone surrogates
    if len(data) == len(block):
        return data
    text = np.frombuffer(bytearray(data), np.uint8)
    blank_unicode_spaces(text, len(text))
    return text.tobytes()


def ending_in_line_feed(blocks: Iterable[bytes]) -> Iterator[bytes]:
    last = b"\n"
    for last in filter(None, blocks):
        yield last
    if not last.endswith(b"\n"):
        yield b"\n"


def stream_blocks(
    stream: BinaryIO, path: str, options: TextOptions, opens: bool = True, closes: bool = True
) -> Iterator[bytes]:
    """A stretch that neither `opens` nor `closes` is taken as the middle of a file."""
    blocks = map(_with_ascii_spaces, decoded(stream, path, options, opens))
    return ending_in_line_feed(blocks) if closes else blocks


def whole_token_blocks(blocks: Iterable[bytes], separators: bytes) -> Iterator[bytes]:
    """Cut blocks anew, so that each ends in a separator. An overlong token's start comes apart."""
    unfinished = b""
    for block in blocks:
        block, cut = unfinished + block, 0
        for separator in separators:
            cut = max(cut, block.rfind(separator, cut) + 1)
        yield block[:cut]
        # Of an unfinished token, only enough is held to show that it is overlong.
        held_from = max(cut, len(block) - LONGEST_TOKEN - 1)
        if held_from > cut:
            yield Dropped(block[cut:held_from])
        unfinished = block[held_from:]
    if unfinished:
        yield unfinished + separators[:1]
