"""Refusing work that cannot fit in memory, before it is allocated."""

from contextlib import suppress
from pathlib import Path

from wv_cli.base.errors import DataError
from wv_cli.base.units import human_bytes

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_ALWAYS_FITS = 64 << 20


def available_memory() -> int:
    import psutil

    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or no limit
        return min(available, int(_CONTAINER_LIMIT.read_text()))
    return available


def require_memory(size: int, what: str, fix: str) -> None:
    if size > _ALWAYS_FITS and size > (available := available_memory()):
        raise DataError(
            f"{what} needs about {human_bytes(size)} of memory and "
            f"{human_bytes(available)} is available; {fix}"
        )
