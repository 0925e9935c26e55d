"""A NumPy matrix, with its words in a second file."""

import io
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from wv_cli.formats.format import MAX_SIZE, Batches, Format, VectorFile, write_float32
from wv_cli.formats.parsing.collector import Collector
from wv_cli.formats.parsing.layout import VectorLayout
from wv_cli.io.output import start_writeback
from wv_cli.runtime.errors import DataError
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import row_slices


def _write_header(file: BinaryIO, count: int, size: int) -> None:
    header = {"descr": "<f4", "fortran_order": False, "shape": (int(count), int(size))}
    np.lib.format.write_array_header_1_0(file, header)


def _write(vectors: Model, file: BinaryIO) -> None:
    _write_header(file, *vectors.matrix.shape)
    write_float32(file, vectors.matrix)


def _write_batches(rows: Batches, file: BinaryIO) -> None:
    """NumPy leaves room in the header for any number of rows, so it can be filled in last."""
    _write_header(file, count := 0, rows.size)
    for batch in rows.batches:
        start = file.tell()
        write_float32(file, batch.rows)
        start_writeback(file, start)
        count += len(batch.rows)
    file.seek(0)
    _write_header(file, count, rows.size)


def _read(file: VectorFile) -> Model | None:
    if not file.head.startswith(b"\x93NUMPY"):
        return None
    if (words := file.listed_words()) is None:
        raise DataError(
            f"{file.name} is not a vector file: it is a NumPy matrix, and needs its words beside "
            "it, in NAME.words (`wv embed` writes them with --id)"
        )
    try:
        is_old = np.lib.format.read_magic(head := io.BytesIO(file.head)) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_old else np.lib.format.read_array_header_2_0
        )
        (count, size), by_columns, dtype = read_header(head)
        if dtype.kind not in "fiu" or count != len(words) or not 0 < size <= MAX_SIZE:
            raise ValueError(f"it is {count} x {size} of {dtype}, and there are {len(words)} words")
        numbers = np.frombuffer(
            file.whole(head.tell() + count * size * dtype.itemsize + 1), dtype, offset=head.tell()
        )
        matrix = numbers.reshape((count, size), order="F" if by_columns else "C")
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise DataError(
            f"{file.name} is not a matrix with a row for each word in its .words file ({error})"
        ) from error
    rows = Collector(file, VectorLayout(False, 0, size, count))
    for part in row_slices(count, size):
        with np.errstate(over="ignore"):  # the collector refuses the inf, by its row
            rows.add(words[part], matrix[part].astype(np.float32))
    return rows.finish(cut=False)


FORMAT = Format(_write, _read, unwritable="\n", labels=str, write_batches=_write_batches)
