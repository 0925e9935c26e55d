"""The cores and memory that this process may use, under the limits of containers and Slurm.

Those are control groups, of version 1 or 2, at any depth. The libraries that read them (loky,
dask) look only at the root group, which misses Slurm's.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import human_bytes

_MEMBERSHIP, _MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_ALWAYS_FITS = 64 << 20


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's group and of those above it; any may be hidden."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(name.lstrip("/"))
                # Joint controllers are mounted in any order, but each has a link by its own name.
                for mount in dict.fromkeys((controllers, controllers and controller)):
                    yield from (_MOUNT / mount / folder for folder in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Return those in the files; none if a file is absent or says `max`."""
    with suppress(OSError, ValueError):
        return [int(word) for name in names for word in (folder / name).read_text().split()]
    return []


def usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for group in _groups("cpu"):
        found = _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if found and found[0] > 0:
            cores = min(cores, math.ceil(found[0] / found[1]))
    return cores


def _page_cache(group: Path) -> int:
    """It counts as used, but is given back when needed."""
    with suppress(OSError, ValueError):
        stats = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        names = ("active_file", "inactive_file")
        return sum(int(stats.get(f"total_{name}", stats.get(name, 0))) for name in names)
    return 0


def available_memory() -> int:
    import psutil

    available: int = psutil.virtual_memory().available
    for group in _groups("memory"):
        found = _numbers(group, "memory.max", "memory.current") or _numbers(
            group, "memory.limit_in_bytes", "memory.usage_in_bytes"
        )
        if found:
            available = min(available, max(found[0] - found[1] + _page_cache(group), 0))
    return available


def is_held_in_memory(folder: str) -> bool:
    import psutil

    real = Path(folder).resolve()
    mounts = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    kind = next((mounts[str(up)] for up in (real, *real.parents) if str(up) in mounts), None)
    return kind in ("tmpfs", "ramfs")


def fits_in_memory(size: int) -> bool:
    return size <= _ALWAYS_FITS or size <= available_memory()


def require_memory(size: int, what: str, fix: str) -> None:
    if not fits_in_memory(size):
        raise DataError(
            f"{what} needs about {human_bytes(size)} of memory and "
            f"{human_bytes(available_memory())} is available; {fix}"
        )


@cache
def keep_freed_memory(largest: int = 1 << 21) -> None:
    """Call this before work that takes and frees a few megabytes for each batch.

    glibc hands them back to the system each time, and their pages then fault in anew, until it has
    seen a block freed that is larger than any of them. This one is never touched.
    """
    bytes(largest)
