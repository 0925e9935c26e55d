"""Reading one number, date or time. A ValueError ends the sentence "the field ..."."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from wv_cli.io.numbers import is_number
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import DATE_ORDERS

A_NUMBER, A_DATE, A_TIME = "a number", "a date", "a time"
_CLOCK = re.compile(
    r"(?:^|[ t:,]+)(?P<h>\d{1,9})(?::(?P<m>[0-5]\d)(?::(?P<s>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zh>\d\d):?(?P<zm>\d\d)?)?"
    r"(?= \d{4}$|$)"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: at for at, name in enumerate(_NAMES.split(), 1) for n in (3, 4, None)}
_EPOCHS = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Readings = dict[str, int]  # microseconds since 1970, by each order of the parts that gives a date


def _moment(text: str) -> int:
    moment = datetime.fromisoformat(text)
    return (moment - _EPOCHS[moment.tzinfo is not None]) // _MICROSECOND


def _day(day: str, month: str, year: str) -> int:
    if len(year) not in (2, 4) or len(day) > 2:
        raise ValueError
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000  # as POSIX has it
    found = date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    return calendar.timegm(found.timetuple()) * 10**6


@lru_cache(1 << 14)
def _days(text: str, chosen: str | None) -> Readings:
    parts = re.split(r"[-/., ]+", _ORDINAL.sub("", _WEEKDAY.sub("", text)))
    if len(parts) == 2 and 4 in map(len, parts) and not re.fullmatch(r"\d+[., ]+\d+", text):
        parts.insert(2 if re.fullmatch(r"\d{4}", parts[0]) else 0, "1")  # a month of a year
    is_spelled = any(part in _MONTHS for part in parts)
    is_year_first = bool(re.fullmatch(r"\d{4}", parts[0]))
    # A short year comes first only where it is asked for, or in the likes of 20-01-13.
    may_be_year_first = is_year_first or chosen == "ymd" or re.fullmatch(r"\d\d([-/]\d\d){2}", text)
    found: Readings = {}
    for order in DATE_ORDERS if len(parts) == 3 else ():
        if order != "ymd" or may_be_year_first:
            with suppress(ValueError):
                found[order] = _day(*(parts[order.index(each)] for each in "dmy"))
    if len(found) == 1 and (is_spelled or is_year_first):  # it says nothing of the other dates
        return dict.fromkeys(DATE_ORDERS, *found.values())
    return found


def _microseconds(clock: re.Match[str]) -> int:
    hours = int(clock["h"])
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"] == "p")
    zone = 60 * int(clock["zh"] or 0) + int(clock["zm"] or 0)
    minutes = 60 * hours + int(clock["m"] or 0) - (-zone if clock["sign"] == "-" else zone)
    return round((60 * minutes + float((clock["s"] or "0").replace(",", "."))) * 10**6)


class TimeReader:
    """For one field. Whether 1/10/2020 is in January is known only once all of it has been seen."""

    def __init__(self, date_order: str | None) -> None:
        self.kind: str | None = None
        self._chosen = date_order
        self._fitting = [date_order] if date_order else list(DATE_ORDERS)
        self._in_doubt: dict[tuple[str, str], str] = {}  # a date on which two orders disagree

    def note_kind(self, kind: str, written: str | None) -> None:
        if kind != (earlier := self.kind or kind):
            shown = f" ('{written[:60]}')" if written else ""
            raise ValueError(
                f"is {kind}{shown}, but {earlier} in earlier records; give all of them one form"
            )
        self.kind = kind

    def value(self, text: str, written: str) -> int | float | Readings:
        """Return a number, or microseconds. Messages show the value as it was `written`."""
        kind, value = self._read(text, written)
        self.note_kind(kind, written)
        return value

    def _read(self, text: str, written: str) -> tuple[str, int | float | Readings]:
        if is_number(text):
            return A_NUMBER, int(text) if text.isdecimal() and len(text) < 20 else float(text)
        with suppress(ValueError):
            return A_DATE, _moment(text)
        rest, since_midnight = " ".join(text[:100].lower().split()), 0
        if clock := _CLOCK.search(rest):
            rest, since_midnight = rest[: clock.start()] + rest[clock.end() :], _microseconds(clock)
            if not rest:
                return A_TIME, since_midnight
        if not (days := _days(rest, self._chosen)):
            raise ValueError(
                f"is '{written[:60]}', which is no number, date or time, so `order_by` cannot "
                "order it; write numbers as 1234.5, and dates as 2024-12-31 or 2024-12-31 "
                "23:59:00, or list what stands for a missing value by `nulls`"
            )
        return A_DATE, self._narrowed(written, days, since_midnight)

    def _narrowed(self, written: str, days: Readings, since_midnight: int) -> int | Readings:
        if not (fitting := [order for order in self._fitting if order in days]):
            reason = "`date_order` says" if self._chosen else "in earlier records"
            raise ValueError(
                f"is '{written[:60]}', which is no date in the order {' or '.join(self._fitting)}, "
                f"as {reason}; give all of them one form"
            )
        self._fitting = fitting
        pairs = [(a, b) for a in fitting for b in fitting if days[a] < days[b]]
        for pair in pairs:
            self._in_doubt.setdefault(pair, written)
        if not pairs:
            return days[fitting[0]] + since_midnight
        return {order: days[order] + since_midnight for order in fitting}

    def date_order(self, field: str) -> str:
        """Return the one that fits, once all values have been seen."""
        for pair, text in self._in_doubt.items():
            if set(pair) <= set(self._fitting):
                raise DataError(
                    f"the dates in the field '{field}', such as '{text[:60]}', can be read in "
                    f"more than one way; say which by `date_order` {' or '.join(self._fitting)}"
                )
        return self._fitting[0]
