"""--init: going on from an earlier model, with its words kept and new ones added."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wv_cli.base.declarations import checked, declared
from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.inputs import StrPath
from wv_cli.base.progress import log
from wv_cli.corpus.encoded import Data
from wv_cli.corpus.vocabulary import ChooseVocabulary, Vocabulary, VocabularyRule, require_words
from wv_cli.corpus.word_table import WordTable
from wv_cli.models import MODELS
from wv_cli.models.learner import Learner
from wv_cli.models.settings import Settings
from wv_cli.models.tables import Table, Tables, row_blocks
from wv_cli.training.resolve import completed, with_unrecorded
from wv_cli.vectors.embedding import Weights, weights_of
from wv_cli.vectors.reading import read_vectors
from wv_cli.vectors.rows import row_slices
from wv_cli.vectors.subwords import Subwords


class EarlierModel:
    def __init__(self, path: StrPath) -> None:
        vectors = read_vectors(path)[0]
        self._path = path
        self._settings = vectors.settings
        self._weights = weights_of(vectors) or Weights(vectors.words, None, vectors.matrix)
        if not isinstance(self._weights.w, np.ndarray):
            raise DataError(f"`init` needs dense vectors, and those of {path} are sparse")

    @property
    def size(self) -> int:
        return int(self._weights.w.shape[1])

    def inherited(self, model: str | None) -> dict[str, Any]:
        """The settings that its maker chose, for a run of `model` or else of the same model."""
        names = [
            name for name, each in declared(Settings).items() if each.recorded and each.inherited
        ]
        stored = with_unrecorded(self._settings)
        try:
            old = checked(Settings, {name: stored[name] for name in names if name != "size"})
        except OptionError as error:
            raise DataError(f"{self._path} records a wrong setting: {error}") from error
        usual = completed(
            {"model": old["model"], "pairs": stored["pairs"], "subwords": stored["subwords"]}
        )
        chosen = {name: value for name, value in old.items() if value != getattr(usual, name)}
        if (model or old["model"]) != old["model"] or "init" not in MODELS[old["model"]].options:
            chosen = {
                name: chosen[name] for name in chosen.keys() - {"alpha", "min_alpha", "epochs"}
            }
        chosen |= {"model": old["model"], "vectors": old["vectors"]}
        if subwords := self._weights.subwords:
            chosen |= {"subwords": True, **subwords.rule._asdict()}
        if self._weights.c is None:  # the one matrix is all that it has
            del chosen["vectors"]
        if not (old["lowercase"] or old["split_sentences"]):
            chosen.pop("text_rules", None)
        return chosen

    def check_fit(self, settings: Settings) -> None:
        fixed = {"size": self.size}
        if settings.subwords and self._weights.subwords:
            fixed |= self._weights.subwords.rule._asdict()
        for name, value in fixed.items():
            if (chosen := getattr(settings, name)) != value:
                raise DataError(
                    f"`{name}` {chosen} differs from that of {self._path}, {value}; "
                    f"leave out `{name}`"
                )

    def checksum(self) -> int:
        return sum(zlib.crc32(block.tobytes()) for block in row_blocks(self._weights.w))

    def extending(self, rule: VocabularyRule) -> VocabularyRule:
        """A rule that keeps the old words and contexts as well."""
        old = self._weights
        return VocabularyRule(
            partial(_with, old.words, rule.words),
            partial(_with, old.context_words or old.words, rule.contexts),
        )

    def copy_into(self, tables: Tables, learner: Learner, data: Data) -> None:
        old, stored = self._weights, self._weights.tables
        keys = {
            "word": (old.words, data.vocabulary.words),
            "context": (old.context_words or old.words, data.contexts.words),
        }
        for name, shape in learner.shapes.items():
            if shape.keyed_by and name in stored:
                old_rows, new_rows = _shared_rows(*keys[shape.keyed_by])
                tables[name][new_rows] = stored[name][old_rows]
            elif shape.keyed_by:
                log.warning(
                    f"{self._path} has no {shape.keyed_by} vectors, so they start from zero; "
                    "a .safetensors model file keeps them"
                )
        if live := learner.subwords(tables):
            self._copy_ngrams(live, tables["w"], data)

    def _copy_ngrams(self, live: Subwords, own: Table, data: Data) -> None:
        """N-grams start as the old model has them, so a new word starts as it would compose it.

        Every old word then gets the own row that keeps its vector.
        """
        old = self._weights
        assert live.buckets is not None
        if old.subwords is None:
            live.rows[:] = 0
        else:
            for part in row_slices(*live.rows.shape):
                live.rows[part] = old.subwords.bucket_rows(live.buckets[part])
        old_rows, new_rows = _shared_rows(old.words, data.vocabulary.words)
        own[new_rows] = live.own_rows([old.words[row] for row in old_rows], old.w[old_rows])

    def merged_into(self, new: Weights) -> Weights:
        """The new weights with the old counts added, most frequent first."""
        if new.subwords and (old := self._weights.subwords):
            new = replace(new, subwords=new.subwords.over(old))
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
    return Vocabulary(table.words.at(ids), table.counts[ids])


def _shared_rows(old_words: Sequence[str], new_words: Sequence[str]) -> tuple[list[int], list[int]]:
    place = {word: row for row, word in enumerate(new_words)}
    old_rows = [row for row, word in enumerate(old_words) if word in place]
    return old_rows, [place[old_words[row]] for row in old_rows]
