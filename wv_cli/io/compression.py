"""gzip, bzip2, xz and zstd: all of the data or an error, never a part."""

import bz2
import io
import lzma
import re
import struct
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO, Literal

Compression = Literal["gz", "bz2", "xz", "zst"]

SUFFIXES: dict[str, Compression] = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_MARKS: dict[Compression, bytes] = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd starts with a skippable frame
}
_ANY_MARK = re.compile(b"|".join(b"(?P<%s>%s)" % (n.encode(), m) for n, m in _MARKS.items()))
_BLOCK_BYTES = 1 << 16
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # without a name or a date


def compression_of(head: bytes) -> Compression | None:
    found: Any = _ANY_MARK.match(head)
    return found and found.lastgroup  # type: ignore[no-any-return]


class _Streams(io.RawIOBase):
    """Python's own readers stop silently at padding between streams, or at a damaged later one."""

    def __init__(self, file: Any, decompressor: Callable[[], Any]) -> None:
        self._file, self._new, self._stream = file, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self._stream.eof:
                data = self._stream.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._file.read(_BLOCK_BYTES)):
                        return 0
                self._stream = self._new()
            elif self._stream.needs_input and not (data := self._file.read(_BLOCK_BYTES)):
                raise EOFError("it ends inside a stream")
            if plain := self._stream.decompress(data, len(buffer)):
                buffer[: len(plain)] = plain
                return len(plain)


def decompressing(file: Any, compression: Compression) -> Any:
    if compression == "bz2":
        return _Streams(file, bz2.BZ2Decompressor)
    if compression == "xz":
        return _Streams(file, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))
    from xopen import xopen

    return xopen(file, "rb", format=compression, threads=0)  # its subprocesses can hide an error


def _deflated(block: bytes, is_last: bool) -> bytes:
    """Such blocks can be laid end to end, as pigz does, and are then one stream."""
    from isal import isal_zlib

    packer = isal_zlib.compressobj(1, wbits=-isal_zlib.MAX_WBITS)
    end = isal_zlib.Z_FINISH if is_last else isal_zlib.Z_SYNC_FLUSH
    return packer.compress(block) + packer.flush(end)


# For each, how to pack a block, and its size. bzip2 and xz get a stream for each, as by pbzip2.
_PACKERS: dict[Compression, tuple[Callable[[bytes, bool], bytes], int]] = {
    "gz": (_deflated, 1 << 20),
    "bz2": (lambda block, _: bz2.compress(block), 2 * 899_000),
    "xz": (lambda block, _: lzma.compress(block), 1 << 24),
}


class _BlockWriter(io.BufferedIOBase):
    """Threads pack blocks of one size, so the bytes do not depend on how many there are."""

    def __init__(self, file: BinaryIO, compression: Compression, threads: int) -> None:
        self._file, self._threads = file, threads
        self._pack, self._block_bytes = _PACKERS[compression]
        self._held, self._due = bytearray(), deque[Future[bytes]]()
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with memoryview(data) as view:
            rest = view.cast("B") if view.nbytes else memoryview(b"")
            while len(rest) > (room := self._block_bytes - len(self._held)):
                self._add(b"".join((self._held, rest[:room])), is_last=False)
                self._held, rest = bytearray(), rest[room:]
            self._held += rest
            return view.nbytes

    def _add(self, block: bytes, is_last: bool) -> None:
        if self._pool is None:
            self._file.write(self._pack(block, is_last))
            return
        self._due.append(self._pool.submit(self._pack, block, is_last))
        while len(self._due) > (0 if is_last else self._threads):
            self._file.write(self._due.popleft().result())

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self._add(bytes(self._held), is_last=True)
        finally:
            if self._pool:
                self._pool.shutdown(cancel_futures=True)


class _GzipWriter(_BlockWriter):
    """It writes one member, since some readers stop after the first."""

    def __init__(self, file: BinaryIO, threads: int) -> None:
        super().__init__(file, "gz", threads)
        self._size = self._crc32 = 0
        file.write(_GZIP_HEADER)

    def _add(self, block: bytes, is_last: bool) -> None:
        from isal import isal_zlib

        self._size, self._crc32 = self._size + len(block), isal_zlib.crc32(block, self._crc32)
        super()._add(block, is_last)
        if is_last:
            self._file.write(struct.pack("<II", self._crc32, self._size % 2**32))


def compressing(file: BinaryIO, compression: Compression, threads: int = 1) -> Any:
    """Return a file to use in `with`. It leaves `file` open."""
    if compression == "gz":
        return _GzipWriter(file, threads)
    if compression != "zst":
        return _BlockWriter(file, compression, threads)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    option = zstd.CompressionParameter
    workers = min(threads, option.nb_workers.bounds()[1])  # Any number but 0 gives the same bytes.
    return zstd.open(file, "wb", options={option.checksum_flag: 1, option.nb_workers: workers})
