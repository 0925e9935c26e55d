"""zip and tar archives, which are read as folders. Nothing is ever extracted by its name."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from wv_cli.io.paths import bookkeeping
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_END_BYTES = 22  # of its last record, before any comment
_ZIP_TAIL = _ZIP_END_BYTES + (1 << 16)
_TAR = re.compile(rb".{257}ustar(\x0000|  \0)", re.DOTALL)
_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype"}


class Member(NamedTuple):
    name: str
    open: Callable[[], Any] | None  # None for a link or a device


def is_archive(head: bytes) -> bool:
    return head.startswith(_ZIP) or bool(_TAR.match(head))


def _run_together(name: str) -> DataError:
    return DataError(
        f"{name} is an archive run together with other data, as by cat; name each file by itself"
    )


def _zip_members(file: IO[bytes], name: str) -> Iterator[Member]:
    import zipfile

    archive = zipfile.ZipFile(file)
    # Python's reader takes the last archive that it finds, and passes over all else.
    file.seek(max(file.seek(0, os.SEEK_END) - _ZIP_TAIL, 0))
    tail = file.read()
    after = tail[tail.rfind(_ZIP[1]) + _ZIP_END_BYTES + len(archive.comment) :]
    first = min((each.header_offset for each in archive.infolist()), default=archive.start_dir)
    if first or after.strip(b"\0"):
        raise _run_together(name)
    for each in archive.infolist():
        if not each.is_dir():
            is_link = stat.S_ISLNK(each.external_attr >> 16)
            yield Member(each.filename, None if is_link else partial(archive.open, each))


def _tar_members(file: IO[bytes], name: str) -> Iterator[Member]:
    import tarfile

    archive = tarfile.TarFile(fileobj=file)
    for each in archive:
        if not each.isdir():
            is_file = each.isfile() or each.islnk()  # hard links stand for copies
            yield Member(each.name, partial(archive.extractfile, each) if is_file else None)
    # Python's reader takes a damaged or missing header for the end.
    file.seek(archive.offset)
    if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise EOFError("the mark that ends a tar archive is missing")
    while block := file.read(1 << 16):
        if block.strip(b"\0"):
            raise _run_together(name)


def _steps(name: str) -> tuple[str, ...]:
    return tuple(step for step in re.split(r"[/\\]", name) if step not in ("", "."))


def members(file: IO[bytes], name: str, part: str = "") -> dict[str, Callable[[], Any]]:
    """Return what opens each visible file, by name, in a folder's order.

    `part` is a file or a folder.
    """
    is_zip = file.read(4) in _ZIP
    file.seek(0)
    # Of two files with one name the later wins, as in unpacking.
    read = _zip_members if is_zip else _tar_members
    listed = {_steps(member.name): member.open for member in read(file, name)}
    if is_zip and any((each,) in listed for each in _DOCUMENT_PARTS):
        raise DataError(f"{name} is a spreadsheet, a document or an e-book; save it as CSV or text")
    found, skipped, wanted = {}, [], _steps(part)
    for steps, opener in sorted(listed.items(), key=lambda each: each[0]):
        if steps[: len(wanted)] != wanted:
            continue
        if opener is None or any(s[0] == "." or s == "__MACOSX" for s in steps[len(wanted) :]):
            skipped.append("/".join(steps))
        else:
            found["/".join(steps)] = opener
    for hidden in sorted(bookkeeping(list(found))) if part not in found else ():
        del found[hidden]
        skipped.append(hidden)
    if skipped:
        log.info(f"{name}: skipped {len(skipped):,} hidden files or links, such as {skipped[0]}")
    if not found:
        lacks = f"no file {part}" if part else "no files"
        raise DataError(f"the archive {name} holds {lacks}; check the path")
    return found
