"""`token_pattern`: cutting a token into words. Model files record `words` by that name only."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from wv_cli.base.errors import OptionError

_MARK = "\u0300"  # stands for every combining mark, since `re` has no class for them
_LETTERS = rf"[^\W_](?:[^\W_]|{_MARK})*"
# One apostrophe, hyphen or the like stays inside a word, and a point or comma inside a number.
_INSIDE = r"(?:['’_\-‐‑\xad·׳״]|(?<=\d)[.,](?=\d))"
_WORD = re.compile(f"{_LETTERS}(?:{_INSIDE}{_LETTERS})*")


@cache
def _plain(character: str) -> str:
    is_mark = unicodedata.category(character)[0] == "M" or character in "\u200c\u200d"  # joiners
    return _MARK if is_mark else character


def _prose_words(token: str) -> list[str]:
    if token.isalnum():
        return [token]
    if token.isascii():
        return _WORD.findall(token)
    return [token[slice(*match.span())] for match in _WORD.finditer("".join(map(_plain, token)))]


@cache
def cutter(pattern: str) -> Callable[[str], list[str]]:
    if pattern == "words":
        return _prose_words
    try:
        matches = re.compile(pattern).finditer
    except (re.error, OverflowError, RecursionError) as error:
        raise OptionError(
            f"`token_pattern` '{pattern[:60]}' is not a regular expression of Python's ({error}); "
            "for prose, give: words"
        ) from error
    return lambda token: [match[0] for match in matches(token) if match[0]]
