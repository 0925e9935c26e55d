"""The labels of documents: `__label__` tokens in a line, a record's field, or a folder's name."""

import unicodedata
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.tokens import LINE_END
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.word_table import Ids, WordTable, by_id


class Labels(NamedTuple):
    """Document `documents[i]` of a batch has the label `names[places[i]]`. They are in order."""

    names: list[str]
    documents: NDArray[np.int64]
    places: NDArray[np.int64]
    is_labelled: NDArray[np.bool_]  # for each document; `[]` is a label's absence, null unknown


def label_name(label: str) -> str:
    return unicodedata.normalize("NFC", label.removeprefix(LABEL_PREFIX))


def label_key(name: str) -> str:
    """Return one spelling for a truth or a whole number, which formats spell in several ways."""
    if name.lower() in ("true", "false"):
        return name.lower()
    return name.removesuffix(".0") if name.removesuffix(".0").lstrip("-").isdecimal() else name


def distinct_labels(
    names: list[str], documents: NDArray[Any], places: NDArray[Any], is_labelled: NDArray[np.bool_]
) -> Labels:
    """A label that a document has twice counts once."""
    known: dict[str, int] = {}
    own = np.array([known.setdefault(label_name(name), len(known)) for name in names], np.int64)
    pairs = np.unique(documents * len(known) + own[places])
    return Labels(list(known), *np.divmod(pairs, max(len(known), 1)), is_labelled)


def one_label(name: str, documents: int) -> Labels:
    places = np.zeros(documents, np.int64)
    return Labels([label_name(name)], np.arange(documents), places, np.ones(documents, np.bool_))


def joined_labels(parts: Sequence[Labels]) -> Labels:
    """Return those of several runs of documents, one run after another."""
    firsts = np.cumsum([0, *(len(part.is_labelled) for part in parts)])
    shifts = np.cumsum([0, *(len(part.names) for part in parts)])
    return distinct_labels(
        list(chain.from_iterable(part.names for part in parts)),
        np.concatenate([part.documents + n for part, n in zip(parts, firsts, strict=False)]),
        np.concatenate([part.places + n for part, n in zip(parts, shifts, strict=False)]),
        np.concatenate([part.is_labelled for part in parts]),
    )


def _table_of(tokens: Collection[str]) -> WordTable | None:
    if not tokens:
        return None
    (table := WordTable()).add(list(tokens))
    return table


class LabelTokens:
    """Finds the labels among a line's tokens: the `marked`, and the others with the prefix."""

    def __init__(self, marked: Collection[str] = (), unmarked: Collection[str] = ()) -> None:
        """The `unmarked` are words, although they have the prefix."""
        self._marked, self._unmarked = _table_of(marked), _table_of(unmarked)

    def _among(self, tokens: WordTable) -> NDArray[np.intp]:
        found = tokens.words.starting_with(LABEL_PREFIX.encode())
        if self._unmarked is not None:
            found = found[self._unmarked.find(tokens)[found] < 0]
        if self._marked is None:
            return found
        return np.union1d(found, np.flatnonzero(self._marked.find(tokens) >= 0))

    def taken_from(self, tokens: WordTable, ids: Ids) -> tuple[Ids, Labels | None]:
        """Return the ids that are no labels, and the labels. Their counts become 0."""
        if not len(found := self._among(tokens)):
            return ids, None
        place_of = np.full(len(tokens), -1, np.int32)
        place_of[found], tokens.counts[found] = np.arange(len(found)), 0
        places = by_id(place_of, -1)[ids]
        is_label = places >= 0
        ends = np.flatnonzero(ids == LINE_END)
        documents = ends.searchsorted(np.flatnonzero(is_label))
        names, is_labelled = tokens.words.at(found), np.bincount(documents, None, len(ends)) > 0
        return ids[~is_label], distinct_labels(
            list(names), documents, places[is_label], is_labelled
        )
