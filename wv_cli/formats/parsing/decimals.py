"""Float32 rows to and from decimal text, without a Python step for each number."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import Batches, NamedRows
from wv_cli.io.numbers import NUMBER as FINITE_NUMBER
from wv_cli.runtime.workers import in_threads
from wv_cli.vectors.rows import row_slices

# A vector file may also spell nan and inf, which are then refused by name.
NUMBER = rb"(?:(?>%b)|[-+]?(?i:nan|inf(?:inity)?))" % FINITE_NUMBER.encode()
is_number = re.compile(NUMBER).fullmatch

_ZEROS_AND_POINT = np.uint64(int.from_bytes(b"0.000000", "little"))
_KEPT_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_TABLED = 999  # larger numbers are rare enough to leave to Python
_SHORT = 1e-4  # six decimals would turn a row whose numbers are all smaller, so it gets exponents
_MOST_WRITERS = 4  # part of the work holds the GIL
_NUMBERS_PER_TASK = 1 << 16


@cache
def _table(layout: bytes) -> NDArray[np.uint32]:
    """Return 0 to 999 in this layout, each padded with NUL to four bytes."""
    return np.frombuffer(b"".join((layout % n).rjust(4, b"\0") for n in range(1000)), np.uint32)


def decimal_rows(rows: NDArray[np.float32], separator: bytes = b" ") -> list[bytes]:
    """Return each row's finite numbers as printf's %f, with the one-byte separator between them."""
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


def _each_byte(value: int) -> np.uint64:
    return np.uint64(0x0101010101010101 * value)


def _eight_digits(digits: Any) -> Any:
    """Return the number that eight bytes of 0 to 9 spell, the lowest byte first."""
    pairs = (digits * np.uint64(10 << 8 | 1)) >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF)
    fours = (pairs * np.uint64(100 << 16 | 1)) >> np.uint64(16) & np.uint64(0x0000FFFF0000FFFF)
    return ((fours * np.uint64(10_000 << 32 | 1)) >> np.uint64(32)).view(np.int64)


def parse_decimals(lines: list[bytes], size: int) -> NDArray[np.float32] | None:
    """Parse lines of `size` numbers between single spaces; None if they need a general parser.

    Nearly every number in a vector file is one digit, a point and up to 14 more digits. Those
    are converted eight bytes at a time, exactly; the few others go through `float`.
    """
    text = b" ".join([b"", *lines, bytes(16)])
    codes = np.frombuffer(text, np.uint8)
    spaces = np.flatnonzero(codes == ord(" "))
    line_ends = np.cumsum([len(line) + 1 for line in lines])
    if len(spaces) != len(lines) * size + 1 or (spaces[size::size] != line_ends).any():
        return None
    negative = codes[1:].take(spaces[:-1]) == ord("-")
    starts = spaces[:-1] + 1 + negative
    widths = spaces[1:] - starts
    at_every_byte = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))

    first = (at_every_byte[starts] ^ _ZEROS_AND_POINT) & _KEPT_BYTES.take(widths, mode="clip")
    unusual = (first & np.uint64(0xFF00) != 0) | (widths < 2) | (widths > 16)
    stray = first | (first + _each_byte(0x76))  # the top bit of each byte that is not 0 to 9
    mantissas = _eight_digits(first + (first & np.uint64(0xFF)) * np.uint64(0xFF))  # d. -> 0d
    scale = 1e6
    if widths.max() > 8:
        second = at_every_byte[starts + 8] ^ _each_byte(ord("0"))
        second &= _KEPT_BYTES.take(widths - 8, mode="clip")
        stray |= second | (second + _each_byte(0x76))
        mantissas, scale = mantissas * 10**8 + _eight_digits(second), 1e14
    values: NDArray[np.float32] = (mantissas / scale).astype(np.float32)
    values.view(np.uint32)[:] |= negative * np.uint32(1 << 31)

    others = np.flatnonzero(unusual | (stray & _each_byte(0x80) != 0))
    if 4 * len(others) > len(values):
        return None
    bounds = zip(spaces[others].tolist(), spaces[others + 1].tolist(), strict=True)
    fields = [text[start + 1 : end] for start, end in bounds]
    if not all(map(is_number, fields)):
        return None
    with np.errstate(over="ignore"):  # the reader refuses the inf, by its row
        values[others] = [float(field) for field in fields]
    return values.reshape(len(lines), size)


def trailing_numbers(line: bytes) -> int:
    """Return how many fields at the line's end are numbers, not counting its first."""
    fields = [field for field in line.rstrip(b" \t\r").split(b" ")[1:] if field]
    return next((n for n, f in enumerate(reversed(fields)) if not is_number(f)), len(fields))


def write_lines(
    rows: Batches, file: BinaryIO, separator: bytes, line: Callable[[Any, bytes], bytes]
) -> None:
    """`line` gets a name, and its numbers with six decimals and the separator between them."""

    def lines(batch: NamedRows) -> bytes:
        numbers, largest = list(decimal_rows(batch.rows, separator)), np.abs(batch.rows).max(axis=1)
        for row in np.flatnonzero((largest > 0) & (largest < _SHORT)).tolist():
            numbers[row] = separator.join(b"%.6e" % x for x in batch.rows[row].tolist())
        return b"".join(map(line, batch.names, numbers))

    tasks = (
        NamedRows(batch.names[part], batch.rows[part])
        for batch in rows.batches
        for part in row_slices(len(batch.rows), rows.size, _NUMBERS_PER_TASK)
    )
    file.writelines(in_threads(lines, tasks, min(rows.threads, _MOST_WRITERS), in_order=True))
