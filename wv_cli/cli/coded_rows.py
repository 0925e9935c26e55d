"""Very many rows whose cells come from short lists. Each distinct cell is formatted once."""

import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.cli.rows import (
    Cell,
    cell_bytes,
    print_rows,
    row_format,
    write_parquet_tables,
    write_rows,
)
from wv_cli.io.output import open_output
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.kernels.pieces import OVERRUN, join_pieces
from wv_cli.runtime.workers import in_threads

Codes = Sequence[NDArray[np.int32]]  # for each column, the places of a batch's cells in its list
_OPENING_BETWEEN_CLOSING = {"jsonl": (b"{", b", ", b"}\n"), "csv": (b"", b",", b"\n")}


class _Pieces:
    """The bytes of every column's cells, each with what stands around it in a line."""

    def __init__(self, columns: dict[str, Sequence[Cell]], format: str | None) -> None:
        opening, between, closing = _OPENING_BETWEEN_CLOSING.get(format or "", (b"", b"\t", b"\n"))
        texts, lengths = [], []
        for place, (name, cells) in enumerate(columns.items(), 1):
            before, after = opening * (place == 1), closing if place == len(columns) else between
            own = cell_bytes(name, cells, format)
            texts += [before, (after + before).join(own), after]
            lengths.append(np.fromiter(map(len, own), np.int64, len(own)) + len(before + after))
        self._data = np.frombuffer(b"".join([*texts, bytes(OVERRUN)]), np.uint8)
        self._lengths = np.concatenate(lengths)
        self._edges = np.append(0, self._lengths.cumsum())
        self._firsts = np.cumsum([0, *map(len, lengths[:-1])]).tolist()

    def lines(self, codes: Codes) -> NDArray[np.uint8]:
        chosen = np.empty((len(codes[0]), len(codes)), np.intp)
        for place, first in enumerate(self._firsts):
            np.add(codes[place], first, out=chosen[:, place])
        text = np.empty(self._lengths.take(chosen).sum() + OVERRUN, np.uint8)
        join_pieces(self._data, self._edges, chosen.ravel(), text)
        return text[:-OVERRUN]


def _write_parquet(
    columns: dict[str, Sequence[Cell]], batches: Iterable[Codes], file: BinaryIO
) -> None:
    import pyarrow as arrow

    def tables() -> Iterable[Any]:
        lists = [arrow.array(list(cells)) for cells in columns.values()]
        for codes in batches:
            yield arrow.table(list(map(arrow.Array.take, lists, codes)), names=list(columns))

    write_parquet_tables(tables(), arrow.table({name: [] for name in columns}), file)


def print_coded_rows(
    columns: dict[str, Sequence[Cell]],
    batches: Iterable[Codes],
    as_json: bool,
    output: str,
    threads: int,
) -> None:
    """Write what `print_rows` would. `columns` has the list of each."""
    format = row_format(output, as_json)
    if output == STANDARD_STREAM and not format and sys.stdout.isatty():
        lists = [np.array(cells, object) for cells in columns.values()]
        rows = (zip(*map(np.take, lists, codes), strict=True) for codes in batches)
        print_rows(list(columns), chain.from_iterable(rows))
        return
    with open_output(output) as file:
        if format == "parquet":
            _write_parquet(columns, batches, file)
            return
        write_rows(list(columns), [], file, format)  # the header, if there is one
        for text in in_threads(_Pieces(columns, format).lines, batches, threads, in_order=True):
            file.write(text.data)
