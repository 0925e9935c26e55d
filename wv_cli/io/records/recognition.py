"""Choosing the reader of a file of records, by its content."""

import re
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import chain

from wv_cli.io.decoding import decoded, whole_lines
from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.fields import Columnar
from wv_cli.io.layout import Columns, find_layout
from wv_cli.io.records.delimited import DelimitedRecords
from wv_cli.io.records.json_records import LISTS_REMEDY, WHOLE_LINE, json_batches, list_batches
from wv_cli.io.records.parquet import parquet_batches
from wv_cli.io.records.partitions import stored_fields, with_folder_fields
from wv_cli.io.signatures import PARQUET
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

# An object or an array at the start, or a record below a stray line or two.
_JSON = re.compile(r'\s*(\{|\[\s*([\[{"\]]|$)|(.*\n){1,3}\[?\{"\w)')
_LIST_LINE = re.compile(r"""\s*\[[\s\[]*["']""")
DELIMITERS = "\t,;|"
_LINES_TO_FIND_THE_HEADER = 10


def record_lines(stream: BufferedReader, name: str, options: TextOptions) -> Iterator[str]:
    return whole_lines(
        decoded(stream, name, options), name, LONGEST_RECORD, "a record on each line"
    )


def _text_batches(
    stream: BufferedReader, name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[Columnar]:
    blocks, first = decoded(stream, name, options), ""
    while not first.strip():
        if not (block := next(blocks, "")):
            return
        first += block
    if list(fields) == [WHOLE_LINE]:
        yield from list_batches(chain([first], blocks), name, options.errors)
        return
    if _LIST_LINE.match(first) and not options.delimiter and options.header is None:
        raise DataError(f"{name} holds lists, which have no fields; {LISTS_REMEDY}")
    is_json = bool(_JSON.match(first)) and not options.delimiter
    naming = r'"{}"\s*:' if is_json else r"(?i)^(.*\W)?{}(?!\w)"
    own = stored_fields(name, fields, lambda f: bool(re.search(naming.format(re.escape(f)), first)))
    if is_json:
        batches = json_batches(chain([first], blocks), name, own, options.errors)
    else:
        blocks = whole_lines(chain([first], blocks), name, LONGEST_RECORD, "a record on each line")
        top = (lines := next(blocks)).split("\n", _LINES_TO_FIND_THE_HEADER)[:-1]
        layout = find_layout(top, name, Columns(fields=own, delimiters=DELIMITERS), options)
        batches = DelimitedRecords(top, name, layout).records(chain([lines], blocks))
    for batch in batches:
        yield with_folder_fields(batch, name, own, fields)


def read_fields(
    stream: BufferedReader, name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[Columnar]:
    read = parquet_batches if re.match(PARQUET, stream.peek(8)) else _text_batches
    return read(stream, name, fields, options)
