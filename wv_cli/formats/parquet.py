"""Parquet: a column of words and one of float32 lists. A column for each number is read too."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import Batches, VectorFile, streamed_format
from wv_cli.formats.parsing.collector import Collector
from wv_cli.formats.parsing.layout import VectorLayout, check_dimensions, check_shape, column_for
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.vectors.model import Model

_BYTES_PER_GROUP = 1 << 24
_ROWS_PER_READ = 1 << 11


def _libraries() -> tuple[Any, Any]:
    import pyarrow.parquet  # Other formats do without it.

    return pyarrow, pyarrow.parquet


def _groups(rows: Batches) -> Iterator[tuple[list[Any], NDArray[np.float32]]]:
    """Yield at least one group, so that a file without rows has its columns."""
    names: list[Any] = []
    parts = [none := np.empty((0, rows.size), np.float32)]
    for batch in rows.batches:
        if 4 * len(names) * rows.size >= _BYTES_PER_GROUP:
            yield names, np.concatenate(parts)
            names, parts = [], [none]
        names += batch.names
        parts.append(batch.rows)
    yield names, np.concatenate(parts)


def _table(key: str | None, names: list[Any], matrix: NDArray[np.float32], first: Any) -> Any:
    """The names are numbers if those of the `first` table were, and else text."""
    arrow = _libraries()[0]
    vectors = arrow.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
    if key is None:
        return arrow.table({"vector": vectors})
    fit = all(name is None or (type(name) is int and abs(name) < 2**63) for name in names)
    if first[key].type == arrow.string() if first else not (fit and int in map(type, names)):
        column = arrow.array([None if name is None else str(name) for name in names], "string")
    elif fit:
        column = arrow.array(names, "int64")
    else:
        raise DataError(
            "the first ids are whole numbers and later ones are not, but a Parquet column has "
            "one type; make them all text, or write another format"
        )
    return arrow.table({key: column, "vector": vectors})


def _write(rows: Batches, file: BinaryIO) -> None:
    groups = _groups(rows)
    first = _table(rows.key, *next(groups), None)
    with _libraries()[1].ParquetWriter(file, first.schema, use_dictionary=False) as writer:
        writer.write_table(first)
        for group in groups:
            writer.write_table(_table(rows.key, *group, first))


def _chosen_columns(schema: Any, file: VectorFile) -> tuple[str, list[str]]:
    """Return the column of the words, and those of the numbers."""
    types, name = _libraries()[0].types, file.name
    names, lists, floats = [], [], []
    for column in schema:
        inner = getattr(column.type, "value_type", column.type)  # of a list or a dictionary
        if types.is_nested(column.type):
            if types.is_floating(inner):
                lists.append(column.name)
        elif types.is_floating(inner):
            floats.append(column.name)
        elif types.is_integer(inner) or "string" in str(inner):
            names.append(column.name)
    numbers = [column_for("vector", lists, name)] if lists or len(floats) < 2 else floats
    check_dimensions(numbers, name)
    word = column_for("word", names, name)
    if others := [each for each in schema.names if each != word and each not in numbers]:
        file.left_out = f"the columns {some_of(others)}"
        log.info(f"{name}: the words are in '{word}'; skipped {file.left_out}")
    return word, numbers


def _matrix(batch: Any, numbers: list[str], rows: Collector) -> NDArray[Any]:
    """A missing number becomes nan, which the collector refuses."""
    if len(numbers) > 1:
        return np.column_stack([batch[name].to_numpy(zero_copy_only=False) for name in numbers])
    lists = batch[numbers[0]]
    sizes = lists.value_lengths().fill_null(0)
    if len(wrong := np.flatnonzero(sizes.to_numpy() != rows.size)):
        raise DataError(
            f"{rows.place(int(wrong[0]))} has {sizes[wrong[0]]} numbers, not {rows.size}; "
            "mend or remove the row"
        )
    return np.reshape(lists.flatten().to_numpy(zero_copy_only=False), (-1, rows.size))


def _collected(table: Any, file: VectorFile) -> Model:
    word, numbers = _chosen_columns(table.schema_arrow, file)
    rows = None
    for batch in table.iter_batches(_ROWS_PER_READ, columns=[word, *numbers]):
        if rows is None:
            size = len(numbers) if len(numbers) > 1 else len(batch[numbers[0]][0].as_py() or ())
            check_shape(file.name, table.metadata.num_rows, size)
            rows = Collector(file, VectorLayout(False, 0, size, table.metadata.num_rows))
        if None in (words := batch[word].to_pylist()):
            raise DataError(f"{rows.place(words.index(None))} has no word; mend or remove the row")
        with np.errstate(over="ignore"):  # the collector refuses the inf, by its row
            rows.add(list(map(str, words)), _matrix(batch, numbers, rows).astype(np.float32))
        if rows.satisfied:
            break
    return (rows or Collector(file, VectorLayout(False, 0, 1))).finish(cut=False)


def _read(file: VectorFile) -> Model | None:
    if not file.head.startswith(b"PAR1\x15"):
        return None
    arrow, parquet = _libraries()
    # Its table of contents is at the end, so a pipe has to be read whole.
    content = file.whole(file.length) if file.length else b"".join(file.blocks())
    if re.search(rb"\0PAR1PAR1\x15", content):  # the last table of contents would misread them
        raise DataError(f"{file.name} is several Parquet files run together; read each by itself")
    try:
        return _collected(parquet.ParquetFile(arrow.BufferReader(content)), file)
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        raise DataError(
            f"the Parquet file {file.name} is damaged or cut short ({error}); fetch it again"
        ) from error


FORMAT = streamed_format(_write, _read, only_utf8=True, check_installed=_libraries)
