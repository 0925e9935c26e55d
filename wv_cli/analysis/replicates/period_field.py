"""Periods that come from a field of the records, such as a year or a date."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.labels import label_key
from wv_cli.corpus.sources.groups import by_numbers
from wv_cli.corpus.sources.ordering import MISSING_WORDS
from wv_cli.io.records.dates import A_DATE, TimeReader
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import NULLS_IN_DOUBT

Moment = int | float  # a number, or microseconds
_MOST_DATES = 250  # twenty years of months


class PeriodField(NamedTuple):
    """Each value of the field is a period, or else each of the `cuts` opens one."""

    name: str
    cuts: Sequence[str] = ()
    date_order: str | None = None
    nulls: str | None = None

    def split(self, keys: Sequence[Any]) -> tuple[list[str], NDArray[np.intp]]:
        """Return the periods' names in order, and each record's period, or -1 if it has none."""
        spelled = {key: "" if key is None else label_key(str(key)) for key in dict.fromkeys(keys)}
        missing = {"", *map(str.strip, (self.nulls or "").split(","))}
        values = [value for value in dict.fromkeys(spelled.values()) if value not in missing]
        periods = self._periods_of(values)
        place_of = {value: place for place, own in enumerate(periods) for value in own}
        places = np.fromiter((place_of.get(spelled[key], -1) for key in keys), np.intp, len(keys))
        if left_out := int((places < 0).sum()):
            log.warning(f"left out {left_out:,} of {len(keys):,} records, which lack '{self.name}'")
        return [own[0] if own[0] == own[-1] else f"{own[0]}..{own[-1]}" for own in periods], places

    def _periods_of(self, values: list[str]) -> list[list[str]]:
        """Return the values of each period, in order."""
        reader, known = TimeReader(self.date_order), [v for v in values if v not in MISSING_WORDS]
        if not known:
            raise DataError(f"no record has a value in the field '{self.name}'; check `period`")
        readings = {}
        for value in known:
            try:
                readings[value] = reader.value(value, value)
            except ValueError:
                if not self.cuts:
                    return self._named_periods(values)
                raise DataError(
                    f"the field '{self.name}' has the value {some_of([value])}, but `cut_at` needs "
                    "all numbers or all dates, in one form; list what stands for a missing value "
                    "by `nulls`"
                ) from None
        cuts = [self._read_cut(cut, reader) for cut in self.cuts]
        order = reader.date_order(self.name)

        def moment(reading: Any) -> Moment:
            settled: Moment = reading[order] if isinstance(reading, dict) else reading
            return settled

        if not cuts and reader.kind == A_DATE and len(known) > _MOST_DATES:
            raise DataError(
                f"the field '{self.name}' has {len(known):,} dates, and each would be a period; "
                "say where the periods begin by `cut_at`"
            )
        moments = {value: moment(reading) for value, reading in readings.items()}
        return self._cut(moments, dict(zip(map(moment, cuts), self.cuts, strict=True)))

    def _named_periods(self, values: list[str]) -> list[list[str]]:
        if self.nulls is None and (doubted := [v for v in values if v in NULLS_IN_DOUBT]):
            raise DataError(
                f"in the field '{self.name}', '{doubted[0]}' may be a missing value or a name; "
                f"list the missing values by `nulls` {doubted[0]}, or give `nulls` '' if there "
                "are none"
            )
        return [[value] for value in sorted(values, key=by_numbers)]

    def _read_cut(self, cut: str, reader: TimeReader) -> Any:
        is_year = reader.kind == A_DATE and re.fullmatch(r"\d{4}", cut)
        try:
            return reader.value(f"{cut}-01-01" if is_year else cut, cut)
        except ValueError:
            raise OptionError(
                f"`cut_at` {cut} must be {reader.kind}, written as the values of the field "
                f"'{self.name}' are"
            ) from None

    def _cut(self, moments: dict[str, Moment], cuts: dict[Moment, str]) -> list[list[str]]:
        values = sorted(moments, key=moments.__getitem__)
        edges = sorted(cuts or set(moments.values()) - {moments[values[0]]})
        periods: list[list[str]] = [[] for _ in range(len(edges) + 1)]
        for value in values:
            periods[bisect_right(edges, moments[value])].append(value)
        if [] in periods:
            raise DataError(
                f"`cut_at` {cuts[edges[max(periods.index([]) - 1, 0)]]} leaves a period without "
                f"records; the field '{self.name}' runs from {values[0]} to {values[-1]}, and each "
                "cut is the first value of a new period"
            )
        return periods
