"""From a word as typed to its row."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import DataError
from wv_cli.text.forms import without_edge_punctuation
from wv_cli.text.spaced_names import SPACE, escaped, underscored
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.vectors.spelling import Spellings

if TYPE_CHECKING:
    from wv_cli.text.word_table import WordTable

_SCANS_BEFORE_INDEXING = 8  # an index of a million words costs as much as twenty scans
_WORDS_PER_LOOK = 4096
_LONGEST_PHRASE = 16  # words
_PHRASE = re.compile(rf"(?=.*[^\W\d_])[^_\s]+(?:_[^_\s]+){{1,{_LONGEST_PHRASE - 1}}}")


class UnknownWord(DataError, KeyError):
    """Most are caught unread, so close spellings are sought only when it is shown."""

    _advised: Callable[[], str] | None = None

    def __str__(self) -> str:
        if self._advised:
            self.args, self._advised = (self._advised(),), None
        return str(self.args[0])  # KeyError would put the message in quotes

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownWord, (str(self),)  # without the vectors


def _normal(word: str) -> str:
    """Return the word in NFC, and without the dot that Python's own lower case leaves of İ."""
    return unicodedata.normalize("NFC", word).replace("i\u0307", "i")


def is_phrase(word: str) -> bool:
    """A phrase is words joined by `_`, with a letter among them: `12_7` is more likely an id."""
    return bool(_PHRASE.fullmatch(word))


class Lookup:
    """A word is found as typed, else in NFC, else in the form that training gave its words.

    Where nothing records that form, the words themselves show it. With `fold`, a word is found
    among the folded words instead. Of equal words the first wins.
    """

    def __init__(
        self,
        words: Sequence[str],
        settings: Mapping[str, Any],
        fold: Callable[[str], str] | None = None,
    ) -> None:
        self.fold, self._settings = fold or str, settings
        self.words = list(map(fold, words)) if fold else words
        self._is_folded = fold is not None
        self._records_text_options = "lowercase" in settings or "joins" in settings
        # Each word's row, as `exact` gives it. It is empty until so many were sought that it pays.
        self.indexed: dict[str, int] = {}
        self._scans_left = _SCANS_BEFORE_INDEXING if isinstance(self.words, list) else 0

    def _blocks(self) -> Iterator[Sequence[str]]:
        """Most questions about all words are settled by the first few."""
        starts = range(0, 0 if self._is_folded else len(self.words), _WORDS_PER_LOOK)
        return (self.words[start : start + _WORDS_PER_LOOK] for start in starts)

    @cached_property
    def _has_letters(self) -> bool:
        return any(text != text.swapcase() for text in map("".join, self._blocks()))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """Words without capitals can only be matched in lower case."""
        recorded = Tokenizer.of(self._settings)
        if recorded.lowercase or any(t != t.lower() for t in map("".join, self._blocks())):
            return recorded
        return replace(recorded, lowercase=self._has_letters)

    @cached_property
    def text_tokenizer(self) -> Tokenizer:
        """In running text, `rules.` would be lost unseen if no word has such an edge."""
        if self._records_text_options or not self._has_letters:
            return self.tokenizer
        words = (word for block in self._blocks() for word in block if not word.isalnum())
        is_stripped = all(word == without_edge_punctuation(word) for word in words)
        return replace(self.tokenizer, strip_punctuation=is_stripped)

    @cached_property
    def joins_by_spelling(self) -> bool:
        """Return whether `a b` finds `a_b`, as nothing records which words were joined."""
        return not self._records_text_options and any("_" in "".join(b) for b in self._blocks())

    def joined(self, words: Sequence[str], starts: Container[str] | None = None) -> list[str]:
        """Join the longest phrases from the left, if `joins_by_spelling`.

        `starts` saves time, if it has the first two words of every phrase.
        """
        if len(words) < 2 or not self.joins_by_spelling:
            return list(words)
        result, start = [], 0
        while start < len(words):
            if starts is not None and "_".join(words[start : start + 2]) not in starts:
                result.append(words[start])
                start += 1
                continue
            ends = range(min(start + _LONGEST_PHRASE, len(words)), start + 1, -1)
            end = next((e for e in ends if self._has_phrase("_".join(words[start:e]))), start + 1)
            result.append("_".join(words[start:end]))
            start = end
        return result

    def _has_phrase(self, word: str) -> bool:
        return is_phrase(word) and self.row(word) is not None

    def _index(self) -> dict[str, int]:
        if not self.indexed:
            rows = range(len(self.words))[::-1]
            self.indexed = dict(zip(reversed(list(self.words)), rows, strict=True))
            self._scans_left = 0
        return self.indexed

    @cached_property
    def _other_forms(self) -> dict[str, int]:
        """Return words that are not stored in their normal form, by that form."""
        rows: dict[str, int] = {}
        for row, word in enumerate(self.words):
            if not word.isascii() and (normal := _normal(word)) != word:
                rows.setdefault(normal, row)
        return rows

    def exact(self, word: str) -> int | None:
        if not self._scans_left:
            return (self.indexed or self._index()).get(word)
        self._scans_left -= 1  # a command may want one word and no more
        try:
            return self.words.index(word)
        except ValueError:
            return None

    def stored(self, word: str) -> int | None:
        """Return the row of one word that the tokenizer has made."""
        if (row := self.exact(word)) is not None or word.isascii():
            return row
        return self._other_forms.get(word)

    def stored_rows(self, words: Sequence[str]) -> Iterator[int]:
        """Do as `stored` does for each word, with -1 for none."""
        others = map(self._other_forms.get, words, repeat(-1)) if self._other_forms else repeat(-1)
        return map(self._index().get, words, others)

    @cached_property
    def _ascii_form(self) -> Callable[[str], str] | None:
        """Return what gives the only other form of a word in ASCII, if it is that simple."""
        tokenizer = self.tokenizer
        if tokenizer.strip_punctuation or tokenizer.lemmatize or tokenizer.recuts:
            return None
        return str.lower if tokenizer.lowercase else str

    def _forms(self, word: str) -> Iterator[str]:
        yield word
        yield unicodedata.normalize("NFC", word)
        if self.tokenizer.respells:
            yield self.tokenizer.word(word)
        if (
            self.tokenizer.recuts
            and "\t" not in word
            and len(words := self.tokenizer.words(word)) == 1
        ):
            yield words[0]

    def row(self, word: str, *, listed: bool = False, apart: bool = False) -> int | None:
        """A word that is `listed`, as "King" or "New York", may also be "king" or "new_york".

        With `apart`, words are not joined by their spelling alone.
        """
        if (row := self.exact(word := self.fold(word))) is not None:
            return row
        is_plain = word.isascii() and word.isprintable() and " " not in word and not listed
        if is_plain and (other_form := self._ascii_form):
            return None if (other := other_form(word)) == word else self.exact(other)
        spellings = [word]
        if not apart and SPACE.search(word) and any(map(str.isalpha, word)):  # 12_7 may be an id
            spellings += [escaped(word.strip(" ")), underscored(word.strip(" "))]
        if listed:
            spellings += [joined := "_".join(word.split()), word.lower(), joined.lower()]
        forms = dict.fromkeys(form for each in spellings for form in self._forms(each) if form)
        for form in forms:
            if form != word and (row := self.exact(form)) is not None:
                return row
            if not word.isascii() and (row := self._other_forms.get(form)) is not None:
                return row
        return None

    @cached_property
    def _table(self) -> tuple["WordTable", NDArray[np.int32]]:
        from wv_cli.text.word_table import WordTable

        words, rows = self.words, np.arange(len(self.words), dtype=np.int32)
        if "\n" in (joined := "\0".join(words)) or _normal(joined) != joined:
            words = ["" if "\n" in word else word for word in (*words, *self._other_forms)]
            rows = np.append(rows, np.array(list(self._other_forms.values()), np.int32))
        table = WordTable()
        ids, firsts = np.unique(table.add(words), return_index=True)
        return table, np.append(rows[firsts[ids >= 0]], np.int32(-1))

    def rows(self, words: "WordTable") -> NDArray[np.int32]:
        """Return the row, or -1, of each of many words that the tokenizer has made."""
        table, rows = self._table
        return rows[table.find(words)]

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.words)

    def unknown(self, word: str) -> UnknownWord:
        """Return the error for an unknown word.

        Its `args[0]` lacks the close spellings until it has been shown.
        """
        shown = word if len(word) <= 80 else word[:80] + "..."
        error = UnknownWord(message := f"'{shown}' is not in the vocabulary")

        def advised() -> str:
            close = ", ".join(f"'{each}'" for each in self.spellings.close_to(word))
            return f"{message}; " + (
                f"did you mean {close}?" if close else "no word is spelled like it"
            )

        error._advised = advised
        return error
