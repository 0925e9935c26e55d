"""Temporary files for what grows with the corpus. They have no name, so none is ever left."""

import os
import tempfile
import threading
import weakref
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wv_cli.io.opening import no_temporary_file
from wv_cli.io.paths import StrPath
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import is_held_in_memory, require_memory

_ITEMS_PER_BLOCK = 1 << 18
_BYTES_PER_CHECK = 1 << 27
_HAS_POSITIONED_IO = hasattr(os, "preadv")  # else threads take turns to seek


class Spool:
    """An array on disk, which any number of threads may use at once.

    It is read, not mapped, so that it never counts as the process's memory.
    """

    def __init__(self, folder: StrPath | None, dtype: DTypeLike = np.int32) -> None:
        self.folder = folder
        self._dtype = np.dtype(dtype)
        self._size, self._checked_to = 0, _BYTES_PER_CHECK
        self._lock = threading.Lock()
        self._file: Any = None
        self._edges: list[int] = []  # after `arrange`: where each stretch begins
        self._places: list[int] = []  # and where it lies in the file

    def __len__(self) -> int:
        return self._size

    def _reserve(self, start: int | None, items: int) -> int:
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self.folder, buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._size if start is None else start
            self._size = max(self._size, start + items)
            if (end := self._size * self._dtype.itemsize) > self._checked_to:
                self._checked_to = end + _BYTES_PER_CHECK
                if is_held_in_memory(folder := self._folder_name):
                    what = f"more of the temporary file in {folder}, which is held in memory,"
                    require_memory(
                        2 * _BYTES_PER_CHECK, what, "name a folder on a disk by `temp_dir`"
                    )
            return start

    def _transfer(self, array: NDArray[Any], start: int, *, writing: bool) -> None:
        data, at = array.reshape(-1).view(np.uint8).data, start * self._dtype.itemsize
        while data:
            if _HAS_POSITIONED_IO:
                done = (os.pwritev if writing else os.preadv)(self._file.fileno(), [data], at)
            else:
                with self._lock:
                    self._file.seek(at)
                    done = self._file.write(data) if writing else self._file.readinto(data)
            if not done:
                raise DataError(
                    f"a temporary file in {self._folder_name} lost its end; name a folder that "
                    "nothing else cleans by `temp_dir`"
                )
            data, at = data[done:], at + done

    def append(self, items: NDArray[Any]) -> int:
        """Returns where they went."""
        return self.write(None, items)

    def write(self, start: int | None, items: NDArray[Any]) -> int:
        assert not self._edges
        try:
            start = self._reserve(start, items.size)
            self._transfer(np.ascontiguousarray(items, self._dtype), start, writing=True)
        except OSError as error:
            raise no_temporary_file(self.folder, error) from error
        return start

    def arrange(self, stretches: Sequence[tuple[int, int]]) -> None:
        """From now on it reads as these (start, length), one after another. Nothing is copied."""
        self._edges = [0, *accumulate(length for _, length in stretches)]
        self._places, self._size = [start for start, _ in stretches], self._edges[-1]

    def read(self, start: int, stop: int) -> NDArray[Any]:
        items = room = np.empty(min(stop, self._size) - start, self._dtype)
        while len(room):
            place, length = start, len(room)
            if self._edges:
                index = bisect_right(self._edges, start) - 1
                place = self._places[index] + start - self._edges[index]
                length = min(length, self._edges[index + 1] - start)
            self._transfer(room[:length], place, writing=False)
            room, start = room[length:], start + length
        return items

    def blocks(self, items: int = _ITEMS_PER_BLOCK) -> Iterator[NDArray[Any]]:
        for start in range(0, self._size, items):
            yield self.read(start, start + items)

    def checksum(self) -> int:
        checksum = 0
        for block in self.blocks():
            checksum = zlib.crc32(block.view(np.uint8).data, checksum)
        return checksum

    @property
    def _folder_name(self) -> str:
        return os.fspath(self.folder or tempfile.gettempdir())


def spooled(blocks: Iterable[NDArray[Any]], folder: StrPath | None) -> Spool:
    spool = Spool(folder)
    for block in blocks:
        spool.append(block)
    return spool
