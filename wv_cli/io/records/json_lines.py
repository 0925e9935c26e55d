"""JSON Lines: an object on each line."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from wv_cli.io.fields import Columnar, dotted_names, no_such_field, reach, reach_or_none
from wv_cli.runtime.errors import DataError

_BLOCKS_TO_FIND_A_FIELD = 32  # of a million characters
_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string is unambiguous


def _record(line: str, name: str, number: int) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line.removeprefix("\ufeff"))  # where `cat` has joined files
        problem = "it is not an object"
    except json.JSONDecodeError as error:
        record, problem = None, f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (ValueError, RecursionError):
        record, problem = None, "a number is too long, or its lists are nested too deeply"
    if not isinstance(record, dict):
        raise DataError(
            f"{name}, line {number}: not a JSON record ({problem}); each line must hold one "
            "object, as from jq -c . or, for an array, jq -c '.[]'"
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


def _has(records: Sequence[Any], field: str) -> bool:
    for record in records:
        with suppress(KeyError):
            reach(record, field)
            return True
    return False


def json_batches(blocks: Iterable[str], name: str, fields: Sequence[str]) -> Iterator[Columnar]:
    """A record may lack a field, which is then null; but one near the start must have it."""
    unseen, existing = list(fields), dict[str, None]()
    first, held = 1, []
    for block in blocks:
        lines = block.split("\n")[:-1]
        numbers, records = _records(lines, name, first)
        first += len(lines)
        columns = [
            [each[field] if field in each else reach_or_none(each, field) for each in records]
            for field in fields
        ]
        held.append(Columnar(columns, numbers, f"{name}, line"))
        if not (unseen := [field for field in unseen if not _has(records, field)]):
            yield from held
            held.clear()
            continue
        existing |= {each: None for record in records[:100] for each in dotted_names(record)}
        if len(held) == _BLOCKS_TO_FIND_A_FIELD:
            break
    if unseen:
        raise no_such_field(name, unseen[0], list(existing))
