"""Amounts of memory and time as people type and read them."""

import re

from wv_cli.base.errors import OptionError

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])i?b?|(b))?\s*", re.IGNORECASE)


def parse_bytes(text: str, option: str) -> int:
    """`512M`, `4G` or `1.5GiB`; a bare number counts MiB."""
    size = _SIZE.fullmatch(text)
    if size is None or not 0 < float(size[1]) < 1e18:
        raise OptionError(f"{option} must be an amount such as 512M or 4G, not {text!r}")
    unit = (size[2] or size[3] or "m").lower()
    return max(1, int(float(size[1]) * 1024 ** "bkmgt".index(unit)))


def human_bytes(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.0f} {unit}" if unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:,.1f} TiB"


def human_duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
