"""gzip, bzip2, xz and zstd: all of the data or an error, never a part."""

import bz2
import io
import lzma
import re
import sys
from collections.abc import Callable
from typing import Any, Literal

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


def compressing(file: Any, compression: Compression) -> Any:
    if compression != "zst":
        from xopen import xopen

        return xopen(file, "wb", format=compression, threads=0)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.open(file, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
