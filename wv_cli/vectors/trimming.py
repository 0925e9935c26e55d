"""Keeping some of a model's words. A word that goes is in no part of what is left."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import Joins
from wv_cli.vectors.model import ANCHORS, Model
from wv_cli.vectors.rows import RowNumbers
from wv_cli.vectors.successors import Successors

_SEPARATOR = re.compile(r"[\W_]")
_MOST_CUTS = 40  # in a context, which has the square of that many pieces


def _joins_for(words: Collection[str], joins: Joins) -> Joins:
    """Return the pairs that make these words, and those that make their parts."""
    wanted, passes = set(words), list[Any]()
    for pairs in reversed(joins):
        if needed := [pair for pair in pairs if "_".join(pair) in wanted]:
            wanted.update(*needed)
            passes.insert(0, needed)
    return passes


def _mentions(name: str, words: Collection[str]) -> bool:
    """Return whether a context such as `alice/nsubj` is one of the words, or is made of one."""
    if name in words or name.isalnum():
        return name in words
    cuts = {0, len(name), *(at for found in _SEPARATOR.finditer(name) for at in found.span())}
    if len(cuts) > _MOST_CUTS:
        return any(word in name for word in words if any(map(str.isalpha, word)))
    pieces = (name[start:end] for start, end in combinations(sorted(cuts), 2))
    return any(piece in words and any(map(str.isalpha, piece)) for piece in pieces)


def _chosen(rows: RowNumbers) -> slice | RowNumbers:
    return slice(len(rows)) if np.array_equal(rows, np.arange(len(rows))) else rows


def _with_words(model: Model, rows: RowNumbers, words: Sequence[str]) -> Model:
    w, c = model.w[chosen := _chosen(rows)], model.c
    if c is not None and model.c_words is None:
        c = w if c is model.w else c[chosen]
    counts = None if model.w_counts is None else model.w_counts[chosen]
    return replace(model, w_words=words, w=w, w_counts=counts, c=c)


def _with_contexts(model: Model, rows: RowNumbers, words: Sequence[str]) -> Model:
    if model.c is None or not words:  # without `c` they name columns, and hold for all or none
        return replace(model, c=None, c_words=None)
    return replace(model, c=model.c[_chosen(rows)], c_words=words)


def _without_mentions(model: Model, removed: Collection[str]) -> Model:
    """Trim the other vocabulary, of a model that has two."""
    others, own = model.w_words if model.shows_own_contexts else model.c_words, set(model.words)
    if others is None:
        return model
    rows = [row for row, name in enumerate(others) if name in own or not _mentions(name, removed)]
    if len(rows) == len(others):
        return model
    if model.shows_own_contexts and not rows:
        return Model(model.words, model.matrix, settings=model.settings)
    trimmed = _with_words if model.shows_own_contexts else _with_contexts
    return trimmed(model, np.array(rows, np.intp), [others[row] for row in rows])


def subset(vectors: Model, rows: RowNumbers, words: Sequence[str] | None = None) -> Model:
    """Return these rows, perhaps under new names. Context vectors stay; training state does not."""
    if not len(rows):
        raise DataError("no words are left to write; choose more")
    kept = [vectors.words[row] for row in rows.tolist()]
    trimmed = _with_contexts if vectors.shows_own_contexts else _with_words
    extra = {name: row for name, row in vectors.extra.items() if name.endswith("_centre")}
    if vectors.anchors is not None:
        extra[ANCHORS] = vectors.anchors[rows]
    if successors := Successors.stored(vectors.extra, len(vectors.w_words)):
        extra |= successors.moved(rows, np.arange(len(rows)), len(rows)).as_extra()
    model = replace(trimmed(vectors, rows, words or kept), extra=extra, run={})
    if len(kept) == len(vectors):
        return model
    if model.c_words is not None:
        model = _without_mentions(model, set(vectors.words).difference(kept))
    settings = dict(model.settings)
    if joins := _joins_for(kept, settings.pop("joins", None) or []):
        settings["joins"] = joins
    subwords = model.subwords and model.subwords.only_of(model.w_words)
    return replace(model, settings=settings, subwords=subwords)
