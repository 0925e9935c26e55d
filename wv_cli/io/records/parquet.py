"""Parquet, by PyArrow. Only the columns that are asked for are read."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

from wv_cli.io.fields import Columnar, dotted_names, no_such_field, reach_or_none
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.runtime.errors import DataError, import_extra

_FEWEST_ROWS, _MOST_ROWS = 16, 4096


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
    elif arrow.types.is_binary(array.type) or arrow.types.is_large_binary(array.type):
        array = array.cast(arrow.large_string())
    values: list[Any] = array.to_pylist()
    if field == column:
        return values
    return [reach_or_none(value, field.removeprefix(f"{column}.")) for value in values]


def parquet_batches(file: IO[bytes], name: str, fields: Sequence[str]) -> Iterator[Columnar]:
    arrow, parquet = import_extra("pyarrow", "tables"), import_extra("pyarrow.parquet", "tables")
    try:
        # With a buffer, a row group is read a page at a time, however large it is.
        table = parquet.ParquetFile(
            file, buffer_size=BLOCK_CHARACTERS, pre_buffer=False, page_checksum_verification=True
        )
        outline = _outline(arrow.struct(list(table.schema_arrow)), arrow.types)
        columns = [_column_of(field, outline, name) for field in fields]
        done = 0
        for number in range(table.num_row_groups):
            group = table.metadata.row_group(number)
            rows = BLOCK_CHARACTERS * group.num_rows // max(group.total_byte_size, 1)
            for batch in table.iter_batches(
                min(max(rows, _FEWEST_ROWS), _MOST_ROWS),
                row_groups=[number],
                columns=list(dict.fromkeys(columns)),
                use_threads=False,
            ):
                values = [
                    _values(batch.column(column), column, field, arrow)
                    for column, field in zip(columns, fields, strict=True)
                ]
                yield Columnar(values, range(done + 1, done + len(batch) + 1), f"{name}, row")
                done += len(batch)
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise DataError(f"cannot read {name} as Parquet ({cause}); fetch it again") from error
