"""Opening files, pipes and archives, compressed or not."""

import io
import os
import select
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import IO, Any

from wv_cli.io.archives import is_archive, members
from wv_cli.io.compression import compression_of, decompressing
from wv_cli.io.guard import note_input
from wv_cli.io.paths import STANDARD_STREAM, StrPath, archive_around, input_name, wrap_read_errors
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of

BLOCK_CHARACTERS = 1 << 20
HEAD_BYTES = 1024
_SMALL_BYTES = 1 << 16
_DEEPEST_ARCHIVE = 3
# Seconds for which more is awaited from a pipe. The first block should show a table's layout.
_PATIENCE, _PATIENCE_AT_FIRST = 0.01, 0.25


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
        with wrap_read_errors(self._path):
            return int(self._stream.readinto(buffer))


def _has_input(pipe: io.FileIO, deadline: float) -> bool:
    return bool(select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0])


class _PromptReader(io.BufferedReader):
    """When the pipe pauses, `read` returns what has come."""

    def __init__(self, pipe: io.FileIO, name: str, head: bytes) -> None:
        super().__init__(_NamedReader(pipe, name, head), _SMALL_BYTES)
        self._pipe = pipe

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return super().read()
        parts, deadline = [self.read1(size)], time.monotonic() + _PATIENCE
        while parts[-1] and (size := size - len(parts[-1])) and _has_input(self._pipe, deadline):
            parts.append(self.read1(size))
        return b"".join(parts)


def _buffered(
    file: Any, name: str, can_seek: bool = False, prompt: bool = False
) -> tuple[io.BufferedReader, bytes]:
    """Return the stream, of which a peek gives the whole head, and that head."""
    head, deadline = b"", 0.0
    while len(head) < _SMALL_BYTES and (more := file.read(_SMALL_BYTES - len(head))):
        head += more
        if prompt and b"\n" in head and not compression_of(head):
            deadline = deadline or time.monotonic() + _PATIENCE_AT_FIRST
            if len(head) == _SMALL_BYTES or not _has_input(file, deadline):
                return _PromptReader(file, name, head), head
    if len(head) < _SMALL_BYTES:
        return io.BufferedReader(io.BytesIO(head), max(len(head), HEAD_BYTES)), head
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
    """Yield the stream or a nameless copy of it, for formats that are not read from the start."""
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
    file: Any,
    name: str,
    part: str,
    folder: StrPath | None,
    only_one: bool,
    depth: int = 0,
    prompt: bool = False,
) -> Iterator[tuple[str, io.BufferedReader]]:
    with ExitStack() as stack:
        with wrap_read_errors(name):
            can_seek = not depth and isinstance(file.name, str)
            stream, head = _buffered(file, name, can_seek, prompt)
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
        with wrap_read_errors(name):
            found = members(stack.enter_context(seekable(stream, folder)), name, part)
        if only_one and len(found) > 1:
            raise DataError(
                f"{name} is an archive of {len(found):,} files ({some_of(list(found), 20)}); "
                f"name one, as in {name}/{next(iter(found))}"
            )
        for member, opener in found.items():
            with wrap_read_errors(inner := f"{name}/{member}"):
                file = opener()
            with file:
                yield from _files_in(file, inner, "", folder, only_one, depth + 1)


def open_files(
    path: StrPath, temp_dir: StrPath | None = None, *, only_one: bool = False, prompt: bool = False
) -> Generator[tuple[str, io.BufferedReader], None, None]:
    """Yield the name and stream of a file, a pipe or `-`, or of each file in an archive.

    gzip, bzip2, xz and zstd are unpacked. All is recognised by content. With `prompt`, reading
    plain text from a pipe does not wait for a whole block.
    """
    is_stdin, part = path == STANDARD_STREAM, ""
    with wrap_read_errors(path):
        try:
            file = io.FileIO(0 if is_stdin else os.fspath(path), closefd=not is_stdin)
        except (NotADirectoryError, FileNotFoundError):
            if (around := archive_around(path)) is None:
                raise
            path, part = around
            file = io.FileIO(path)
    with file:
        note_input(file.fileno())
        prompt = prompt and not file.seekable() and os.name == "posix"  # Windows cannot poll one.
        yield from _files_in(file, input_name(path), part, temp_dir, only_one, prompt=prompt)


def is_archive_file(path: StrPath) -> bool:
    with closing(open_files(path)) as files:
        return next(files)[0] != input_name(path)


@contextmanager
def open_bytes(path: StrPath) -> Iterator[io.BufferedReader]:
    """Do as `open_files` does, where one file is wanted."""
    with closing(open_files(path, only_one=True)) as files:
        yield next(files)[1]


def is_plain_file(path: StrPath) -> bool:
    """Return whether it is a regular file that is not packed, and so can be mapped or split."""
    if path == STANDARD_STREAM or not os.path.isfile(path):
        return False
    with wrap_read_errors(path), open(path, "rb") as file:
        note_input(file.fileno())
        head = file.read(HEAD_BYTES)
    return compression_of(head) is None and not is_archive(head)
