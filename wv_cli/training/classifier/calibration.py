"""Fitting a classifier's probabilities to held-out texts, so that they mean what they say."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.classifier import Calibration

Numbers = NDArray[Any]
_BEST, _OTHERS = 20, 20  # labels of a text; each of the others stands for a run of like ones
# Where the fit starts, and how firmly each value is held there, which matters for few texts:
# the power, the logarithms of the bend and the height, the offset and the rivalry.
_USUAL, _PULL = np.array([0.5, 1.0, 1.2, -3.0, 0.5]), np.array([10, 0.5, 0.5, 0.1, 1])
_STEPS, _NUDGE = 30, 1e-5


class Outcomes(NamedTuple):
    """For each held-out text: some of its scores, falling; which labels are true; its rows."""

    scores: Numbers
    is_true: NDArray[np.bool_]
    rows: NDArray[np.int64]


def _runs(labels: int) -> NDArray[np.int64]:
    """The edges of runs of ranks."""
    others = np.geomspace(min(_BEST, labels), labels, _OTHERS + 1).round()
    return np.union1d(np.arange(min(_BEST, labels)), others).astype(np.int64)


def outcomes_of(scores: Numbers, is_true: NDArray[np.bool_], rows: NDArray[np.int64]) -> Outcomes:
    edges = _runs(scores.shape[1])
    chosen = np.argsort(-scores, axis=1)[:, (edges[:-1] + edges[1:]) // 2]
    found = np.take_along_axis(scores, chosen, 1).astype(float)
    return Outcomes(found, np.take_along_axis(is_true, chosen, 1), rows)


def calibrated(outcomes: Outcomes, labels: int, *, several: bool) -> tuple[float, Calibration]:
    """A factor for the scores, and their calibration after that.

    It maximises the likelihood of what users see: whether the best label is right or, with
    `several` labels to a text, whether each of the best ones is. The factor alone gives the typical
    best score its logit, for fastText, which cannot apply the rest.
    """
    typical = float(np.median(np.abs(outcomes.scores[:, 0]))) or 1.0
    scores = outcomes.scores / typical
    fewest_rows, usual_rows = np.quantile(outcomes.rows, [0.02, 0.5]).tolist()
    is_true = outcomes.is_true[:, : _BEST if several else 1].ravel()
    # Platt's targets: texts that were all right do not prove that the next one will be.
    targets = np.where(is_true, 1 - 1 / (is_true.sum() + 2), 1 / ((~is_true).sum() + 2))
    sizes = np.diff(_runs(labels))[1:]

    def calibration(values: Numbers) -> Calibration:
        offset, rivalry = (float(values[3]), max(float(values[4]), 0)) if several else (0.0, 0.0)
        bend, height = np.exp(values[1:3]).tolist()
        return Calibration(fewest_rows, usual_rows, float(values[0]), bend, height, offset, rivalry)

    def logits(values: Numbers) -> Numbers:
        if several:
            return np.ravel(calibration(values).logits(scores[:, :_BEST], outcomes.rows))
        each = calibration(values).logits(scores, outcomes.rows)
        return np.asarray(
            each[:, 0] - each[:, 1] - np.log(np.exp(each[:, 1:] - each[:, 1:2]) @ sizes)
        )

    def loss(values: Numbers) -> float:
        own = logits(values)
        return float(
            (np.logaddexp(0, own) - targets * own).sum() + _PULL @ (values - _USUAL) ** 2 / 2
        )

    values, least = _USUAL, loss(_USUAL)
    for _ in range(_STEPS):  # Gauss and Newton's; SciPy's optimisers take longer than this to load
        chances = np.exp(-np.logaddexp(0, -(own := logits(values))))
        slopes = np.array([logits(values + _NUDGE * each) - own for each in np.eye(5)]) / _NUDGE
        curvature = slopes * (chances * (1 - chances)) @ slopes.T + np.diag(_PULL)
        step = np.linalg.solve(curvature, slopes @ (targets - chances) + _PULL * (_USUAL - values))
        step /= max(np.abs(step).max(), 1)
        while (lower := loss(values + step)) > least and np.abs(step).max() > _NUDGE:
            step /= 2
        values, gain, least = values + step, least - lower, lower
        if gain < 0.05:
            break
    found = calibration(values)
    slope = found.height * float(np.log1p(found.bend))
    return slope / typical, found._replace(bend=found.bend / slope)
