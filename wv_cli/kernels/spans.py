"""Loops over strings that lie in one array of UTF-8: string i is data[begins[i]:ends[i]]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import address_of, load_uint64, store_uint64
from wv_cli.kernels.tokens import wide_space_length

Bytes = NDArray[np.uint8]
Places = NDArray[np.int64]

IS_TEXT, ENDS_SENTENCE = 1, 2  # bits in a string's kind; one that is no text is one token
GROWTH = 3  # `write_lines` needs this much room for each byte, each string and each line

_NUL, _LF, _CR, _SPACE, _ZERO, _COLON, _POINT, _COMMA, _PLUS, _MINUS = b"\0\n\r 0:.,+-"
_FIRST_WIDE_SPACE = 0xC2  # No space or byte order mark of several bytes begins below it.
_EACH_BYTE = np.uint64(0x0101010101010101)
_TOP_BITS, _SPACES = _EACH_BYTE * np.uint64(0x80), _EACH_BYTE * np.uint64(_SPACE)
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


@helper
def _is_order_mark(data: Any, at: int, end: int) -> bool:
    return at + 2 < end and data[at] == 0xEF and data[at + 1] == 0xBB and data[at + 2] == 0xBF


@helper
def _blank_length(data: Any, at: int, end: int) -> int:
    """Return the length of the space or byte order mark at `at`, or 0."""
    byte = data[np.uint64(at)]
    if byte < _FIRST_WIDE_SPACE:
        return 1 if byte <= _SPACE and (byte == _NUL or 9 <= byte <= _CR or byte >= 0x1C) else 0
    return 3 if _is_order_mark(data, at, end) else wide_space_length(data, at, end)


@kernel
def trim_spans(data: Bytes, begins: Places, ends: Places) -> None:
    for span in range(len(begins)):
        begin, end = begins[span], ends[span]
        while begin < end and _blank_length(data, begin, end):
            begin += _blank_length(data, begin, end)
        while begin < end:
            last = end - 1
            while last > begin and data[np.uint64(last)] & 0xC0 == 0x80:
                last -= 1
            if _blank_length(data, last, end) != end - last:
                break
            end = last
        begins[span], ends[span] = begin, end


@kernel
def find_spaces(data: Bytes, begins: Places, ends: Places, has_space: NDArray[np.bool_]) -> None:
    for span in range(len(begins)):
        has_space[span] = False
        for at in range(begins[span], ends[span]):
            if data[np.uint64(at)] != 0xEF and _blank_length(data, at, ends[span]):
                has_space[span] = True
                break


@kernel
def copy_spans(data: Bytes, begins: Places, ends: Places, out: Bytes) -> None:
    size = np.uint64(0)
    for span in range(len(begins)):
        for at in range(begins[span], ends[span]):
            out[size] = data[np.uint64(at)]
            size += np.uint64(1)


@kernel
def hash_spans(data: Bytes, begins: Places, ends: Places, hashes: NDArray[np.uint16]) -> None:
    for span in range(len(begins)):
        bits = _FNV_OFFSET
        for at in range(begins[span], ends[span]):
            bits = (bits ^ np.uint64(data[np.uint64(at)])) * _FNV_PRIME
        hashes[span] = (bits * _SCRAMBLE) >> np.uint64(48)


@helper
def _write_break(out: Any, size: int) -> int:
    out[size], out[size + 1], out[size + 2] = _NUL, _CR, _NUL
    return size + 3


@helper
def _write_token(data: Any, at: int, end: int, keeps_bytes: bool, out: Any, size: int) -> int:
    while at < end:
        byte = data[np.uint64(at)]
        if byte == 0xEF and not keeps_bytes and _is_order_mark(data, at, end):
            at += 3
            continue
        at += 1
        if byte <= _CR and (byte == _NUL or byte == _LF or byte == _CR):  # noqa: SIM109
            at += byte == _CR and at < end and data[at] == _LF
            byte = np.uint8(_SPACE)
        out[np.uint64(size)] = byte
        size += 1
    return size


@helper
def _copy_ascii(source: int, length: int, target: int) -> int:
    """Copy printable ASCII eight bytes at a time, with NUL for each space. Return how many."""
    done = 0
    while done + 8 <= length:
        eight = load_uint64(source + done)
        if (eight | eight - _SPACES) & _TOP_BITS:
            break
        is_kept = ((eight ^ _SPACES) + ~_TOP_BITS & _TOP_BITS) >> np.uint64(7)
        store_uint64(target + done, eight & is_kept * np.uint64(0xFF))
        done += 8
    return done


@helper
def _write_text(
    data: Any, at: int, end: int, is_space: Any, ends_to_break: int, out: Any, size: int
) -> int:
    line_ends = 0  # since the last token
    while at < end:
        start = at
        done = _copy_ascii(address_of(data) + at, end - at, address_of(out) + size)
        at, size = at + done, size + done
        while at < end:
            byte = data[np.uint64(at)]
            if byte < _SPACE or byte >= _FIRST_WIDE_SPACE:
                break
            out[np.uint64(size)] = byte * (byte != _SPACE)
            at, size = at + 1, size + 1
        if at == end:
            break
        for written in range(size - (at - start), size if line_ends else 0):
            line_ends *= out[written] == _NUL
        byte, length = data[at], _blank_length(data, at, end)
        if byte == _LF or byte == _CR:  # noqa: SIM109
            length += byte == _CR and at + 1 < end and data[at + 1] == _LF
            line_ends += 1
            if ends_to_break == 1 or line_ends == ends_to_break:
                size = _write_break(out, size)
            else:
                out[size], size = _NUL, size + 1
        elif not length or (byte < _SPACE and not is_space[byte]):
            out[size], size, length, line_ends = byte, size + 1, 1, 0
        elif byte != 0xEF:  # A byte order mark just vanishes.
            for _ in range(length):
                out[size], size = _NUL, size + 1
        at += length
    return size


@kernel
def write_lines(
    data: Bytes,
    begins: Places,
    ends: Places,
    kinds: Bytes,
    starts: Places,
    is_space: NDArray[np.bool_],
    ends_to_break: int,
    keeps_bytes: bool,
    out: Bytes,
    edges: Places,
) -> None:
    """Write the strings starts[i]:starts[i + 1] as line i, which is out[edges[i]:edges[i + 1]].

    NUL separates the tokens, and the token CR ends a sentence. In text that takes `ends_to_break`
    line ends in a row. `is_space` says which control characters separate tokens there.
    """
    size = edges[0] = 0
    for line in range(len(starts) - 1):
        is_broken = False
        for span in range(starts[line], starts[line + 1]):
            begin, end, kind = begins[span], ends[span], kinds[span]
            if begin < end:
                if size > edges[line] and is_broken:
                    size = _write_break(out, size)
                elif size > edges[line]:
                    out[size], size = _NUL, size + 1
                if kind & IS_TEXT and not keeps_bytes:
                    size = _write_text(data, begin, end, is_space, ends_to_break, out, size)
                else:
                    size = _write_token(data, begin, end, keeps_bytes, out, size)
                is_broken = False
            is_broken |= kind & ENDS_SENTENCE > 0
        out[size] = _LF
        size = edges[line + 1] = size + 1


@helper
def _is_digit(data: Any, at: int, begin: int, end: int) -> bool:
    return begin <= at < end and _ZERO <= data[np.uint64(at)] < _COLON


@helper
def _sixtieths(data: Any, at: int, end: int) -> int:
    """Return the number in `:07` at `at`, or -1 where nothing of that form stands."""
    if at + 2 >= end or data[np.uint64(at)] != _COLON or _is_digit(data, at + 3, at, end):
        return -1
    if not (_is_digit(data, at + 1, at, end) and _is_digit(data, at + 2, at, end)):
        return -1
    number = 10 * (data[at + 1] - _ZERO) + (data[at + 2] - _ZERO)
    return np.int64(number) if number < 60 else -1  # type: ignore[return-value]


@helper
def _follows_hour(data: Any, colon: int, begin: int) -> bool:
    """Return whether one or two digits stand before it, and no sign, as before a zone's."""
    digits = 1 + _is_digit(data, colon - 2, begin, colon)
    before = colon - digits - 1
    if not _is_digit(data, colon - 1, begin, colon) or _is_digit(data, before, begin, colon):
        return False
    return before < begin or (data[before] != _PLUS and data[before] != _MINUS)


@kernel
def cut_minutes(data: Bytes, begins: Places, ends: Places, out: Bytes, nanoseconds: Places) -> int:
    """Write each time as a line with its full hour, and set aside what has passed since.

    A log has few distinct hours, so only those have to be parsed. Returns the size of `out`.
    """
    size = 0
    for span in range(len(begins)):
        at, end, passed = begins[span], ends[span], -1
        while at < end:
            byte = data[np.uint64(at)]
            out[np.uint64(size)], size = _SPACE if byte == _LF else byte, size + 1
            minutes = _sixtieths(data, at, end) if byte == _COLON and passed < 0 else -1
            if minutes < 0 or not _follows_hour(data, at, begins[span]):
                at += 1
                continue
            out[size], out[size + 1], size = _ZERO, _ZERO, size + 2
            at, passed, unit = at + 3, minutes * 60 * 10**9, 10**9
            seconds = _sixtieths(data, at, end)
            if seconds < 0:
                continue
            at, passed = at + 3, passed + seconds * unit
            if _is_digit(data, at + 1, at, end) and (data[at] == _POINT or data[at] == _COMMA):
                at += 1
                while at < end and data[at] >= _ZERO and data[at] < _COLON:
                    unit //= 10
                    at, passed = at + 1, passed + unit * (data[at] - _ZERO)
        out[size], size, nanoseconds[span] = _LF, size + 1, max(passed, 0)
    return size
