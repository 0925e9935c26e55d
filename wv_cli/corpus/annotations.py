"""Adding fields to records as their file has them. No field that is there is ever replaced."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from wv_cli.io.decoding import word_bytes
from wv_cli.io.records.batch import JSON, JSON_ARRAY, PARQUET, TABLE, StoredRecords
from wv_cli.io.records.json_records import DECODER
from wv_cli.runtime.errors import DataError

Columns = Sequence[list[Any]]  # for each new field, a value or None for each record
# Spark and Avro keep a schema of their own, which would hide new columns from them.
_FOREIGN_SCHEMAS = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema")
_SHORT_ESCAPES = dict(zip('"\\/\b\f\n\r\t', '"\\/bfnrt', strict=True))


class NewField(NamedTuple):
    name: str
    kind: type  # str or float
    joined_by: str | None = None  # Its values are lists, which a table's cell joins by this.


def refuse_existing(fields: Sequence[NewField], names: Iterable[str], file_name: str) -> None:
    if taken := sorted({field.name for field in fields}.intersection(names)):
        raise DataError(
            f"{file_name} has a field '{taken[0]}' already; give `annotate` another name"
        )


def _whole_characters(text: str) -> str:
    """A model of fastText's takes stray bytes, which no record may get."""
    return text if text.isascii() else word_bytes(text).decode("utf-8", "replace")


def _number(value: float) -> str:
    return f"{value:.6f}"


@cache
def _key_pattern(names: tuple[str, ...], encoding: str) -> re.Pattern[bytes]:
    """Match these keys at any depth, however they are escaped."""

    def spellings(character: str) -> bytes:
        digits = character.encode("utf-16-be", "replace").hex(" ", 2).split()
        forms = [re.escape(character.encode(encoding, "replace"))]
        forms.append("".join(rf"\\u(?i:{each})" for each in digits).encode())
        if character in _SHORT_ESCAPES:
            forms.append(re.escape("\\" + _SHORT_ESCAPES[character]).encode())
        return b"(?:%b)" % b"|".join(forms)

    return re.compile(rb'"(?:%b)"\s*:' % b"|".join(b"".join(map(spellings, n)) for n in names))


def _json_members(field: NewField, values: list[Any], encoding: str) -> list[bytes]:
    @cache
    def string(text: str) -> str:
        return json.dumps(_whole_characters(text), ensure_ascii=encoding != "utf-8")

    one: Callable[[Any], str] = _number if field.kind is float else string
    spell = (lambda own: f"[{','.join(map(one, own))}]") if field.joined_by else one
    key = f",{string(field.name)}:"
    return [(key + ("null" if value is None else spell(value))).encode() for value in values]


def _in_json(
    stored: StoredRecords, records: list[bytes], fields: Sequence[NewField], columns: Columns
) -> list[bytes]:
    """The fields go before the closing brace, and all other bytes stay."""
    pattern = _key_pattern(tuple(field.name for field in fields), stored.encoding)
    for record in filter(pattern.search, records):
        keys = DECODER.decode(record.decode(stored.encoding, "ignore").replace("\ufeff", ""))
        refuse_existing(fields, keys, stored.file_name)
    members = (_json_members(*own, stored.encoding) for own in zip(fields, columns, strict=True))
    annotated = []
    for record, added in zip(records, map(b"".join, zip(*members, strict=True)), strict=True):
        body, brace, line_end = record.rpartition(b"}")
        is_empty = body.rstrip().endswith(b"{")
        annotated.append(b"".join((body, added[is_empty:], brace, line_end)))
    return annotated


def _cell(text: str, delimiter: str) -> str:
    """Spaces as a delimiter would swallow an empty cell."""
    if re.search('["\r\n]', text) or delimiter in text or (delimiter == " " and not text):
        return delimiter + '"' + text.replace('"', '""') + '"'
    return delimiter + text


def _cells(field: NewField, values: list[Any], delimiter: str) -> list[str]:
    one: Callable[[Any], str] = _number if field.kind is float else _whole_characters
    spell = (lambda own: (field.joined_by or "").join(map(one, own))) if field.joined_by else one
    cell = cache(lambda text: _cell(text, delimiter))
    return [cell("" if value is None else spell(value)) for value in values]


def _before_line_end(row: bytes, added: str) -> bytes:
    end = len(row) - (2 if row.endswith(b"\r\n") else 1)
    return row[:end] + added.encode() + row[end:]


def _in_table(
    stored: StoredRecords, rows: list[bytes], fields: Sequence[NewField], columns: Columns
) -> list[bytes]:
    cells = (_cells(*own, stored.columns[0]) for own in zip(fields, columns, strict=True))
    return list(map(_before_line_end, rows, map("".join, zip(*cells, strict=True))))


def _arrow_field(field: NewField) -> Any:
    import pyarrow

    kind = pyarrow.float64() if field.kind is float else pyarrow.string()
    return pyarrow.field(field.name, pyarrow.list_(kind) if field.joined_by else kind)


def _storable(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_storable, value))
    return _whole_characters(value) if isinstance(value, str) else value


def _in_parquet(
    stored: StoredRecords, table: Any, fields: Sequence[NewField], columns: Columns
) -> Any:
    refuse_existing(fields, table.column_names, stored.file_name)
    for field, values in zip(fields, columns, strict=True):
        own = list(map(_storable, values)) if field.kind is str else values
        table = with_column(table, _arrow_field(field), own)
    return table


def with_column(table: Any, field: Any, values: list[Any]) -> Any:
    """Return an Arrow table with one more column."""
    import pyarrow

    about = {k: v for k, v in (table.schema.metadata or {}).items() if k not in _FOREIGN_SCHEMAS}
    table = table.append_column(field, pyarrow.array(values, field.type))
    return table.replace_schema_metadata(about or None)


def with_commas(stored: StoredRecords, rows: list[bytes]) -> tuple[StoredRecords, list[bytes]]:
    """A table of one column is read as if it had tabs. As CSV, its new columns need commas."""
    delimiter, columns = stored.columns
    if delimiter != "\t" or (columns if isinstance(columns, int) else len(columns)) > 1:
        return stored, rows

    def quoted(row: bytes) -> bytes:
        text = row.rstrip(b"\r\n")
        if b"," not in text or re.fullmatch(rb'"(?:[^"]|"")*"', text):
            return row
        return b'"%b"%b' % (text.replace(b'"', b'""'), row[len(text) :])

    return stored._replace(columns=(",", columns)), list(map(quoted, rows))


def annotated_header(stored: StoredRecords, fields: Sequence[NewField]) -> bytes:
    """Return what a file of text begins with. Only a table may have a header."""
    header: bytes = stored.header
    if stored.format != TABLE or not fields or isinstance(stored.columns[1], int):
        return header
    delimiter, headings = stored.columns
    refuse_existing(fields, headings, stored.file_name)
    return _before_line_end(header, "".join(_cell(field.name, delimiter) for field in fields))


def annotated(
    stored: StoredRecords, records: Any, fields: Sequence[NewField], columns: Columns
) -> Any:
    """`records` are what `stored.select` gave."""
    add = {JSON: _in_json, JSON_ARRAY: _in_json, TABLE: _in_table, PARQUET: _in_parquet}
    return add[stored.format](stored, records, fields, columns) if fields else records
