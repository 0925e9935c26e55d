"""Lists that were saved as text, as pandas, NumPy and JSON print them."""

import ast
import re
from contextlib import suppress
from typing import Any

import numpy as np

from wv_cli.io.numbers import NUMBER
from wv_cli.io.records.column import BadValueError, Column, python_column

_CONSTANTS: dict[str, bool | None] = {"True": True, "False": False, "true": True, "false": False}
_CONSTANTS |= dict.fromkeys(["None", "null", "nan", "NaN", "<NA>"])
_CONSTANT = "|".join(_CONSTANTS)
_ELEMENT = re.compile(rf"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|(?>{NUMBER})|{_CONSTANT}""")
_FLAT = rf"\[\s*+(?:(?:{_ELEMENT.pattern})[\s,]*+)*+\]"
_LIST, _LIST_OF_LISTS = re.compile(_FLAT), re.compile(rf"\[\s*+(?:{_FLAT}[\s,]*+)++\]")
_LIKE_A_LIST = re.compile(r"""\[\s*(['"].*['"]|\d+)[\s,]""")


def _element(text: str) -> str | bool | None:
    if text[0] not in "'\"":
        return _CONSTANTS.get(text, text)
    if "\\" not in text:
        return text[1:-1]
    string: str = ast.literal_eval(text)
    return string.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON escapes them in pairs.


def printed_list(value: Any) -> Any:
    """Return the list that a string spells, or else the value itself."""
    if type(value) is str:
        with suppress(SyntaxError, ValueError):
            if _LIST.fullmatch(value):
                return list(map(_element, _ELEMENT.findall(value)))
            if _LIST_OF_LISTS.fullmatch(value):
                return list(map(printed_list, _LIST.findall(value[1:])))
    return value


def _count_brackets(column: Column) -> tuple[int, int]:
    """Return how many of its strings open with a bracket, and how many are not empty."""
    values = column.values
    if column.records is not None:
        return 0, 0
    if isinstance(values, list):
        firsts = [each[0] for each in values if each and type(each) is str]
        return firsts.count("["), len(firsts)
    if str(values.type) not in ("string", "large_string"):
        return 0, 0
    data, begins, ends = column.strings("utf-8", "strict")
    return int(np.count_nonzero(data[begins[begins < ends]] == ord("["))), int(
        np.sum(begins < ends)
    )


def holds_printed_lists(column: Column) -> bool:
    """Return whether most of its strings are such lists."""
    opened, filled = _count_brackets(column)
    if 2 * opened <= filled:
        return False
    values = column.python_values()
    return 2 * sum(printed_list(each) is not each for each in values) > filled


def with_lists_read(column: Column) -> Column:
    if not _count_brackets(column)[0]:
        return column
    values = list(map(printed_list, column.python_values()))
    for record, value in enumerate(values):
        if type(value) is str and _LIKE_A_LIST.match(value):
            raise BadValueError(record, f"is a list that was cut short or is broken ({value[:60]})")
    return python_column(values)
