"""Choosing the reader of a file of records, by its name and its first bytes."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedReader
from itertools import chain, dropwhile

from wv_cli.io.chunks import line_chunks
from wv_cli.io.decoding import decoded
from wv_cli.io.opening import HEAD_BYTES
from wv_cli.io.output import content_suffix
from wv_cli.io.records.batch import ParseJob, RecordBatch
from wv_cli.io.records.column import Column
from wv_cli.io.records.delimited import table_jobs
from wv_cli.io.records.json_arrays import json_array_jobs
from wv_cli.io.records.json_records import WHOLE_LINE, json_line_jobs
from wv_cli.io.records.parquet import parquet_jobs
from wv_cli.io.records.partitions import folder_fields, stored_fields
from wv_cli.io.records.printed_lists import holds_printed_lists, with_lists_read
from wv_cli.io.signatures import PARQUET
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

_OBJECT = re.compile(r"""\s*\{\s*["'}]""")
_SPREAD_JSON = re.compile(r"\s*(\[\s*(\{|\]|$)|\{[ \t\r]*\n)")
_LISTS = re.compile(r"""\s*\[[\s\[]*["']""")
_LOOK_AHEAD = 16 * HEAD_BYTES


def _text_jobs(
    stream: BufferedReader, name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[ParseJob]:
    start = stream.peek(_LOOK_AHEAD)[:_LOOK_AHEAD].decode(options.encoding, "ignore")
    start = start.removeprefix("\ufeff")
    if list(fields) == [WHOLE_LINE]:
        return json_line_jobs(line_chunks(stream, name, options), name, fields, options)
    is_table = bool(options.delimiter) or options.header is not None
    if _LISTS.match(start) and not is_table:
        raise DataError(
            f"{name} holds lists, which have no fields; read a list on each line with `field` "
            f"'{WHOLE_LINE}'"
        )
    is_spread = _SPREAD_JSON.match(start)
    is_json = is_spread or _OBJECT.match(start) or content_suffix(name) in (".json", ".jsonl")
    is_json = is_json and not options.delimiter
    naming = r'"{}"\s*:' if is_json else r"(?i)^(.*\W)?{}(?!\w)"
    own = stored_fields(name, fields, lambda f: bool(re.search(naming.format(re.escape(f)), start)))
    if is_json and is_spread:
        return json_array_jobs(decoded(stream, name, options), name, own, options.errors)
    chunks = dropwhile(lambda chunk: chunk.raw.isspace(), line_chunks(stream, name, options))
    if is_json:
        return json_line_jobs(chunks, name, own, options)
    first = next(chunks, None)
    return iter(()) if first is None else table_jobs(chain([first], chunks), own, options)


def _completed(job: ParseJob, name: str, fields: Sequence[str], lists: list[str]) -> RecordBatch:
    batch = job()
    for field in set(fields) - batch.columns.keys():
        batch.columns[field] = Column([folder_fields(name)[field]] * len(batch.numbers))
    for field in lists:
        with batch.naming(field):
            batch.columns[field] = with_lists_read(batch.columns[field])
    return batch


def record_jobs(
    stream: BufferedReader,
    name: str,
    fields: Sequence[str],
    options: TextOptions,
    *,
    keeps_stored: bool = False,
) -> Iterator[ParseJob]:
    """Cut a file into jobs, in order. Its first batch shows which fields are printed lists."""
    if re.match(PARQUET, stream.peek(8)):
        jobs = parquet_jobs(stream, name, fields, options, keeps_stored)
    else:
        jobs = _text_jobs(stream, name, fields, options)
    if (first_job := next(jobs, None)) is None:
        return
    first = first_job()
    lists = [field for field, column in first.columns.items() if holds_printed_lists(column)]
    for job in chain([lambda: first], jobs):
        yield partial(_completed, job, name, fields, lists)
