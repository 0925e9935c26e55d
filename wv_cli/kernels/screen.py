"""One query's best rows by cosine, from a quarter of the bytes.

A unit row x is kept as int8 codes c with x = scale * c + e, and a unit query as int16. As
|q·e| ≤ |e|, their product gives an upper bound of the cosine. Only the few rows whose bound reaches
the k-th best cosine so far are then read in float32, so the answer is that of a whole search.

A block holds BLOCK rows, as (pairs of columns, rows, 2). Each lane then sums a row of its own.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import CACHE_LINE, address_of, load_float, prefetch_to_read
from wv_cli.kernels.simd import LANES, dot

BLOCK = 64
_LARGEST_CODE, _QUERY_LENGTH = 127, 32_000  # so that no sum overflows an int32
_AHEAD = 2048  # bytes

Floats = NDArray[np.float32]


@intrinsic
def _bound_block(
    _: Any, codes: Any, query: Any, pairs: Any, scales: Any, slack: Any, to: Any
) -> Any:
    """Write (codes · query + slack) * scale for each row of a block, and return the highest."""
    int8, int16, int32 = map(ir.IntType, (8, 16, 32))
    ints, floats = ir.VectorType(int32, LANES), ir.VectorType(ir.FloatType(), LANES)
    twice = ir.VectorType(int32, 2 * LANES)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        codes, query, pairs, scales, slack, to = values

        def pointer(address: Any, kind: Any, index: Any) -> Any:
            return builder.gep(builder.inttoptr(address, kind.as_pointer()), [index])

        def lanes(vector: Any, chosen: Any) -> Any:
            return builder.shuffle_vector(vector, vector, ir.Constant(ints, list(chosen)))

        def everywhere(value: Any, kind: Any) -> Any:
            return lanes(builder.insert_element(kind(None), value, int32(0)), [0] * LANES)

        def higher(x: Any, y: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", x, y), x, y)

        sums = [cgutils.alloca_once_value(builder, ints(None)) for _ in range(BLOCK // LANES)]
        with cgutils.for_range(builder, pairs) as loop:
            pair = everywhere(builder.load(pointer(query, int32, loop.index), align=2), ints)
            factors = builder.sext(builder.bitcast(pair, ir.VectorType(int16, 2 * LANES)), twice)
            start = builder.add(codes, builder.mul(loop.index, codes.type(2 * BLOCK)))
            for line in range(0, 2 * BLOCK, CACHE_LINE):
                ahead = builder.add(start, codes.type(_AHEAD + line))
                context.compile_internal(builder, _prefetch, types.none(types.int64), [ahead])
            for part, held in enumerate(sums):
                found = pointer(start, ir.VectorType(int8, 2 * LANES), int32(part))
                products = builder.mul(builder.sext(builder.load(found, align=1), twice), factors)
                # LLVM makes one instruction of the products and the sum of each two.
                both = builder.add(*(lanes(products, range(n, 2 * LANES, 2)) for n in (0, 1)))
                builder.store(builder.add(builder.load(held), both), held)
        highest = None
        for part, held in enumerate(sums):
            sum_ = builder.fadd(
                builder.sitofp(builder.load(held), floats), everywhere(slack, floats)
            )
            bounds = builder.fmul(sum_, builder.load(pointer(scales, floats, int32(part)), align=4))
            builder.store(bounds, pointer(to, floats, int32(part)), align=4)
            highest = bounds if highest is None else higher(highest, bounds)
        for level in range(1, LANES.bit_length()):
            highest = higher(highest, lanes(highest, (n ^ LANES >> level for n in range(LANES))))
        return builder.extract_element(highest, int32(0))

    address = types.int64
    return types.float32(address, address, address, address, types.float32, address), emit


def _prefetch(address: int) -> None:
    prefetch_to_read(address)


@kernel
def encode_rows(
    rows: int, row_bytes: int, size: int, factors: Floats, codes: NDArray[np.int8], scales: Floats
) -> float:
    """Fill the codes and scales of rows times their factors. A factor of 0 leaves both zero.

    Returns the most by which a product of codes and a query's can fall short of the true one.
    """
    slack = 0.0
    for row in range(len(factors)):
        start, largest = rows + row * row_bytes, 0.0
        for column in range(size if factors[row] else 0):
            largest = max(largest, abs(load_float(start + 4 * column)))
        if largest == 0:
            continue
        per_unit, lost, kept = _LARGEST_CODE / largest, 0.0, 0.0
        block, member = np.uint64(row // BLOCK), np.uint64(row % BLOCK)
        for column in range(size):
            exact = load_float(start + 4 * column) * per_unit
            code = math.floor(exact + 0.5)
            codes[block, np.uint64(column >> 1), member, np.uint64(column & 1)] = np.int8(code)
            lost, kept = lost + (exact - code) ** 2, kept + code**2
        scales[row] = factors[row] / per_unit / _QUERY_LENGTH
        # The second term covers the query's rounding, and that of float32 several times over.
        slack = max(slack, _QUERY_LENGTH * math.sqrt(lost) + math.sqrt(kept * size))
    return slack


@kernel
def bound_cosines(
    codes: NDArray[np.int8],
    scales: Floats,
    slack: float,
    query: Floats,
    first: int,
    stop: int,
    bounds: Floats,
    rounded: NDArray[np.int16],
) -> float:
    """For these blocks, fill in each row's bound, and after all rows each block's highest.

    The bounds are for the query at length 1, and its true length is returned.
    """
    square, pairs = 0.0, codes.shape[1]
    for value in query:
        square += np.float64(value) ** 2
    length = math.sqrt(square)
    factor, rounded[-1] = _QUERY_LENGTH / length if length else 0.0, 0
    for column in range(len(query)):
        rounded[column] = math.floor(query[column] * factor + 0.5)
    for block in range(first, stop):
        bounds[np.uint64(len(scales) + block)] = _bound_block(
            address_of(codes) + block * codes.strides[0],
            address_of(rounded),
            pairs,
            address_of(scales) + 4 * BLOCK * block,
            np.float32(slack),
            address_of(bounds) + 4 * BLOCK * block,
        )
    return length


@helper
def _insert(places: Any, scores: Any, place: int, score: Any) -> None:
    """Keep the best first, and of equal scores the earlier place."""
    at = len(scores)
    while at and (score > scores[at - 1] or (score == scores[at - 1] and place < places[at - 1])):
        at -= 1
        if at + 1 < len(scores):
            places[at + 1], scores[at + 1] = places[at], scores[at]
    if at < len(scores):
        places[at], scores[at] = place, score


@kernel
def best_rows(
    rows: int,
    row_bytes: int,
    factors: Floats,
    query: Floats,
    length: float,
    bounds: Floats,
    excluded: NDArray[np.intp],
    places: NDArray[np.intp],
    scores: Floats,
) -> None:
    """Fill in the best rows and their float32 scores, or -inf where there are too few."""
    blocks = len(bounds) // (BLOCK + 1)
    highest = bounds[blocks * BLOCK :]
    for row in excluded:
        bounds[row], block = np.nan, row // BLOCK  # which passes no test below
        highest[block] = -np.inf
        for other in range(block * BLOCK, block * BLOCK + BLOCK):
            if bounds[other] > highest[block]:
                highest[block] = bounds[other]
    places[:], scores[:] = 0, -np.inf
    for block in range(blocks):
        if highest[block] > scores[-1]:
            _insert(places, scores, 0, highest[block])
    # Enough rows reach this bound to fill the list, and their scores then rule out most others.
    promising, scores[:] = scores[-1], -np.inf
    for low, high in ((promising, np.float32(np.inf)), (np.float32(-np.inf), promising)):
        for block in range(blocks):
            if highest[block] < low or highest[block] * length < scores[-1]:
                continue
            for row in range(block * BLOCK, min(block * BLOCK + BLOCK, len(factors))):
                bound = bounds[np.uint64(row)]
                if bound * length >= scores[-1] and low <= bound < high and factors[row]:
                    _insert(places, scores, row, dot(rows + row * row_bytes, query) * factors[row])
