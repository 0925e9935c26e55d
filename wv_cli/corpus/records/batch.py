"""What every reader of records gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from wv_cli.base.errors import DataError
from wv_cli.base.words import some_of

LONGEST_RECORD = 1 << 27  # characters


class Batch(NamedTuple):
    """Some records, as a list of values for each field that was asked for. None is null."""

    columns: list[list[Any]]
    numbers: Sequence[int]
    numbered: str  # what the numbers count, as in "posts.csv, line"

    def error(self, record: int, problem: object) -> DataError:
        return DataError(f"{self.numbered} {self.numbers[record]}: {problem}")


def no_such_field(name: str, field: str, found: Sequence[str], fix: str = "") -> DataError:
    return DataError(f"{name} has no field '{field}'; its fields are {some_of(found, 50)}{fix}")
