"""Joining very many short pieces of text."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.scalars import address_of, load_uint64, store_uint64

OVERRUN = 16  # bytes that are needed past the end of the data, and of the output


@kernel
def join_pieces(
    data: NDArray[np.uint8],
    edges: NDArray[np.int64],
    chosen: NDArray[np.intp],
    out: NDArray[np.uint8],
) -> None:
    """Piece i is data[edges[i]:edges[i + 1]]. Most need only one copy of a fixed size."""
    target = address_of(out)
    for piece in chosen:
        source = address_of(data) + edges[np.uint64(piece)]
        length, done = edges[np.uint64(piece + 1)] - edges[np.uint64(piece)], 0
        while done < length:
            store_uint64(target + done, load_uint64(source + done))
            store_uint64(target + done + 8, load_uint64(source + done + 8))
            done += OVERRUN
        target += length
