"""Mapped files, and noticing when another program overwrites one."""

import mmap
import os
import sys
import weakref
from time import perf_counter
from typing import Any

from wv_cli.io.paths import StrPath
from wv_cli.runtime.errors import FileChanged

CAN_MAP = sys.platform != "win32"  # there, nobody could replace the file meanwhile
# Asking the system costs more than reading a row, and overwriting a file takes longer than this.
_SECONDS_TRUSTED = 1e-5


class MappedFile(mmap.mmap):
    _path: StrPath
    _descriptor: int
    _version: tuple[int, int]
    _trusted_until = 0.0

    def __new__(cls, path: StrPath) -> "MappedFile":
        descriptor = os.open(path, os.O_RDONLY)
        self = super().__new__(cls, descriptor, 0, access=mmap.ACCESS_READ)
        weakref.finalize(self, os.close, descriptor)
        self._path, self._descriptor = path, descriptor
        self._version = self._current_version()
        return self

    def _current_version(self) -> tuple[int, int]:
        about = os.fstat(self._descriptor)
        return about.st_size, about.st_mtime_ns

    def check(self) -> None:
        if (now := perf_counter()) < self._trusted_until:
            return
        if self._current_version() != self._version:
            raise FileChanged(
                f"{os.fspath(self._path)} was overwritten while in use; read it again, and next "
                "time replace it by renaming, as mv does"
            )
        self._trusted_until = now + _SECONDS_TRUSTED


def file_behind(rows: Any) -> MappedFile | None:
    """Return the file that an array, or any view of it, is mapped from."""
    rows = rows.data if hasattr(rows, "nnz") else rows
    while rows is not None and not isinstance(rows, MappedFile):
        rows = rows.obj if isinstance(rows, memoryview) else getattr(rows, "base", None)
    return rows


def check_unchanged(rows: Any) -> None:
    if (file := file_behind(rows)) is not None:
        file.check()


def release_pages(rows: Any) -> None:
    """What has been read of a mapped file no longer counts as this process's memory."""
    if (file := file_behind(rows)) is not None and hasattr(mmap, "MADV_DONTNEED"):
        file.madvise(mmap.MADV_DONTNEED)
