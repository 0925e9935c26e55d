"""`wv_cli.Classifier`, for Python programs."""

import io
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import zip_longest
from typing import Any, Self, Unpack

from wv_cli.api.arguments import count, is_missing, streamed, text, wrong_kind
from wv_cli.api.evaluation import Score, classifier_scores
from wv_cli.api.interrupts import interruptible
from wv_cli.api.training import Keywords, logging_to_stderr
from wv_cli.corpus.sources.source import Needs
from wv_cli.corpus.sources.strings import Strings
from wv_cli.formats.model import model_in, write_model
from wv_cli.formats.reading import read_model
from wv_cli.formats.writing import classifier_format, save
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.records.printed_lists import printed_list
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import Ranks
from wv_cli.search.labels import Labeller
from wv_cli.search.text_labels import TextLabeller
from wv_cli.settings.declarations import checked
from wv_cli.settings.training import Settings
from wv_cli.text.phrase_file import with_phrases
from wv_cli.training.classifier.run import ClassifierRun
from wv_cli.vectors.model import Model

Label = str | int
_ENDED = object()


def _string(given: Any) -> str | None:
    if is_missing(given):
        return None
    return found if isinstance(found := text(given), str) else " ".join(found)


def _plain(given: Any) -> Any:
    """Return a text's labels as a record would hold them."""
    if is_missing(given):
        return None
    if hasattr(given, "tolist"):  # NumPy's numbers, strings and arrays
        given = given.tolist()
    if isinstance(given, str | int | float):
        return printed_list(given)
    return list(map(_plain, streamed(given, "a label, or several")))


def _pairs(texts: Any, labels: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(texts, str) or isinstance(labels, str):
        raise wrong_kind(
            texts if isinstance(texts, str) else labels, "a list of texts and of labels"
        )
    both = streamed(texts, "a list of texts"), streamed(labels, "a list of labels")
    for number, (one, own) in enumerate(zip_longest(*both, fillvalue=_ENDED)):
        if one is _ENDED or own is _ENDED:
            shorter, longer = ("texts", "labels") if one is _ENDED else ("labels", "texts")
            raise DataError(f"there are {number:,} {shorter}, but more {longer}; give one for each")
        yield _string(one), _plain(own)


class Classifier:
    """Gives texts their labels. Make one with `train` or `load`."""

    def __init__(self, model: Model, name: str = "the model") -> None:
        self._model, self._labeller = model, Labeller(model, name)

    @classmethod
    def train(
        cls,
        texts: Iterable[str | None],
        labels: Iterable[Label | Iterable[Label] | None],
        *,
        progress: bool = False,
        **settings: Unpack[Keywords],
    ) -> Self:
        """Learn from raw texts, each with a label or a list of labels. Both are read once.

        Settings are named as the flags of `wv train`, such as `word_ngrams=3`; none is needed.
        `[]` says that no label applies. A missing text or label is left out with a warning.
        Bad data or settings raise ValueError.
        """
        given = with_phrases(checked(Settings, settings))
        for name in sorted(
            given.keys() & {"field", "label", "delimiter", "by_file", "folder_labels"}
        ):
            raise OptionError(f"`{name}` is for reading files, which `wv train` does")

        def trained() -> Model:
            run = ClassifierRun(given, Ranks())
            needs = Needs(label="labels", whole_texts=True)
            return run.train(run.read(Strings(_pairs(texts, labels), run.settings, needs)))

        with logging_to_stderr() if progress else nullcontext():
            return cls(interruptible(trained))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a model file, or fastText's `.bin` or `.ftz`."""
        return cls(read_model(path, for_queries=True)[0], input_name(path))

    @property
    def labels(self) -> list[str]:
        """Return the labels, the most frequent first and without `__label__`."""
        return self._labeller.labels[::-1]

    def predict(
        self, texts: str | Iterable[str | None], k: int = 1, threshold: float = 0.0
    ) -> list[list[tuple[str, float]]]:
        """Return, for each text, up to `k` pairs of label and probability, best first; -1 is all.

        One bare string is the only text. A missing text gets no label.
        """
        if type(k) is not int or k != 1:
            k = self._labeller.how_many(k if k == -1 else count(k, "k"))
        if not 0 <= threshold <= 1:
            raise OptionError(f"threshold is a probability, from 0 to 1, not {threshold}")
        if isinstance(texts, str):
            return [self._texts.one(texts, k, threshold)]
        given = list(streamed(texts, "a list of texts"))
        if set(map(type, given)) <= {str}:
            if len(given) == 1:
                return [self._texts.one(given[0], k, threshold)]
            return self._texts.many(given, k, threshold)
        strings = list(map(_string, given))
        if missing := strings.count(None):
            log.warning(f"{missing:,} of {len(strings):,} texts are missing (None or NaN)")
        found = iter(self._texts.many([each for each in strings if each is not None], k, threshold))
        return [[] if each is None else next(found) for each in strings]

    @cached_property
    def _texts(self) -> TextLabeller:
        return TextLabeller(self._model, self._labeller)

    def evaluate(
        self,
        texts: Iterable[str | None],
        labels: Iterable[Label | Iterable[Label] | None],
        k: int = 1,
        threshold: float = 0.0,
        *,
        lists: str | None = None,
    ) -> list[Score]:
        """Return the rows of `wv eval` for these texts and their true labels, as named tuples.

        The totals come first, in the section `all`, and then the scores of each label. `k` and
        `threshold` are those of `predict`, and `lists` is the mark between labels in one string.
        """
        return classifier_scores(self._model, _pairs(texts, labels), k, threshold, lists)

    def save(self, path: StrPath, format: str | None = None) -> None:
        """The name chooses the format: `.safetensors`, or fastText's `.bin` or `.ftz`."""
        save(self._model, path, classifier_format(path, format))

    def __repr__(self) -> str:
        return f"<Classifier of {len(self.labels):,} labels, size {self._model.size}>"

    def __getstate__(self) -> bytes:
        """Return its model file, which every later release opens."""
        write_model(self._model, file := io.BytesIO())
        return file.getvalue()

    def __setstate__(self, state: bytes) -> None:
        self._model = model_in(bytearray(state))
        self._labeller = Labeller(self._model)
