"""What a token becomes before it is counted or looked up."""

import re
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Any, Self

from wv_cli.base.errors import OptionError
from wv_cli.base.extras import import_extra

_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


_SENTENCE_ENDS = tuple(".!?…‼⁇⁈⁉。｡．！？।॥؟۔։።፧။។")
_CLOSING_MARKS = "\"'’”“‘»«›‹)]}）】」』》"


def word_bytes(text: str) -> bytes:
    """UTF-8, except that bytes which were never valid UTF-8 come back as they were read."""
    return text.encode("utf-8", "surrogateescape")


def word_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code & 0xFF:02x}" if 0xDC80 <= code <= 0xDCFF else ascii(match[0])[1:-1]


def printable(text: str) -> str:
    """Text that a terminal shows and never obeys: controls and stray bytes become escapes."""
    return _UNPRINTABLE.sub(_escape, text)


def _without_edge_punctuation(token: str) -> str:
    if token.isalnum():
        return token
    return token.strip("".join(c for c in token if unicodedata.category(c).startswith("P")))


@cache
def _lemmatizer(language: str) -> Callable[[str], str]:
    lemmatize = partial(import_extra("simplemma", "lemma").lemmatize, lang=language)
    try:
        lemmatize("a")
    except ValueError as error:
        raise OptionError(
            f"`lemmatize` {language} is not a language that simplemma knows; "
            "give a code such as en, de or fr"
        ) from error
    return lemmatize


@dataclass(frozen=True)
class WordForm:
    """The text options that change words. A model file records them for its queries."""

    lowercase: bool = False
    strip_punctuation: bool = False
    lemmatize: str | None = None
    text_rules: int = 1  # see `TextOptions`; files that do not record it have the first

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    @property
    def changes_words(self) -> bool:
        return bool(self.lowercase or self.strip_punctuation or self.lemmatize)

    def _lowered(self, word: str) -> str:
        # Python adds a combining dot to the i of İ.
        return (word.replace("İ", "i") if self.text_rules > 1 else word).lower()

    def check(self) -> None:
        """Fail now, not after the corpus is read, if the lemmatiser cannot be had."""
        if self.lemmatize:
            _lemmatizer(self.lemmatize)

    def words_in(self, text: str) -> list[str]:
        return list(filter(None, map(self.apply, text.split())))

    def apply(self, token: str) -> str:
        """The word for a token, in NFC; empty if nothing is left of it."""
        word = unicodedata.normalize("NFC", token)
        if self.strip_punctuation:
            word = _without_edge_punctuation(word)
        if self.lemmatize and word:
            # A German noun is known by its capital, but a word in all capitals says nothing.
            if self.lowercase and (self.text_rules == 1 or not word.istitle()):
                word = self._lowered(word)
            word = "_".join(_lemmatizer(self.lemmatize)(word).split())
        if self.lowercase:
            word = self._lowered(word)
        return unicodedata.normalize("NFC", word)


def some_of(words: Sequence[str], shown: int = 5) -> str:
    listed = ", ".join(f"'{word[:60]}'" for word in words[:shown])
    return listed + (", ..." if len(words) > shown else "")


def is_punctuation(token: str) -> bool:
    return all(c in string.punctuation or unicodedata.category(c)[0] == "P" for c in token)


def ends_sentence(token: str, text_rules: int) -> bool:
    if text_rules == 1:
        return token.endswith((".", "!", "?"))
    return token.rstrip(_CLOSING_MARKS).endswith(_SENTENCE_ENDS)
