"""Lists in records: whether their strings are running text or names, and lists saved as text."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of

_SAMPLED_STRINGS = 5000
_LONGEST_NAME = 5  # words, unless they are capitalised
_FIELD_OF_TEXT = re.compile(
    r"(.*[._])?(text|content|sentence|paragraph|utterance|message|turn|dialog(ue)?)s?", re.I
)
_FIELD_OF_NAMES = re.compile(
    r".*(tag|item|product|keyword|keyphrase|label|genre|ingredient|skill|categorie|name)s?", re.I
)
_FULL_STOP = re.compile(r"""[.!?…।؟]["'”’)]*$""")
_GRAMMAR = re.compile(
    r"\b(the|an?|i|you|he|she|it|we|they|is|are|was|were|this|that|how|what|not)\b", re.I
)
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


def _strings(value: Any) -> Iterator[str]:
    for each in value if isinstance(value, list) else ():
        yield from [each] if isinstance(each, str) else _strings(each)


def _is_title(words: list[str]) -> bool:
    capitalised = [word[0].isupper() or not word[0].isalpha() for word in words]
    has_capital = any(word[0].isupper() for word in words)
    return has_capital and capitalised[-1] and 2 * sum(capitalised) >= len(words)


def _is_sentence(words: list[str]) -> bool:
    if len(words) < 2 or (_is_title(words) and not words[-1].endswith(".")):
        return False
    return len(words) > _LONGEST_NAME or bool(
        _FULL_STOP.search(words[-1]) or (words[2:] and _GRAMMAR.search(" ".join(words)))
    )


class ListKind:
    """Of one field. Names are short or capitalised, and recur; sentences have grammar."""

    def __init__(self, field: str, chosen: str | None) -> None:
        self._field, self._kind = field, chosen
        self._room = 0 if chosen else _SAMPLED_STRINGS
        self._lists: set[tuple[str, ...]] = set()

    def _judged(self) -> str | None:
        if _FIELD_OF_TEXT.fullmatch(self._field):
            return "text"
        lists_with = Counter(string for each in self._lists for string in set(each))
        strings = {each: words for each in lists_with if (words := each.split())}
        sentences = [words for words in strings.values() if _is_sentence(words)]
        prose = sum(map(len, sentences)) / sum(map(len, strings.values()))
        spaced = [each for each, words in strings.items() if words[1:]]
        recurring = sum(lists_with[each] > 1 for each in spaced) / len(spaced)
        if prose >= 0.5:
            stops = sum(bool(_FULL_STOP.search(words[-1])) for words in sentences)
            return "text" if recurring < 0.3 or 2 * stops > len(sentences) else None
        phrases = sum(not _is_title(strings[each]) for each in spaced)
        is_new_each_time = len(self._lists) > 1 and not recurring and 2 * phrases > len(strings)
        if is_new_each_time and not _FIELD_OF_NAMES.fullmatch(self._field):
            return None
        names = sum(len(words) < 3 or _is_title(words) for words in strings.values())
        return (
            "items" if prose < 0.25 and (names >= 0.6 * len(strings) or recurring >= 0.3) else None
        )

    def is_text(self, column: list[Any], place: str) -> bool:
        """Judged by the first strings. While none holds a space, the two kinds are one."""
        spaced: list[str] = []
        for value in column:
            if self._room <= 0:
                break
            if (strings := tuple(_strings(value))) and strings not in self._lists:
                self._lists.add(strings)
                spaced += [each for each in strings if each.split(None, 1)[1:]]
            self._room -= len(strings)
        if spaced:
            kind = self._judged() or self._kind
            if kind is None or self._kind not in (None, kind):
                raise DataError(
                    f"{place}: the lists in the field '{self._field}' ({some_of(spaced, 2)}) may "
                    "hold running text or names; say which by `lists` text or `lists` items"
                )
            self._kind = kind
        return self._kind == "text"
