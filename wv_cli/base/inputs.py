"""Opening what users name as input: files, folders, pipes and compressed streams."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from wv_cli.base.compression import compression_of, decompressing
from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.machine import require_memory
from wv_cli.base.progress import log
from wv_cli.base.signatures import known_kind

StrPath = str | os.PathLike[str]
STANDARD_STREAM = "-"
BLOCK_CHARACTERS = 1 << 20
HEAD_BYTES = 1024


def input_name(path: StrPath) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def check_one_stdin(paths: Iterable[StrPath | None]) -> None:
    if list(paths).count(STANDARD_STREAM) > 1:
        raise OptionError("only one input can come from standard input (-); name the others")


def _walk(folder: str, seen: set[tuple[int, int]], skipped: list[str]) -> Iterator[str]:
    """In sorted order. Links are followed, but each file and folder is taken once."""
    with _blaming(folder):
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    for entry in entries:
        path = entry.path.removeprefix(f".{os.sep}")
        if entry.name.startswith("."):
            skipped.append(path)
            continue
        with _blaming(path):
            about = os.stat(path)
        is_folder, identity = stat.S_ISDIR(about.st_mode), (about.st_dev, about.st_ino)
        if identity in seen or not (is_folder or stat.S_ISREG(about.st_mode)):
            skipped.append(path)
            continue
        if about.st_ino and (is_folder or about.st_nlink == 1):  # hard links stand for copies
            seen.add(identity)
        yield from _walk(path, seen, skipped) if is_folder else [path]


def expand_paths(paths: Iterable[StrPath], without: StrPath | None = None) -> list[str]:
    """Replace each folder by its visible files, and check that all exist."""
    files: list[str] = []
    for path in [os.fspath(path) for path in paths]:
        if path != STANDARD_STREAM and os.path.isdir(path):
            own = map(os.stat, filter(os.path.exists, (path, without or path)))
            skipped: list[str] = []
            found = list(_walk(str(Path(path)), {(s.st_dev, s.st_ino) for s in own}, skipped))
            if skipped:
                log.info(
                    f"{path}: skipped {len(skipped):,} hidden, special or repeated entries, such "
                    f"as {skipped[0]}; name one to have it read"
                )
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
    except (MemoryError, DataError):
        raise
    except Exception as error:  # each decompressor has exception types of its own
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror.lower()}; check the path"
        else:
            cause = f"its compressed data is damaged or cut short ({error}); fetch it again"
        raise DataError(f"cannot read {input_name(path)}: {cause}") from error


class _NamedReader(io.RawIOBase):
    """Names the file in errors from reading it, and in no others."""

    def __init__(self, stream: Any, path: StrPath, head: bytes = b"") -> None:
        self._stream, self._path, self._head = stream, path, head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := min(len(self._head), len(buffer)):
            buffer[:size], self._head = self._head[:size], self._head[size:]
            return size
        with _blaming(self._path):
            return int(self._stream.readinto(buffer))


@contextmanager
def open_bytes(path: StrPath) -> Iterator[io.BufferedReader]:
    """Open a file, pipe or `-`, decompressing gzip, bzip2, xz and zstd by content."""
    with ExitStack() as stack:
        with _blaming(path):
            is_stdin = path == STANDARD_STREAM
            file = stack.enter_context(open(0 if is_stdin else path, "rb", closefd=not is_stdin))
            head = file.read(HEAD_BYTES)  # a peek could end early, on a pipe
            stream: Any = io.BufferedReader(_NamedReader(file, path, head), 1 << 16)
            if compression := compression_of(head):
                plain = stack.enter_context(decompressing(stream, compression))
                stream = io.BufferedReader(_NamedReader(plain, path), 1 << 16)
        yield stream


def is_plain_file(path: StrPath) -> bool:
    """Whether the path is a regular, uncompressed file: one that can be mapped or split."""
    if path == STANDARD_STREAM or not os.path.isfile(path):
        return False
    with _blaming(path), open(path, "rb") as file:
        return compression_of(file.read(8)) is None


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
        b"a".decode(encoding, "ignore")
    except (LookupError, UnicodeError) as error:
        raise OptionError(
            f"`encoding` {encoding} is not a known text encoding; try latin-1, cp1252 or utf-16"
        ) from error


def decoded_blocks(
    stream: Any, name: str, encoding: str, errors: str, fix: str, *, from_start: bool = True
) -> Iterator[str]:
    """Decode a stream in blocks, with LF for every kind of line end and no BOM."""
    check_encoding(encoding)
    if from_start and (kind := known_kind(stream.peek(HEAD_BYTES)[:HEAD_BYTES])):
        raise DataError(f"{name} is not text: it is {kind}")
    text = io.TextIOWrapper(stream, encoding, errors)
    try:
        block = text.read(BLOCK_CHARACTERS).removeprefix("\ufeff" if from_start else "")
        while block:
            if "\0" in block:
                raise UnicodeError("it holds NUL characters, as UTF-16 and binary files do")
            yield block
            block = text.read(BLOCK_CHARACTERS)
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):
            cause = f"byte 0x{error.object[error.start]:02x}: {error.reason}"
        raise DataError(f"{name} is not {encoding} text ({cause}); {fix}") from error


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
    """The lines of a small text file, without their ends."""
    fix = "save it as UTF-8, or name its encoding with `encoding` (such as cp1252 or utf-16)"
    with open_bytes(path) as stream:
        name = input_name(path)
        text = limit.whole(decoded_blocks(stream, name, encoding, "strict", fix), name)
    return text.removesuffix("\n").split("\n") if text else []
