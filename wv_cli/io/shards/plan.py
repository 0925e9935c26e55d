"""Which file each input becomes."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from wv_cli.io.output import same_file
from wv_cli.io.paths import STANDARD_STREAM, expand_paths, input_name, path_below
from wv_cli.io.shards.receipts import receipt_path
from wv_cli.runtime.errors import DataError, OptionError


class ShardPaths(NamedTuple):
    source: str
    name: str  # within the output folder
    target: str
    size: int  # of the source


def _named_files(
    inputs: Sequence[str], folder: str, relative_to: str | None
) -> Iterator[tuple[str, str]]:
    for named in inputs:
        is_folder = named != STANDARD_STREAM and os.path.isdir(named)
        base = relative_to or (named if is_folder else os.path.dirname(named))
        if path_below(named, base) is None:
            raise OptionError(f"{named} is not in {relative_to}, which `relative_to` names")
        # The folder may hold what an earlier run wrote, which is no input.
        written = path_below(os.path.realpath(folder), os.path.realpath(named))
        earlier = os.path.join(os.path.abspath(named), written, "") if written else None
        for path in expand_paths([named], keeps_broken=True):
            is_within = earlier and os.path.abspath(path).startswith(earlier)
            if not (is_within and os.path.exists(receipt_path(path))):
                yield path, path_below(path, base) or path


def _identity(about: os.stat_result) -> tuple[int, int]:
    return about.st_dev, about.st_ino


def _regular_file(path: str) -> os.stat_result:
    """A broken link stands for itself, and will be a bad shard."""
    with suppress(OSError):
        about = os.stat(path, follow_symlinks=os.path.exists(path))
        if path != STANDARD_STREAM and stat.S_IFMT(about.st_mode) in (stat.S_IFREG, stat.S_IFLNK):
            return about
    raise OptionError(
        f"a folder gets a shard for each file on disk, and {input_name(path)} is none; name "
        "files or folders, or write to one file"
    )


def plan_shard_paths(
    inputs: Sequence[str], folder: str, relative_to: str | None, also_read: Sequence[str] = ()
) -> list[ShardPaths]:
    """Refuse, before any work, a shard that would replace an input or another shard."""
    planned: dict[str, ShardPaths] = {}
    read = {_identity(os.stat(path)) for path in also_read}
    for path, name in _named_files(inputs, folder, relative_to):
        about = _regular_file(path)
        if (other := planned.get(name)) and not same_file(other.source, path):
            raise OptionError(
                f"{other.source} and {path} would both become {other.target}; name a folder "
                "above both by `relative_to`"
            )
        planned[name] = ShardPaths(path, name, os.path.join(folder, name), about.st_size)
        read.add(_identity(about))
    for shard in planned.values():
        with suppress(OSError):
            if (about := os.stat(shard.target)).st_ino and _identity(about) in read:
                raise DataError(
                    f"the output {shard.target} is also an input; choose another folder"
                )
    return list(planned.values())
