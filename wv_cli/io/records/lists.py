"""Lists that were saved as text."""

import ast
import re
from contextlib import suppress
from typing import Any

_ELEMENT = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++(?:\.\d++)?""")
_PRINTED_LIST = re.compile(rf"\[\s*+(?:(?:{_ELEMENT.pattern})[\s,]*+)*+\]")


def _element(text: str) -> str:
    if text[0] not in "'\"":
        return text
    string: str = ast.literal_eval(text) if "\\" in text else text[1:-1]
    return string.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON escapes them in pairs


def with_printed_lists(column: list[Any]) -> list[Any]:
    """A column of nothing but lists as pandas, NumPy or JSON print them holds those lists."""
    if all(not each or (type(each) is str and _PRINTED_LIST.fullmatch(each)) for each in column):
        with suppress(SyntaxError, ValueError):
            return [each and list(map(_element, _ELEMENT.findall(each))) for each in column]
    return column
