"""Documents with labels: `__label__` tokens in a line, or the value of a record's field."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import Batch, Documents, Labels
from wv_cli.corpus.sources.texts import Texts
from wv_cli.kernels.tokens import LINE_END
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import Ids, WordTable, by_id

_PREFIX = np.frombuffer(LABEL_PREFIX.encode(), np.uint8)


def label_name(label: str) -> str:
    return unicodedata.normalize("NFC", label.removeprefix(LABEL_PREFIX))


def _distinct(
    names: list[str], documents: NDArray[Any], places: NDArray[Any], is_labelled: NDArray[np.bool_]
) -> Labels:
    """A label that is given twice counts once."""
    known: dict[str, int] = {}
    own = np.array([known.setdefault(label_name(name), len(known)) for name in names], np.int64)
    pairs = np.unique(documents * len(known) + own[places])
    return Labels(list(known), *np.divmod(pairs, max(len(known), 1)), is_labelled)


class LabelledDocuments(Documents):
    """A batch holds whole documents. Labels are never among their words."""

    source: Texts

    def __init__(
        self, source: Texts, field: str | None = None, marked: Collection[str] = ()
    ) -> None:
        """`field` holds the labels of records. Tokens in `marked` are labels without the prefix."""
        super().__init__(source, key=field)
        self._marked = WordTable() if marked else None
        if self._marked is not None:
            self._marked.add(list(marked))

    def _blocks(self, most: int) -> Iterator[bytes]:
        return (block for _, blocks in self.source.all_parts() for block in blocks if block)

    def _label_tokens(self, tokens: WordTable) -> NDArray[np.intp]:
        spellings, starts = tokens.words.spellings, tokens.words.starts
        found = np.flatnonzero(spellings[starts[:-1]] == _PREFIX[0])
        found = found[starts[found + 1] - starts[found] > len(_PREFIX)]
        found = found[(spellings[starts[found, None] + np.arange(len(_PREFIX))] == _PREFIX).all(1)]
        if self._marked is None:
            return np.asarray(found)
        return np.union1d(found, np.flatnonzero(self._marked.find(tokens) >= 0))

    def _without_labels(self, tokens: WordTable, ids: Ids) -> tuple[Ids, Labels | None]:
        if not len(found := self._label_tokens(tokens)):
            return ids, None
        place_of = np.full(len(tokens), -1)
        place_of[found], tokens.counts[found] = np.arange(len(found)), 0
        places = by_id(place_of, -1)[ids]
        is_label = places >= 0
        ends = np.flatnonzero(ids == LINE_END)
        documents = ends.searchsorted(np.flatnonzero(is_label))
        names, is_labelled = tokens.words.at(found), np.bincount(documents, None, len(ends)) > 0
        return ids[~is_label], _distinct(list(names), documents, places[is_label], is_labelled)

    def _batch(self, text: bytes, numbers: range, keys: Sequence[Any]) -> Batch:
        words = WordTable()
        ids, labels = self._without_labels(words, words.count(text, self.source.separators))
        if self._keys is not None:
            names = list(chain.from_iterable(filter(None, keys)))
            documents = np.arange(len(keys)).repeat([len(each or ()) for each in keys])
            is_labelled = np.array([each is not None for each in keys], np.bool_)
            labels = _distinct(names, documents, np.arange(len(names)), is_labelled)
        if self.source.tokenizer != Tokenizer():  # which would only repeat the source's NFC
            words, ids = self._words(words, ids)
        missing = self.source.without_text
        without_text = [at for at, n in enumerate(numbers) if n in missing] if missing else []
        missing.difference_update(numbers[at] for at in without_text)
        return Batch(words, ids, numbers, keys, text, labels, without_text)
