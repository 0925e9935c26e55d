"""JSON Lines. PyArrow parses the chunks whose fields keep one type, and `json` the others."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from wv_cli.io.chunks import LineChunk
from wv_cli.io.decoding import without_surrogates
from wv_cli.io.fields import (
    dotted_names,
    no_such_field,
    reach,
    reach_or_none,
    step_into_list,
    step_into_object,
)
from wv_cli.io.records.batch import JSON, ParseJob, RecordBatch, stored_lines
from wv_cli.io.records.column import BadValueError, Column, arrow_column, python_column
from wv_cli.io.records.printed_lists import printed_list
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

Stretch = TypeVar("Stretch")
WHOLE_LINE = "."  # as a field, as in jq
DECODER = json.JSONDecoder(strict=False)  # A raw tab in a string is unambiguous.
TOO_MUCH = "a number is too long, or its lists are nested too deeply"
_CHUNKS_TO_FIND_A_FIELD, _RECORDS_TO_LIST_FIELDS_OF, _LINES_TO_FIND_A_TYPE = 32, 100, 200
_FEWEST_BYTES_FOR_ARROW = 1 << 13  # Fewer are parsed before PyArrow would have started.
_LINE = re.compile(rb".+")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _whole_characters(value: Any, errors: str) -> Any:
    if isinstance(value, list):
        return [_whole_characters(each, errors) for each in value]
    return without_surrogates(value, errors) if isinstance(value, str) else value


def with_fields(
    batch: RecordBatch, records: Sequence[Any], text: str, fields: Sequence[str], errors: str
) -> RecordBatch:
    """Fill a batch's columns from the Python records that `text` held."""
    has_surrogates = _SURROGATE.search(text)
    for field in fields:
        values = [each[field] if field in each else reach_or_none(each, field) for each in records]
        with batch.naming(field):
            for record, value in enumerate(values if has_surrogates else ()):
                try:
                    values[record] = _whole_characters(value, errors)
                except ValueError as error:
                    raise BadValueError(record, error) from error
        batch.columns[field] = python_column(values)
    return batch


def _object_on(line: str) -> dict[str, Any]:
    try:
        record = DECODER.decode(line)
        problem = "it is not an object"
    except json.JSONDecodeError as error:
        record, problem = None, f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (ValueError, RecursionError):
        record, problem = None, TOO_MUCH
    if not isinstance(record, dict):
        raise ValueError(f"not a JSON record ({problem}); each line must hold one, as from jq -c .")
    return record


def _list_on(line: str) -> dict[str, Any]:
    line = line.strip().removesuffix(",") or "[]"
    try:
        value = DECODER.decode(line)
    except (ValueError, RecursionError):
        value = printed_list(line)
    if not isinstance(value, list):
        raise ValueError("this is no list; each line must hold one, as from jq -c '.[]'")
    return {WHOLE_LINE: value}


def _arrow_type(value: Any, name: str) -> Any:
    """Return the type of a value, with only the field `name`. KeyError says that it shows none."""
    import pyarrow

    if isinstance(value, dict):
        key, rest = step_into_object(name, value)
        return pyarrow.struct({key: _arrow_type(value[key], rest)})
    if isinstance(value, list):
        for each in value:
            with suppress(KeyError):
                return pyarrow.list_(_arrow_type(each, step_into_list(name)[1]))
    elif not name and value is not None:
        names = {str: "string", bool: "bool", int: "int64", float: "double"}
        return pyarrow.type_for_alias(names[type(value)])
    raise KeyError(name)


def _schema_for(text: bytes, fields: Sequence[str]) -> Any:
    import pyarrow

    schemas: dict[str, Any] = {}
    for line in islice(_LINE.finditer(text), _LINES_TO_FIND_A_TYPE):
        record = DECODER.decode(line[0].decode().strip() or "{}")
        for field in set(fields) - schemas.keys():
            with suppress(KeyError):
                schemas[field] = pyarrow.schema(_arrow_type(record, field))
        if len(schemas) == len(fields):
            return pyarrow.unify_schemas(list(schemas.values()), promote_options="permissive")
    raise ValueError("the first records do not show the type of each field")


def _arrow_columns(text: bytes, fields: Sequence[str]) -> tuple[dict[str, Column], int]:
    """Return the columns and their length. The schema is given, since an inferred one guesses."""
    import pyarrow.json

    table = pyarrow.json.read_json(
        pyarrow.BufferReader(text),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
        pyarrow.json.ParseOptions(_schema_for(text, fields), False, "ignore"),
    )
    table.validate(full=True)  # Some releases let an escape stand for half of a character.
    steps = {field: step_into_object(field, table.column_names) for field in fields}
    columns = {f: arrow_column(table[key].chunk(0), rest) for f, (key, rest) in steps.items()}
    return columns, len(table)


def _filled_lines(text: bytes, chunk: LineChunk) -> list[int]:
    lines = zip(chunk.lines, text.split(b"\n"), strict=False)
    return [number for number, line in lines if line.strip()]


def _batch(chunk: LineChunk, fields: Sequence[str], options: TextOptions) -> RecordBatch:
    text, numbered = chunk.utf8(options.errors), f"{chunk.file_name}, line"
    are_lists = WHOLE_LINE in fields
    if len(text) >= _FEWEST_BYTES_FOR_ARROW:
        # Whatever PyArrow cannot read is read below, or gets its error there.
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            wrapped = b'{".":%b}' % text[:-1].replace(b"\n", b'}\n{".":') if are_lists else text
            columns, count = _arrow_columns(wrapped, fields)
            filled = chunk.lines if count == len(chunk.lines) else _filled_lines(text, chunk)
            if count == len(filled):
                return RecordBatch(columns, filled, numbered, stored_lines(chunk, JSON, filled))
    decoded, numbers, records, skipped = text.decode(), [], [], 0
    for number, line in zip(chunk.lines, decoded.split("\n"), strict=False):
        try:
            if are_lists or line.strip():
                records.append((_list_on if are_lists else _object_on)(line))
                numbers.append(number)
        except ValueError as error:
            if options.errors != "ignore":
                raise DataError(
                    f"{numbered} {number}: {error}, or skip such lines with `errors` ignore"
                ) from None
            skipped += 1
    batch = RecordBatch({}, numbers, numbered, stored_lines(chunk, JSON, numbers), skipped)
    return with_fields(batch, records, decoded, fields, options.errors)


def _records_in(chunk: LineChunk, errors: str) -> Iterator[Any]:
    """Yield those that can be read, to look for fields in."""
    for line in _LINE.finditer(chunk.utf8(errors)):
        with suppress(ValueError):
            yield _object_on(line[0].decode())


def json_line_jobs(
    chunks: Iterator[LineChunk], name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[ParseJob]:
    if WHOLE_LINE not in fields:
        chunks = checked_for_fields(
            chunks, partial(_records_in, errors=options.errors), fields, name
        )
    return (partial(_batch, chunk, fields, options) for chunk in chunks)


def checked_for_fields(
    parts: Iterator[Stretch],
    records_of: Callable[[Stretch], Iterable[Any]],
    fields: Sequence[str],
    name: str,
) -> Iterator[Stretch]:
    """A record may lack a field, which is then null; but one near the start must have it."""
    unseen, existing, held = list(fields), dict[str, None](), []
    for part in islice(parts, _CHUNKS_TO_FIND_A_FIELD):
        held.append(part)
        for number, record in enumerate(records_of(part)):
            if not (unseen := [field for field in unseen if not _has(record, field)]):
                return chain(held, parts)
            if number < _RECORDS_TO_LIST_FIELDS_OF:
                existing |= dict.fromkeys(dotted_names(record))
    if existing:
        raise no_such_field(name, unseen[0], list(existing))
    return chain(held, parts)


def _has(record: Any, field: str) -> bool:
    try:
        reach(record, field)
    except KeyError:
        return False
    return True
