"""Sums of many rows, a segment at a time: some cache lines of a row, which stay in registers.

A loop over a row's few vectors costs more than their arithmetic. So the loop over the rows is the
inner one, and `over_segments` runs it once for each segment.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from wv_cli.kernels.jit import helper
from wv_cli.kernels.scalars import CACHE_LINE, prefetch
from wv_cli.kernels.simd import (
    VECTOR_BYTES,
    Address,
    Vector,
    emit_fma,
    emit_load,
    emit_store,
    lowered,
    vector_places,
    zeros_of,
)

_LONG, _MEDIUM, _SHORT = (lines * CACHE_LINE for lines in (7, 3, 1))  # 7 fill AVX2's registers
_long, _medium, _short = (zeros_of(size // VECTOR_BYTES) for size in (_LONG, _MEDIUM, _SHORT))


@helper
def over_segments(row_bytes: int, work: Any, arguments: Any) -> None:
    """Call `work(zeros, at, *arguments)` for each segment, which starts at byte `at` of a row."""
    medium_from = row_bytes - row_bytes % _LONG
    short_from = row_bytes - row_bytes % _LONG % _MEDIUM
    for at in range(0, medium_from, _LONG):
        work(_long(), at, *arguments)
    for at in range(medium_from, short_from, _MEDIUM):
        work(_medium(), at, *arguments)
    for at in range(short_from, row_bytes, _SHORT):
        work(_short(), at, *arguments)


@helper
def prefetch_segment(like: Any, address: int) -> None:
    for at in range(0, len(like) * VECTOR_BYTES, CACHE_LINE):
        prefetch(address + at)


def _loads(builder: Any, address: Any, like: list[Any]) -> Any:
    return (emit_load(builder, place) for place in vector_places(builder, address, len(like)))


def _with_row(instruction: str) -> Any:
    def emit(builder: Any, segment: Any, address: Any) -> Any:
        pairs = zip(segment, _loads(builder, address, segment), strict=True)
        return [getattr(builder, instruction)(*pair) for pair in pairs]

    return intrinsic(lambda _, segment, address: lowered(segment(segment, Address), emit))


# Each returns a segment plus, or minus, the one at an address.
plus, minus = _with_row("fadd"), _with_row("fsub")


@intrinsic
def load_segment(_: Any, like: Any, address: Any) -> Any:
    return lowered(like(like, Address), lambda b, like, at: list(_loads(b, at, like)))


@intrinsic
def store_segment(_: Any, address: Any, segment: Any) -> Any:
    def emit(builder: Any, address: Any, segment: Any) -> None:
        for pair in zip(vector_places(builder, address, len(segment)), segment, strict=True):
            emit_store(builder, *pair)

    return lowered(types.none(Address, segment), emit)


@intrinsic
def times(_: Any, segment: Any, factor: Any) -> Any:
    return lowered(
        segment(segment, Vector), lambda b, segment, factor: [b.fmul(x, factor) for x in segment]
    )


@intrinsic
def add_to_row(_: Any, address: Any, factor: Any, segment: Any) -> Any:
    """Add the segment, times the factor, to the one at the address."""

    def emit(builder: Any, address: Any, factor: Any, segment: Any) -> None:
        for place, x in zip(vector_places(builder, address, len(segment)), segment, strict=True):
            emit_store(builder, place, emit_fma(builder, factor, x, emit_load(builder, place)))

    return lowered(types.none(Address, Vector, segment), emit)
