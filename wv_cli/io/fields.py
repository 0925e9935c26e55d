"""What every reader of records gives, and dotted names, which reach into objects."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of

# How programs write that a value is missing. The further NULLS may also be a word or an item.
DUMPED_NULLS = frozenset({"NULL", "\\N", "(null)", "<NA>", "#N/A", "NaN", "nan", "NaT"})
NULLS = DUMPED_NULLS | {"null", "NA", "N/A", "n/a", "None", "undefined"}


class Columnar(NamedTuple):
    """Some records, as a list of values for each field that was asked for. None is null."""

    columns: list[list[Any]]
    numbers: Sequence[int]
    numbered: str  # what the numbers count, as in "posts.csv, line"
    written: Callable[[int], str] | None = None  # a record's text, unless each is one line

    def error(self, record: int, problem: object) -> DataError:
        return DataError(f"{self.numbered} {self.numbers[record]}: {problem}")

    def converted(self, place: int, field: str, convert: Callable[[Any], Any]) -> list[Any]:
        """Of a column. A ValueError from `convert` ends the sentence "the field ..."."""
        done: list[Any] = []
        try:
            done.extend(map(convert, self.columns[place]))
        except (ValueError, RecursionError) as error:
            raise self.error(len(done), f"the field '{field}' {error}") from error
        return done


def reach(value: Any, name: str) -> Any:
    """In a list, a number picks an element and a name picks from each. KeyError if it is absent."""
    if isinstance(value, dict):
        if name in value:
            return value[name]
        for at, character in enumerate(name):
            if character == "." and name[:at] in value:
                return reach(value[name[:at]], name[at + 1 :])
    elif isinstance(value, list):
        first, _, rest = name.partition(".")
        if not first.isdecimal():
            found = [reach_or_none(each, name) for each in value]
            if any(each is not None for each in found):
                return found
        elif int(first) < len(value):
            return reach(value[int(first)], rest) if rest else value[int(first)]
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
