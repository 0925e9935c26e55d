"""Precision and recall as fastText counts them: labels that the model lacks are ignored."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.rows import Floats

_MISSED = -1  # the score of a true label that was not predicted


class Counts(NamedTuple):
    true: int
    predicted: int
    hits: int

    @property
    def precision(self) -> float:
        return self.hits / self.predicted if self.predicted else math.nan

    @property
    def recall(self) -> float:
        return self.hits / self.true if self.true else math.nan

    @property
    def f1(self) -> float:
        both = self.predicted + self.true
        return 2 * self.hits / both if both else math.nan


class Meter:
    """A label of None stands for all of them."""

    def __init__(self, labels: int, *, keeps_scores: bool) -> None:
        self.texts, self._counts = 0, np.zeros((3, labels), np.int64)
        self._keeps_scores = keeps_scores
        # Parts of the labels, their scores and whether they were true.
        self._parts: list[tuple[NDArray[Any], ...]] = [
            (np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0, np.bool_))
        ]

    def add(self, true: list[list[int]], predicted: NDArray[np.int64], scores: Floats) -> None:
        """The last two are (texts, k), and -1 is no label."""
        count, is_given = self._counts.shape[1], predicted >= 0
        gold = np.array([count * text + n for text, own in enumerate(true) for n in own], np.int64)
        cells = (count * np.arange(len(true))[:, None] + predicted)[is_given]
        is_hit, labels = np.isin(cells, gold), predicted[is_given]
        self.texts += len(true)
        for row, own in enumerate((gold % count, labels, labels[is_hit])):
            self._counts[row] += np.bincount(own, minlength=count)
        if self._keeps_scores:
            missed = gold[~np.isin(gold, cells)] % count
            self._parts.append((labels, scores[is_given].clip(max=1), is_hit))
            self._parts.append((missed, np.full(len(missed), _MISSED, "f4"), missed >= 0))

    def counts(self, label: int | None = None) -> Counts:
        own = self._counts.sum(axis=1) if label is None else self._counts[:, label]
        return Counts(*own.tolist())

    def scores(self, label: int | None = None) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the scores, rising, and whether each was a true label's."""
        if len(self._parts) > 1:
            self._parts = [tuple(map(np.concatenate, zip(*self._parts, strict=True)))]
        [(labels, scores, is_true)] = self._parts
        if label is not None:
            scores, is_true = scores[labels == label], is_true[labels == label]
        order = np.lexsort((is_true, scores))
        return scores[order], is_true[order]

    def curve(self, label: int | None = None) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return precision and recall at each falling threshold up to full recall, then 1 and 0."""
        scores, is_true = self.scores(label)
        scores, is_true = scores[scores >= 0][::-1], is_true[scores >= 0][::-1]
        if not len(scores):
            return np.zeros(0), np.zeros(0)
        lasts, true = np.flatnonzero(np.diff(scores, append=_MISSED)), self.counts(label).true
        hits = is_true.cumsum()[lasts]
        stop = hits.searchsorted(true) + 1
        recalls = hits / true if true else np.full(len(hits), np.nan)
        return np.append((hits / (lasts + 1))[:stop], 1), np.append(recalls[:stop], 0)

    def precision_at(self, recall: float, label: int | None = None) -> float:
        precisions, recalls = self.curve(label)
        return float(precisions[recalls >= recall].max(initial=0))

    def recall_at(self, precision: float, label: int | None = None) -> float:
        precisions, recalls = self.curve(label)
        return float(np.nan_to_num(recalls[precisions >= precision]).max(initial=0))
