"""Writing results so that a failure never leaves half a file or costs the old one."""

import codecs
import errno
import io
import os
import re
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from wv_cli.io.compression import SUFFIXES, Compression, compressing
from wv_cli.io.guard import refuse_input, refuse_unfinished_run
from wv_cli.io.paths import STANDARD_STREAM, StrPath
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import printable

_STDOUT = "standard output"
_unfinished: set[Path] = set()
_SMALL_SHARD_BYTES = 1 << 20


def content_suffix(path: StrPath) -> str:
    """Return the lower-case suffix that names the content: `.bin` for `vectors.bin.gz`."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in SUFFIXES else name).suffix


def is_stream(path: StrPath) -> bool:
    """Return whether the path is stdout, a device or a FIFO, which are written directly."""
    if path == STANDARD_STREAM or os.fspath(path).startswith(("/dev/stdout", "/dev/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _partial_prefix(name: str) -> str:
    # A checksum stands for the name, which may be too long to add to.
    return f".wv-{zlib.crc32(os.fsencode(name)):08x}"


def _partial_path(target: Path, tag: str) -> Path:
    return target.with_name(f"{_partial_prefix(target.name)}.{tag}.partial")


@contextmanager
def wrap_write_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and path == _STDOUT:
            raise BrokenPipeError from error  # that is how Windows reports it
        raise DataError(
            f"cannot write {os.fspath(path)}: {str(error.strerror or error).lower()}; "
            "check that its folder exists, is writable and has room"
        ) from error


def discard_writes_to(descriptor: int) -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


def same_file(first: StrPath, second: StrPath) -> bool:
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_output(
    path: StrPath, inputs: Iterable[StrPath] = (), *, is_checkpoint: bool = False
) -> None:
    """Refuse, before any work, an output that cannot be written or must not be replaced."""
    if is_stream(path):
        return
    name = os.fspath(path)
    if os.path.isdir(name or ".") or name.endswith(os.sep):
        raise DataError(f"cannot write {name or '.'}: it is a folder; give a file name")
    refuse_input(path, inputs)
    if not is_checkpoint:
        refuse_unfinished_run(path)
    probe = _partial_path(Path(os.path.realpath(path)), os.urandom(4).hex())
    with wrap_write_errors(path):
        with suppress(FileNotFoundError):
            os.stat(path)  # raises for a name that is too long
        with _removed_after(probe):
            probe.touch(exist_ok=False)


def remove_unfinished_files() -> None:
    """Call this in a process that is about to exit without unwinding."""
    for partial in list(_unfinished):
        with suppress(OSError):
            partial.unlink()


@contextmanager
def _removed_after(partial: Path) -> Iterator[None]:
    _unfinished.add(partial)
    try:
        yield
    finally:
        partial.unlink(missing_ok=True)
        _unfinished.discard(partial)


@contextmanager
def scratch_file(folder: StrPath | None, suffix: str) -> Iterator[str]:
    """Give the path of a private, empty file. It is removed afterwards, also on a signal."""
    with wrap_write_errors(folder or tempfile.gettempdir()):
        descriptor, path = tempfile.mkstemp(suffix, "wv-", folder)
    with _removed_after(Path(path)):
        os.close(descriptor)
        yield path


def _create_like(target: Path, partial: Path) -> BinaryIO:
    """Create a file that nobody can ever open who could not open the one that it replaces."""
    try:
        old = target.stat()
    except FileNotFoundError:
        return open(partial, "xb")
    file = open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    mode = stat.S_IMODE(old.st_mode)
    if os.fstat(file.fileno()).st_gid != old.st_gid:
        try:
            os.fchown(file.fileno(), -1, old.st_gid)
        except OSError:  # our own group then gets no more than everyone had
            mode &= ~0o070 | (mode & 0o007) << 3
    with suppress(OSError):  # some file systems have no modes
        partial.chmod(mode)
    return file


class _Written(NamedTuple):
    """A whole file that waits under a hidden name to take the place of its target."""

    path: StrPath
    target: Path
    partial: Path
    outdates: StrPath | None
    began: int

    def replace_target(self) -> None:
        refuse_input(self.path)  # a command that streams opens its inputs as it writes
        if self.outdates is not None and os.path.isfile(self.outdates):
            refuse_input(self.outdates)
            os.unlink(self.outdates)
        with wrap_write_errors(self.path):
            os.replace(self.partial, self.target)

    def remove_leftovers(self) -> None:
        """Remove what a killed process left. A later file may be one that is still written."""
        for leftover in self.target.parent.glob(_partial_path(self.target, "*").name):
            with suppress(OSError):
                if leftover.stat().st_mtime_ns <= self.began and leftover not in _unfinished:
                    leftover.unlink()


_waiting = ContextVar[tuple[ExitStack, list[_Written]] | None]("waiting", default=None)


def _replace_all(files: list[_Written], cleanup: ExitStack) -> None:
    """If a file cannot take its place, those before it are put back."""
    with ExitStack() as undo:
        for file in files:
            is_new = not file.target.exists()
            old = _partial_path(file.target, os.urandom(4).hex())
            if file is not files[-1] and not is_new:
                cleanup.enter_context(_removed_after(old))
                with suppress(OSError):  # some file systems have no links
                    os.link(file.target, old)
            file.replace_target()
            if is_new:
                undo.callback(file.target.unlink)
            elif old.exists():
                undo.callback(os.replace, old, file.target)
        undo.pop_all()
    for file in files:
        file.remove_leftovers()


@contextmanager
def all_or_none() -> Iterator[None]:
    """The files that this thread writes meanwhile appear at the end, if all of them are whole."""
    if _waiting.get() is not None:
        yield
        return
    with ExitStack() as cleanup:
        files: list[_Written] = []
        cleanup.callback(_waiting.reset, _waiting.set((cleanup, files)))
        yield
        _replace_all(files, cleanup)


@contextmanager
def _replacing(
    path: StrPath, outdates: StrPath | None, is_shard: bool = False
) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    partial = _partial_path(target, os.urandom(4).hex())
    refuse_input(path)
    with ExitStack() as own:
        cleanup, files = _waiting.get() or (own, [])
        cleanup.enter_context(_removed_after(partial))
        with _create_like(target, partial) as file:
            began = os.fstat(file.fileno()).st_mtime_ns
            yield file
            file.flush()
            # Waiting for the disk would cost a small shard most of its time.
            if not is_shard or file.tell() > _SMALL_SHARD_BYTES:
                os.fsync(file.fileno())
        files.append(_Written(path, target, partial, outdates, began))
        if is_shard:
            files[0].replace_target()
        elif cleanup is own:
            _replace_all(files, own)


@contextmanager
def removing_leftovers(paths: Iterable[str]) -> Iterator[None]:
    """Remove what killed processes left of these shards, with one search of each folder.

    A file that changes meanwhile is one that another job still writes.
    """
    by_folder: dict[str, list[str]] = {}
    for folder, name in map(os.path.split, paths):
        by_folder.setdefault(folder, []).append(name)
    found: dict[str, int] = {}
    for folder, names in by_folder.items():
        prefixes = set(map(_partial_prefix, names))
        with suppress(OSError):
            for entry in os.scandir(folder):
                if entry.name.endswith(".partial") and entry.name.rsplit(".", 2)[0] in prefixes:
                    found[entry.path] = entry.stat().st_mtime_ns
    yield
    for leftover, changed in found.items():
        with suppress(OSError):
            if os.stat(leftover).st_mtime_ns == changed:
                os.unlink(leftover)


class _Terminal(io.BufferedIOBase):
    """Shows all but tabs and line feeds as text, so that no word can steer the terminal."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._decoder = file, codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def writable(self) -> bool:
        return True

    def write(self, data: Any, *, final: bool = False) -> int:
        text = self._decoder.decode(data := bytes(data), final)
        self._file.write(re.sub(r"[^\t\n]+", lambda run: printable(run[0]), text).encode())
        return len(data)

    def flush(self) -> None:
        if not self._file.closed:
            self._file.flush()


@contextmanager
def _shown_safely(file: BinaryIO) -> Iterator[BinaryIO]:
    if not file.isatty():
        yield file
        return
    yield cast(BinaryIO, terminal := _Terminal(file))
    terminal.write(b"", final=True)


@contextmanager
def open_output(
    path: StrPath, outdates: StrPath | None = None, threads: int = 1, *, plain: bool = False
) -> Iterator[BinaryIO]:
    """Open `path` for bytes, compressed if its name says so, unless it must be `plain`.

    It appears only when whole. A file that it `outdates` is removed just before, so the two are
    never seen together.
    """
    if path == STANDARD_STREAM:
        with wrap_write_errors(_STDOUT):
            with _shown_safely(sys.stdout.buffer) as shown:
                yield shown
            sys.stdout.buffer.flush()
        return
    compression = None if plain else SUFFIXES.get(Path(path).suffix.lower())
    with (
        wrap_write_errors(path),
        open(path, "ab") if is_stream(path) else _replacing(path, outdates) as file,
        compressing(file, compression, threads) if compression else _shown_safely(file) as own,
    ):
        yield own


@contextmanager
def open_shard(path: str, compression: Compression | None, threads: int) -> Iterator[BinaryIO]:
    """Open one of many outputs, within `removing_leftovers`. It appears only when whole."""
    with (
        _replacing(path, None, is_shard=True) as file,
        compressing(file, compression, threads) if compression else nullcontext(file) as own,
    ):
        yield own


def names_folder(path: str) -> bool:
    return path != STANDARD_STREAM and (path.endswith(("/", os.sep)) or os.path.isdir(path))


@contextmanager
def open_seekable_output(
    path: StrPath, temp_dir: StrPath | None, outdates: StrPath | None = None
) -> Iterator[BinaryIO]:
    """Open an output in which one can seek.

    What goes to a stream or a compressor waits in a temporary file.
    """
    with open_output(path, outdates) as file:
        if not (is_stream(path) or Path(path).suffix.lower() in SUFFIXES):
            yield file
            return
        with (
            wrap_write_errors(temp_dir or tempfile.gettempdir()),
            tempfile.TemporaryFile(dir=temp_dir) as waiting,
        ):
            yield waiting
            waiting.seek(0)
            with wrap_write_errors(path):
                shutil.copyfileobj(waiting, file)


def start_writeback(file: BinaryIO, start: int) -> None:
    """Have the disk take what follows `start` now, beside the work, and not all at the end."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(file.fileno(), start, 0, os.POSIX_FADV_DONTNEED)
