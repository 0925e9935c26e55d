"""Choosing the reader of a file of records, by its content."""

import re
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import chain

from wv_cli.base.inputs import seekable, whole_lines
from wv_cli.base.signatures import PARQUET
from wv_cli.corpus.blocks import decoded
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.records.batch import LONGEST_RECORD, Batch
from wv_cli.corpus.records.delimited import table_batches
from wv_cli.corpus.records.json_lines import json_batches
from wv_cli.corpus.records.parquet import parquet_batches

# An object or an array at the start, or a record below a stray line or two.
_JSON = re.compile(r'\s*(\{|\[\s*([\[{"\]]|$)|(.*\n){1,3}\{"\w)')


def record_lines(stream: BufferedReader, name: str, options: TextOptions) -> Iterator[str]:
    return whole_lines(
        decoded(stream, name, options), name, LONGEST_RECORD, "a record on each line"
    )


def read_fields(
    stream: BufferedReader, name: str, fields: Sequence[str], options: TextOptions
) -> Iterator[Batch]:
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
        yield from table_batches(chain([first], blocks), name, fields, options)
