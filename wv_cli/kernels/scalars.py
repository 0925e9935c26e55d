"""Scalar operations that Numba lacks: raw loads, bit counts, prefetch and random numbers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wv_cli.kernels.jit import helper

CACHE_LINE = 64
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@intrinsic
def address_of(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), emit


@intrinsic
def load_uint64(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], ir.IntType(64).as_pointer()), align=1)

    return types.uint64(types.int64), emit


@intrinsic
def store_uint64(_: Any, address: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], ir.IntType(64).as_pointer()), align=1)

    return types.none(types.int64, types.uint64), emit


@intrinsic
def load_address(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], ir.IntType(64).as_pointer()))

    return types.int64(types.int64), emit


@intrinsic
def store_address(_: Any, address: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], ir.IntType(64).as_pointer()))

    return types.none(types.int64, types.int64), emit


@intrinsic
def load_float(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], ir.FloatType().as_pointer()), align=1)

    return types.float32(types.int64), emit


@intrinsic
def store_float(_: Any, address: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], ir.FloatType().as_pointer()))

    return types.none(types.int64, types.float32), emit


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.uint64), emit


@intrinsic
def count_ones(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


def _prefetcher(for_writing: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        hints = map(int32, (int(for_writing), 3, 1))
        builder.call(function, [builder.inttoptr(values[0], pointer), *hints])

    return intrinsic(lambda _, address: (types.none(types.int64), emit))


# Each starts to fetch a cache line; any address is safe. The first takes it from other cores.
prefetch, prefetch_to_read = _prefetcher(True), _prefetcher(False)


@helper
def prefetch_ahead(address: int) -> None:
    """For an array that is read in order, but too slowly for the CPU to notice."""
    prefetch_to_read(address + 2 * CACHE_LINE)


@helper
def random_bits(key: Any, index: Any) -> Any:
    """Return number `index` of the SplitMix64 stream `key`.

    No state is carried from draw to draw, so a choice is the same whichever thread makes it,
    and a checkpoint needs only its position.
    """
    bits = np.uint64(key) + np.uint64(index + 1) * _GOLDEN_RATIO
    bits = (bits ^ (bits >> np.uint64(30))) * _MIXERS[0]
    bits = (bits ^ (bits >> np.uint64(27))) * _MIXERS[1]
    return bits ^ (bits >> np.uint64(31))


@helper
def below(bits: Any, limit: Any) -> Any:
    """Return a uniform integer in [0, limit), from the upper half of 64 random bits."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))
