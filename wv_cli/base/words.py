"""What a token becomes before it is counted or looked up."""

import re
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property, partial
from typing import Any, Self

from wv_cli.base.errors import OptionError
from wv_cli.base.extras import import_extra
from wv_cli.base.token_patterns import cutter

Joins = Sequence[Sequence[Sequence[str]]]  # for each pass, the pairs of words that it joins
SENTENCE_BREAK = "\r"  # a token that ends a sentence inside a document, and is no word
BLANK_LINES = re.compile(r"\n\s*\n")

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


def with_sentence_breaks(text: str, paragraphs: bool = False) -> str:
    """Each line end, or else each run of blank lines, becomes the token SENTENCE_BREAK."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    mark = f" {SENTENCE_BREAK} "
    return BLANK_LINES.sub(mark, text) if paragraphs else text.replace("\n", mark)


def tokens_in(text: str, paragraphs: bool = False) -> list[str]:
    first, *others = with_sentence_breaks(text.strip(), paragraphs).split(SENTENCE_BREAK)
    tokens = first.split()
    for sentence in others:
        tokens += [SENTENCE_BREAK, *sentence.split()]
    return tokens


def as_cell(text: str) -> str:
    """For the tab-separated rows of a pipe."""
    return text.replace("\t", "\\t").replace("\n", "\\n")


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
    split_sentences: bool = False  # no phrase is joined across the end of a sentence
    token_pattern: str | None = None
    joins: Joins | None = None

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    @property
    def settings(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def respells(self) -> bool:
        """Whether `apply` does more than put a token in NFC."""
        return bool(self.lowercase or self.strip_punctuation or self.lemmatize)

    @property
    def changes_words(self) -> bool:
        return bool(self.respells or self.token_pattern or self.joins)

    def _lowered(self, word: str) -> str:
        # Python adds a combining dot to the i of İ.
        return (word.replace("İ", "i") if self.text_rules > 1 else word).lower()

    def check(self) -> None:
        """Fail now, not after the corpus is read, if the lemmatiser cannot be had."""
        if self.lemmatize:
            _lemmatizer(self.lemmatize)
        if self.token_pattern is not None:
            cutter(self.token_pattern)
        _ = self._passes

    @cached_property
    def _passes(self) -> list[set[tuple[str, ...]]]:
        try:
            passes = [set(map(tuple, pairs)) for pairs in self.joins or ()]
            words = {word for pairs in passes for a, b in pairs for word in (a, b)}
            if not words & {"", SENTENCE_BREAK} and b"\n" not in word_bytes("".join(words)):
                return passes
        except (TypeError, ValueError):
            pass
        raise OptionError("the phrases are not pairs of words")

    def words_in(self, text: str) -> list[str]:
        """The words that training makes of the text."""
        parts = (part for token in tokens_in(text) for part in self.parts_of(token))
        words = (part if part == SENTENCE_BREAK else self.apply(part) for part in parts)
        return [word for word in self.joined(list(filter(None, words))) if word != SENTENCE_BREAK]

    def parts_of(self, token: str) -> list[str]:
        """The pattern's matches, or the token; then SENTENCE_BREAK if it ends a sentence."""
        parts = [token]
        if self.token_pattern and token != SENTENCE_BREAK:
            cut = cutter(self.token_pattern)
            parts = [p for each in unicodedata.normalize("NFC", token).split() for p in cut(each)]
        if self.split_sentences and ends_sentence(token, self.text_rules):
            parts.append(SENTENCE_BREAK)
        return parts

    def joined(self, words: list[str]) -> list[str]:
        """Each pass joins from the left, and a joined word cannot join again in it."""
        for pairs in self._passes:
            result: list[str] = []
            free = None
            for word in words:
                if (free, word) in pairs:
                    result[-1], free = f"{free}_{word}", None
                else:
                    result.append(free := word)
            words = result
        return words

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


def brief(name: str, value: Any) -> Any:
    """A recorded setting as it is shown. The phrases may be megabytes."""
    if name == "joins" and isinstance(value, list):
        pairs = sum(len(each) for each in value if isinstance(each, list))
        return f"{pairs:,} pairs in {len(value)} pass{'' if len(value) == 1 else 'es'}"
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def some_of(words: Sequence[str], shown: int = 5) -> str:
    listed = ", ".join(f"'{word[:60]}'" for word in words[:shown])
    return listed + (", ..." if len(words) > shown else "")


def is_punctuation(token: str) -> bool:
    return all(c in string.punctuation or unicodedata.category(c)[0] == "P" for c in token)


def ends_sentence(token: str, text_rules: int) -> bool:
    if text_rules == 1:
        return token.endswith((".", "!", "?"))
    return token.rstrip(_CLOSING_MARKS).endswith(_SENTENCE_ENDS)
