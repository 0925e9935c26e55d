"""A classifier in just the shape that fastText's settings give, and with nothing that it lacks."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.examples import Examples
from wv_cli.kernels.hinge import Loss
from wv_cli.models.classifier import ExampleBags, LabelLearner
from wv_cli.models.learner import Learner, Tables
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.training import Settings
from wv_cli.training.classifier.calibration import Calibration, Outcomes, for_sigmoids
from wv_cli.training.classifier.held_out import held_out_texts
from wv_cli.training.classifier.run import ClassifierRun
from wv_cli.training.classifier.shape import fitted_epochs
from wv_cli.vectors.classifier import LabelTables, TextRule
from wv_cli.vectors.rows import Floats, row_lengths

_FIRST_LENGTH = 2.0  # of a typical pretrained vector
_FIRST_OUTPUTS = 0.1  # beside those, as a share of their usual start, which is only noise to them
_MORE_EPOCHS = 3  # times the usual, where labels must share dimensions and so settle slowly
# In so few dimensions, no half-space holds one label's texts alone, as the hinge loss asks.
_MOST_FOR_SOFTMAX, _SOFTMAX, _SOFTMAX_RATE = 24, Loss(slack=0.0001, is_softmax=True), 2.0


class Pretrained(NamedTuple):
    rows: NDArray[np.intp]  # of their words
    vectors: Floats

    @property
    def scale(self) -> float:
        """Return the factor that brings them to the size of the learner's steps."""
        return _FIRST_LENGTH / (float(np.median(row_lengths(self.vectors))) or 1)


class _PretrainedLearner(LabelLearner):
    def __init__(self, data: Examples, settings: Settings, start: Pretrained) -> None:
        super().__init__(data, settings)
        self._start = start

    def initialise(self, tables: Tables) -> None:
        super().initialise(tables)
        tables["outputs"] *= _FIRST_OUTPUTS
        tables["w"][self._start.rows] = self._start.vectors * np.float32(self._start.scale)
        if self.has_offset:
            tables["w"][:, -1] = 0


class _Run(ClassifierRun):
    def __init__(self, given: dict[str, Any], start: Pretrained | None) -> None:
        super().__init__(given, Ranks())
        self._start, self.highest_idf = start, 1.0

    def _fitted_to(self, data: Data) -> tuple[Data, dict[str, Any]]:
        assert isinstance(data, Examples)
        if self._takes_softmax(data):
            return data, {"epochs": fitted_epochs(data), "alpha": _SOFTMAX_RATE}
        is_narrow = self.settings.size < len(data.labels)
        return data, {"epochs": fitted_epochs(data, _MORE_EPOCHS if is_narrow else 1)}

    def _takes_softmax(self, data: Examples) -> bool:
        size = self.settings.size
        return not data.one_vs_all and size <= _MOST_FOR_SOFTMAX and size < len(data.labels)

    def _built(self, data: Data, settings: Settings) -> Learner:
        assert isinstance(data, Examples)
        if self._start:
            learner: LabelLearner = _PretrainedLearner(data, settings, self._start)
        else:
            learner = LabelLearner(data, settings)
        if self._takes_softmax(data):
            learner.loss = _SOFTMAX
        if len(data.parts) > 1:  # else all texts are alike, and none can be spared
            learner.hold_out(held_out_texts(data)[0])
        self.highest_idf = float(learner.idf.max())
        return learner

    def _calibration(self, held_out: Outcomes, learner: LabelLearner) -> Calibration:
        if learner.data.is_multi_label:
            return for_sigmoids(held_out, has_offset=learner.has_offset, may_curve=False)
        if len(learner.data.labels) == 1:
            return Calibration(1.0)
        return super()._calibration(held_out, learner)


def train_in_shape(
    data: Examples, rule: TextRule, given: dict[str, Any], start: Pretrained | None = None
) -> LabelTables:
    """Train on data that has its vocabulary. Only the buckets that occur in it get a row."""
    if rule.max_n or rule.word_ngrams > 1:
        given = given | rule._replace(min_n=max(rule.min_n, 1))._asdict()
    else:
        given = given | {"max_n": 0, "word_ngrams": 1}
    if data.buckets is None:
        uses = ExampleBags(data, rule).uses()[len(data.vocabulary) :] if rule.buckets else ()
        data = replace(data, buckets=np.flatnonzero(uses).astype(np.int32))
    tables = (run := _Run(given, start)).train(data).classifier
    assert tables
    if start:  # A word that no text has then keeps the very vector that it came with.
        columns = slice(-1 if tables.constant else None)
        tables.inputs[:, columns] /= np.float32(start.scale * run.highest_idf)
        tables.outputs[:, columns] *= np.float32(start.scale * run.highest_idf)
    return tables
