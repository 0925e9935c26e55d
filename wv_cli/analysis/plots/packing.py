"""Vectors made small enough for a page, which needs them for analogies."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.plots.layout import Part
from wv_cli.vectors.rows import Floats, dense

# An analogy's score is off by 0.7 steps, as a standard deviation.
_FINEST_STEP, _COARSEST_STEP = 2.0**-14, 0.03
_MOST_DIMENSIONS = 2048


class Packed(NamedTuple):
    data: bytes
    step: float


def _principal_coordinates(part: Part, words: int) -> Floats:
    """Return (dimensions, words) with the same cosines.

    The later dimensions are small, and pack well.
    """
    units = part.units
    if units.shape[0] < units.shape[1]:
        squares, axes = np.linalg.eigh(dense(units @ units.T).astype(np.float64))
        turned = axes * np.sqrt(squares.clip(0))
    else:
        turned = units @ np.linalg.eigh(dense(units.T @ units).astype(np.float64))[1]
    columns = np.zeros((turned.shape[1], words), np.float32)
    columns[:, part.places] = turned.T
    return columns


def _deflated(columns: Floats, step: float) -> bytes:
    """Pack whole steps, with the sign in the lowest bit: all low bytes, and then all high ones."""
    steps: NDArray[np.int16] = np.rint(columns / step).astype(np.int16).ravel()
    zigzag = ((steps << 1) ^ (steps >> 15)).astype("<u2")
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # noise has no repeats to look for
    return packer.compress(zigzag.view(np.uint8).reshape(-1, 2).T.tobytes()) + packer.flush()


def _in_finest_steps(tables: Sequence[Floats], room: float) -> list[Packed] | None:
    step, numbers = _FINEST_STEP, sum(table.size for table in tables)
    while step <= _COARSEST_STEP:
        packed = [Packed(_deflated(table, step), step) for table in tables]
        if (excess := sum(len(each.data) for each in packed) - room) <= 0:
            return packed
        step *= 2 ** min(max(0.8 * 8 * excess / numbers, 0.1), 4)  # doubling it saves about a bit
    return None


def packed_vectors(parts: Sequence[Part], words: int, room: float) -> list[Packed | None]:
    """Return each model's vectors, in `room` bytes altogether.

    If not all fit, the later are left out.
    """
    tables = {
        number: _principal_coordinates(part, words)
        for number, part in enumerate(parts)
        if min(part.model.matrix.shape) <= _MOST_DIMENSIONS
    }
    while (packed := _in_finest_steps(list(tables.values()), max(room, 0))) is None:
        tables.popitem()
    by_number = dict(zip(tables, packed, strict=True))
    return [by_number.get(number) for number in range(len(parts))]
