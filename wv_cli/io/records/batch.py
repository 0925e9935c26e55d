"""What every reader of records gives."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any, NamedTuple

from wv_cli.io.chunks import LineChunk
from wv_cli.io.records.column import BadValueError, Column, Flags
from wv_cli.runtime.errors import DataError

LINES, TABLE, JSON, JSON_ARRAY, PARQUET = "lines", "a table", "JSON", "a JSON array", "Parquet"


class StoredRecords(NamedTuple):
    """Some records as their file has them, so that a filter can write those that it keeps."""

    file_name: str
    format: str
    size: int  # the number of records
    select: Callable[[Flags], Any]  # gives the bytes of each chosen record, or an Arrow table
    encoding: str = "utf-8"  # of those bytes
    columns: Any = None  # Files can be joined only where these are equal.
    header: Any = b""  # what an output begins with; for Parquet, the options of its writer


def stored_lines(chunk: LineChunk, format: str, numbers: Sequence[int]) -> StoredRecords:
    """`numbers` are those of the lines that hold a record each."""

    def select(is_kept: Flags) -> list[bytes]:
        lines, first = chunk.stored_lines(), chunk.lines.start
        return [lines[number - first] for number in compress(numbers, is_kept.tolist())]

    return StoredRecords(chunk.file_name, format, len(numbers), select, chunk.encoding)


class RecordBatch(NamedTuple):
    columns: dict[str, Column]  # by the name that was asked for
    numbers: Sequence[int]  # of each record
    numbered: str  # what the numbers count, as in "posts.csv, line"
    stored: StoredRecords | None = None
    skipped: int = 0  # broken records that `errors` ignore left out
    has_real_nulls: bool = True  # CSV has only spellings of them

    def error(self, record: int, problem: object) -> DataError:
        return DataError(f"{self.numbered} {self.numbers[record]}: {problem}")

    @contextmanager
    def naming(self, field: str) -> Iterator[None]:
        """Give a bad value's error its file, line and field."""
        try:
            yield
        except BadValueError as error:
            raise self.error(error.record, f"the field '{field}' {error}") from error


# A reader cuts its file into these in order. Any thread may then call one.
ParseJob = Callable[[], RecordBatch]
