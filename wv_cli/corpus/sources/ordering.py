"""A field of numbers, dates or times, as pairs of whole numbers that sort as its values do.

A number is its floor and the bits of what is left. A time is its microseconds and the nanoseconds
that are left. A date such as 1/10/2020 waits, as a negative second number, until the whole field
has shown which way to read it.
"""

from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.sources.fields import single_strings_in
from wv_cli.io.records.batch import RecordBatch
from wv_cli.io.records.column import is_valid, numbers_of
from wv_cli.io.records.dates import A_DATE, A_NUMBER, A_TIME, TimeReader
from wv_cli.kernels.spans import cut_minutes
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TIME_UNITS, TextOptions
from wv_cli.text.spans import Spans
from wv_cli.text.word_table import WordTable

SortKeys = NDArray[np.int64]  # (records, 2)
MISSING = np.iinfo(np.int64).max  # so such records come last
_LARGEST = float(2**63 - 1024)
MISSING_WORDS = ("NA", "NaN", "nan", "NaT")  # None of them could be a time.
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 1000, "ns": 1, "day": 86_400 * 10**9}
_MOST_SECONDS = 10**11  # since 1970; that is the year 5138, or 1973 in milliseconds
_MOST_REMEMBERED = 1 << 20


class Parsed(NamedTuple):
    """What a thread has made of one batch. Only its distinct `hours` are still to be read."""

    pairs: SortKeys
    filled: NDArray[np.int64]  # the records that have a value
    strings: Spans | None = None  # their values
    kind: str | None = None  # if there are no `hours`
    hours: WordTable | None = None
    places: NDArray[np.int32] | None = None  # of the values among the hours


def _rows(filled: NDArray[np.int64], pairs: SortKeys) -> NDArray[np.int64] | slice:
    """A slice is far quicker than a list of all rows."""
    return slice(None) if len(filled) == len(pairs) else filled


def _pairs_at(filled: NDArray[np.int64], count: int, first: Any, second: Any) -> SortKeys:
    pairs = np.zeros((count, 2), np.int64)
    pairs[:, 0], rows = MISSING, _rows(filled, pairs)
    pairs[rows, 0], pairs[rows, 1] = first, second
    return pairs


def _pair_of_numbers(numbers: NDArray[Any]) -> tuple[Any, Any]:
    if numbers.dtype.kind != "f":
        return numbers, 0
    floors = np.floor(numbers).clip(-_LARGEST, _LARGEST)
    return floors.astype(np.int64), (numbers - floors).view(np.int64)


def _numbers_in(strings: Spans) -> NDArray[Any] | None:
    import pyarrow

    if not len(strings):
        return np.zeros(0, np.int64)
    if strings.text(0).strip("0123456789+-.eE"):
        return None
    data, edges = strings.packed(), strings.packed_edges()
    if ((data > ord("9")) & (data | 0x20 != ord("e"))).any():  # PyArrow would read 0x1F and inf.
        return None
    buffers = None, pyarrow.py_buffer(edges), pyarrow.py_buffer(data)
    array = pyarrow.Array.from_buffers(pyarrow.large_string(), len(strings), buffers)
    for kind in ("int64", "float64"):
        with suppress(ValueError):
            return numbers_of(array.cast(kind), kind)
    return None


def _typed(array: Any) -> tuple[str, NDArray[np.int64], Any, Any] | None:
    """Return an Arrow array's kind, its filled records and their pairs; or None for strings."""
    from pyarrow import types

    kind, filled = array.type, np.flatnonzero(is_valid(array))
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_uint64(kind):
        numbers = numbers_of(array.cast("float64", safe=False), np.float64)[filled]
        is_known = ~np.isnan(numbers)
        if (np.abs(numbers[is_known]) < 2**53).all() or types.is_floating(kind):
            return A_NUMBER, filled[is_known], *_pair_of_numbers(numbers[is_known])
    elif types.is_integer(kind):
        return A_NUMBER, filled, numbers_of(array.cast("int64"), np.int64)[filled], 0
    elif types.is_temporal(kind) and not types.is_interval(kind):
        ticks = numbers_of(array, f"int{kind.bit_width}")[filled].astype(np.int64)
        unit = _NANOSECONDS[getattr(kind, "unit", "day" if types.is_date32(kind) else "ms")]
        micros, nanos = np.divmod(ticks, 1000) if unit == 1 else (ticks * (unit // 1000), 0)
        is_date = types.is_timestamp(kind) or types.is_date(kind)
        return A_DATE if is_date else A_TIME, filled, micros, nanos
    return None


class Ordering:
    """For one field. Any thread may `parse` a batch, and one then takes their `pairs` in order."""

    def __init__(self, field: str, options: TextOptions) -> None:
        self.field, self._options = field, options
        self._reader = TimeReader(options.date_order)
        self._known: dict[str, tuple[int, int]] = {}
        self._waiting: dict[tuple[tuple[str, int], ...], int] = {}  # a date's readings, numbered
        self._settled = np.zeros(0, np.int64)

    def parse(self, batch: RecordBatch) -> Parsed:
        column, count = batch.columns[self.field], len(batch.numbers)
        is_arrow = column.records is None and not isinstance(column.values, list)
        if is_arrow and (typed := _typed(column.values)):
            kind, filled, first, second = typed
            return Parsed(_pairs_at(filled, count, first, second), filled, kind=kind)
        strings = single_strings_in(batch, self.field, self._options)
        is_filled = strings.lengths > 0
        is_filled[strings.places_among(MISSING_WORDS)] = False
        strings = strings.at(filled := np.flatnonzero(is_filled))
        if (numbers := _numbers_in(strings)) is not None:
            pairs = _pairs_at(filled, count, *_pair_of_numbers(numbers))
            return Parsed(pairs, filled, strings, A_NUMBER)
        lines = np.empty(strings.lengths.sum() + len(strings), np.uint8)
        nanoseconds, hours = np.empty(len(strings), np.int64), WordTable()
        size = cut_minutes(strings.data, strings.begins, strings.ends, lines, nanoseconds)
        microseconds = nanoseconds // 1000
        pairs = _pairs_at(filled, count, microseconds, nanoseconds - 1000 * microseconds)
        places = hours.count(lines[:size].tobytes(), b"\n")[::2]
        return Parsed(pairs, filled, strings, hours=hours, places=places)

    def _pair_of(self, hour: str, written: str) -> tuple[int, int]:
        value = self._reader.value(hour, written)
        if isinstance(value, dict):
            return 0, -1000 * self._waiting.setdefault(tuple(value.items()), len(self._waiting) + 1)
        if isinstance(value, int) and abs(value) < _LARGEST:
            return value, 0
        [whole], [rest] = _pair_of_numbers(np.array([value], float))
        return int(whole), int(rest)

    def pairs(self, parsed: Parsed, batch: RecordBatch) -> SortKeys:
        pairs, filled, strings, kind, table, places = parsed
        first = 0
        try:
            if kind and len(filled):
                self._reader.note_kind(kind, strings.text(0) if strings else None)
            if table is None or strings is None or places is None:
                return pairs
            hours = list(table.words)
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            if new := [number for number, hour in enumerate(hours) if hour not in self._known]:
                firsts = np.maximum.accumulate(places).searchsorted(new).tolist()
                for number, first in zip(new, firsts, strict=True):
                    self._known[hours[number]] = self._pair_of(hours[number], strings.text(first))
        except ValueError as error:
            raise batch.error(int(filled[first]), f"the field '{self.field}' {error}") from None
        known = chain.from_iterable(map(self._known.__getitem__, hours))
        pairs[_rows(filled, pairs)] += np.fromiter(known, np.int64).reshape(-1, 2).take(places, 0)
        return pairs

    def settle(self) -> None:
        """Call this once all records have been seen."""
        order = self._reader.date_order(self.field)
        self._settled = np.array([0, *(dict(each)[order] for each in self._waiting)], np.int64)

    def settled(self, pairs: SortKeys) -> SortKeys:
        if not self._waiting:
            return pairs
        waiting, nanoseconds = np.divmod(pairs[:, 1], 1000)
        return np.column_stack((pairs[:, 0] + self._settled[-waiting], nanoseconds))

    def pauses(self, pairs: SortKeys) -> NDArray[np.float64]:
        """Return the minutes from each settled value to the next, or 0 where that is missing."""
        is_known, steps = pairs[:, 0] != MISSING, np.diff(pairs[:, 0])
        if self._reader.kind != A_NUMBER:
            return np.where(is_known[1:], steps / 60e6, 0)
        unit = self._options.time_unit
        if unit is None and (pairs[is_known, 0] >= _MOST_SECONDS).any():
            raise DataError(
                f"the numbers in the field '{self.field}' are too large for seconds, so "
                f"`session_gap` needs their `time_unit`: {', '.join(TIME_UNITS)}"
            )
        steps = steps + np.diff(pairs[:, 1].view(np.float64))
        return np.where(is_known[1:], steps * _NANOSECONDS[unit or "s"] / 60e9, 0)
