"""Lists that were saved as text, as pandas, NumPy and JSON print them."""

import ast
import re
from contextlib import suppress
from typing import Any

from wv_cli.io.numbers import NUMBER
from wv_cli.io.records.column import Column, numbers_of, python_column

_ELEMENT = re.compile(rf"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|(?>{NUMBER})""")
_FLAT = rf"\[\s*+(?:(?:{_ELEMENT.pattern})[\s,]*+)*+\]"
_LIST, _LIST_OF_LISTS = re.compile(_FLAT), re.compile(rf"\[\s*+(?:{_FLAT}[\s,]*+)++\]")


def _element(text: str) -> str:
    if text[0] not in "'\"":
        return text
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


def holds_printed_lists(column: Column) -> bool:
    """Return whether it has some, and nothing else but empty values."""
    values = column.values
    if column.records is not None:
        return False
    if not isinstance(values, list):
        if str(values.type) not in ("string", "large_string") or not len(values):
            return False
        start = numbers_of(values, "int32" if str(values.type) == "string" else "int64", 1)[0]
        if not values.null_count and (values.buffers()[2] or b"")[start : start + 1] != b"[":
            return False
        values = values.to_pylist()
    return any(values) and all(not each or printed_list(each) is not each for each in values)


def with_lists_read(column: Column) -> Column:
    if column.records is not None:
        return column
    return python_column(list(map(printed_list, column.python_values())))
