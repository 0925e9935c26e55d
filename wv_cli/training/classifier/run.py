"""One run, from labelled texts to a classifier."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.examples import Examples, read_examples
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.sources.texts import Strings, Texts
from wv_cli.formats.fasttext_classifier import check_fasttext_reads
from wv_cli.formats.writing import classifier_format
from wv_cli.io.paths import StrPath, expand_paths
from wv_cli.models.classifier import LabelLearner
from wv_cli.models.learner import Learner
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.settings.resolve import resolve_settings
from wv_cli.settings.training import Settings
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.training.classifier.calibration import calibrated
from wv_cli.training.classifier.held_out import held_out_texts, score_and_learn_the_rest
from wv_cli.training.classifier.shape import fitted_shape, give_cases_their_words
from wv_cli.training.epochs import Epochs
from wv_cli.training.run import Output, Run
from wv_cli.vectors.classifier import LabelTables
from wv_cli.vectors.model import Model


class ClassifierRun(Run):
    learns_labels = True

    def __init__(self, given: Mapping[str, Any], ranks: Ranks) -> None:
        given = {"model": "classifier", **given}
        if not given.pop("subwords", True) and given.setdefault("max_n", 0):
            raise OptionError("`max_n` means nothing without `subwords`")
        if resolve_settings(given, {}).model != "classifier":  # refuses `init` before it is read
            raise OptionError(f"`model` {given['model']} gives word vectors, not a classifier")
        super().__init__(given, ranks)

    def output(self, path: StrPath, format: str | None) -> Output:
        output = super().output(path, classifier_format(path, format))
        if output.format in ("fasttext", "ftz"):
            check_fasttext_reads(Tokenizer.of(vars(self.settings)))
        return output

    def source(self, paths: Iterable[StrPath]) -> Source:
        files = expand_paths(paths, without=self.settings.checkpoint)
        return Texts(files, self.settings, verbatim=False)

    def read(self, source: Source, output: Output | None = None) -> Data:
        assert isinstance(source, Texts)
        self._check_files(source, output)
        field = "labels" if isinstance(source, Strings) else self.settings.label
        return read_examples(source, field, self.settings.seed)

    def _fitted_to(self, data: Data) -> tuple[Data, dict[str, Any]]:
        assert isinstance(data, Examples)
        return fitted_shape(data, self.settings, self._chosen)

    def _built(self, data: Data, settings: Settings) -> Learner:
        learner = super()._built(data, settings)
        assert isinstance(learner, LabelLearner)
        learner.hold_out(held_out_texts(learner.data)[0])
        return learner

    def _result(self, trained: Model, epochs: Epochs, settings: Settings) -> Model:
        learner, tables = epochs.learner, epochs.tables
        assert isinstance(learner, LabelLearner)
        labels, several = learner.data.labels, learner.data.is_multi_label
        held_out = score_and_learn_the_rest(learner, tables, settings)
        factor, calibration = calibrated(held_out, len(labels), several=several)
        precision = float(held_out.is_true[:, 0].mean())
        log.info(f"precision@1 on {len(held_out.rows):,} held-out texts: {precision:.3f}")
        tables["w"] *= learner.idf[:, None]  # so that a plain mean ranks the labels as they did
        classifier = LabelTables(
            learner.rule,
            tables["w"],
            tables["outputs"] * np.float32(factor),
            [LABEL_PREFIX + name for name in labels.words],
            labels.counts,
            "sigmoid" if several else "softmax",
            calibration,
        )
        provenance = {**trained.provenance, "held_out_precision": round(precision, 4)}
        model = replace(trained, extra={}, classifier=classifier, provenance=provenance)
        give_cases_their_words(model)
        return model
