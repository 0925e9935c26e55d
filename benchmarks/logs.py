"""A generated log of events, in the order of time: ten for each user, on 50,000 items."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

FLAGS = ("--field", "item", "--group-by", "user", "--order-by", "time")
EVENTS_PER_USER = 10
_ITEMS, _ROWS_AT_ONCE = 50_000, 1_000_000
_FIRST_SECOND, _SECONDS = 1_600_000_000, 100_000_000


def _named(prefix: str, numbers: Any) -> Any:
    return pyarrow.compute.binary_join_element_wise(prefix, pyarrow.array(numbers).cast("str"), "")


def _tables(users: int, date_format: str | None) -> Iterator[Any]:
    random, rows = np.random.default_rng(1), EVENTS_PER_USER * users
    shares = 1 / np.arange(1, _ITEMS + 1)
    for first in range(0, rows, _ROWS_AT_ONCE):
        numbers = np.arange(first, min(first + _ROWS_AT_ONCE, rows))
        times = pyarrow.array(_FIRST_SECOND + numbers * _SECONDS // rows)
        if date_format:
            times = pyarrow.compute.strftime(times.cast(pyarrow.timestamp("s")), date_format)
        user = _named("u", random.integers(users, size=len(numbers)))
        item = _named("i", random.choice(_ITEMS, len(numbers), p=shares / shares.sum()))
        yield pyarrow.table({"user": user, "item": item, "time": times})


def write_log(path: Path, users: int, date_format: str | None = None) -> Path:
    """The name chooses CSV or Parquet. Without a format, times are seconds since 1970."""
    first = next(tables := _tables(users, date_format))
    if path.suffix == ".parquet":
        writer = pyarrow.parquet.ParquetWriter(path, first.schema)
    else:
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        writer = pyarrow.csv.CSVWriter(path, first.schema, write_options=options)
    with writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    return path
