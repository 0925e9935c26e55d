"""Opening what users name as input: files, folders, pipes and compressed streams."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from wv_cli.base.errors import DataError, OptionError

StrPath = str | os.PathLike[str]
STANDARD_STREAM = "-"
BLOCK_CHARACTERS = 1 << 20


def input_name(path: StrPath) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def check_one_stdin(paths: Iterable[StrPath | None]) -> None:
    if list(paths).count(STANDARD_STREAM) > 1:
        raise OptionError("only one input can come from standard input (-); name the others")


def expand_paths(paths: Iterable[StrPath]) -> list[str]:
    """Replace each folder by its visible files, in sorted order, and check that all exist."""
    files: list[str] = []
    for path in [os.fspath(path) for path in paths]:
        if path != STANDARD_STREAM and os.path.isdir(path):
            found = [
                str(file)
                for file in sorted(Path(path).rglob("*"))
                if file.is_file()
                and not any(part.startswith(".") for part in file.relative_to(path).parts)
            ]
            if not found:
                raise DataError(f"the folder {path} holds no files; check the path")
            files += found
        elif path == STANDARD_STREAM or os.path.exists(path):
            files.append(path)
        else:
            raise DataError(f"cannot read {path}: no such file or folder; check the path")
    return files


@contextmanager
def _blaming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has exception types of its own
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror.lower()}; check the path"
        else:
            cause = f"its compressed data is damaged or cut short ({error}); fetch it again"
        raise DataError(f"cannot read {input_name(path)}: {cause}") from error


class _NamedReader(io.RawIOBase):
    """Names the file in errors from reading it, and in no others."""

    def __init__(self, stream: Any, path: StrPath) -> None:
        self._stream, self._path = stream, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _blaming(self._path):
            return int(self._stream.readinto(buffer))


def _open_file(path: StrPath) -> io.BufferedReader:
    # By descriptor, so that xopen sees no name and goes by content.
    if path == STANDARD_STREAM:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return open(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")


@contextmanager
def open_bytes(path: StrPath) -> Iterator[io.BufferedReader]:
    """Open a file, pipe or `-`, decompressing gzip, bzip2, xz and zstd by content."""
    from xopen import xopen

    with ExitStack() as stack:
        with _blaming(path):
            file = stack.enter_context(_open_file(path))
            # Without threads=0, xopen can accept a zstd file that was cut short.
            stream = stack.enter_context(xopen(file, "rb", threads=0))
        yield io.BufferedReader(_NamedReader(stream, path), 1 << 16)


def is_plain_file(path: StrPath) -> bool:
    """Whether the path is a regular, uncompressed file: one that can be mapped or split."""
    if path == STANDARD_STREAM or not os.path.isfile(path):
        return False
    with open_bytes(path) as stream, open(path, "rb") as file:
        return stream.read(16) == file.read(16)


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
        b"a".decode(encoding, "ignore")
    except (LookupError, UnicodeError) as error:
        raise OptionError(
            f"`encoding` {encoding} is not a known text encoding; try latin-1, cp1252 or utf-16"
        ) from error


def decoded_blocks(
    stream: BinaryIO, name: str, encoding: str, errors: str, fix: str
) -> Iterator[str]:
    """Decode a stream in blocks, with LF for every kind of line end and no BOM."""
    check_encoding(encoding)
    text = io.TextIOWrapper(stream, encoding, errors)
    try:
        block = text.read(BLOCK_CHARACTERS).removeprefix("\ufeff")
        while block:
            if "\0" in block:
                raise UnicodeError(
                    "it holds NUL characters, as UTF-16 does, or a zip or tar to be unpacked"
                )
            yield block
            block = text.read(BLOCK_CHARACTERS)
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):
            cause = f"byte 0x{error.object[error.start]:02x}: {error.reason}"
        raise DataError(f"{name} is not {encoding} text ({cause}); {fix}") from error


def read_lines(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """The lines of a small text file, such as a word list, without their ends."""
    fix = "save it as UTF-8, or name its encoding with --encoding (such as cp1252 or utf-16)"
    with open_bytes(path) as stream:
        text = "".join(decoded_blocks(stream, input_name(path), encoding, "strict", fix))
    return text.removesuffix("\n").split("\n") if text else []
