"""--init: going on from an earlier model, with its words kept and new ones added."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.base.sources import StrPath
from wv_cli.text.vocabulary import ChooseVocabulary, Vocabulary, require_words
from wv_cli.text.word_table import WordTable
from wv_cli.training.tables import Table, Tables, row_blocks
from wv_cli.vectors.files import load
from wv_cli.vectors.vectors import Weights, weights_of


class EarlierModel:
    def __init__(self, path: StrPath) -> None:
        vectors = load(path)
        self._path = path
        self._settings = vectors.settings
        self._weights = weights_of(vectors) or Weights(vectors.words, None, vectors.matrix)
        if not isinstance(self._weights.w, np.ndarray):
            raise DataError(f"--init needs dense vectors, and those of {path} are sparse")

    @property
    def size(self) -> int:
        return int(self._weights.w.shape[1])

    def defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that carry over, as far as they fit those that the user gave."""
        old, names = self._settings, ["lowercase", "strip_punctuation", "lemmatize"]
        if not given.get("pairs"):
            names += ["split_sentences"] + ["model"] * (old.get("model") == "cbow")
        if old.get("model") == given.get("model", "sgns") == "sgns":
            names.append("tied")
        return {"size": self.size} | {name: old[name] for name in names if old.get(name)}

    def checksum(self) -> int:
        return sum(zlib.crc32(block.tobytes()) for block in row_blocks(self._weights.w))

    def extending(self, choose: ChooseVocabulary) -> tuple[ChooseVocabulary, ChooseVocabulary]:
        """Rules for the words and for the contexts, each of which keeps the old ones as well."""
        old = self._weights
        return partial(_with, old.words, choose), partial(
            _with, old.context_words or old.words, choose
        )

    def copy_into(self, tables: Tables, words: Vocabulary, contexts: Vocabulary) -> None:
        old = self._weights
        _copy_rows(old.w, old.words, tables["w"], words)
        if "c" in tables and old.c is not None:
            _copy_rows(old.c, old.context_words or old.words, tables["c"], contexts)
        elif "c" in tables:
            log.warning(
                f"{self._path} has no context vectors, so they start from zero; "
                "a .safetensors model file keeps them"
            )

    def merged_into(self, new: Weights) -> Weights:
        """The new weights with the old counts added, most frequent first."""
        assert new.counts is not None
        old_rows, new_rows = _shared_rows(self._weights.words, new.words)
        counts = new.counts.copy()
        old_rank = np.full(len(counts), len(counts))
        old_rank[new_rows] = old_rows
        if self._weights.counts is None:  # only their order says how frequent the old words are
            order = np.argsort(old_rank, kind="stable")
        else:
            counts[new_rows] += self._weights.counts[old_rows]
            order = np.lexsort((old_rank, -counts))
        w, c = new.w[order], new.c
        if c is not None and new.context_words is None:
            c = w if c is new.w else c[order]
        return replace(new, words=[new.words[i] for i in order], counts=counts[order], w=w, c=c)


def _with(old_words: Sequence[str], choose: ChooseVocabulary, table: WordTable) -> Vocabulary:
    """The chosen words and the old ones, ordered by their counts in the new text."""
    require_words(table)
    try:
        frequent = table.add(choose(table).words)
    except DataError:  # no word is frequent enough to be added; the old ones still learn
        frequent = np.zeros(0, np.int32)
    old = table.add(old_words)
    ids = np.union1d(frequent, old[old >= 0])
    ids = ids[np.argsort(-table.counts[ids], kind="stable")]
    return Vocabulary(table.words_at(ids), table.counts[ids])


def _shared_rows(old_words: Sequence[str], new_words: Sequence[str]) -> tuple[list[int], list[int]]:
    place = {word: row for row, word in enumerate(new_words)}
    old_rows = [row for row, word in enumerate(old_words) if word in place]
    return old_rows, [place[old_words[row]] for row in old_rows]


def _copy_rows(
    source: Table, old_words: Sequence[str], target: Table, vocabulary: Vocabulary
) -> None:
    old_rows, new_rows = _shared_rows(old_words, vocabulary.words)
    target[new_rows] = source[old_rows]
