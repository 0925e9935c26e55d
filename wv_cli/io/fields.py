"""The names of records' fields. A dotted name reaches into objects and lists."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of


def step_into_object(name: str, keys: Container[str]) -> tuple[str, str]:
    """Return the key that a name begins with, and the rest. A key may hold dots itself."""
    if name in keys:
        return name, ""
    for at, character in enumerate(name):
        if character == "." and name[:at] in keys:
            return name[:at], name[at + 1 :]
    raise KeyError(name)


def step_into_list(name: str) -> tuple[int | None, str]:
    """Return the element that a name picks, or None for all of them; and the rest of the name."""
    first, _, rest = name.partition(".")
    return (int(first), rest) if first.isdecimal() else (None, name)


def reach(value: Any, name: str) -> Any:
    """Return the field of a Python value, or raise KeyError."""
    if not name:
        return value
    if isinstance(value, dict):
        key, rest = step_into_object(name, value)
        return reach(value[key], rest)
    if isinstance(value, list):
        place, rest = step_into_list(name)
        if place is None:
            found = [reach_or_none(each, name) for each in value]
            if any(each is not None for each in found):
                return found
        elif place < len(value):
            return reach(value[place], rest)
    raise KeyError(name)


def reach_or_none(value: Any, name: str) -> Any:
    try:
        return reach(value, name)
    except KeyError:
        return None


def dotted_names(value: Any, above: str = "") -> Iterator[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from dotted_names(inner, f"{above}.{key}" if above else key)
    elif above:
        yield above


def no_such_field(name: str, field: str, found: Sequence[str], fix: str = "") -> DataError:
    return DataError(f"{name} has no field '{field}'; its fields are {some_of(found, 50)}{fix}")
