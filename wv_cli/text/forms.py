"""The steps that turn a token into words. Model files record the pattern `words` by name only."""

import re
import string
import unicodedata
from collections.abc import Callable
from functools import cache, partial

from wv_cli.runtime.errors import OptionError, import_extra

_MARK = "\u0300"  # stands for every combining mark, since `re` has no class for them
_LETTERS = rf"[^\W_](?:[^\W_]|{_MARK})*"
# One apostrophe, hyphen or the like stays inside a word, and a point or comma inside a number.
_INSIDE = r"(?:['’_\-‐‑\xad·׳״]|(?<=\d)[.,](?=\d))"
_LETTER = "[A-Za-zÀ-ÖØ-öø-ʯΑ-ӿ]"  # of the scripts that abbreviate with points
_INITIALS = rf"(?:{_LETTER}\.){{2,}}(?:{_LETTER}\b)?|[A-Z][a-z]\.[A-Z]\.|[A-Z]\.[A-Z]\b"
_WORD = re.compile(rf"(?:{_INITIALS})(?:['’]s\b)?|{_LETTERS}(?:{_INSIDE}{_LETTERS})*")
# Only those that seldom end a sentence, since a token is judged without the next one.
_ABBREVIATED = (
    "(?i:mr|mrs|messrs|mme|mlle|dr|prof|st|mt|jr|sr|vs|cf|viz|approx|bzw|vgl)|[A-HJ-Z]|Ms|Gen|Gov"
    "|Sen|Rep|Rev|Hon|Capt|Col|Lt|Sgt|Fig|Vol|Nr|Inc|Ltd|Co|Corp|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
)
_ABBREVIATION = re.compile(rf"(?<![^\W_])(?<!['’.])(?:(?:{_ABBREVIATED})\.|{_INITIALS})$")
_SENTENCE_ENDS = tuple(".!?…‼⁇⁈⁉。｡．！？।॥؟۔։።፧။។")
_CLOSING_MARKS = "\"'’”“‘»«›‹)]}）】」』》"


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


def without_edge_punctuation(token: str) -> str:
    if token.isalnum():
        return token
    return token.strip("".join(c for c in token if unicodedata.category(c).startswith("P")))


@cache
def lemmatizer(language: str) -> Callable[[str], str]:
    lemmatize = partial(import_extra("simplemma", "lemma").lemmatize, lang=language)
    try:
        lemmatize("a")
    except ValueError as error:
        raise OptionError(
            f"`lemmatize` {language} is not a language that simplemma knows; "
            "give a code such as en, de or fr"
        ) from error
    return lemmatize


def is_punctuation(token: str) -> bool:
    return all(c in string.punctuation or unicodedata.category(c)[0] == "P" for c in token)


def lowered(word: str) -> str:
    return word.replace("İ", "i").lower()  # Python would add a combining dot


def ends_sentence(token: str) -> bool:
    return token.rstrip(_CLOSING_MARKS).endswith(_SENTENCE_ENDS) and not _ABBREVIATION.search(token)
