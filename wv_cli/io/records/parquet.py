"""Parquet, by PyArrow. Only the columns that are asked for are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import numpy as np

from wv_cli.io.fields import dotted_names, no_such_field, step_into_object
from wv_cli.io.opening import BLOCK_CHARACTERS, seekable
from wv_cli.io.records.batch import PARQUET, ParseJob, RecordBatch, StoredRecords
from wv_cli.io.records.column import Column, Flags, arrow_column, is_valid, numbers_of
from wv_cli.io.records.partitions import stored_fields
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

_FEW_ROWS, _MOST_ROWS = 32, 1 << 16
_WORST_CASE_BLOCKS = 16  # in a batch whose every value is the longest
_LAST_MICROSECOND_IN_NANOSECONDS = (2**63 - 1) // 1000


def _outline(kind: Any) -> Any:
    """Return a value of the type's shape, whose names can be listed."""
    from pyarrow import types

    if types.is_struct(kind):
        return {each.name: _outline(each.type) for each in kind}
    return [_outline(kind.value_type)] if hasattr(kind, "value_field") else True


def _lacks(field: str, schema: Any, name: str) -> DataError:
    outline = {each.name: _outline(each.type) for each in schema}
    return no_such_field(name, field, list(dotted_names(outline)))


def _dictionaries(array: Any) -> Iterator[Any]:
    if hasattr(array, "dictionary"):
        yield array.dictionary
    elif hasattr(array, "values"):
        yield from _dictionaries(array.values)
    elif hasattr(array, "flatten"):
        for inner in array.flatten():
            yield from _dictionaries(inner)


def _longest_entry(coded: Any, number: int, path: str) -> int:
    """Measure a column's dictionary, which comes whole with the first value that uses it."""
    for batch in coded.iter_batches(_FEW_ROWS, [number], [path], use_threads=False):
        if found := [each for each in _dictionaries(batch.column(0)) if len(each)]:
            kinds = (np.int64 if "large" in str(each.type) else np.int32 for each in found)
            edges = (numbers_of(each, kind, 1) for each, kind in zip(found, kinds, strict=True))
            return max(int(np.diff(each).max()) for each in edges)
    return 0


def _rows_per_batch(coded: Any, number: int, columns: list[str]) -> int:
    """Go by their decoded size, since a value that is stored once may stand in every row."""
    group = coded.metadata.row_group(number)
    size, most = 1, _MOST_ROWS
    for chunk in map(group.column, range(group.num_columns)):
        if f"{chunk.path_in_schema}.".startswith(tuple(f"{column}." for column in columns)):
            size += chunk.total_uncompressed_size
            if "DELTA_BYTE_ARRAY" in chunk.encodings:  # nothing says how much is repeated
                most = _FEW_ROWS
            elif chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
                longest = _longest_entry(coded, number, chunk.path_in_schema)
                size += chunk.num_values * longest // _WORST_CASE_BLOCKS
    return int(min(max(BLOCK_CHARACTERS * group.num_rows // size, 1), most))


def _times_in(table: Any, path: str) -> Iterator[Any]:
    for batch in table.iter_batches(columns=[path], use_threads=False):
        array = batch.column(0)
        while not str(array.type).startswith("timestamp"):
            array = inner[0] if isinstance(inner := array.flatten(), list) else inner
        yield numbers_of(array, np.int64)[is_valid(array)]


def _unit_of_int96(opened: Any, name: str) -> str:
    """Return a unit that holds all of a file's INT96 times. Nanoseconds end in the year 2262."""
    coarse, fine = (opened(coerce_int96_timestamp_unit=unit) for unit in ("us", "ns"))
    is_far = is_fine = False
    for path in (each.path for each in coarse.schema if each.physical_type == "INT96"):
        for micros, nanos in zip(_times_in(coarse, path), _times_in(fine, path), strict=True):
            is_near = np.abs(micros) <= _LAST_MICROSECOND_IN_NANOSECONDS
            is_far |= not is_near.all()
            is_fine |= bool((micros[is_near] * 1000 != nanos[is_near]).any())
    if is_far and is_fine:
        raise DataError(
            f"{name} has INT96 times with nanoseconds, and others beyond the years 1677 to 2262, "
            "so its rows cannot be copied unchanged; save the times in microseconds"
        )
    return "ns" if is_fine else "us"


def _writer_options(table: Any) -> dict[str, Any]:
    """Return those that store an output as this file is stored."""
    kinds = {each.physical_type for each in table.schema if "Timestamp" in str(each.logical_type)}
    has_int96 = any(each.physical_type == "INT96" for each in table.schema)
    codec = table.metadata.row_group(0).column(0).compression if table.num_row_groups else "SNAPPY"
    return {
        "use_deprecated_int96_timestamps": has_int96 and "INT64" not in kinds,
        "compression": "NONE" if codec == "UNCOMPRESSED" else codec,
    }


def _stored(rows: Any, name: str, writer_options: dict[str, Any]) -> StoredRecords:
    import pyarrow

    table = pyarrow.Table.from_batches([rows])

    def select(is_kept: Flags) -> Any:
        # Slices serve for every type, while `filter` lacks some, such as string_view.
        edges = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2)
        runs = [table[start:stop] for start, stop in edges.tolist()]
        return pyarrow.concat_tables([table[:0], *runs]).combine_chunks()

    return StoredRecords(
        name, PARQUET, len(rows), select, columns=table.schema, header=writer_options
    )


def _column(rows: Any, field: str, schema: Any, name: str) -> Column:
    try:
        key, rest = step_into_object(field, rows.schema.names)
        column = arrow_column(rows.column(key), rest)
    except KeyError:
        raise _lacks(field, schema, name) from None
    try:
        column.values.validate(full=True)
    except ValueError:  # The column's type promised UTF-8.
        return column._replace(values=column.values.cast("large_binary"))
    return column


def _batch(
    rows: Any, first: int, fields: Sequence[str], schema: Any, name: str, written_as: Any
) -> RecordBatch:
    stored = written_as and _stored(rows, name, written_as)
    batch = RecordBatch({}, range(first, first + max(len(rows), 1)), f"{name}, row", stored)
    for field in fields:
        with batch.naming(field):
            batch.columns[field] = _column(rows, field, schema, name)
    return batch._replace(numbers=batch.numbers[: len(rows)])


def _jobs(
    file: IO[bytes], name: str, fields: Sequence[str], threads: int, keeps_stored: bool
) -> Iterator[ParseJob]:
    import pyarrow.parquet

    # With a buffer, a row group is read a page at a time, however large it is.
    opened = partial(
        pyarrow.parquet.ParquetFile, file, buffer_size=BLOCK_CHARACTERS, pre_buffer=False
    )
    unit = _unit_of_int96(opened, name) if keeps_stored else "us"
    table = opened(page_checksum_verification=True, coerce_int96_timestamp_unit=unit)
    strings = [each.path for each in table.schema if each.physical_type == "BYTE_ARRAY"]
    coded, schema = opened(metadata=table.metadata, read_dictionary=strings), table.schema_arrow
    own, wanted = stored_fields(name, fields, schema.names.__contains__), []
    for field in own:
        try:
            wanted.append(step_into_object(field, schema.names)[0])
        except KeyError:
            raise _lacks(field, schema, name) from None
    wanted = schema.names if keeps_stored else list(dict.fromkeys(wanted))
    written_as, first = _writer_options(table) if keeps_stored else None, 1
    for number in range(table.num_row_groups):
        size, in_threads = _rows_per_batch(coded, number, wanted), threads > 2
        for rows in table.iter_batches(size, [number], wanted, use_threads=in_threads):
            yield partial(_batch, rows, first, own, schema, name, written_as)
            first += len(rows)
    if first == 1 and keeps_stored:  # A filter's output still has the columns.
        nothing = pyarrow.record_batch(
            [pyarrow.nulls(0, each.type) for each in schema], schema=schema
        )
        yield partial(_batch, nothing, first, own, schema, name, written_as)


@contextmanager
def _wrap_parquet_errors(name: str) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise DataError(f"cannot read {name} as Parquet ({cause}); fetch it again") from error


def codec_of(stream: IO[bytes], name: str, options: TextOptions) -> str:
    import pyarrow.parquet

    with seekable(stream, options.temp_dir) as file, _wrap_parquet_errors(name):
        return str(_writer_options(pyarrow.parquet.ParquetFile(file))["compression"])


def parquet_jobs(
    stream: IO[bytes], name: str, fields: Sequence[str], options: TextOptions, keeps_stored: bool
) -> Iterator[ParseJob]:
    with seekable(stream, options.temp_dir) as file, _wrap_parquet_errors(name):
        yield from _jobs(file, name, fields, options.threads, keeps_stored)
