"""JSON records that do not stand one on each line: in an array, or over several lines."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress, islice
from operator import attrgetter
from typing import Any, NamedTuple

from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.records.batch import JSON, JSON_ARRAY, ParseJob, RecordBatch, StoredRecords
from wv_cli.io.records.column import Flags
from wv_cli.io.records.json_records import DECODER, TOO_MUCH, checked_for_fields, with_fields
from wv_cli.runtime.errors import DataError

_NEXT = re.compile(r"[^\s,]")


class _Parsed(NamedTuple):
    file_name: str
    format: str
    numbers: range
    records: list[Any]
    written: list[str]


def _parsed(blocks: Iterator[str], name: str) -> Iterator[_Parsed]:
    """An array is streamed, so it may be of any size."""
    text, done, is_open, wanted, problem, format = "", 0, False, 1, "", JSON
    while more := "".join(islice(blocks, wanted)):
        text, at, records, problem, goes_on = text + more, 0, [], "", True
        written: list[str] = []
        while not problem and (found := _NEXT.search(text, at)):
            if found[0] == "[]"[is_open]:
                is_open, at, format = not is_open, found.end(), JSON_ARRAY
            elif found[0] != "{":
                problem, goes_on = "it is not an object", False
            else:
                try:
                    record, at = DECODER.raw_decode(text, found.start())
                    records.append(record)
                    written.append(text[found.start() : at])
                except json.JSONDecodeError as error:
                    problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                    goes_on = "unterminated" in problem or error.pos > len(text) - len("-Infinity")
                except (ValueError, RecursionError):
                    problem, goes_on = TOO_MUCH, False
        numbers = range(done + 1, (done := done + len(records)) + 1)
        yield _Parsed(name, format, numbers, records, written)
        text, wanted = text[at:] if problem else "", 1 if records else 2 * wanted
        if not goes_on or len(text) > LONGEST_RECORD:
            break
    if problem or is_open:
        cause = problem or "the file ends within its array"
        raise DataError(f"{name}, record {done + 1}: not a JSON record ({cause})")


def _batch(part: _Parsed, fields: Sequence[str], errors: str) -> RecordBatch:
    def select(is_kept: Flags) -> list[bytes]:
        end = "\n" * (part.format == JSON)
        return [(text + end).encode() for text in compress(part.written, is_kept.tolist())]

    stored = StoredRecords(part.file_name, part.format, len(part.records), select)
    batch = RecordBatch({}, part.numbers, f"{part.file_name}, record", stored)
    return with_fields(batch, part.records, "".join(part.written), fields, errors)


def json_array_jobs(
    blocks: Iterator[str], name: str, fields: Sequence[str], errors: str
) -> Iterator[ParseJob]:
    parts = checked_for_fields(_parsed(blocks, name), attrgetter("records"), fields, name)
    return (partial(_batch, part, fields, errors) for part in parts)
