"""Fitting a classifier's probabilities to held-out texts, so that they mean what they say.

Logits are linear in the scores wherever that serves, since fastText can compute nothing else.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.classifier import Curve

Numbers = NDArray[Any]
_BEST, _OTHERS = 20, 20  # labels of a text; each of the others stands for a run of like ones
_STEPS, _NUDGE = 30, 1e-5
_WORTH_A_CURVE = 0.03  # of calibration error


class Outcomes(NamedTuple):
    """Each held-out text has some of its scores, falling, and which of those labels are true."""

    scores: Numbers
    is_true: NDArray[np.bool_]
    lengths: Numbers  # as a `Curve` takes them


class Calibration(NamedTuple):
    """A label's logit is its score times `scale`, plus `offset`; or else the `curve` gives it."""

    scale: float
    offset: float = 0.0
    curve: Curve | None = None

    def logits(self, outcomes: Outcomes) -> Numbers:
        scores = self.scale * outcomes.scores
        if self.curve:
            return np.asarray(self.curve.logits(scores, outcomes.lengths))
        return scores + self.offset


def _runs(labels: int) -> NDArray[np.int64]:
    """Return the edges of runs of ranks."""
    others = np.geomspace(min(_BEST, labels), labels, _OTHERS + 1).round()
    return np.union1d(np.arange(min(_BEST, labels)), others).astype(np.int64)


def outcomes_of(scores: Numbers, is_true: NDArray[np.bool_], lengths: Numbers) -> Outcomes:
    edges = _runs(scores.shape[1])
    chosen = np.argsort(-scores, axis=1)[:, (edges[:-1] + edges[1:]) // 2]
    found = np.take_along_axis(scores, chosen, 1).astype(float)
    return Outcomes(found, np.take_along_axis(is_true, chosen, 1), lengths)


def _sigmoid(logits: Numbers) -> Numbers:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def _fitted(
    logits: Callable[[Numbers], Numbers], is_true: NDArray[np.bool_], *priors: tuple[float, float]
) -> Numbers:
    """Return the values whose `logits` make these outcomes most likely.

    Each prior is a usual value and how firmly it is held there, which matters for few texts.
    """
    usual, pull = np.transpose(priors)
    # Platt's targets: texts that were all right do not prove that the next one will be.
    targets = np.where(is_true, 1 - 1 / (is_true.sum() + 2), 1 / ((~is_true).sum() + 2)).ravel()

    def loss(values: Numbers) -> float:
        own = logits(values).ravel()
        return float(
            (np.logaddexp(0, own) - targets * own).sum() + pull @ (values - usual) ** 2 / 2
        )

    values, least = usual, loss(usual)
    for _ in range(_STEPS):  # Gauss and Newton's; SciPy's optimisers take longer than this to load
        chances = _sigmoid(own := logits(values).ravel())
        nudged = values + _NUDGE * np.eye(len(values))
        slopes = np.array([logits(each).ravel() - own for each in nudged]) / _NUDGE
        curvature = slopes * (chances * (1 - chances)) @ slopes.T + np.diag(pull)
        step = np.linalg.solve(curvature, slopes @ (targets - chances) + pull * (usual - values))
        step /= max(np.abs(step).max(), 1)
        while (lower := loss(values + step)) > least and np.abs(step).max() > _NUDGE:
            step /= 2
        values, gain, least = values + step, least - lower, lower
        if gain < 0.05:
            break
    return np.asarray(values)


def _typical_best(outcomes: Outcomes) -> float:
    return float(np.median(np.abs(outcomes.scores[:, 0]))) or 1.0


def for_softmax(outcomes: Outcomes, labels: int) -> Calibration:
    """Fit a temperature to what users see: whether the best label is right."""
    gaps = (outcomes.scores[:, 1:] - outcomes.scores[:, 1:2]) / (typical := _typical_best(outcomes))
    leads = (outcomes.scores[:, 0] - outcomes.scores[:, 1]) / typical
    sizes = np.diff(_runs(labels))[1:]

    def logits(values: Numbers) -> Numbers:
        scale = np.exp(values[0])
        return np.asarray(scale * leads - np.log(np.exp(scale * gaps) @ sizes))

    [log_scale] = _fitted(logits, outcomes.is_true[:, 0], (1.5, 0.5))
    return Calibration(float(np.exp(log_scale)) / typical)


def _error(calibration: Calibration, outcomes: Outcomes) -> float:
    """Return the mean gap between the best label's probability and its precision, in ten bins."""
    chances = _sigmoid(calibration.logits(outcomes)[:, 0])
    gaps = np.bincount((10 * chances).astype(int).clip(max=9), outcomes.is_true[:, 0] - chances)
    return float(np.abs(gaps).sum() / len(chances))


def for_sigmoids(outcomes: Outcomes, *, has_offset: bool, may_curve: bool = True) -> Calibration:
    """Fit to whether each of a text's best labels applies.

    A line fits a few labels. Among hundreds it cannot put the wrong ones near 0 and also keep the
    best ones from 1, and a curve is taken. It is, too, if the model `has_offset` nowhere.
    """
    best = Outcomes(outcomes.scores[:, :_BEST], outcomes.is_true[:, :_BEST], outcomes.lengths)
    least_length, usual_length = np.quantile(best.lengths, [0.02, 0.5]).tolist()
    with_label = best.scores[best.is_true]
    typical = float(np.median(np.abs(with_label))) if with_label.any() else _typical_best(best)

    def line(values: Numbers) -> Calibration:
        return Calibration(float(np.exp(values[0])) / (typical or 1), float(values[1]))

    def curve(values: Numbers) -> Calibration:
        score_scale, logit_scale = np.exp(values[:2]).tolist()
        slope = logit_scale * float(np.log1p(score_scale))  # for the softmax of an export
        offset, weight, power = values[2:].tolist()
        by_length = power, usual_length, least_length
        bent = Curve(score_scale / slope, logit_scale, offset, max(weight, 0), *by_length)
        return Calibration(slope / (typical or 1), curve=bent)

    def fit(form: Callable[[Numbers], Calibration], *priors: tuple[float, float]) -> Calibration:
        return form(_fitted(lambda values: form(values).logits(best), best.is_true, *priors))

    straight = fit(line, (1.8, 0.5), (-3.0, 0.1))
    if not may_curve or (has_offset and best.scores.shape[1] == 1):
        return straight
    curved = fit(curve, (1.0, 0.5), (1.2, 0.5), (-3.0, 0.1), (0.5, 1), (0.5, 10))
    gain = _error(straight, best) - _error(curved, best)
    by_chance = len(best.scores) ** -0.5
    return straight if has_offset and gain < _WORTH_A_CURVE + by_chance else curved
