"""Temporary files for what grows with the corpus. They have no name, so none is ever left."""

import os
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.inputs import StrPath
from wv_cli.base.machine import is_held_in_memory, require_memory

_ITEMS_PER_BLOCK = 1 << 18
_BYTES_PER_CHECK = 1 << 27


class Spool:
    """An array on disk. It is read, not mapped, so that it never counts as the process's memory."""

    def __init__(self, folder: StrPath | None, dtype: DTypeLike = np.int32) -> None:
        self.folder = folder
        self._dtype = np.dtype(dtype)
        self._size, self._checked_to = 0, _BYTES_PER_CHECK
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> Any:
        file = tempfile.TemporaryFile(dir=self.folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def __len__(self) -> int:
        return self._size

    def append(self, items: NDArray[Any]) -> None:
        self.write(self._size, items)

    def write(self, start: int, items: NDArray[Any]) -> None:
        data = np.ascontiguousarray(items, self._dtype).reshape(-1).view(np.uint8).data
        if (end := start * self._dtype.itemsize + len(data)) > self._checked_to:
            self._checked_to = end + _BYTES_PER_CHECK
            if is_held_in_memory(folder := os.fspath(self.folder or tempfile.gettempdir())):
                what = f"more of the temporary file in {folder}, which is held in memory,"
                require_memory(2 * _BYTES_PER_CHECK, what, "name a folder on a disk by `temp_dir`")
        try:
            with self._lock:
                self._file.seek(start * self._dtype.itemsize)
                while data:
                    data = data[self._file.write(data) :]
                self._size = max(self._size, start + items.size)
        except OSError as error:
            raise self._failure(error) from error

    def read(self, start: int, stop: int) -> NDArray[Any]:
        items = np.empty(min(stop, self._size) - start, self._dtype)
        room = items.view(np.uint8).data
        with self._lock:
            self._file.seek(start * self._dtype.itemsize)
            while room and (received := self._file.readinto(room)):
                room = room[received:]
        if room:
            raise DataError(
                f"a temporary file in {self.folder or tempfile.gettempdir()} lost its end; "
                "name a folder that nothing else cleans by `temp_dir`"
            )
        return items

    def blocks(self, items: int = _ITEMS_PER_BLOCK) -> Iterator[NDArray[Any]]:
        for start in range(0, self._size, items):
            yield self.read(start, start + items)

    def checksum(self) -> int:
        checksum = 0
        for block in self.blocks():
            checksum = zlib.crc32(block.view(np.uint8).data, checksum)
        return checksum

    def truncate(self, size: int) -> None:
        self._file.truncate(size * self._dtype.itemsize)
        self._size = size

    def _failure(self, error: OSError) -> DataError:
        return DataError(
            f"cannot write a temporary file in {self.folder or tempfile.gettempdir()}: "
            f"{str(error.strerror).lower()}; name a folder with room by `temp_dir`"
        )
