"""Users' words, amounts and times as messages and rows show them."""

import re
from collections.abc import Sequence
from typing import Any

_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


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


def as_cell(text: str) -> str:
    """Return the text as a cell of the tab-separated rows of a pipe."""
    return text.replace("\t", "\\t").replace("\n", "\\n")


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code & 0xFF:02x}" if 0xDC80 <= code <= 0xDCFF else ascii(match[0])[1:-1]


def printable(text: str) -> str:
    """Escape controls and stray bytes, so that a terminal shows the text and never obeys it."""
    return _UNPRINTABLE.sub(_escape, text)


def brief(name: str, value: Any) -> Any:
    """Return a recorded setting as it is shown. The phrases may be megabytes."""
    if name == "joins" and isinstance(value, list):
        pairs = sum(len(each) for each in value if isinstance(each, list))
        return f"{pairs:,} pairs in {len(value)} pass{'' if len(value) == 1 else 'es'}"
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def some_of(words: Sequence[str], shown: int = 5) -> str:
    listed = ", ".join(f"'{word[:60]}'" for word in words[:shown])
    return listed + (", ..." if len(words) > shown else "")
