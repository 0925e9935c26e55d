"""A NumPy matrix, with its words in a second file."""

from typing import BinaryIO

import numpy as np

from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.formats.format import Format
from wv_cli.vectors.rows import dense, row_slices


def _write(vectors: Embedding, file: BinaryIO) -> None:
    shape = tuple(map(int, vectors.matrix.shape))
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for part in row_slices(shape[0], shape[1]):
        file.write(dense(vectors.matrix[part]).astype("<f4", copy=False).tobytes())


FORMAT = Format(_write, unwritable="\n", labels=str)
