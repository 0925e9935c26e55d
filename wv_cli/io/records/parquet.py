"""Parquet, by PyArrow. Only the columns that are asked for are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from wv_cli.io.fields import Columnar, dotted_names, no_such_field, reach_or_none
from wv_cli.io.opening import BLOCK_CHARACTERS, seekable
from wv_cli.io.records.partitions import stored_fields, with_folder_fields
from wv_cli.io.records.values import as_unicode
from wv_cli.runtime.errors import DataError, import_extra
from wv_cli.settings.reading import TextOptions

_FEW_ROWS, _MOST_ROWS = 32, 4096
_WORST_CASE_BLOCKS = 4  # in a batch whose every value is the longest


def _outline(kind: Any, types: Any) -> Any:
    """A value of the type's shape, in which names can be looked up."""
    if types.is_struct(kind):
        return {each.name: _outline(each.type, types) for each in kind}
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    return [_outline(kind.value_type, types)] if is_list else True


def _column_of(field: str, outline: dict[str, Any], name: str) -> str:
    at_first = ".".join("0" if step.isdecimal() else step for step in field.split("."))
    for column, shape in outline.items():
        if field == column or (
            field.startswith(f"{column}.")
            and any(reach_or_none({column: shape}, each) for each in (field, at_first))
        ):
            return column
    raise no_such_field(name, field, list(dotted_names(outline)))


def _values(array: Any, column: str, field: str, arrow: Any) -> list[Any]:
    # As text, times need neither pandas nor a database of time zones in Python.
    if arrow.types.is_timestamp(array.type) or arrow.types.is_date(array.type):
        array = array.cast(arrow.string())
    try:
        values: list[Any] = array.to_pylist()
    except UnicodeError:  # the column's type promised UTF-8
        values = array.cast(arrow.large_binary()).to_pylist()
    if field == column:
        return values
    return [reach_or_none(value, field.removeprefix(f"{column}.")) for value in values]


def _dictionaries(array: Any) -> Iterator[Any]:
    if hasattr(array, "dictionary"):
        yield array.dictionary
    elif hasattr(array, "values"):
        yield from _dictionaries(array.values)
    elif hasattr(array, "flatten"):
        for inner in array.flatten():
            yield from _dictionaries(inner)


def _longest_entry(coded: Any, number: int, path: str) -> int:
    """In a column's dictionary, which comes whole with the first value that uses it."""
    length = import_extra("pyarrow.compute", "tables").binary_length
    for batch in coded.iter_batches(_FEW_ROWS, [number], [path], use_threads=False):
        if found := [each for each in _dictionaries(batch.column(0)) if len(each)]:
            return max(int(length(each).to_numpy().max()) for each in found)
    return 0


def _rows_per_batch(coded: Any, number: int, columns: list[str]) -> int:
    """By their decoded size: a value that is stored once may stand in every row."""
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


def _batches(
    file: IO[bytes], name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[Columnar]:
    arrow, parquet = import_extra("pyarrow", "tables"), import_extra("pyarrow.parquet", "tables")
    # With a buffer, a row group is read a page at a time, however large it is.
    opened = partial(parquet.ParquetFile, file, buffer_size=BLOCK_CHARACTERS, pre_buffer=False)
    table = opened(page_checksum_verification=True)
    strings = [each.path for each in table.schema if each.physical_type == "BYTE_ARRAY"]
    coded = opened(metadata=table.metadata, read_dictionary=strings)
    outline = _outline(arrow.struct(list(table.schema_arrow)), arrow.types)
    own = stored_fields(name, fields, outline.__contains__)
    columns = [_column_of(field, outline, name) for field in own]
    distinct, done = list(dict.fromkeys(columns)), 0
    decode = partial(as_unicode, errors=options.errors, encoding=options.encoding)
    for number in range(table.num_row_groups):
        rows = _rows_per_batch(coded, number, distinct)
        for batch in table.iter_batches(rows, [number], distinct, use_threads=False):
            values = [
                _values(batch.column(column), column, field, arrow)
                for column, field in zip(columns, own, strict=True)
            ]
            found = Columnar(values, range(done + 1, done + len(batch) + 1), f"{name}, row")
            for at, (column, field) in enumerate(zip(columns, own, strict=True)):
                if "binary" in str(batch.column(column).type) or bytes in map(type, values[at]):
                    values[at] = found.converted(at, field, decode)
            yield with_folder_fields(found, name, own, fields)
            done += len(batch)


@contextmanager
def blaming_parquet(name: str) -> Iterator[None]:
    arrow = import_extra("pyarrow", "tables")
    try:
        yield
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise DataError(f"cannot read {name} as Parquet ({cause}); fetch it again") from error


def parquet_batches(
    stream: IO[bytes], name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[Columnar]:
    with seekable(stream, options.temp_dir) as file, blaming_parquet(name):
        yield from _batches(file, name, fields, options)
