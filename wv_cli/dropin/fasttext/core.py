"""A model's attribute `f`. In fastText that is the C++ object, which some programs call."""

import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.evaluation.meter import Meter
from wv_cli.analysis.fasttext_model import FastTextModel, tokens_with_ends
from wv_cli.dropin.fasttext import training
from wv_cli.dropin.fasttext.arguments import Args, fasttext_errors
from wv_cli.formats.fasttext_whole import read_whole, save_whole, whole_as_bytes, whole_from_bytes
from wv_cli.formats.parsing.fasttext_layout import Stored
from wv_cli.io.decoding import word_bytes
from wv_cli.io.opening import open_bytes
from wv_cli.io.paths import STANDARD_STREAM, StrPath
from wv_cli.runtime.errors import NotFinite
from wv_cli.search.line_labels import in_parts
from wv_cli.vectors.rows import Floats

Predictions = tuple[list[list[str]], list[Floats]]
ONE_LINE = "predict processes one line at a time (remove '\\n')"
_NAN = "Encountered NaN."


def encoded(text: Any) -> bytes:
    try:
        return text if isinstance(text, bytes) else str.encode(text)
    except (TypeError, UnicodeError):
        raise TypeError(f"a string of whole characters is needed, not {text!r:.60}") from None


def _decoded(words: Iterable[bytes], errors: str) -> list[str]:
    return [word.decode("utf-8", errors) for word in words]


def _shown(words: Iterable[str], errors: str) -> list[str]:
    """Apply `errors` to any bytes in the library's words that are not UTF-8."""
    return [w if w.isascii() else word_bytes(w).decode("utf-8", errors) for w in words]


def _file_name(path: StrPath) -> str:
    """To the library a dash is a standard stream, and to fastText's module it is a name."""
    name = os.fsdecode(path)
    return os.path.join(os.curdir, name) if name == STANDARD_STREAM else name


class Core:
    def __init__(self) -> None:
        self._args = Args()

    def hold(self, stored: Stored, args: Args) -> None:
        """Become this model. A thread that is predicting goes on with the one before."""
        args.take(stored.arguments)
        model = FastTextModel(stored, args.label)
        if model.is_classifier:  # Forked workers then share what it prepares.
            _ = model.labeller
        vars(self).pop("_labels", None)
        self._args, self.model = args, model

    @cached_property
    def model(self) -> FastTextModel:
        raise RuntimeError("Model never trained")

    @cached_property
    def _labels(self) -> NDArray[Any] | None:
        """Return them as the labeller numbers them, if all are UTF-8."""
        labels = self.model.rarest_first
        return np.array(labels, object) if _shown(labels, "replace") == labels else None

    def __getstate__(self) -> dict[str, Any]:
        """The model is its file, which every later release opens."""
        file = whole_as_bytes(self.model.stored) if "model" in vars(self) else None
        settings = {n: v for n, v in vars(self._args).items() if n not in ("model", "loss")}
        return {"file": file, "settings": settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._args = Args(**state["settings"])
        if state["file"] is not None:
            self.hold(whole_from_bytes(state["file"]), self._args)

    def loadModel(self, path: StrPath) -> None:
        if not os.path.exists(name := _file_name(path)) or os.path.isdir(name):
            raise ValueError(f"{name} cannot be opened for loading!")
        self.hold(read_whole(name), Args())

    def saveModel(self, path: StrPath) -> None:
        save_whole(self.model.stored, _file_name(path))

    def getArgs(self) -> Args:
        return replace(self._args)

    @property
    def dimension(self) -> int:
        return self._args.dim

    def isQuant(self) -> bool:
        return "model" in vars(self) and self.model.stored.coded is not None

    def best(self, line: bytes, k: int, threshold: float, errors: str) -> tuple[Any, list[float]]:
        """Return a tuple of labels, and their probabilities."""
        model = self.model
        if type(k) is not int or k != 1:
            k = model.how_many(operator.index(k))
        try:
            labels, probabilities = model.labeller.one(line, k, threshold + 0.0)
        except NotFinite:
            raise RuntimeError(_NAN) from None
        names = model.rarest_first
        found = (names[labels[0]],) if len(labels) == 1 else tuple(map(names.__getitem__, labels))
        return found if self._labels is not None else tuple(_shown(found, errors)), probabilities

    def _best_of_some(
        self, k: int, threshold: float, errors: str, texts: Sequence[str]
    ) -> Predictions:
        if (text := encoded("\n".join([*texts, ""]))).count(b"\n") != len(texts):
            raise ValueError(ONE_LINE)
        labels, probabilities, counts = self.model.labeller.many(text, len(texts), k, threshold)
        if self._labels is not None and counts.min() == k:
            return self._labels[labels].tolist(), list(probabilities)
        names, sizes = self.model.rarest_first, counts.clip(min=0).tolist()
        rows = zip(labels.tolist(), sizes, strict=True)
        return (
            [_shown([names[label] for label in row[:size]], errors) for row, size in rows],
            [row[:size] for row, size in zip(probabilities, sizes, strict=True)],
        )

    def best_of_many(self, texts: list[str], k: int, threshold: float, errors: str) -> Predictions:
        """The texts have no line feed."""
        _ = self.model.labeller
        k = self.model.how_many(operator.index(k))
        try:
            parts = list(in_parts(partial(self._best_of_some, k, threshold + 0.0, errors), texts))
        except NotFinite:
            raise RuntimeError(_NAN) from None
        labels = list(chain.from_iterable(part[0] for part in parts))
        return labels, list(chain.from_iterable(part[1] for part in parts))

    def predict(self, text: str, k: int, threshold: float, errors: str) -> list[tuple[float, str]]:
        labels, probabilities = self.best(encoded(text), k, threshold, errors)
        return list(zip(probabilities, labels, strict=True))

    def multilinePredict(
        self, texts: Sequence[str], k: int, threshold: float, errors: str
    ) -> Predictions:
        if all(isinstance(text, str) and text.endswith("\n") for text in texts):
            lines = [text.partition("\n")[0] for text in texts]
            return self.best_of_many(lines, k, threshold, errors)
        found = [self.best(encoded(text), k, threshold, errors) for text in texts]
        return [list(each[0]) for each in found], [np.array(each[1], "f4") for each in found]

    def getMeter(self, path: StrPath, k: int, threshold: float = 0, scores: bool = True) -> Meter:
        if not os.path.exists(name := _file_name(path)) or os.path.isdir(name):
            raise ValueError("Test file cannot be opened!")
        with fasttext_errors(), open_bytes(name) as stream:
            k, threshold = operator.index(k), threshold + 0.0
            return self.model.measured(stream, k, threshold, keeps_scores=scores)

    def test(self, path: StrPath, k: int, threshold: float = 0) -> tuple[int, float, float]:
        meter = self.getMeter(path, k, threshold, scores=False)
        return meter.texts, meter.counts().precision, meter.counts().recall

    def testLabel(self, path: StrPath, k: int, threshold: float) -> dict[str, dict[str, float]]:
        meter, labels = self.getMeter(path, k, threshold, scores=False), self.model.stored.labels
        return {
            label: {"precision": own.precision, "recall": own.recall, "f1score": own.f1}
            for label, own in zip(labels, map(meter.counts, range(len(labels))), strict=True)
        }

    @staticmethod
    def tokenize(text: str) -> list[str]:
        return _decoded(tokens_with_ends(encoded(text)), "strict")

    def getLine(self, text: str, errors: str) -> tuple[list[str], list[str]]:
        words, labels = self.model.words_and_labels(encoded(text))
        return _decoded(words, errors), _decoded(labels, errors)

    def multilineGetLine(self, texts: Sequence[str], errors: str) -> tuple[list[Any], list[Any]]:
        lines = [self.getLine(text, errors) for text in texts]
        return [words for words, _ in lines], [labels for _, labels in lines]

    def getVocab(self, errors: str) -> tuple[list[str], list[int]]:
        stored = self.model.stored
        return _shown(stored.words, errors), stored.counts[: len(stored.words)].tolist()

    def getLabels(self, errors: str) -> tuple[list[str], list[int]]:
        stored = self.model.stored
        return _shown(stored.labels, errors), stored.counts[len(stored.words) :].tolist()

    def getWordId(self, word: str) -> int:
        """A label has an id too, after those of the words."""
        model, spelled = self.model, encoded(word)
        if spelled in model.label_ids:
            return len(model.stored.words) + model.label_ids[spelled]
        return model.word_ids.get(spelled, -1)

    def getLabelId(self, label: str) -> int:
        return self.model.label_ids.get(encoded(label), -1)

    def getSubwordId(self, subword: str) -> int:
        return self.model.subword_row(encoded(subword))

    def getSubwords(self, word: str, errors: str) -> tuple[list[str], list[int]]:
        spelled, rows = self.model.subwords(encoded(word))
        return _decoded(spelled, errors), rows.tolist()

    def _nearest(
        self, plus: list[str], minus: bytes | None, k: int, errors: str
    ) -> list[tuple[float, str]]:
        found = self.model.nearest(map(encoded, plus), minus, operator.index(k))
        words = _shown((word for _, word in found), errors)
        return list(zip((cosine for cosine, _ in found), words, strict=True))

    def getNN(self, word: str, k: int, errors: str) -> list[tuple[float, str]]:
        return self._nearest([word], None, k, errors)

    def getAnalogies(self, a: str, b: str, c: str, k: int, errors: str) -> list[tuple[float, str]]:
        return self._nearest([a, c], encoded(b), k, errors)

    def getInputMatrix(self) -> Floats:
        return self.model.matrices()[0]

    def getOutputMatrix(self) -> Floats:
        return self.model.matrices()[1]

    def setMatrices(self, inputs: Floats, outputs: Floats) -> None:
        self.hold(self.model.with_matrices(inputs, outputs), self.getArgs())

    def quantize(
        self,
        input: StrPath,
        qout: bool,
        cutoff: int,
        retrain: bool,
        epoch: int | None,
        lr: float | None,
        thread: int,
        verbose: int,
        dsub: int,
        qnorm: bool,
    ) -> None:
        args = replace(self._args, input=os.fsdecode(input), thread=thread, verbose=verbose)
        given = [name for name, value in (("lr", lr), ("epoch", epoch)) if value]
        options = {"retrain": bool(retrain), "qnorm": bool(qnorm), "qout": bool(qout)}
        numbers = operator.index(cutoff), operator.index(dsub)
        self.hold(training.quantised(self.model.stored, args, given, *numbers, **options), args)
