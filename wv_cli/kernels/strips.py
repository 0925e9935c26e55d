"""The steps of a tile's update, on a strip: the same one or two vectors of each of PANEL rows.

A strip stays in registers while the rows of the other side stream past it. Two vectors of six rows
leave AVX2 just enough registers for that, so each number is used as soon as it is read.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from wv_cli.kernels.simd import (
    PANEL,
    Address,
    emit_address,
    emit_constant,
    emit_factor,
    emit_fma,
    emit_load,
    emit_store,
    lowered,
    vector_places,
    zeros_of,
)


def _width(strip: list[Any]) -> int:
    return len(strip) // PANEL


def _by_row(strip: list[Any]) -> list[list[Any]]:
    return [strip[row * _width(strip) : (row + 1) * _width(strip)] for row in range(PANEL)]


def _row_places(builder: Any, rows: Any, row: int, at: Any, strip: list[Any]) -> list[Any]:
    return vector_places(builder, builder.add(emit_address(builder, rows, row), at), _width(strip))


narrow_strip, wide_strip = zeros_of(PANEL), zeros_of(2 * PANEL)


@intrinsic
def load_strip(_: Any, like: Any, address: Any) -> Any:
    """Return a strip as wide as `like`, from panels that were stored one after another."""

    def emit(builder: Any, like: Any, address: Any) -> Any:
        places = vector_places(builder, address, len(like))
        return [emit_load(builder, place) for row in range(PANEL) for place in places[row::PANEL]]

    return lowered(like(like, Address), emit)


@intrinsic
def gain_from_row(_: Any, strip: Any, address: Any, factors: Any) -> Any:
    """Return the strip, with factors[i] times the vectors at `address` added to its row i."""

    def emit(builder: Any, strip: Any, address: Any, factors: Any) -> Any:
        places, result = vector_places(builder, address, _width(strip)), []
        vectors = [emit_load(builder, place) for place in places]
        for row, sums in enumerate(_by_row(strip)):
            factor = emit_factor(builder, factors, row)
            result += [emit_fma(builder, factor, *pair) for pair in zip(vectors, sums, strict=True)]
        return result

    return lowered(strip(strip, Address, Address), emit)


@intrinsic
def gain_from_rows(_: Any, strip: Any, rows: Any, at: Any, factors: Any) -> Any:
    """Return the strip, with factors[i] times rows[i] added to its row i."""

    def emit(builder: Any, strip: Any, rows: Any, at: Any, factors: Any) -> Any:
        result = []
        for row, sums in enumerate(_by_row(strip)):
            factor = emit_factor(builder, factors, row)
            for place, old in zip(_row_places(builder, rows, row, at, strip), sums, strict=True):
                result.append(emit_fma(builder, factor, emit_load(builder, place), old))
        return result

    return lowered(strip(strip, Address, Address, Address), emit)


@intrinsic
def give_to_row(_: Any, strip: Any, address: Any, factors: Any) -> Any:
    """Add the strip's rows, each times its factor, to the vectors at `address`."""

    def emit(builder: Any, strip: Any, address: Any, factors: Any) -> None:
        places = vector_places(builder, address, _width(strip))
        sums = [emit_load(builder, place) for place in places]
        for row, vectors in enumerate(_by_row(strip)):
            factor = emit_factor(builder, factors, row)
            sums = [emit_fma(builder, factor, *pair) for pair in zip(vectors, sums, strict=True)]
        for place, value in zip(places, sums, strict=True):
            emit_store(builder, place, value)

    return lowered(types.none(strip, Address, Address), emit)


@intrinsic
def give_to_rows(_: Any, strip: Any, rows: Any, at: Any, factors: Any, keep: Any) -> Any:
    """Add factors[i] times the strip's row i to rows[i]; without `keep`, it holds only that.

    Each row is read afresh, so one that is listed twice gets both additions.
    """

    def emit(builder: Any, strip: Any, rows: Any, at: Any, factors: Any, keep: Any) -> None:
        for row, vectors in enumerate(_by_row(strip)):
            factor = emit_factor(builder, factors, row)
            for place, x in zip(_row_places(builder, rows, row, at, strip), vectors, strict=True):
                kept = builder.select(keep, emit_load(builder, place), emit_constant(0.0))
                emit_store(builder, place, emit_fma(builder, factor, x, kept))

    return lowered(types.none(strip, Address, Address, Address, types.boolean), emit)
