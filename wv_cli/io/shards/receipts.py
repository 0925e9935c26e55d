"""A hidden receipt beside each shard says what it was made from.

Its first line names the input and the recipe, and is written just before the shard takes its place.
The second has the shard's checksum, and is added just after. So a kill at any moment leaves either
a true receipt or one that is plainly unfinished. Dates only spare the checksums: a file that was
touched or copied still counts as the same.
"""

import hashlib
import json
import os
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from isal.isal_zlib import crc32

_BLOCK_BYTES = 1 << 16


class Checksum(NamedTuple):
    size: int
    crc32: int


class Origin(NamedTuple):
    recipe: str  # a digest of all that shapes a shard, besides its input
    path: str
    stamp: list[int]
    checksum: Checksum


class Receipt(NamedTuple):
    origin: Origin
    output: Checksum | None  # None until the shard is in its place
    written: int  # nanoseconds


def checksum_of(path: str | os.PathLike[str]) -> Checksum:
    size = crc = 0
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            size, crc = size + len(block), crc32(block, crc)
    return Checksum(size, crc)


def _stamp(path: str) -> list[int]:
    """No program can change a file and keep its ctime."""
    about = os.stat(path)
    return [about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns]


def origin_of(source: str, recipe: str) -> Origin:
    """The stamp is taken first, so that a change during the run shows the next time."""
    return Origin(recipe, os.path.abspath(source), _stamp(source), checksum_of(source))


@lru_cache(maxsize=1)
def receipt_path(target: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".wv-{hashlib.sha256(os.fsencode(name)).hexdigest()[:20]}.done")


def read_receipt(target: str) -> Receipt | None:
    """Return None if it is absent or damaged."""
    with suppress(OSError, ValueError, TypeError), open(receipt_path(target), "rb") as file:
        first, *rest, _ = file.read().split(b"\n")
        recipe, path, stamp, checksum = json.loads(first)
        output = Checksum(*json.loads(rest[0])) if rest else None
        origin = Origin(recipe, str(path), stamp, Checksum(*checksum))
        return Receipt(origin, output, os.fstat(file.fileno()).st_mtime_ns)
    return None


def begin_receipt(target: str, origin: Origin) -> None:
    with open(receipt_path(target), "wb", buffering=0) as file:
        file.write(f"{json.dumps(origin)}\n".encode())


def finish_receipt(target: str, output: Checksum) -> None:
    with open(receipt_path(target), "ab", buffering=0) as file:
        file.write(f"{json.dumps(output)}\n".encode())


def is_finished_by_dates(source: str, target: str, recipe: str) -> bool:
    """Return whether neither file has been touched since the shard was made by this recipe."""
    if (receipt := read_receipt(target)) and receipt.output and receipt.origin.recipe == recipe:
        with suppress(OSError):
            about = os.stat(target)
            is_whole = about.st_size == receipt.output.size and about.st_ctime_ns <= receipt.written
            return is_whole and _stamp(source) == receipt.origin.stamp
    return False


def is_finished_by_content(receipt: Receipt, origin: Origin, target: str) -> bool:
    old = receipt.origin
    is_same_work = (old.recipe, old.checksum) == (origin.recipe, origin.checksum)
    return is_same_work and os.path.isfile(target) and checksum_of(target) == receipt.output
