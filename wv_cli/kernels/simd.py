"""Explicit vectors of float32, as generic LLVM operations that compile for any CPU.

A `Vector` is one register. A `Panel` is a tuple of PANEL of them, one for each of as many rows;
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

from wv_cli.kernels.jit import helper
from wv_cli.kernels.scalars import address_of, load_float

# Numba's target, not the host: NUMBA_CPU_NAME may name a smaller CPU.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8
VECTOR_BYTES = 4 * LANES
PANEL = 6  # two panels and what feeds them just fit the 16 registers of AVX2

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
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


def lowered(signature: Any, emit: Callable[..., Any]) -> Any:
    """Return what `intrinsic` expects, from a function of the builder and plain values or lists."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        plain = [
            cgutils.unpack_tuple(builder, value) if isinstance(kind, types.UniTuple) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *plain)
        return cgutils.pack_array(builder, result) if isinstance(result, list) else result

    return signature, generate


def emit_constant(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * LANES)


def _shuffle(builder: Any, x: Any, y: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(x, y, ir.Constant(_INTS, lanes))


def emit_load(builder: Any, address: Any, kind: Any = _FLOATS, index: int = 0) -> Any:
    pointer = builder.inttoptr(address, kind.as_pointer())
    return builder.load(builder.gep(pointer, [_INT32(index)]), align=4)


def emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(address, _FLOATS.as_pointer()), align=4)


def _splat(builder: Any, x: Any) -> Any:
    first = builder.insert_element(emit_constant(0.0), x, _INT32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def emit_address(builder: Any, addresses: Any, index: int) -> Any:
    return emit_load(builder, addresses, _INT64, index)


def emit_factor(builder: Any, floats: Any, index: int) -> Any:
    return _splat(builder, emit_load(builder, floats, ir.FloatType(), index))


def vector_places(builder: Any, address: Any, count: int) -> list[Any]:
    """Return the addresses of so many vectors in a row."""
    return [builder.add(address, _INT64(place * VECTOR_BYTES)) for place in range(count)]


def zeros_of(count: int) -> Any:
    """Make an intrinsic that returns a tuple of so many zero vectors."""
    zeros = types.UniTuple(Vector, count)
    return intrinsic(lambda _: lowered(zeros(), lambda b: [emit_constant(0.0)] * count))


def _call(builder: Any, name: str, *values: Any) -> Any:
    """As "convergent", it keeps LLVM from unrolling a loop around it, which would spill panels."""
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, attrs=["convergent"])


def emit_fma(builder: Any, x: Any, y: Any, z: Any) -> Any:
    return _call(builder, "fmuladd", x, y, z)


def _clip(builder: Any, x: Any, limit: Any) -> Any:
    """NaN passes through, so that divergence stays visible."""
    x = builder.select(builder.fcmp_ordered(">", x, limit), limit, x)
    floor = builder.fneg(limit)
    return builder.select(builder.fcmp_ordered("<", x, floor), floor, x)


def _lane_sums(builder: Any, vectors: list[Any]) -> Any:
    """Lane i is the sum of vectors[i]: one tree of shuffles for all of them."""
    # The first two levels stay inside 128-bit blocks, where shuffles are cheapest. They do not
    # add neighbouring lanes, since LLVM would then choose x86's slow horizontal addition.
    near = (0, LANES, 1, LANES + 1), (0, 1, LANES, LANES + 1)
    for level in range(LANES.bit_length() - 1):
        if level < 2:
            even = [block + lane for block in range(0, LANES, 4) for lane in near[level]]
            odd = [lane + 2 for lane in even]
        else:
            even = [block + lane for block in range(0, 2 * LANES, 8) for lane in range(4)]
            odd = [lane + 4 for lane in even]
        vectors = vectors + vectors[-1:] * (len(vectors) % 2)
        vectors = [
            builder.fadd(_shuffle(builder, x, y, even), _shuffle(builder, x, y, odd))
            for x, y in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]


def _sigmoid(builder: Any, x: Any) -> Any:
    power = _clip(builder, builder.fmul(x, emit_constant(-1.4426950408889634)), emit_constant(30.0))
    rounded = builder.fadd(power, emit_constant(_ROUNDER))
    fraction = builder.fsub(power, builder.fsub(rounded, emit_constant(_ROUNDER)))
    series = emit_constant(_POWER_OF_TWO[0])
    for coefficient in _POWER_OF_TWO[1:]:
        series = emit_fma(builder, series, fraction, emit_constant(coefficient))
    biased = builder.add(builder.bitcast(rounded, _INTS), ir.Constant(_INTS, [127] * LANES))
    scale = builder.bitcast(builder.shl(biased, ir.Constant(_INTS, [23] * LANES)), _FLOATS)
    return builder.fdiv(emit_constant(1.0), emit_fma(builder, series, scale, emit_constant(1.0)))


def _define_operator(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, x: Any, y: Any) -> Any:
        return lowered(Vector(Vector, Vector), lambda b, x, y: getattr(b, instruction)(x, y))

    overload(python_operator, jit_options={"forceinline": True})(
        lambda x, y: (lambda x, y: apply(x, y)) if x == y == Vector else None
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def load(_: Any, address: Any) -> Any:
    return lowered(Vector(Address), emit_load)


@intrinsic
def store(_: Any, address: Any, value: Any) -> Any:
    return lowered(types.none(Address, Vector), emit_store)


@intrinsic
def splat(_: Any, x: Any) -> Any:
    return lowered(Vector(types.float32), _splat)


@intrinsic
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """Return x * y + z"""
    return lowered(Vector(Vector, Vector, Vector), emit_fma)


@intrinsic
def sigmoid(_: Any, x: Any) -> Any:
    """Return 1 / (1 + exp(-x)), with a relative error under 1e-4 for x within ±20."""
    return lowered(Vector(Vector), _sigmoid)


@intrinsic
def softplus(_: Any, x: Any) -> Any:
    """Return ln(1 + exp(x)), with an error under 1e-5."""

    def emit(builder: Any, x: Any) -> Any:
        one, size = emit_constant(1.0), _call(builder, "fabs", x)
        chance = _sigmoid(builder, size)
        z = builder.fdiv(builder.fsub(one, chance), builder.fadd(one, chance))
        series, square = emit_constant(2 / 9), builder.fmul(z, z)
        for power in (7, 5, 3, 1):  # -ln(chance) = 2 artanh(z)
            series = emit_fma(builder, series, square, emit_constant(2 / power))
        return emit_fma(builder, series, z, builder.fmul(builder.fadd(x, size), emit_constant(0.5)))

    return lowered(Vector(Vector), emit)


@intrinsic
def total(_: Any, x: Any) -> Any:
    """Return the sum of the lanes."""

    def emit(builder: Any, x: Any) -> Any:
        for level in range(1, LANES.bit_length()):
            swapped = [lane ^ (LANES >> level) for lane in range(LANES)]
            x = builder.fadd(x, _shuffle(builder, x, x, swapped))
        return builder.extract_element(x, _INT32(0))

    return lowered(types.float32(Vector), emit)


def _equal_lanes(builder: Any, address: Any, value: Any) -> Any:
    values = builder.bitcast(_splat(builder, builder.bitcast(value, ir.FloatType())), _INTS)
    return builder.icmp_signed("==", emit_load(builder, address, _INTS), values)


@intrinsic
def where_equal(_: Any, address: Any, value: Any, x: Any) -> Any:
    """Return x in the lanes where the int32 array at `address` holds `value`, and 0 elsewhere."""
    return lowered(
        Vector(Address, types.int32, Vector),
        lambda b, at, value, x: b.select(_equal_lanes(b, at, value), x, emit_constant(0.0)),
    )


@intrinsic
def places_of(_: Any, address: Any, value: Any) -> Any:
    """Return a bit for each of the PANEL int32 at `address` that equals `value`. It reads LANES."""

    def emit(builder: Any, address: Any, value: Any) -> Any:
        bits = builder.bitcast(_equal_lanes(builder, address, value), ir.IntType(LANES))
        return builder.and_(builder.zext(bits, _INT64), _INT64((1 << PANEL) - 1))

    return lowered(types.int64(Address, types.int32), emit)


@intrinsic
def panel_addresses(_: Any, address: Any) -> Any:
    """Return the addresses of a panel's rows, read from an int64 array."""
    return lowered(
        Addresses(Address), lambda b, at: [emit_load(b, at, _INT64, i) for i in range(PANEL)]
    )


zero_panel = zeros_of(PANEL)


@intrinsic
def load_panel(_: Any, rows: Any, offset: Any) -> Any:
    return lowered(
        Panel(Addresses, Address),
        lambda b, rows, offset: [emit_load(b, b.add(row, offset)) for row in rows],
    )


@intrinsic
def fma_each(_: Any, x: Any, y: Any, sums: Any) -> Any:
    """Return x[i] * y[i] + sums[i], for each i."""
    return lowered(
        Panel(Panel, Panel, Panel),
        lambda b, *panels: [emit_fma(b, *terms) for terms in zip(*panels, strict=True)],
    )


@intrinsic
def lane_sums(_: Any, panel: Any) -> Any:
    """Lane i holds the total of panel[i]. Later lanes repeat some of those."""
    return lowered(Vector(Panel), _lane_sums)


@intrinsic
def dots_with_two(_: Any, rows: Any, first: Any, second: Any, used_bytes: Any) -> Any:
    """Return, for each of two rows, the `lane_sums` of its products with the panel's rows.

    Each of those is used as soon as it is read, as there is only one register to hold it.
    """

    def emit(builder: Any, rows: Any, first: Any, second: Any, used_bytes: Any) -> Any:
        sums = [
            [cgutils.alloca_once_value(builder, emit_constant(0.0)) for _ in rows] for _ in "12"
        ]
        span = _INT64(0), used_bytes, _INT64(VECTOR_BYTES)
        with cgutils.for_range_slice(builder, *span) as (at, _):
            factors = [emit_load(builder, builder.add(row, at)) for row in (first, second)]
            for row, *both in zip(rows, *sums, strict=True):
                x = emit_load(builder, builder.add(row, at))
                for factor, place in zip(factors, both, strict=True):
                    builder.store(emit_fma(builder, x, factor, builder.load(place)), place)
        return [_lane_sums(builder, [builder.load(place) for place in panel]) for panel in sums]

    return lowered(types.UniTuple(Vector, 2)(Addresses, Address, Address, Address), emit)


@intrinsic
def clip(_: Any, x: Any, limit: Any) -> Any:
    """Return x within ±limit; NaN stays NaN."""
    return lowered(Vector(Vector, Vector), _clip)


@intrinsic
def inverse_sqrt(_: Any, x: Any) -> Any:
    """Return 1 / √x, with a relative error under 4e-4: x86's estimate is far faster
    than division.
    """

    def emit(builder: Any, x: Any) -> Any:
        if "+avx512f" in _FEATURES:
            name, values = "avx512.rsqrt14.ps.512", [x, x, ir.IntType(16)(-1)]
        elif "+avx" in _FEATURES:
            name, values = "avx.rsqrt.ps.256", [x]
        else:
            return builder.fdiv(emit_constant(1.0), _call(builder, "sqrt", x))
        kind = ir.FunctionType(_FLOATS, [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        return builder.call(function, values)

    return lowered(Vector(Vector), emit)


@helper
def dot(row: int, other: Any) -> Any:
    """Return the product of an array with the row at an address. Neither needs padding."""
    whole, sums = len(other) // LANES * LANES, splat(0)
    for at in range(0, 4 * whole, VECTOR_BYTES):
        sums = fma(load(row + at), load(address_of(other) + at), sums)
    product = total(sums)
    for column in range(whole, len(other)):
        product += load_float(row + 4 * column) * other[column]
    return product
