"""What counts as a number in a cell of any table."""

import math
import re

# Python's re and RE2 both read this pattern. It has no anchors, and `nan` and `inf` are words.
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_matches = re.compile(NUMBER).fullmatch


def is_number(text: str) -> bool:
    """Return whether the text is a number as programs write it, such as 7, -.5 or 1e-3."""
    return _matches(text) is not None


def number_in(cell: str, decimal_marks: str = ".,") -> float:
    """Return the cell's finite value, or nan. Spreadsheets may write 0,5 or a true minus."""
    if ("." in cell and "." not in decimal_marks) or ("," in cell and "," not in decimal_marks):
        return math.nan
    text = cell.replace(",", ".").replace("−", "-")
    value = float(text) if _matches(text) else math.nan
    return value if math.isfinite(value) else math.nan


def holds_number(cell: str) -> bool:
    return not math.isnan(number_in(cell))
