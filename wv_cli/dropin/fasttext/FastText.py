"""`fasttext.FastText`: the model's class, and the functions that make one."""

import operator
import sys
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.evaluation.meter import Meter
from wv_cli.dropin.fasttext.arguments import ATTRIBUTES, NAMES, Args, by_name, loss_name, model_name
from wv_cli.dropin.fasttext.core import ONE_LINE, Core, encoded
from wv_cli.dropin.fasttext.training import trained
from wv_cli.io.paths import StrPath
from wv_cli.runtime.workers import Ranks
from wv_cli.vectors.rows import Floats

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "_FastText",
    "cbow",
    "eprint",
    "load_model",
    "loss_name",
    "model_name",
    "skipgram",
    "supervised",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
]

EOS, BOW, EOW = "</s>", "<", ">"
Curve = tuple[NDArray[np.float64], NDArray[np.float64]]


def eprint(*values: Any, **options: Any) -> None:
    """Nothing here calls it. Scripts replace it to silence fastText's `load_model`."""
    print(*values, file=sys.stderr, **options)


def _line(text: str, problem: str = ONE_LINE) -> str:
    if text.find("\n") != -1:
        raise ValueError(problem)
    return text + "\n"


class _Meter:
    def __init__(self, model: "_FastText", meter: Meter) -> None:
        self._model, self._meter = model, meter

    def _number(self, label: str | None) -> int | None:
        """As in fastText, an unknown label stands for all."""
        number = self._model.get_label_id(label) if label else -1
        return None if number < 0 else number

    def score_vs_true(self, label: str) -> Curve:
        scores, is_true = self._meter.scores(self._number(label))
        return scores.astype(float), is_true.astype(float)

    def precision_recall_curve(self, label: str | None = None) -> Curve:
        return self._meter.curve(self._number(label))

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        return self._meter.precision_at(recall, self._number(label))

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        return self._meter.recall_at(precision, self._number(label))


class _FastText:
    """A model. Unlike fastText's, it can be pickled."""

    def __init__(self, model_path: StrPath | None = None, args: Args | None = None) -> None:
        self.f = Core()
        if model_path is not None:
            self.f.loadModel(model_path)
        self.set_args(args)

    def set_args(self, args: Args | None = None) -> None:
        for name in ATTRIBUTES if args else ():
            setattr(self, name, getattr(args, name))

    def is_quantized(self) -> bool:
        return self.f.isQuant()

    def get_dimension(self) -> int:
        return self.f.dimension

    def predict(
        self,
        text: str | list[str],
        k: int = 1,
        threshold: float = 0.0,
        on_unicode_error: str = "strict",
    ) -> tuple[Any, Any]:
        """Return a text's labels and probabilities; or for a list of texts, a list of each."""
        if type(text) is list:
            try:
                return self.f.best_of_many(text, k, threshold, on_unicode_error)
            except TypeError:
                for each in text:  # A text that is no string fails there as it does alone.
                    _line(each)
                raise
        if text.find("\n") != -1:  # type: ignore[union-attr]
            raise ValueError(ONE_LINE)
        line = encoded(text) + b"\n"
        labels, probabilities = self.f.best(line, k, threshold, on_unicode_error)
        return labels, np.array(probabilities)

    def test(self, path: StrPath, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """Return the number of texts, the precision and the recall."""
        return self.f.test(path, k, threshold)

    def test_label(
        self, path: StrPath, k: int = 1, threshold: float = 0.0
    ) -> dict[str, dict[str, float]]:
        return self.f.testLabel(path, k, threshold)

    def get_meter(self, path: StrPath, k: int = -1) -> _Meter:
        return _Meter(self, self.f.getMeter(path, k))

    def get_word_vector(self, word: str) -> Floats:
        vector: Floats = self.f.model.reader.word_means([encoded(word)])[0]
        return vector

    def get_sentence_vector(self, text: str) -> Floats:
        vector: Floats = self.f.model.sentence_vectors([encoded(_line(text))])[0]
        return vector

    def get_nearest_neighbors(
        self, word: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        return self.f.getNN(word, k, on_unicode_error)

    def get_analogies(
        self, wordA: str, wordB: str, wordC: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """Return the cosines and the words nearest to A - B + C."""
        return self.f.getAnalogies(wordA, wordB, wordC, k, on_unicode_error)

    def get_word_id(self, word: str) -> int:
        return self.f.getWordId(word)

    def get_label_id(self, label: str) -> int:
        return self.f.getLabelId(label)

    def get_subword_id(self, subword: str) -> int:
        return self.f.getSubwordId(subword)

    def get_subwords(
        self, word: str, on_unicode_error: str = "strict"
    ) -> tuple[list[str], NDArray[Any]]:
        spelled, rows = self.f.getSubwords(word, on_unicode_error)
        return spelled, np.array(rows)

    def get_input_vector(self, ind: int) -> Floats:
        return self.f.model.input_row(operator.index(ind))

    def get_input_matrix(self) -> Floats:
        return np.array(self.f.getInputMatrix())

    def get_output_matrix(self) -> Floats:
        return np.array(self.f.getOutputMatrix())

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        words, counts = self.f.getVocab(on_unicode_error)
        return (words, np.array(counts)) if include_freq else words

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        if not self.f.model.is_classifier:
            return self.get_words(include_freq, on_unicode_error)
        labels, counts = self.f.getLabels(on_unicode_error)
        return (labels, np.array(counts)) if include_freq else labels

    def get_line(self, text: str | list[str], on_unicode_error: str = "strict") -> tuple[Any, Any]:
        """Return a text's words and its known labels; or for a list of texts, a list of each."""
        problem = ONE_LINE.replace("predict", "get_line")
        if isinstance(text, list):
            lines = [_line(each, problem) for each in text]
            return self.f.multilineGetLine(lines, on_unicode_error)
        return self.f.getLine(_line(text, problem), on_unicode_error)

    def save_model(self, path: StrPath) -> None:
        self.f.saveModel(path)

    def quantize(
        self,
        input: StrPath | None = None,
        qout: bool = False,
        cutoff: int = 0,
        retrain: bool = False,
        epoch: int | None = None,
        lr: float | None = None,
        thread: int | None = None,
        verbose: int | None = None,
        dsub: int = 2,
        qnorm: bool = False,
    ) -> None:
        if retrain and not input:
            raise ValueError("Need input file path if retraining")
        args = self.f.getArgs()
        running = thread or args.thread, args.verbose if verbose is None else verbose
        self.f.quantize(input or "", qout, cutoff, retrain, epoch, lr, *running, dsub, qnorm)
        vars(self).pop("words", None)

    def set_matrices(self, input_matrix: NDArray[Any], output_matrix: NDArray[Any]) -> None:
        self.f.setMatrices(input_matrix.astype(np.float32), output_matrix.astype(np.float32))

    @cached_property
    def words(self) -> list[str]:
        return list(self.get_words())

    @cached_property
    def labels(self) -> list[str]:
        return list(self.get_labels())

    def __getitem__(self, word: str) -> Floats:
        return self.get_word_vector(word)

    def __contains__(self, word: object) -> bool:
        return (
            isinstance(word, str) and word.encode(errors="surrogatepass") in self.f.model.word_ids
        )


def tokenize(text: str) -> list[str]:
    return Core.tokenize(text)


def load_model(path: StrPath) -> _FastText:
    if path is None:
        raise TypeError("give the path of a model, not None")
    return _FastText(path)


def _train(given: dict[str, Any]) -> _FastText:
    stored, args = trained({"thread": max(Ranks.cores - 1, 1), **given})
    model = _FastText(args=args)
    model.f.hold(stored, args)
    return model


def train_supervised(*in_order: Any, **named: Any) -> _FastText:
    """Train a classifier on a file of lines, whose labels begin with `__label__`."""
    names = [name for name in NAMES if name != "model"]
    return _train(by_name(names, in_order, named) | {"model": "supervised"})


def train_unsupervised(*in_order: Any, **named: Any) -> _FastText:
    """Train word vectors on a file of text."""
    return _train(by_name(NAMES[: NAMES.index("seed")], in_order, named))


def _retired(name: str, instead: str) -> NoReturn:
    raise RuntimeError(f"`{name}` is not supported any more. Please use {instead}.")


def cbow(*_: Any, **__: Any) -> NoReturn:
    _retired("cbow", "`train_unsupervised` with model=`cbow`")


def skipgram(*_: Any, **__: Any) -> NoReturn:
    _retired("skipgram", "`train_unsupervised` with model=`skipgram`")


def supervised(*_: Any, **__: Any) -> NoReturn:
    _retired("supervised", "`train_supervised`")
