"""What a field's value stands for: tokens, or a place in an order. A ValueError says why not."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from wv_cli.io.decoding import SENTENCE_BREAK
from wv_cli.io.fields import dotted_names
from wv_cli.runtime.wording import some_of

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d?)(:.*?)(?: ?UTC)?)?")
_CLOCK = re.compile(r"(\d{1,9}):(\d\d)(?::(\d\d(?:\.\d+)?))?")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# Sorted as text, these would come out in a wrong order.
_UNCLEAR = re.compile(
    rf"\W*\d[\d\s.,:/'’+−-]*([ap]m|\W)?|.*\b({_MONTH})[a-z]*\W+\d.*|.*\d:\d\d.*", re.IGNORECASE
)
_MISSING = {"", "na", "n/a", "nan", "nat", "null", "none", "\\n"}
_EPOCHS = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LINE_ENDS = re.compile("\r\n|[\r\n\0]")


def token_of(value: Any) -> str:
    """Empty for null. A token cannot hold a line end, so that becomes a space."""
    if isinstance(value, str):
        return value if value.isprintable() else _LINE_ENDS.sub(" ", value)
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    if isinstance(value, float):  # pandas makes floats of ids once one is missing
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, dict):
        inside = some_of(list(dotted_names(value)), 20)
        raise ValueError(f"is an object; add a dot and one of its fields: {inside}")
    if isinstance(value, list | tuple):
        raise ValueError("is a list, where one value is needed")
    return token_of(value.decode()) if isinstance(value, bytes) else str(value)


def tokens_of(value: Any) -> list[str]:
    """A list's elements, of which a list is a sentence; or the one token of any other value."""
    if not isinstance(value, list):
        value = [value]
    elif set(map(type, value)) == {str} and "".join(value).isprintable():
        return list(filter(None, value))
    tokens = []
    for each in value:
        if not isinstance(each, list):
            tokens.append(token_of(each))
        elif sentence := tokens_of(each):
            tokens += [*sentence, SENTENCE_BREAK]
    return list(filter(None, tokens))


def _moment(text: str) -> int:
    moment = datetime.fromisoformat(text)
    return (moment - _EPOCHS[moment.tzinfo is not None]) // _MICROSECOND


def _as_iso(text: str) -> str:
    if parts := _YEAR_FIRST.fullmatch(text):
        return "{}-{:0>2}-{:0>2}T{:0>2}{}".format(*parts.groups(""))
    return f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text


def plain_orders(values: list[Any]) -> tuple[str, list[Any]] | None:
    """As `order_of` each, but at once, if all are whole numbers or all ISO dates."""
    kinds = set(map(type, values))
    with suppress(ValueError):
        if kinds == {int} or (kinds == {str} and all(map(str.isdecimal, values))):
            return "a number", list(map(int, values))
        if kinds == {str} and all(value[4:5] == "-" for value in values):
            return "a date", list(map(_moment, values))
    return None


def order_of(value: Any) -> tuple[str, Any] | None:
    """The kind of the value, and a key that sorts among those of its kind. None for null."""
    if isinstance(value, (int, float, Decimal)):
        return ("a number", value) if value == value else None
    if isinstance(value, timedelta):
        return "a time", value.total_seconds()
    text = value.isoformat() if isinstance(value, date | time) else token_of(value).strip()
    if text.isdecimal():
        return "a number", int(text)
    if text.lower() in _MISSING:
        return None
    if _NUMBER.fullmatch(text):
        return "a number", float(text)
    if clock := _CLOCK.fullmatch(text):
        return "a time", 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0)
    try:
        return "a date", _moment(_as_iso(text))
    except ValueError:
        if _UNCLEAR.fullmatch(text[:100]):
            raise ValueError(
                f"is '{text[:60]}', whose order is not clear; write numbers as 1234.5, and dates "
                "as 2024-12-31 or 2024-12-31 23:59:00"
            ) from None
    return "text", text
