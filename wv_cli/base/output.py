"""Writing results so that a failure never leaves half a file or costs the old one."""

import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from wv_cli.base.errors import DataError
from wv_cli.base.inputs import STANDARD_STREAM, StrPath

_COMPRESSIONS: dict[str, Literal["gz", "bz2", "xz", "zst"]] = {
    ".gz": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
}


def content_suffix(path: StrPath) -> str:
    """The lower-case suffix that names the content: `.bin` for `vectors.bin.gz`."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSIONS else name).suffix


def is_stream(path: StrPath) -> bool:
    """Whether the path is stdout, a device or a FIFO, which are written directly."""
    if path == STANDARD_STREAM or os.fspath(path).startswith(("/dev/stdout", "/dev/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _partial_path(target: Path, tag: str) -> Path:
    # A checksum stands for the name, which may be too long to add to.
    return target.with_name(f".wv-{zlib.crc32(os.fsencode(target.name)):08x}.{tag}.partial")


@contextmanager
def _blaming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(
            f"cannot write {os.fspath(path)}: {str(error.strerror or error).lower()}; "
            "check that its folder exists, is writable and has room"
        ) from error


def discard_writes_to(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def same_file(first: StrPath, second: StrPath) -> bool:
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if is_stream(path):
        return
    name = os.fspath(path)
    if os.path.isdir(name or ".") or name.endswith(os.sep):
        raise DataError(f"cannot write {name or '.'}: it is a folder; give a file name")
    for source in inputs:
        if same_file("/dev/stdin" if source == STANDARD_STREAM else source, path):
            raise DataError(f"the output {name} is also an input; choose another name")
    probe = _partial_path(Path(os.path.realpath(path)), os.urandom(4).hex())
    with _blaming(path):
        with suppress(FileNotFoundError):
            os.stat(path)  # raises for a name that is too long
        probe.touch(exist_ok=False)
        probe.unlink()


def discard_partial_files(path: StrPath) -> None:
    """Remove what a killed process left while writing `path`."""
    pattern = _partial_path(Path(os.path.realpath(path)), "*")
    for leftover in pattern.parent.glob(pattern.name):
        with suppress(OSError):
            os.unlink(leftover)


@contextmanager
def _replacing(path: StrPath) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    partial = _partial_path(target, os.urandom(4).hex())
    try:
        with open(partial, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, partial)
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_output(path: StrPath) -> Iterator[BinaryIO]:
    """Open `path` for bytes, compressed if its name says so. It appears only when whole."""
    if path == STANDARD_STREAM:
        with _blaming("standard output"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    compression = _COMPRESSIONS.get(Path(path).suffix.lower())
    with _blaming(path), open(path, "ab") if is_stream(path) else _replacing(path) as file:
        if compression is None:
            yield file
            return
        from xopen import xopen

        # A second handle, since xopen may close the one it gets before the file is synced.
        with (
            open(file.fileno(), "wb", closefd=False) as handle,
            xopen(handle, "wb", format=compression, threads=0) as compressed,
        ):
            yield compressed
