"""Cells that a spreadsheet shows as text, and never runs."""

import re

# Without quotes, a name that starts with #, % or // would open a comment among edges.
_needs_quotes = re.compile(r'[",;\t\r\n]|^ | $|^[#%]|^//|^$').search
# A spreadsheet would run or convert these. A ' in front keeps them text, and is taken off again.
_is_active = re.compile(r"'*[=+\-@\t\r]").match


def guarded_cell(word: str) -> str:
    word = "'" + word if _is_active(word) else word
    return '"' + word.replace('"', '""') + '"' if _needs_quotes(word) else word


def unguarded(word: str) -> str:
    """Return the word of a `guarded_cell`, once its quotes are off."""
    return word[1:] if word.startswith("'") and _is_active(word) else word
