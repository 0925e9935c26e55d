"""A scikit-learn estimator of raw strings."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from wv_cli.api.arguments import is_missing, streamed
from wv_cli.api.classifier import Classifier


def _texts(given: Any) -> list[Any]:
    """A missing text is an empty one, since every row must get a label."""
    if isinstance(given, str):
        raise ValueError("Iterable over raw text documents expected, string object received.")
    if getattr(given, "ndim", 1) == 2:
        if given.shape[1] != 1:
            raise ValueError(f"X must be one column of texts, not {given.shape[1]} columns")
        given = np.asarray(given, object)[:, 0]
    return ["" if is_missing(text) else text for text in streamed(given, "a list of texts")]


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`wv_cli.Classifier` for pipelines and searches. Each text has one label, of any type.

    The parameters are those of `Classifier.train`, and None leaves one to it. `random_state` and
    `n_jobs` are its `seed` and `threads`; with one thread, a seed repeats exactly.
    """

    def __init__(
        self,
        *,
        size: int | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        min_count: int | None = None,
        word_ngrams: int | None = None,
        min_n: int | None = None,
        max_n: int | None = None,
        buckets: int | None = None,
        lowercase: bool | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.size = size
        self.epochs = epochs
        self.alpha = alpha
        self.min_count = min_count
        self.word_ngrams = word_ngrams
        self.min_n = min_n
        self.max_n = max_n
        self.buckets = buckets
        self.lowercase = lowercase
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: Any) -> Self:
        check_classification_targets(y := column_or_1d(y, warn=True))
        classes, numbers = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(
                f"a classifier needs texts of at least two classes, not {len(classes)}"
            )
        settings = self.get_params()
        state, jobs = settings.pop("random_state"), settings.pop("n_jobs")
        seed = None if state is None else check_random_state(state).randint(2**31)
        # As elsewhere in scikit-learn, a seed alone must repeat, so it means one thread.
        threads = None if jobs == -1 else jobs or (None if state is None else 1)
        self.classifier_ = Classifier.train(
            _texts(X), numbers.tolist(), seed=seed, threads=threads, **settings
        )
        self.classes_ = classes
        return self

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        check_is_fitted(self)
        best = [int(found[0][0]) for found in self.classifier_.predict(_texts(X))]
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        """Return a row for each text, with a column for each of `classes_`."""
        check_is_fitted(self)
        found = self.classifier_.predict(_texts(X), -1)
        probabilities = np.zeros((len(found), len(self.classes_)))
        for row, pairs in zip(probabilities, found, strict=True):
            labels, own = zip(*pairs, strict=True)
            row[list(map(int, labels))] = own
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.non_deterministic = self.random_state is None or self.n_jobs not in (None, 1)
        return tags
