"""From a word as typed to its row."""

import unicodedata
from collections.abc import Sequence

from wv_cli.base.errors import DataError
from wv_cli.base.words import WordForm
from wv_cli.vectors.embedding import Embedding, once_per_vectors
from wv_cli.vectors.spelling import close_spellings

_SCANS_BEFORE_INDEXING = 8  # an index of a million words costs as much as twenty scans


class UnknownWord(DataError, KeyError):
    __str__ = DataError.__str__  # KeyError would put the message in quotes


class _Index:  # old pickles name this class, and the functions that are cached once per vectors
    def __init__(self, words: Sequence[str]) -> None:
        self._words, self._scans = words, 0
        self._rows: dict[str, int] | None = None

    def get(self, word: str) -> int | None:
        if self._rows is None:
            self._scans += 1
            if self._scans <= _SCANS_BEFORE_INDEXING and isinstance(self._words, list | tuple):
                return self._words.index(word) if word in self._words else None
            # Backwards, so that the first of two equal words wins.
            last = len(self._words) - 1
            self._rows = dict(zip(reversed(self._words), range(last, -1, -1), strict=True))
        return self._rows.get(word)


@once_per_vectors
def _index(vectors: Embedding) -> _Index:
    return _Index(vectors.words)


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


def find(vectors: Embedding, word: str) -> int | None:
    """The word's row: as typed, else in NFC, else in the form that training gave its words."""
    row = find_exact(vectors, word)
    if row is None and not word.isascii():
        composed = unicodedata.normalize("NFC", word)
        row = find_exact(vectors, composed)
        if row is None:
            row = _decomposed_words(vectors).get(composed)
    if row is None and (form := WordForm.from_settings(vectors.settings)).changes_words:
        trained = form.apply(word)
        row = find_exact(vectors, trained) if trained else None
    return row


def unknown_message(vectors: Embedding, word: str, suggest: bool = True) -> str:
    """Say that the word is unknown, with close spellings if there are any."""
    shown = word if len(word) <= 80 else word[:80] + "..."
    if not suggest:
        return f"'{shown}' is not in the vocabulary"
    close = ", ".join(f"'{spelling}'" for spelling in close_spellings(vectors, word))
    advice = f"did you mean {close}?" if close else "no word is spelled like it"
    return f"'{shown}' is not in the vocabulary; {advice}"
