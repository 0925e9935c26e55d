"""No command replaces a file that it reads, or an unfinished run.

Every file is noted as it is opened, so the rule holds for inputs that no caller thought to list.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from io import BufferedReader

from wv_cli.io.compression import compression_of, decompressing
from wv_cli.io.paths import STANDARD_STREAM, StrPath, file_of
from wv_cli.runtime.errors import DataError

_LONGEST_HEADER = 100_000_000  # of a safetensors file

_read: set[tuple[int, int]] | None = None  # a program may well load a file and then save it
_rewritten: set[str] = set()


def watch_inputs() -> None:
    """Start noting the files that are opened, in a process that runs one command."""
    global _read
    _read = set()


def note_input(descriptor: int) -> None:
    if _read is not None and (about := os.fstat(descriptor)).st_ino:
        _read.add((about.st_dev, about.st_ino))


def allow_rewriting(path: StrPath) -> None:
    """The command reads this file in order to write its next version."""
    if _read is not None:
        _rewritten.add(os.path.realpath(path))


def holds_input(path: StrPath, source: StrPath) -> bool:
    """Return whether the file is that input, or the archive around it."""
    with suppress(OSError):
        stored = os.fstat(0) if source == STANDARD_STREAM else os.stat(file_of(source))
        return os.path.samestat(stored, os.stat(path))
    return False


def refuse_input(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """`inputs` are those that are still to be opened."""
    if not os.path.exists(path):
        return
    about = os.stat(path)
    was_read = (about.st_dev, about.st_ino) in (_read or ())
    if (was_read and os.path.realpath(path) not in _rewritten) or any(
        holds_input(path, source) for source in inputs
    ):
        raise DataError(f"the output {os.fspath(path)} is also an input; choose another name")


def _holds_unfinished_run(path: StrPath) -> bool:
    """Judge by the header of a model file. Whatever cannot be read as one holds no run."""
    with suppress(Exception), open(path, "rb") as stored:
        compression = compression_of(stored.peek(8))
        with BufferedReader(decompressing(stored, compression)) if compression else stored as file:
            if (size := int.from_bytes(file.read(8), "little")) <= _LONGEST_HEADER:
                about = json.loads(json.loads(file.read(size))["__metadata__"]["wv"])
                return about["run"]["finished"] is False
    return False


def refuse_unfinished_run(path: StrPath) -> None:
    if os.path.isfile(path) and _holds_unfinished_run(path):
        raise DataError(
            f"the output {os.fspath(path)} holds an unfinished run; choose another name, or "
            "remove the file"
        )
