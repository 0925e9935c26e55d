"""Choosing the reader of a file of records, by its content."""

import re
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import chain

from wv_cli.io.decoding import decoded, whole_lines
from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.fields import Columnar
from wv_cli.io.opening import seekable
from wv_cli.io.records.json_lines import json_batches
from wv_cli.io.records.parquet import parquet_batches
from wv_cli.io.signatures import PARQUET
from wv_cli.io.table import Columns, Table
from wv_cli.settings.reading import TextOptions

# An object or an array at the start, or a record below a stray line or two.
_JSON = re.compile(r'\s*(\{|\[\s*([\[{"\]]|$)|(.*\n){1,3}\{"\w)')
DELIMITERS = "\t,;|"
_LINES_TO_FIND_THE_HEADER = 10


def record_lines(stream: BufferedReader, name: str, options: TextOptions) -> Iterator[str]:
    return whole_lines(
        decoded(stream, name, options), name, LONGEST_RECORD, "a record on each line"
    )


def read_fields(
    stream: BufferedReader, name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[Columnar]:
    if re.match(PARQUET, stream.peek(8)):
        with seekable(stream, options.temp_dir) as file:
            yield from parquet_batches(file, name, fields)
        return
    blocks = record_lines(stream, name, options)
    first = next(blocks, "")
    if not (first.strip() or any(map(str.strip, blocks))):
        return
    if _JSON.match(first) and not options.delimiter:
        yield from json_batches(chain([first], blocks), name, fields)
    else:
        top = first.split("\n", _LINES_TO_FIND_THE_HEADER)[:-1]
        table = Table(top, name, Columns(fields=fields, delimiters=DELIMITERS), options)
        yield from table.records(chain([first], blocks))
