"""JSON records: an object on each line, or else objects in an array or over several lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from wv_cli.io.decoding import whole_lines
from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.fields import Columnar, dotted_names, no_such_field, reach, reach_or_none
from wv_cli.io.records.lists import with_printed_lists
from wv_cli.io.records.values import as_unicode
from wv_cli.runtime.errors import DataError

_BLOCKS_TO_FIND_A_FIELD = 32  # of a million characters
_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string is unambiguous
_NOT_BY_LINES = re.compile(r"\s*(\[|\{[ \t]*\n)")
_NEXT = re.compile(r"[^\s,]")
_LONE_SURROGATE = re.compile(
    r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<!\\u[dD][89abAB]..\\u..))"
)
WHOLE_LINE = "."  # as a field, as in jq
LISTS_REMEDY = f"read a list on each line with `field` '{WHOLE_LINE}'"
_TOO_MUCH = "a number is too long, or its lists are nested too deeply"


class _Records(NamedTuple):
    numbers: Sequence[int]
    records: Sequence[Any]
    text: str  # that holds them
    written: Callable[[int], str] | None = None


def _record(line: str, name: str, number: int) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
        problem = "it is not an object"
    except json.JSONDecodeError as error:
        record, problem = None, f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (ValueError, RecursionError):
        record, problem = None, _TOO_MUCH
    if not isinstance(record, dict):
        raise DataError(
            f"{name}, line {number}: not a JSON record ({problem}); each line must hold one "
            "object, as from jq -c ."
        )
    return record


def _records(lines: list[str], name: str, first: int) -> tuple[Sequence[int], Sequence[Any]]:
    """Their line numbers, and the records."""
    with suppress(ValueError, RecursionError):  # as programs write them, in half the time
        records, ends = zip(*map(_DECODER.raw_decode, lines), strict=True)
        if ends == tuple(map(len, lines)) and set(map(type, records)) == {dict}:
            return range(first, first + len(lines)), records
    numbers = [number for number, line in enumerate(lines, first) if line.strip()]
    return numbers, [_record(lines[number - first], name, number) for number in numbers]


def _by_lines(blocks: Iterable[str], name: str) -> Iterator[_Records]:
    first = 1
    for block in whole_lines(blocks, name, LONGEST_RECORD, "a record on each line"):
        lines = block.split("\n")[:-1]
        yield _Records(*_records(lines, name, first), block)
        first += len(lines)


def _by_values(blocks: Iterator[str], name: str) -> Iterator[_Records]:
    """An array is streamed, so it may be of any size."""
    text, done, is_open, wanted, problem = "", 0, False, 1, ""
    while more := "".join(islice(blocks, wanted)):
        text, at, records, problem, goes_on = text + more, 0, [], "", True
        written: list[str] = []
        while not problem and (found := _NEXT.search(text, at)):
            if found[0] == "[]"[is_open]:
                is_open, at = not is_open, found.end()
            elif found[0] != "{":
                problem, goes_on = "it is not an object", False
            else:
                try:
                    record, at = _DECODER.raw_decode(text, found.start())
                    records.append(record)
                    written.append(text[found.start() : at])
                except json.JSONDecodeError as error:
                    problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                    goes_on = "unterminated" in problem or error.pos > len(text) - len("-Infinity")
                except (ValueError, RecursionError):
                    problem, goes_on = _TOO_MUCH, False
        numbers = range(done + 1, (done := done + len(records)) + 1)
        yield _Records(numbers, records, text, written.__getitem__)
        text, wanted = text[at:] if problem else "", 1 if records else 2 * wanted
        if not goes_on or len(text) > LONGEST_RECORD:
            break
    if problem or is_open:
        cause = problem or "the file ends within its array"
        raise DataError(f"{name}, record {done + 1}: not a JSON record ({cause})")


def _list(line: str, errors: str) -> list[Any]:
    line = line.strip().removesuffix(",") or "[]"
    try:
        value = _DECODER.decode(line)
    except json.JSONDecodeError:  # as Python prints it, perhaps with a list for each sentence
        [value] = with_printed_lists([line])
        if line.startswith("[[") and line.endswith("]]"):
            value = with_printed_lists(re.split(r"(?<=\]), ?(?=\[)", line[1:-1]))
            value = value if isinstance(value[0], list) else None
    if not isinstance(value, list):
        raise ValueError("is no list; each line must hold one, as from jq -c '.[]'")
    valid: list[Any] = as_unicode(value, errors) if "\\u" in line else value
    return valid


def list_batches(blocks: Iterator[str], name: str, errors: str) -> Iterator[Columnar]:
    """Of a list on each line."""
    first = 1
    for block in whole_lines(blocks, name, LONGEST_RECORD, "a list on each line"):
        lines = block.split("\n")[:-1]
        batch = Columnar([lines], range(first, first := first + len(lines)), f"{name}, line")
        yield batch._replace(
            columns=[batch.converted(0, WHOLE_LINE, partial(_list, errors=errors))]
        )


def _has(records: Sequence[Any], field: str) -> bool:
    for record in records:
        with suppress(KeyError):
            reach(record, field)
            return True
    return False


def json_batches(
    blocks: Iterator[str], name: str, fields: Sequence[str], errors: str
) -> Iterator[Columnar]:
    """A record may lack a field, which is then null; but one near the start must have it."""
    unseen, existing, held = list(fields), dict[str, None](), []
    first = next(blocks)
    read, unit = (_by_values, "record") if _NOT_BY_LINES.match(first) else (_by_lines, "line")
    for numbers, records, text, written in read(chain([first], blocks), name):
        columns = [
            [each[field] if field in each else reach_or_none(each, field) for each in records]
            for field in fields
        ]
        held.append(batch := Columnar(columns, numbers, f"{name}, {unit}", written))
        if _LONE_SURROGATE.search(text):
            valid = partial(as_unicode, errors=errors)
            columns[:] = [batch.converted(*each, valid) for each in enumerate(fields)]
        if not (unseen := [field for field in unseen if not _has(records, field)]):
            yield from held
            held.clear()
            continue
        existing |= {each: None for record in records[:100] for each in dotted_names(record)}
        if len(held) >= _BLOCKS_TO_FIND_A_FIELD and existing:
            break
    if unseen and any(batch.numbers for batch in held):
        raise no_such_field(name, unseen[0], list(existing))
