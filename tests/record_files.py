"""Files of records as independent writers save them, and what `wv` reads from them."""

import csv
import io
import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from samples import documents_in

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import Needs, source_of
from wv_cli.io import chunks, decoding
from wv_cli.settings.reading import TextOptions

BREAK = "\r"


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def table(rows, delimiter=","):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO(), 3)
    return file.getvalue()


WRITERS = {"jsonl": jsonl, "csv": table, "tsv": lambda rows: table(rows, "\t"), "parquet": parquet}
every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
nested_formats = pytest.mark.parametrize("write", [jsonl, parquet])


def source(*contents, key=None, **options):
    paths = [f"file{number or ''}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    (options := TextOptions(**options)).check()
    return source_of(paths, options, Needs(key=key))


def documents(*contents, **options):
    return list(documents_in(source(*contents, **options)))


def keys_of(source):
    return [key for keys in Documents(source).map(lambda batch: batch.keys) for key in keys]


def use_blocks_of(size, patch, head=0):
    """The first block is at least `head` bytes long, as it must hold any header."""
    patch.setattr(chunks, "BLOCK_CHARACTERS", size)
    patch.setattr(decoding, "BLOCK_CHARACTERS", size)
    patch.setattr(chunks, "_HEAD_BYTES", head or size)
