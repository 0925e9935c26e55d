"""Opening what users name as input: files, folders, archives, pipes and compressed streams."""

import io
import os
import stat
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from wv_cli.base.archives import is_archive, members
from wv_cli.base.compression import compression_of, decompressing
from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.machine import require_memory
from wv_cli.base.progress import log
from wv_cli.base.signatures import known_kind
from wv_cli.base.words import some_of

StrPath = str | os.PathLike[str]
STANDARD_STREAM = "-"
BLOCK_CHARACTERS = 1 << 20
HEAD_BYTES = 1024
_SMALL_BYTES = 1 << 16
_DEEPEST_ARCHIVE = 3


def input_name(path: StrPath) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def check_one_stdin(paths: Iterable[StrPath | None]) -> None:
    if list(paths).count(STANDARD_STREAM) > 1:
        raise OptionError("only one input can come from standard input (-); name the others")


def _walk(folder: str, seen: set[tuple[int, int]], found: list[str], skipped: list[str]) -> None:
    """In sorted order. Links are followed, but each file and folder is taken once."""
    with _blaming(folder):
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    for entry in entries:
        path = entry.name if folder == "." else entry.path
        if entry.name.startswith("."):
            skipped.append(path)
            continue
        try:
            about = os.stat(path)
        except OSError as error:
            raise _unreadable(path, error) from error
        is_folder, identity = stat.S_ISDIR(about.st_mode), (about.st_dev, about.st_ino)
        if identity in seen or not (is_folder or stat.S_ISREG(about.st_mode)):
            skipped.append(path)
            continue
        if about.st_ino and (is_folder or about.st_nlink == 1):  # hard links stand for copies
            seen.add(identity)
        if is_folder:
            _walk(path, seen, found, skipped)
        else:
            found.append(path)


def _archive_around(path: StrPath) -> tuple[str, str] | None:
    """For `books.zip/emma.txt`, the file that the path runs through, and the rest."""
    archive = next((each for each in Path(path).parents if os.path.isfile(each)), None)
    return None if archive is None else (str(archive), Path(path).relative_to(archive).as_posix())


def file_of(path: StrPath) -> StrPath:
    """The file on disk that holds an input."""
    return path if os.path.exists(path) else (_archive_around(path) or [path])[0]


def expand_paths(paths: Iterable[StrPath], without: StrPath | None = None) -> list[str]:
    """Replace each folder by its visible files, and check that all exist."""
    files: list[str] = []
    for path in [os.fspath(path) for path in paths]:
        if path != STANDARD_STREAM and os.path.isdir(path):
            own = map(os.stat, filter(os.path.exists, (path, without or path)))
            skipped: list[str] = []
            found: list[str] = []
            _walk(str(Path(path)), {(s.st_dev, s.st_ino) for s in own}, found, skipped)
            if skipped:
                log.info(
                    f"{path}: skipped {len(skipped):,} hidden, special or repeated entries, such "
                    f"as {skipped[0]}; name one to have it read"
                )
            if not found:
                raise DataError(f"the folder {path} holds no files; check the path")
            files += found
        elif path == STANDARD_STREAM or os.path.exists(path) or _archive_around(path):
            files.append(path)
        else:
            raise DataError(f"cannot read {path}: no such file or folder; check the path")
    return files


def _unreadable(path: StrPath, error: Exception) -> DataError:
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror.lower()}; check the path"
    elif isinstance(error, RuntimeError):  # from a zip archive
        cause = "it is encrypted, or packed in an unusual way; unpack it first"
    else:
        cause = f"its compressed data is damaged or cut short ({error}); fetch it again"
    return DataError(f"cannot read {input_name(path)}: {cause}")


@contextmanager
def _blaming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (MemoryError, DataError):
        raise
    except Exception as error:  # each decompressor has exception types of its own
        raise _unreadable(path, error) from error


class _NamedReader(io.RawIOBase):
    """Names the file in errors from reading it, and in no others."""

    def __init__(self, stream: Any, path: StrPath, head: bytes) -> None:
        """`head` has been read from the stream. Without one, it is a file that can seek."""
        self._stream, self._path, self._head, self._seeks = stream, path, head, not head

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seeks

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._stream.seek(offset, whence)) if self._seeks else super().seek(offset)

    def readinto(self, buffer: Any) -> int:
        if size := min(len(self._head), len(buffer)):
            buffer[:size], self._head = self._head[:size], self._head[size:]
            return size
        with _blaming(self._path):
            return int(self._stream.readinto(buffer))


def _buffered(file: Any, name: str, can_seek: bool = False) -> tuple[io.BufferedReader, bytes]:
    """The stream, of which a peek gives the whole head, and that head."""
    head = b""
    while len(head) < _SMALL_BYTES and (more := file.read(_SMALL_BYTES - len(head))):
        head += more
    if len(head) < _SMALL_BYTES:
        return io.BufferedReader(io.BytesIO(head), HEAD_BYTES), head
    if can_seek := can_seek and file.seekable():
        file.seek(0)
    return io.BufferedReader(_NamedReader(file, name, b"" if can_seek else head), 1 << 16), head


def no_temporary_file(folder: StrPath | None, error: OSError) -> DataError:
    return DataError(
        f"cannot write a temporary file in {os.fspath(folder or tempfile.gettempdir())}: "
        f"{str(error.strerror).lower()}; name a folder with room by `temp_dir`"
    )


@contextmanager
def seekable(stream: IO[bytes], folder: StrPath | None = None) -> Iterator[IO[bytes]]:
    """The stream, or else a nameless copy of it, for formats that are not read from the start."""
    if stream.seekable():
        yield stream
        return

    with ExitStack() as stack:
        try:
            copy = stack.enter_context(tempfile.TemporaryFile(dir=folder))
            while block := stream.read(BLOCK_CHARACTERS):
                copy.write(block)
            copy.seek(0)
        except OSError as error:
            raise no_temporary_file(folder, error) from error
        yield copy


def _files_in(
    file: Any, name: str, part: str, folder: StrPath | None, only_one: bool, depth: int = 0
) -> Iterator[tuple[str, io.BufferedReader]]:
    with ExitStack() as stack:
        with _blaming(name):
            stream, head = _buffered(file, name, can_seek=not depth and isinstance(file.name, str))
            if compression := compression_of(head):
                plain = stack.enter_context(decompressing(stream, compression))
                stream, head = _buffered(plain, name)
        if not is_archive(head):
            if part:
                raise DataError(f"cannot read {name}/{part}: {name} is no folder or archive")
            yield name, stream
            return
        if depth == _DEEPEST_ARCHIVE:
            raise DataError(f"{name} is an archive within {depth} others; unpack those first")
        with _blaming(name):
            found = members(stack.enter_context(seekable(stream, folder)), name, part)
        if only_one and len(found) > 1:
            raise DataError(
                f"{name} is an archive of {len(found):,} files ({some_of(list(found), 20)}); "
                f"name one, as in {name}/{next(iter(found))}"
            )
        for member, opener in found.items():
            with _blaming(inner := f"{name}/{member}"):
                file = opener()
            with file:
                yield from _files_in(file, inner, "", folder, only_one, depth + 1)


def open_files(
    path: StrPath, temp_dir: StrPath | None = None, *, only_one: bool = False
) -> Generator[tuple[str, io.BufferedReader], None, None]:
    """The name and stream of a file, a pipe or `-`; or of each file in it, if it is an archive.

    gzip, bzip2, xz and zstd are unpacked. All is recognised by content.
    """
    is_stdin, part = path == STANDARD_STREAM, ""
    with _blaming(path):
        try:
            file = io.FileIO(0 if is_stdin else os.fspath(path), closefd=not is_stdin)
        except (NotADirectoryError, FileNotFoundError):
            if (around := _archive_around(path)) is None:
                raise
            path, part = around
            file = io.FileIO(path)
    with file:
        yield from _files_in(file, input_name(path), part, temp_dir, only_one)


@contextmanager
def open_bytes(path: StrPath) -> Iterator[io.BufferedReader]:
    """As `open_files`, where one file is wanted."""
    with closing(open_files(path, only_one=True)) as files:
        yield next(files)[1]


def is_plain_file(path: StrPath) -> bool:
    """Whether the path is a regular file that is not packed: one that can be mapped or split."""
    if path == STANDARD_STREAM or not os.path.isfile(path):
        return False
    with _blaming(path), open(path, "rb") as file:
        head = file.read(HEAD_BYTES)
    return compression_of(head) is None and not is_archive(head)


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


def whole_lines(blocks: Iterable[str], name: str, longest: int, expected: str) -> Iterator[str]:
    """Blocks that end in LF."""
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


def small_text(path: str, size: int) -> str | None:
    """What `decoded_blocks` gives for a plain UTF-8 file, at a tenth of the cost of its streams.

    None if there is anything to unpack or to complain of.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            data = os.read(descriptor, size + 1)
        finally:
            os.close(descriptor)
        text = data.decode().removeprefix("\ufeff")
    except (OSError, UnicodeError):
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
    """The lines of a small text file, without their ends."""
    fix = "save it as UTF-8, or name its encoding with `encoding` (such as cp1252 or utf-16)"
    with open_bytes(path) as stream:
        name = input_name(path)
        text = limit.whole(decoded_blocks(stream, name, encoding, "strict", fix), name)
    return text.removesuffix("\n").split("\n") if text else []
