"""Rows that are written as they come: the vectors of words, or of more texts than memory holds."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.machine import usable_cores
from wv_cli.base.threads import in_threads
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.formats.decimals import decimal_rows
from wv_cli.vectors.rows import dense, row_slices

_MOST_WRITERS = 4  # part of the work holds the GIL
_NUMBERS_PER_TASK = 1 << 16


class Batch(NamedTuple):
    names: Sequence[Any]  # words, or the ids of records: strings, numbers or None
    rows: NDArray[np.float32]


class Batches(NamedTuple):
    key: str | None  # the column of the names; None if they are not written
    size: int
    batches: Iterable[Batch]
    threads: int


def name_text(name: Any) -> str:
    return "" if name is None else str(name)


def batches_of(vectors: Embedding) -> Batches:
    count, size = vectors.matrix.shape
    batches = (
        Batch(vectors.words[part], dense(vectors.matrix[part])) for part in row_slices(count, size)
    )
    return Batches("word", int(size), batches, usable_cores())


def write_lines(
    rows: Batches, file: BinaryIO, separator: bytes, line: Callable[[Any, bytes], bytes]
) -> None:
    """`line` gets a name, and its numbers with six decimals and the separator between them."""

    def lines(batch: Batch) -> bytes:
        return b"".join(map(line, batch.names, decimal_rows(batch.rows, separator)))

    tasks = (
        Batch(batch.names[part], batch.rows[part])
        for batch in rows.batches
        for part in row_slices(len(batch.rows), rows.size, _NUMBERS_PER_TASK)
    )
    file.writelines(in_threads(lines, tasks, min(rows.threads, _MOST_WRITERS), in_order=True))
