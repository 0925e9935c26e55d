"""The safetensors container: a JSON header, then raw arrays.

The safetensors package copies every array that it reads or writes. Here arrays are mapped when
read and streamed when written, however they are strided.
"""

import json
import math
import mmap
import operator
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.rows import row_slices

Tensors = dict[str, NDArray[Any]]
Buffer = mmap.mmap | bytearray

_DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype("?"),
    "C64": np.dtype("<c8"),
    **{f"{kind}{8 * n}": np.dtype(f"<{kind.lower()}{n}") for kind in "IU" for n in (1, 2, 4, 8)},
    **{f"F{8 * n}": np.dtype(f"<f{n}") for n in (2, 4, 8)},
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_MAX_HEADER_BYTES = 100_000_000  # the format's own limit


def starts_like_tensors(head: bytes) -> bool:
    return head[8:10] == b'{"' and int.from_bytes(head[:8], "little") <= _MAX_HEADER_BYTES


def write_tensors(file: BinaryIO, tensors: Tensors, metadata: Mapping[str, str]) -> None:
    # The widest types come first, which aligns every array without gaps.
    names = sorted(tensors, key=lambda name: (-tensors[name].itemsize, name))
    header: dict[str, Any] = {"__metadata__": dict(metadata)}
    end = 0
    for name in names:
        array = tensors[name]
        start, end = end, end + array.nbytes
        dtype = _NAMES[array.dtype.newbyteorder("<")]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": (start, end)}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % 64)
    file.write(len(text).to_bytes(8, "little") + text)
    for name in names:
        array = np.atleast_1d(tensors[name])
        for part in row_slices(len(array), math.prod(array.shape[1:])):
            file.write(array[part].astype(array.dtype.newbyteorder("<"), copy=False).tobytes())


def read_header(buffer: Buffer) -> tuple[dict[str, Any], int]:
    """Return the header, and where the arrays start. Damage raises `ValueError`."""
    start = 8 + int.from_bytes(buffer[:8], "little")
    if start > len(buffer):
        raise ValueError("it ends inside its header")
    return json.loads(buffer[8:start]), start


def declared_length(header: Mapping[str, Any], start: int) -> int:
    ends = (entry["data_offsets"][1] for name, entry in header.items() if name != "__metadata__")
    return start + operator.index(max(ends))


def read_tensors(buffer: Buffer, header: Mapping[str, Any], start: int) -> Tensors:
    """Return views of the buffer's arrays, which must fill it exactly."""
    entries = {name: entry for name, entry in header.items() if name != "__metadata__"}
    if (declared := declared_length(header, start)) != len(buffer):
        held = len(buffer) if len(buffer) < declared else "more"
        raise ValueError(f"its header declares {declared} bytes and it holds {held}")
    tensors: Tensors = {}
    end = 0
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["data_offsets"]):
        dtype, shape = _DTYPES[entry["dtype"]], entry["shape"]
        cells = math.prod(int(length) for length in shape)
        if min(shape, default=0) < 0 or entry["data_offsets"] != [
            end,
            end + cells * dtype.itemsize,
        ]:
            raise ValueError(f"the array '{name}' does not fit its place")
        tensors[name] = np.frombuffer(buffer, dtype, cells, start + end).reshape(shape)
        end += tensors[name].nbytes
    return tensors
