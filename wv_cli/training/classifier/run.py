"""One run, from labelled texts to a classifier."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.examples import Examples, read_examples
from wv_cli.corpus.sources.source import Needs, Source, source_of
from wv_cli.formats.fasttext_classifier import check_fasttext_reads
from wv_cli.formats.writing import classifier_format
from wv_cli.io.paths import StrPath, expand_paths
from wv_cli.models.classifier import LabelLearner
from wv_cli.models.learner import Learner, Tables
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.settings.resolve import resolve_settings
from wv_cli.settings.training import Settings
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.training.classifier.calibration import Calibration, Outcomes, for_sigmoids, for_softmax
from wv_cli.training.classifier.held_out import held_out_texts, score_and_learn_the_rest
from wv_cli.training.classifier.shape import add_case_variants, fitted_shape
from wv_cli.training.epochs import Epochs
from wv_cli.training.run import Output, Run
from wv_cli.vectors.classifier import LabelTables
from wv_cli.vectors.model import Model

_CONSTANT = 2.0**-10  # it is exact in float16, and too small to show in the words' cosines
_TIE_BREAK = 0.01  # of a logit


def _reported_precision(held_out: Outcomes, calibration: Calibration, data: Examples) -> float:
    """Where no label may apply, only a best label that is more likely than not counts as given."""
    is_right, subject = held_out.is_true[:, 0], "precision@1"
    if data.without_labels:
        is_right = is_right[calibration.logits(held_out)[:, 0] >= 0]
        subject += f" of the {len(is_right):,} labels that reach 0.5"
    precision = float(is_right.sum() / max(len(is_right), 1))
    log.info(f"{subject} on {len(held_out.scores):,} held-out texts: {precision:.3f}")
    return precision


def _finished(learner: LabelLearner, tables: Tables, calibration: Calibration) -> LabelTables:
    """Turn the trained tables, in place, into those of which a plain mean gives the logits."""
    labels, link = learner.data.labels, "softmax"
    if learner.data.is_multi_label:
        link = "sigmoid" if calibration.curve else "steps"
    inputs, outputs = tables["w"], tables["outputs"] * np.float32(calibration.scale)
    inputs *= learner.idf[:, None]
    names = [LABEL_PREFIX + name for name in labels.words]
    curve, kept = calibration.curve, learner.data.buckets
    classifier = LabelTables(learner.rule, inputs, outputs, names, labels.counts, link, curve, kept)
    add_case_variants(classifier, learner.data.vocabulary)
    if link == "steps" and learner.has_offset:
        inputs[:, -1], outputs[:, -1] = _CONSTANT, calibration.offset / _CONSTANT
    elif link == "softmax":  # an empty text gets the most frequent label, and not the rarest
        toward = outputs[0] - outputs.mean(axis=0)
        inputs[learner.end_row] = _TIE_BREAK * toward / (toward @ toward or 1)
    return classifier


class ClassifierRun(Run):
    learns_labels = True

    def __init__(self, given: Mapping[str, Any], ranks: Ranks) -> None:
        given = {"model": "classifier", **given}
        if given.get("prose"):  # A classifier takes whole texts.
            given.pop("split_sentences")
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
        return source_of(files, self.settings, Needs(label=self.settings.label, whole_texts=True))

    def read(self, source: Source, output: Output | None = None) -> Data:
        self._check_files(source, output)
        return read_examples(source, self.settings.seed)

    def _fitted_to(self, data: Data) -> tuple[Data, dict[str, Any]]:
        assert isinstance(data, Examples)
        return fitted_shape(data, self.settings, self._chosen)

    def _built(self, data: Data, settings: Settings) -> Learner:
        learner = super()._built(data, settings)
        assert isinstance(learner, LabelLearner)
        learner.hold_out(held_out_texts(learner.data)[0])
        return learner

    def _calibration(self, held_out: Outcomes, learner: LabelLearner) -> Calibration:
        if learner.data.is_multi_label:
            return for_sigmoids(held_out, has_offset=learner.has_offset)
        return for_softmax(held_out, len(learner.data.labels))

    def _result(self, trained: Model, epochs: Epochs, settings: Settings) -> Model:
        learner = epochs.learner
        assert isinstance(learner, LabelLearner)
        data = learner.data
        held_out = score_and_learn_the_rest(learner, epochs.tables, settings)
        calibration = self._calibration(held_out, learner)
        precision = _reported_precision(held_out, calibration, data)
        provenance = {**trained.provenance, "held_out_precision": round(precision, 4)}
        if data.without_labels:
            provenance["texts_without_labels"] = data.without_labels
        classifier = _finished(learner, epochs.tables, calibration)
        words, counts = trained.w_words, trained.w_counts
        own_rows = classifier.inputs[: len(words)]
        return Model(words, own_rows, counts, classifier=classifier, provenance=provenance)
