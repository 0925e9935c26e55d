"""--init: going on from an earlier model, with its words kept and new ones added."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.vocabulary import ChooseVocabulary, Vocabulary, VocabularyRule, require_words
from wv_cli.formats.reading import read_vectors
from wv_cli.io.paths import StrPath, input_name
from wv_cli.models.learner import Learner, Tables, row_blocks
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.settings.declarations import checked, declared
from wv_cli.settings.models import MODELS
from wv_cli.settings.resolve import completed
from wv_cli.settings.training import Settings
from wv_cli.text.word_table import WordTable
from wv_cli.training.preset import with_centres_subtracted
from wv_cli.vectors.model import Model, are_mostly_undecoded
from wv_cli.vectors.rows import Floats, is_sparse, row_slices
from wv_cli.vectors.subwords import Subwords
from wv_cli.vectors.successors import Successors, merged


class EarlierModel:
    """The model that an update starts from. Its arrays are only ever read."""

    def __init__(self, start: StrPath | Model) -> None:
        if isinstance(start, Model):
            vectors, self.name = start, "the given model"
        else:
            vectors, self.name = read_vectors(start)[0], input_name(start)
        self._settings = vectors.settings
        self._stored = vectors
        if is_sparse(self._stored.w):
            raise DataError(f"`init` needs dense vectors, and those of {self.name} are sparse")
        # A centred model is trained where it was before, and then moved back.
        self._centres = self._stored.centres
        self.successors = Successors.stored(vectors.extra, len(vectors.w_words))
        self._model = with_centres_subtracted(
            self._stored, {name: -row for name, row in self._centres.items()}
        )
        if not self._centres and any(map(self._settings.get, ("preset", "center"))):
            log.warning(
                f"{self.name} is centred, so what is learned now will fit it badly; start from "
                "a model that is not, or one that records its centre, as `preset` does"
            )

    @property
    def size(self) -> int:
        return int(self._model.w.shape[1])

    def inherited(self, model: str | None) -> dict[str, Any]:
        """The settings that its maker chose, for a run of `model` or else of the same model."""
        names = [
            name for name, each in declared(Settings).items() if each.recorded and each.inherited
        ]
        stored = {name: each.default for name, each in declared(Settings).items()} | dict(
            self._settings
        )
        try:
            old = checked(Settings, {name: stored[name] for name in names if name != "size"})
        except OptionError as error:
            raise DataError(f"{self.name} records a wrong setting: {error}") from error
        usual = completed(
            {"model": old["model"], "pairs": stored["pairs"], "subwords": stored["subwords"]}
        )
        fitted = str(self._stored.provenance.get("fitted", "")).split(", ")
        # The old vectors are in balance with their weight decay, so even a fitted one stays.
        fitted = [name for name in fitted if name != "weight_decay"]
        chosen = {n: v for n, v in old.items() if v != getattr(usual, n) and n not in fitted}
        if (model or old["model"]) != old["model"] or "init" not in MODELS[old["model"]].options:
            of_the_model = {"alpha", "min_alpha", "epochs", "weight_decay"}
            chosen = {name: chosen[name] for name in chosen.keys() - of_the_model}
        chosen |= {"model": old["model"], "vectors": old["vectors"]}
        if subwords := self._model.subwords:
            chosen |= {"subwords": True, **subwords.rule._asdict()}
        if self._model.c is None:  # the one matrix is all that it has
            del chosen["vectors"]
        return chosen

    def check_fit(self, settings: Settings) -> None:
        fixed = {"size": self.size}
        if settings.subwords and self._model.subwords:
            fixed |= self._model.subwords.rule._asdict()
        for name, value in fixed.items():
            if (chosen := getattr(settings, name)) != value:
                raise DataError(
                    f"`{name}` {chosen} differs from that of {self.name}, {value}; "
                    f"leave out `{name}`"
                )
        words = self._model.w_words
        recoded = self._model.subwords and self._model.subwords.encoding
        if (recoded and settings.subwords) or are_mostly_undecoded(words):
            raise DataError(
                f"{self.name} was trained on text that is not UTF-8, so it would not fit the new "
                "words; convert it with: wv export --encoding NAME --format binary"
            )
        if settings.keep_rows and len(set(words) - {""}) < len(words):
            raise DataError(f"`keep_rows` cannot keep the empty or repeated words of {self.name}")
        if settings.freeze:
            self._check_can_freeze(settings)

    def check_replaceable(self, settings: Settings) -> None:
        """Refuse to write the result over this model if it would lack a part of it."""
        if self._model.subwords and not settings.subwords:
            raise DataError(
                f"the output {self.name} is also an input, and would lose its n-grams; "
                "choose another name"
            )

    def _check_can_freeze(self, settings: Settings) -> None:
        old = self._model
        role = "w" if old.c is None else self._settings.get("vectors", "w")
        if settings.vectors != role:
            raise DataError(
                f"`freeze` keeps the vectors of {self.name}, which are `vectors` {role}; "
                "leave out `vectors`"
            )
        if settings.tied and role != "w" and old.c is not old.w:
            raise DataError(f"`tied` would drop the contexts of {self.name}, which `freeze` keeps")

    def lacking(self, words: Sequence[str], rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return those of the rows whose words this model does not have."""
        known = set(self._model.w_words if len(rows) else ())
        return rows[np.array([words[row] not in known for row in rows.tolist()], np.bool_)]

    def checksum(self) -> int:
        return sum(zlib.crc32(block.tobytes()) for block in row_blocks(self._model.w))

    def extending(self, rule: VocabularyRule) -> VocabularyRule:
        """A rule that keeps the old words and contexts as well."""
        old = self._model
        return VocabularyRule(
            partial(_with, old.w_words, rule.words),
            partial(_with, old.c_words or old.w_words, rule.contexts),
        )

    def copy_into(self, tables: Tables, learner: Learner, data: Data, *, freeze: bool) -> None:
        old, stored = self._model, self._model.tables
        keys = {
            "word": (old.w_words, data.vocabulary.words),
            "context": (old.c_words or old.w_words, data.contexts.words),
        }
        self._check_names_are_whole(data.vocabulary)
        is_old = {}
        for name, shape in learner.shapes.items():
            if shape.keyed_by and name in stored:
                old_rows, new_rows = _shared_rows(*keys[shape.keyed_by])
                tables[name][new_rows] = stored[name][old_rows]
                is_old[name] = np.zeros(shape.rows, np.bool_)
                is_old[name][new_rows] = True
            elif shape.keyed_by:
                log.warning(
                    f"{self.name} has no {shape.keyed_by} vectors, so they start from zero; "
                    "a .safetensors model file keeps them"
                )
        learner.scale_decay(self._decay_factors(data))
        if live := learner.subwords(tables):
            self._copy_ngrams(live, tables["w"], data)
        if freeze:
            learner.freeze(is_old | ({"ngrams": live.used_by(old.w_words)} if live else {}))
            if all(flags.all() for flags in is_old.values()):
                log.warning("no new word reaches `min_count`, so `freeze` leaves nothing to learn")

    def _decay_factors(self, data: Data) -> dict[str, NDArray[np.float64]]:
        """The new text bears only its share of the penalty that all the text would give a row.

        With n of N uses that is √N × n/N, or √(n/N) times the penalty of the new text alone.
        """
        old, new = self._model, data.vocabulary
        if old.w_counts is None:
            return {}
        old_rows, new_rows = _shared_rows(old.w_words, new.words)
        totals = new.counts.astype(float)
        totals[new_rows] += old.w_counts[old_rows]
        factors = np.sqrt(new.counts / np.maximum(totals, 1))
        return dict.fromkeys(("w", "c") if data.context_words is None else ("w",), factors)

    def _check_names_are_whole(self, vocabulary: Vocabulary) -> None:
        old = self._model.w_words
        if 2 * sum(" " in word for word in old[:1000]) <= min(len(old), 1000):
            return
        seen = vocabulary.words[: min(int(np.count_nonzero(vocabulary.counts)), 1000)]
        pieces = {piece for name in old for piece in name.split()}.difference(old)
        if 2 * sum(map(pieces.__contains__, seen)) > len(seen):
            raise DataError(
                f"the names in {self.name} hold spaces, but the corpus was split at spaces; "
                "keep them whole with `delimiter` or `group_by`, which are not carried over"
            )

    def _copy_ngrams(self, live: Subwords, own: Floats, data: Data) -> None:
        """N-grams start as the old model has them, so a new word starts as it would compose it.

        Every old word then gets the own row that keeps its vector.
        """
        old = self._model
        assert live.buckets is not None
        if old.subwords is None:
            live.rows[:] = 0
        else:
            for part in row_slices(*live.rows.shape):
                live.rows[part] = old.subwords.bucket_rows(live.buckets[part])
        old_rows, new_rows = _shared_rows(old.w_words, data.vocabulary.words)
        own[new_rows] = live.own_rows([old.w_words[row] for row in old_rows], old.w[old_rows])

    def _as_stored(self, new: Model, *, freeze: bool) -> Model:
        """Centre the model as the old one was. Rows that did not move get their exact old bits."""
        old, moved = self._model, with_centres_subtracted(new, self._centres)
        names = {"w": (old.w_words, new.w_words)}
        if old.c is not None and new.c is not None and new.c is not new.w:
            names["c"] = old.c_words or old.w_words, new.c_words or new.w_words
        tables = {name: moved.tables[name].copy() for name in names}
        for name, words in names.items():
            old_rows, new_rows = np.array(_shared_rows(*words), np.intp)
            for part in row_slices(len(old_rows), self.size):
                before, after = old_rows[part], new_rows[part]
                still = freeze | (new.tables[name][after] == old.tables[name][before]).all(axis=1)
                tables[name][after[still]] = self._stored.tables[name][before[still]]
        c = tables["w"] if moved.c is moved.w else tables.get("c", moved.c)
        return replace(moved, w=tables["w"], c=c)

    def merged_into(self, new: Model, settings: Settings) -> Model:
        """The new model with the old counts added, most frequent first unless `keep_rows`."""
        old = self._model
        if new.subwords and old.subwords:
            new = replace(new, subwords=new.subwords.over(old.subwords))
        if self._centres or (settings.freeze and new.subwords):
            new = self._as_stored(new, freeze=settings.freeze)
        assert new.w_counts is not None
        old_rows, new_rows = _shared_rows(old.w_words, new.w_words)
        counts, order = new.w_counts.copy(), _old_ones_first(new_rows, len(new.w_words))
        if old.w_counts is not None:  # else only their order says how frequent the old words are
            counts[new_rows] += old.w_counts[old_rows]
            if not settings.keep_rows:
                order = order[np.argsort(-counts[order], kind="stable")]
        w, c, contexts = new.w[order], new.c, new.c_words
        if c is not None and contexts is None:
            c = w if c is new.w else c[order]
        elif c is not None and contexts is not None and settings.keep_rows:
            _, kept = _shared_rows(old.c_words or old.w_words, contexts)
            rows = _old_ones_first(kept, len(contexts))
            c, contexts = c[rows], [contexts[row] for row in rows]
        words = [new.w_words[row] for row in order]
        if self.successors and (added := Successors.stored(new.extra, len(words))):
            both = merged([(old.w_words, self.successors), (new.w_words, added)], words)
            new = replace(new, extra={**new.extra, **both.as_extra()})
        return replace(new, w_words=words, w_counts=counts[order], w=w, c=c, c_words=contexts)


def _old_ones_first(new_rows: list[int], rows: int) -> NDArray[np.intp]:
    """An order of all rows that begins with these."""
    return np.concatenate((new_rows, np.setdiff1d(np.arange(rows), new_rows))).astype(np.intp)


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
