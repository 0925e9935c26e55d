"""Explicit vectors of float32, as generic LLVM operations that compile for any CPU.

A `Vector` is one register. A panel is a tuple of PANEL of them, one for each of as many rows;
LLVM keeps tuples in registers, so a loop over panels is a register-blocked matrix product.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

# Numba's target, not the host: NUMBA_CPU_NAME may name a smaller CPU.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8
VECTOR_BYTES = 4 * LANES
PANEL = LANES // 2  # two panels of sums fill half of the registers, and reduce to one vector

_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT32, LANES)
_POWER_OF_TWO = (0.009618129, 0.05585, 0.2402265, 0.693119, 1.0)  # 2^x on ±1/2, to 2e-5
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


Vector = _VectorType()
Panel = types.UniTuple(Vector, PANEL)
Address = types.int64
Addresses = types.UniTuple(Address, PANEL)


def _lowered(signature: Any, emit: Callable[..., Any]) -> Any:
    """What `intrinsic` expects, from a function of the builder and plain values or lists."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        plain = [
            cgutils.unpack_tuple(builder, value) if isinstance(kind, types.UniTuple) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *plain)
        return cgutils.pack_array(builder, result) if isinstance(result, list) else result

    return signature, generate


def _constant(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * LANES)


def _shuffle(builder: Any, x: Any, y: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(x, y, ir.Constant(_INTS, lanes))


def _read(builder: Any, address: Any, kind: Any = _FLOATS, index: int = 0) -> Any:
    pointer = builder.inttoptr(address, kind.as_pointer())
    return builder.load(builder.gep(pointer, [_INT32(index)]), align=4)


def _write(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(address, _FLOATS.as_pointer()), align=4)


def _splat(builder: Any, x: Any) -> Any:
    first = builder.insert_element(_constant(0.0), x, _INT32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values)


def _fma(builder: Any, x: Any, y: Any, z: Any) -> Any:
    return _call(builder, "fmuladd", x, y, z)


def _clip(builder: Any, x: Any, limit: Any) -> Any:
    """NaN passes through, so that divergence stays visible."""
    x = builder.select(builder.fcmp_ordered(">", x, limit), limit, x)
    floor = builder.fneg(limit)
    return builder.select(builder.fcmp_ordered("<", x, floor), floor, x)


def _lane_sums(builder: Any, vectors: list[Any]) -> Any:
    """Lane i is the sum of vectors[i]: one tree of shuffles for all of them."""
    # The first two levels stay inside 128-bit blocks, where shuffles are cheapest.
    for level in range(LANES.bit_length() - 1):
        if level < 2:
            even = [
                block + lane for block in range(0, LANES, 4) for lane in (0, 2, LANES, LANES + 2)
            ]
            odd = [lane + 1 for lane in even]
        else:
            even = [block + lane for block in range(0, 2 * LANES, 8) for lane in range(4)]
            odd = [lane + 4 for lane in even]
        vectors = [
            builder.fadd(_shuffle(builder, x, y, even), _shuffle(builder, x, y, odd))
            for x, y in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]


def _sigmoid(builder: Any, x: Any) -> Any:
    power = _clip(builder, builder.fmul(x, _constant(-1.4426950408889634)), _constant(30.0))
    rounded = builder.fadd(power, _constant(_ROUNDER))
    fraction = builder.fsub(power, builder.fsub(rounded, _constant(_ROUNDER)))
    series = _constant(_POWER_OF_TWO[0])
    for coefficient in _POWER_OF_TWO[1:]:
        series = _fma(builder, series, fraction, _constant(coefficient))
    biased = builder.add(builder.bitcast(rounded, _INTS), ir.Constant(_INTS, [127] * LANES))
    scale = builder.bitcast(builder.shl(biased, ir.Constant(_INTS, [23] * LANES)), _FLOATS)
    return builder.fdiv(_constant(1.0), _fma(builder, series, scale, _constant(1.0)))


def _define_operator(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, x: Any, y: Any) -> Any:
        return _lowered(Vector(Vector, Vector), lambda b, x, y: getattr(b, instruction)(x, y))

    overload(python_operator, jit_options={"forceinline": True})(
        lambda x, y: (lambda x, y: apply(x, y)) if x == y == Vector else None
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")


@intrinsic
def load(_: Any, address: Any) -> Any:
    return _lowered(Vector(Address), _read)


@intrinsic
def store(_: Any, address: Any, value: Any) -> Any:
    return _lowered(types.none(Address, Vector), _write)


@intrinsic
def splat(_: Any, x: Any) -> Any:
    return _lowered(Vector(types.float32), _splat)


@intrinsic
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z"""
    return _lowered(Vector(Vector, Vector, Vector), _fma)


@intrinsic
def sigmoid(_: Any, x: Any) -> Any:
    """1 / (1 + exp(-x)), with a relative error under 1e-4 for x within ±20."""
    return _lowered(Vector(Vector), _sigmoid)


@intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum of the lanes."""

    def emit(builder: Any, x: Any) -> Any:
        for level in range(1, LANES.bit_length()):
            swapped = [lane ^ (LANES >> level) for lane in range(LANES)]
            x = builder.fadd(x, _shuffle(builder, x, x, swapped))
        return builder.extract_element(x, _INT32(0))

    return _lowered(types.float32(Vector), emit)


@intrinsic
def load_halves(_: Any, first: Any, second: Any) -> Any:
    """One vector of PANEL floats from each of two addresses."""

    def emit(builder: Any, *addresses: Any) -> Any:
        x, y = (_read(builder, at, ir.VectorType(ir.FloatType(), PANEL)) for at in addresses)
        return _shuffle(builder, x, y, list(range(LANES)))

    return _lowered(Vector(Address, Address), emit)


@intrinsic
def panel_addresses(_: Any, address: Any) -> Any:
    """The addresses of a panel's rows, read from an int64 array."""
    return _lowered(
        Addresses(Address), lambda b, at: [_read(b, at, ir.IntType(64), i) for i in range(PANEL)]
    )


@intrinsic
def zero_panel(_: Any) -> Any:
    return _lowered(Panel(), lambda b: [_constant(0.0)] * PANEL)


@intrinsic
def load_panel(_: Any, rows: Any, offset: Any) -> Any:
    return _lowered(
        Panel(Addresses, Address),
        lambda b, rows, offset: [_read(b, b.add(r, offset)) for r in rows],
    )


@intrinsic
def splat_panel(_: Any, address: Any) -> Any:
    """Vector i is float i from the address, in every lane."""
    return _lowered(
        Panel(Address),
        lambda b, at: [_splat(b, _read(b, at, ir.FloatType(), i)) for i in range(PANEL)],
    )


@intrinsic
def add_to_rows(_: Any, rows: Any, offset: Any, panel: Any) -> Any:
    """Each row is read afresh, so one that is listed twice gets both additions."""

    def emit(builder: Any, rows: Any, offset: Any, panel: Any) -> None:
        for row, vector in zip(rows, panel, strict=True):
            address = builder.add(row, offset)
            _write(builder, address, builder.fadd(_read(builder, address), vector))

    return _lowered(types.none(Addresses, Address, Panel), emit)


@intrinsic
def fma_each(_: Any, x: Any, panel: Any, sums: Any) -> Any:
    """x * panel[i] + sums[i], for each i."""
    return _lowered(
        Panel(Vector, Panel, Panel),
        lambda b, x, panel, sums: [_fma(b, x, y, z) for y, z in zip(panel, sums, strict=True)],
    )


@intrinsic
def fma_all(_: Any, factors: Any, panel: Any, x: Any) -> Any:
    """x + the sum of factors[i] * panel[i]."""

    def emit(builder: Any, factors: Any, panel: Any, x: Any) -> Any:
        for factor, vector in zip(factors, panel, strict=True):
            x = _fma(builder, factor, vector, x)
        return x

    return _lowered(Vector(Panel, Panel, Vector), emit)


@intrinsic
def lane_sums(_: Any, first: Any, second: Any) -> Any:
    """One vector that holds the total of each vector of two panels."""
    return _lowered(Vector(Panel, Panel), lambda b, first, second: _lane_sums(b, first + second))


@intrinsic
def clip(_: Any, x: Any, limit: Any) -> Any:
    """x within ±limit; NaN stays NaN."""
    return _lowered(Vector(Vector, Vector), _clip)


@intrinsic
def inverse_sqrt(_: Any, x: Any) -> Any:
    """1 / √x, with a relative error under 4e-4: x86's estimate is far faster than division."""

    def emit(builder: Any, x: Any) -> Any:
        if "+avx512f" in _FEATURES:
            name, values = "avx512.rsqrt14.ps.512", [x, x, ir.IntType(16)(-1)]
        elif "+avx" in _FEATURES:
            name, values = "avx.rsqrt.ps.256", [x]
        else:
            return builder.fdiv(_constant(1.0), _call(builder, "sqrt", x))
        kind = ir.FunctionType(_FLOATS, [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        return builder.call(function, values)

    return _lowered(Vector(Vector), emit)
