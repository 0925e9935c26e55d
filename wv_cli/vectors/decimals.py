"""Rows of float32 as six-decimal text, exactly as printf's %f, without a step per number."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

_TABLED = 999  # larger numbers are rare enough to leave to Python


@cache
def _table(layout: bytes) -> NDArray[np.uint32]:
    """0 to 999 in this layout, each padded with NUL to four bytes."""
    return np.frombuffer(b"".join((layout % n).rjust(4, b"\0") for n in range(1000)), np.uint32)


def decimal_rows(rows: NDArray[np.float32], separator: bytes = b" ") -> list[bytes]:
    """Each row's finite numbers, with the one-byte separator between them."""
    magnitudes = np.abs(rows)
    large = np.flatnonzero(magnitudes.max(axis=1) >= _TABLED)
    magnitudes[large] = 0
    # A float32 times a million is exact in float64, so this rounds as printf does.
    millionths = np.rint(np.multiply(magnitudes, 1e6, dtype=np.float64)).astype(np.int32)
    thousandths = millionths // 1000
    whole = thousandths // 1000
    last = millionths - 1000 * thousandths
    cells = np.empty((*rows.shape, 3), np.uint32)
    signed = np.concatenate([_table(b"%d"), _table(b"-%d")])
    cells[..., 0] = signed.take(whole + 1000 * np.signbit(rows).astype(np.int32))
    cells[..., 1] = _table(b".%03d").take(thousandths - 1000 * whole)
    cells[..., 2] = _table(b"%03d" + separator).take(last)
    cells[:, -1, 2] = _table(b"%03d\n").take(last[:, -1])
    lines = cells.tobytes().translate(None, b"\0").split(b"\n")[:-1]
    for row in large:
        lines[row] = separator.join([b"%f" % number for number in rows[row].tolist()])
    return lines
