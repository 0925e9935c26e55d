"""What users name as input: files, folders, files in archives, and `-`."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log

StrPath = str | os.PathLike[str]
STANDARD_STREAM = "-"
_OF_A_DATA_SET = re.compile(r"(\.parquet|(^|/)(part-\d{5}[^/]*|_SUCCESS|_(common_)?metadata))$")
_BOOKKEEPING = re.compile(r"(^|/)_[^/=]*(/|$)")


def input_name(path: StrPath) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def check_one_stdin(paths: Iterable[StrPath | None]) -> None:
    if list(paths).count(STANDARD_STREAM) > 1:
        raise OptionError("only one input can come from standard input (-); name the others")


def _unreadable(path: StrPath, error: Exception) -> DataError:
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror.lower()}; check the path"
    elif isinstance(error, RuntimeError):  # from a zip archive
        cause = "it is encrypted, or packed in an unusual way; unpack it first"
    else:
        cause = f"its compressed data is damaged or cut short ({error}); fetch it again"
    return DataError(f"cannot read {input_name(path)}: {cause}")


@contextmanager
def wrap_read_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (MemoryError, DataError):
        raise
    except Exception as error:  # each decompressor has exception types of its own
        raise _unreadable(path, error) from error


def _walk(
    folder: str,
    seen: set[tuple[int, int]],
    found: list[str],
    skipped: list[str],
    keeps_broken: bool,
) -> None:
    """Add the files in sorted order.

    Links are followed, but each file and folder is taken once.
    """
    with wrap_read_errors(folder):
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    for entry in entries:
        path = entry.name if folder == "." else entry.path
        if entry.name.startswith("."):
            skipped.append(path)
            continue
        try:
            about = os.stat(path)
        except OSError as error:
            if not keeps_broken:
                raise _unreadable(path, error) from error
            found.append(path)
            continue
        is_folder, identity = stat.S_ISDIR(about.st_mode), (about.st_dev, about.st_ino)
        if identity in seen or not (is_folder or stat.S_ISREG(about.st_mode)):
            skipped.append(path)
            continue
        if about.st_ino and (is_folder or about.st_nlink == 1):  # hard links stand for copies
            seen.add(identity)
        if is_folder:
            _walk(path, seen, found, skipped, keeps_broken)
        else:
            found.append(path)


def bookkeeping(names: list[str]) -> set[str]:
    """Return the files under a name such as `_x`, in a folder of Parquet or one from Spark."""
    is_data_set = any("_" in name for name in names) and any(map(_OF_A_DATA_SET.search, names))
    return set(filter(_BOOKKEEPING.search, names)) if is_data_set else set()


def _without_bookkeeping(folder: str, found: list[str], skipped: list[str]) -> list[str]:
    start = 0 if folder == "." else len(os.path.join(folder, ""))
    by_name = {path[start:].replace(os.sep, "/"): path for path in found}
    for name in sorted(bookkeeping(list(by_name))):
        skipped.append(path := by_name.pop(name))
        if re.search(r"_delta_log/\d+\.json$", name) and b'{"remove"' in Path(path).read_bytes():
            raise DataError(
                f"{folder} is a Delta table, some of whose files hold deleted rows; "
                "write the table to a new folder, or name the files to read"
            )
    return list(by_name.values())


def archive_around(path: StrPath) -> tuple[str, str] | None:
    """Return the file that a path such as `books.zip/emma.txt` runs through, and the rest."""
    archive = next((each for each in Path(path).parents if os.path.isfile(each)), None)
    return None if archive is None else (str(archive), Path(path).relative_to(archive).as_posix())


def file_of(path: StrPath) -> StrPath:
    """Return the file on disk that holds an input."""
    return path if os.path.exists(path) else (archive_around(path) or [path])[0]


def is_pipe(path: str) -> bool:
    """Return whether the input comes as another program or a person writes it."""
    if path == STANDARD_STREAM:
        return not stat.S_ISREG(os.fstat(0).st_mode)
    return not os.path.isfile(path) and os.path.exists(path)


def path_below(path: str, folder: str) -> str | None:
    """Return the rest of a path that runs through the folder, by their spelling."""
    whole, start = (os.path.join(os.path.abspath(each), "") for each in (path, folder))
    return whole[len(start) : -1] if whole.startswith(start) else None


def folder_above_partitions(named: Iterable[str]) -> str:
    """Return the deepest folder that holds all inputs. A named `day=monday` lies below it."""
    folders = (
        path if os.path.isdir(path) and "=" not in os.path.basename(path) else os.path.dirname(path)
        for path in map(os.path.normpath, named)
    )
    with suppress(ValueError):  # They may be on different drives.
        return os.path.commonpath(list(map(os.path.abspath, folders)))
    return ""


def expand_paths(
    paths: Iterable[StrPath], without: StrPath | None = None, *, keeps_broken: bool = False
) -> list[str]:
    """Replace each folder by its visible files, and check that all exist.

    With `keeps_broken`, a link that leads nowhere is listed too, and fails only when it is read.
    """
    files: list[str] = []
    for path in [os.fspath(path) for path in paths]:
        if path != STANDARD_STREAM and os.path.isdir(path):
            own = map(os.stat, filter(os.path.exists, (path, without or path)))
            skipped: list[str] = []
            found: list[str] = []
            _walk(
                str(Path(path)), {(s.st_dev, s.st_ino) for s in own}, found, skipped, keeps_broken
            )
            found = _without_bookkeeping(str(Path(path)), found, skipped)
            if skipped:
                log.info(
                    f"{path}: skipped {len(skipped):,} hidden, special or repeated entries, such "
                    f"as {skipped[0]}; name one to have it read"
                )
            if not found:
                raise DataError(f"the folder {path} holds no files; check the path")
            files += found
        elif (
            path == STANDARD_STREAM
            or os.path.exists(path)
            or archive_around(path)
            or (keeps_broken and os.path.islink(path))
        ):
            files.append(path)
        else:
            raise DataError(f"cannot read {path}: no such file or folder; check the path")
    return files
