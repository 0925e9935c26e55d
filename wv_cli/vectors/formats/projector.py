"""Tab-separated numbers for TensorBoard's projector, with their labels in a second file."""

from typing import BinaryIO

from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.formats.decimals import decimal_rows
from wv_cli.vectors.formats.format import Format
from wv_cli.vectors.rows import dense, row_slices


def _write(vectors: Embedding, file: BinaryIO) -> None:
    for part in row_slices(len(vectors), vectors.matrix.shape[1], 1 << 15):
        file.write(b"\n".join(decimal_rows(dense(vectors.matrix[part]), b"\t")) + b"\n")


def _label(word: str) -> str:
    return word.replace("\t", "\\t")


FORMAT = Format(_write, unwritable="\n", six_decimals=True, labels=_label)
