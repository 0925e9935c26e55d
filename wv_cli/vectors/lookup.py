"""From a word as typed to its row."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from wv_cli.base.errors import DataError
from wv_cli.base.words import WordForm
from wv_cli.vectors.embedding import Embedding, once_per_vectors
from wv_cli.vectors.spelling import close_spellings

_SCANS_BEFORE_INDEXING = 8  # an index of a million words costs as much as twenty scans


class UnknownWord(DataError, KeyError):
    """Most are caught unread, so close spellings are sought only when it is shown."""

    _advised: Callable[[], str] | None = None

    def __str__(self) -> str:
        if self._advised:
            self.args, self._advised = (self._advised(),), None
        return str(self.args[0])  # KeyError would put the message in quotes

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownWord, (str(self),)  # without the vectors


class _Index:  # old pickles name this class, and the functions that are cached once per vectors
    def __init__(self, words: Sequence[str], scans: int) -> None:
        self._words, self._scans_left = words, scans
        self._rows: dict[str, int] | None = None

    def get(self, word: str) -> int | None:
        if self._rows is None:
            self._scans_left -= 1
            if self._scans_left >= 0 and isinstance(self._words, list | tuple):
                return self._words.index(word) if word in self._words else None
            # Backwards, so that the first of two equal words wins.
            last = len(self._words) - 1
            self._rows = dict(zip(reversed(self._words), range(last, -1, -1), strict=True))
        return self._rows.get(word)


@once_per_vectors
def _index(vectors: Embedding) -> _Index:
    # A command may want one word and no more. A program's `Vectors` are asked again and again.
    return _Index(vectors.words, _SCANS_BEFORE_INDEXING if type(vectors) is Embedding else 0)


@once_per_vectors
def word_form(vectors: Embedding) -> WordForm:
    return WordForm.from_settings(vectors.settings)


@once_per_vectors
def _decomposed_words(vectors: Embedding) -> dict[str, int]:
    """Words that another tool stored in a form other than NFC, by their NFC form."""
    rows: dict[str, int] = {}
    for row, word in enumerate(vectors.words):
        if not word.isascii() and not unicodedata.is_normalized("NFC", word):
            rows.setdefault(unicodedata.normalize("NFC", word), row)
    return rows


def find_exact(vectors: Embedding, word: str) -> int | None:
    return _index(vectors).get(word)


def recut(vectors: Embedding, text: str) -> list[str]:
    """The words that the model's token pattern and phrases make; none if it has neither.

    No phrase is joined across a tab.
    """
    form = word_form(vectors)
    if not (form.token_pattern or form.joins):
        return []
    return [word for field in text.split("\t") for word in form.words_in(field)]


def find(vectors: Embedding, word: str) -> int | None:
    """The word's row: as typed, else in NFC, else in the form that training gave its words."""
    row = find_exact(vectors, word)
    if row is None and not word.isascii():
        composed = unicodedata.normalize("NFC", word)
        row = find_exact(vectors, composed)
        if row is None:
            row = _decomposed_words(vectors).get(composed)
    if row is None and (form := word_form(vectors)).changes_words:
        trained = form.apply(word)
        row = find_exact(vectors, trained) if trained else None
        if row is None and len(words := recut(vectors, word)) == 1:
            row = find_exact(vectors, words[0])
    return row


def _unknown_message(vectors: Embedding, word: str, suggest: bool = True) -> str:
    """Say that the word is unknown, with close spellings if there are any."""
    shown = word if len(word) <= 80 else word[:80] + "..."
    if not suggest:
        return f"'{shown}' is not in the vocabulary"
    close = ", ".join(f"'{spelling}'" for spelling in close_spellings(vectors, word))
    advice = f"did you mean {close}?" if close else "no word is spelled like it"
    return f"'{shown}' is not in the vocabulary; {advice}"


def unknown_word(vectors: Embedding, word: str) -> UnknownWord:
    """The error. Its `args[0]` lacks the close spellings until it has been shown."""
    error = UnknownWord(_unknown_message(vectors, word, suggest=False))
    error._advised = partial(_unknown_message, vectors, word)
    return error
