"""From bytes to text: blocks, whole lines, and small files within a limit."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from wv_cli.io.compression import compression_of
from wv_cli.io.opening import BLOCK_CHARACTERS, HEAD_BYTES, open_bytes
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.signatures import known_kind
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.settings.reading import TextOptions, check_encoding

SENTENCE_BREAK = "\r"  # a token that ends a sentence inside a document, and is no word
BOM = "\ufeff"
_DECODING_FIX = (
    "name its encoding with `encoding` (such as latin-1 or utf-16), "
    "or get past stray bytes with `errors` replace"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def word_bytes(text: str) -> bytes:
    """UTF-8, except that bytes which were never valid UTF-8 come back as they were read."""
    return text.encode("utf-8", "surrogateescape")


def word_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def without_surrogates(text: str, errors: str) -> str:
    """Half of a UTF-16 pair is no character. As for a bad byte, `errors` says what it becomes."""
    if errors == "strict" and (found := _SURROGATE.search(text)):
        raise ValueError(
            f"holds half of a character ({ascii(found[0])[1:-1]}); get past it with `errors` "
            "replace"
        )
    return _SURROGATE.sub("\ufffd" if errors == "replace" else "", text)


class UndecodableError(DataError):
    """A file is not in the encoding that it was read in."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(f"{problem}; {fix}")
        self.problem = problem


def not_text(
    name: str, encoding: str, error: UnicodeError, fix: str = _DECODING_FIX
) -> UndecodableError:
    cause = str(error)
    if isinstance(error, UnicodeDecodeError):
        cause = f"byte 0x{error.object[error.start]:02x}: {error.reason}"
    return UndecodableError(f"{name} is not {encoding} text ({cause})", fix)


def refuse_known_kind(stream: Any, name: str) -> None:
    if kind := known_kind(stream.peek(HEAD_BYTES)[:HEAD_BYTES]):
        raise DataError(f"{name} is not text: it is {kind}")


def decoded_blocks(
    stream: Any,
    name: str,
    encoding: str,
    errors: str,
    fix: str,
    *,
    from_start: bool = True,
    newline: str | None = None,
    size: int = 0,
) -> Iterator[str]:
    """Decode a stream in blocks with no BOM; without a `newline`, each kind of line end is LF."""
    check_encoding(encoding)
    if from_start:
        refuse_known_kind(stream, name)
    text = io.TextIOWrapper(stream, encoding, errors, newline)
    try:
        first_line = None
        while block := text.read(size or BLOCK_CHARACTERS):
            if "\0" in block:
                raise UnicodeError("it holds NUL characters, as UTF-16 and binary files do")
            if first_line is None:
                first_line = (
                    block[: block.find("\n") + 1] if block[0] == BOM and not newline else ""
                )
            if first_line:  # it comes again where `cat` has joined files, perhaps within a line
                block = re.sub(f"{BOM}(?<=.{BOM})(?={re.escape(first_line[1:])})", "\n", block)
            if block := block.replace(BOM, ""):
                yield block
    except UnicodeError as error:
        raise not_text(name, encoding, error, fix) from error


def whole_lines(blocks: Iterable[str], name: str, longest: int, expected: str) -> Iterator[str]:
    """Yield blocks that end in LF."""
    unfinished: list[str] = []
    for block in blocks:
        lines, end, rest = block.rpartition("\n")
        if end:
            yield "".join([*unfinished, lines, end])
            unfinished.clear()
        unfinished.append(rest)
        if sum(map(len, unfinished)) > longest:
            raise DataError(
                f"{name} has a very long line, of over {longest:,} characters; expected {expected}"
            )
    if any(unfinished):
        yield "".join([*unfinished, "\n"])


def whole_line_blocks(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut blocks anew, so that each ends in LF. Only the last may lack it."""
    held = list[bytes]()
    for block in blocks:
        lines, end, rest = block.rpartition(b"\n")
        if end:
            yield b"".join([*held, lines, end])
            held.clear()
        held.append(rest)
    if last := b"".join(held):
        yield last


def small_text(path: str, size: int) -> str | None:
    """Return what `decoded_blocks` gives for a plain UTF-8 file, at a tenth of its cost.

    None if there is anything to unpack or to complain of.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            data = os.read(descriptor, size + 1)
        finally:
            os.close(descriptor)
        text = data.decode().removeprefix(BOM)
    except (OSError, UnicodeError):
        return None
    if BOM in text:
        return None
    if len(data) != size or "\0" in text or compression_of(data) or known_kind(data[:HEAD_BYTES]):
        return None  # every archive holds a NUL
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class Limit(NamedTuple):
    """The most that a kind of file may hold. It is checked before any line is parsed."""

    kind: str
    lines: int
    characters: int

    def whole(self, blocks: Iterable[str], name: str) -> str:
        held, lines, characters = [], 0, 0
        for block in blocks:
            lines, characters = lines + block.count("\n"), characters + len(block)
            if lines > self.lines or characters > self.characters:
                raise DataError(
                    f"{name} is too long for {self.kind}, which may have {self.lines:,} lines "
                    f"and {self.characters:,} characters; check that it is the right file"
                )
            held.append(block)
        require_memory(100 * lines + 4 * characters, f"reading {name}", "shorten it")
        return "".join(held)


WORD_LIST = Limit("a list of words", 5_000_000, 100_000_000)


def read_lines(path: StrPath, encoding: str = "utf-8", limit: Limit = WORD_LIST) -> list[str]:
    """Return the lines of a small text file, without their ends."""
    fix = "save it as UTF-8, or name its encoding with `encoding` (such as cp1252 or utf-16)"
    with open_bytes(path) as stream:
        name = input_name(path)
        text = limit.whole(decoded_blocks(stream, name, encoding, "strict", fix), name)
    return text.removesuffix("\n").split("\n") if text else []


def decoded(
    stream: BinaryIO, name: str, options: TextOptions, from_start: bool = True, **more: Any
) -> Iterator[str]:
    return decoded_blocks(
        stream, name, options.encoding, options.errors, _DECODING_FIX, from_start=from_start, **more
    )
