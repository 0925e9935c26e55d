"""Corpora as streams of UTF-8 blocks. A block may end inside a token, never inside a character."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from wv_cli.corpus.labels import Labels
from wv_cli.io.chunks import count_bytes
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.records.batch import StoredRecords
from wv_cli.kernels.tokens import blank_unicode_spaces
from wv_cli.text.tokenizer import LONGEST_TOKEN

# The bytes that separate tokens: LF, which also ends a line, and others.
WHOLE_TOKENS = b"\0\n"
WHITESPACE = b" \n\t\x0b\x0c\x1c\x1d\x1e\x1f"
FASTTEXT_SEPARATORS = b" \n\t\r\v\f\0"


class Fields(NamedTuple):
    """What is known of the documents that begin in a block, besides their tokens."""

    lines: Sequence[int] | None = None  # where each begins, unless each is one line of its file
    keys: Sequence[Any] | None = None
    labels: Labels | None = None
    without_text: Sequence[int] = ()  # the places of records whose text is null, absent or empty
    stored: StoredRecords | None = None


class Block(bytes):
    """A block with fields. Whatever wants only the tokens takes it as any other."""

    fields: Fields

    def __new__(cls, text: bytes | memoryview, fields: Fields) -> Self:
        block = super().__new__(cls, text)
        block.fields = fields
        return block


def fields_of(block: bytes) -> Fields:
    return block.fields if isinstance(block, Block) else Fields()


class Dropped(bytes):
    """The start of an overlong token, which is not to be counted."""


def token_lines(sentences: Iterable[Iterable[str]]) -> bytes:
    """Join them by WHOLE_TOKENS, which no token may hold."""
    return "\n".join([*map("\0".join, sentences), ""]).encode("utf-8", "replace")


def in_blocks(lines: Iterable[bytes]) -> Iterator[bytes]:
    block = bytearray()
    for line in lines:
        block += line
        if len(block) >= BLOCK_CHARACTERS:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def lines_in(block: bytes) -> int:
    return count_bytes(block, b"\n")


def with_ascii_spaces(block: bytes) -> bytes:
    if block.isascii():
        return block
    text = np.frombuffer(bytearray(block), np.uint8)
    blank_unicode_spaces(text, len(text))
    return text.tobytes()


def ending_in_line_feed(blocks: Iterable[bytes]) -> Iterator[bytes]:
    last = b"\n"
    for last in filter(None, blocks):
        yield last
    if not last.endswith(b"\n"):
        yield b"\n"


def whole_token_blocks(blocks: Iterable[bytes], separators: bytes) -> Iterator[bytes]:
    """Cut blocks anew, so that each ends in a separator. An overlong token's start comes apart."""
    unfinished = b""
    for block in blocks:
        if not unfinished and block.endswith(b"\n"):
            yield block
            continue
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
