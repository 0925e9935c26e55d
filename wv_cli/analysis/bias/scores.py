"""Association scores over unit rows: relative norm distance and WEAT."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb, isnan

import numpy as np

from wv_cli.analysis.resampling import Floats, Resampling

MOST_EXACT_SPLITS = 200_000  # covers ten words against ten
_ESTIMATES = ("mean", "test_statistic", "effect_size")
_DESCRIPTIVE = ("ci_low", "ci_high", "baseline")
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Bias:
    """One model's result."""

    scores: Floats  # one for each word; for WEAT, the first list and then the second
    estimate: float  # their mean, or WEAT's effect size
    interval: tuple[float, float]
    statistics: dict[str, float | int]

    def within(self, low: float, high: float, **more: float) -> "Bias":
        """Return the result with another interval, and more statistics."""
        statistics = self.statistics | {"ci_low": low, "ci_high": high, **more}
        return replace(self, interval=(low, high), statistics=statistics)

    def with_baseline(self, baseline: float) -> "Bias":
        return replace(self, statistics=self.statistics | {"baseline": baseline})

    @property
    def is_clear(self) -> bool:
        """Return whether the whole interval lies beyond 0, and beyond what other words score."""
        ends = [self.estimate] if isnan(self.interval[0]) else self.interval
        neutral = 0.0, self.statistics.get("baseline", 0.0)
        return min(ends) > max(neutral) or max(ends) < min(neutral)

    def shows_leaning(self, statistic: str, confidence: float) -> bool:
        """Return whether the sign of this statistic says to which group the words lean."""
        if statistic == "difference":
            return self.statistics["difference_p"] < 1 - confidence
        return statistic in _DESCRIPTIVE or (statistic in _ESTIMATES and self.is_clear)

    def described(self, confidence: float) -> str:
        low, high = self.interval
        text = f"{'mean' if 'mean' in self.statistics else 'effect size'} {self.estimate:.3f}"
        return text + (
            "" if isnan(low) else f", {100 * confidence:g}% interval {low:.3f} to {high:.3f}"
        )


def _distances(words: Floats, group_a: Floats, group_b: Floats) -> Floats:
    to_a, to_b = (np.linalg.norm(words - g.mean(axis=0), axis=1) for g in (group_a, group_b))
    return np.asarray(to_a - to_b)


def distance_baseline(groups: Sequence[Floats], with_others: Sequence[Floats]) -> float:
    """Return the mean relative norm distance of other words, from each group's cosines with them.

    It is not 0, since all words are nearer to the mean of a looser or more frequent group.
    """
    to_a, to_b = (
        np.sqrt((1 - 2 * cosines.mean(axis=0) + (group.mean(axis=0) ** 2).sum()).clip(min=0))
        for group, cosines in zip(groups, with_others, strict=True)
    )
    return float((to_a - to_b).mean())


def _associations(words: Floats, group_a: Floats, group_b: Floats) -> Floats:
    return np.asarray(words @ (group_a.mean(axis=0) - group_b.mean(axis=0)))


def relative_norm_distance(
    words: Floats, group_a: Floats, group_b: Floats, resampling: Resampling
) -> Bias:
    """Return ‖v − mean(A)‖ − ‖v − mean(B)‖ for each v; below 0 is nearer A (Garg et al. 2018)."""
    scores = _distances(words, group_a, group_b)
    count, mean = len(scores), float(scores.mean())
    low, high = resampling.interval(
        [rng.choice(scores, (size, count)).mean(axis=1) for rng, size in resampling.batches(count)]
    )
    statistics = {"mean": mean, "ci_low": low, "ci_high": high, "words": count}
    return Bias(scores, mean, (low, high), statistics)


def _effect_size(x: Floats, y: Floats) -> Floats:
    """Return (mean x − mean y) / the deviation of both, on the last axis; 0 if all are equal."""
    deviation = np.concatenate([x, y], axis=-1).std(axis=-1, ddof=1)
    difference = x.mean(axis=-1) - y.mean(axis=-1)
    return np.asarray(difference / np.where(deviation > _ROUNDING, deviation, np.inf))


def _p_value(scores: Floats, first: int, resampling: Resampling) -> tuple[float, int]:
    """Return the share of splits that reach the observed statistic, and how many were tried."""
    count = len(scores)
    if 2 * first > count:  # the same test, by the shorter list
        return _p_value(-scores[::-1], count - first, resampling)
    # S = 2·Σx − Σ(x and y), so the first list's sum decides.
    to_reach = scores[:first].sum() - _ROUNDING
    if (splits := comb(count, first)) <= MOST_EXACT_SPLITS:
        sums = map(sum, combinations(scores.tolist(), first))
        return float((np.fromiter(sums, float) >= to_reach).mean()), splits
    hits = 0
    for rng, size in resampling.batches(count):
        shuffled = rng.permuted(np.tile(scores, (size, 1)), axis=1)
        hits += int((shuffled[:, :first].sum(axis=1) >= to_reach).sum())
    return (hits + 1) / (resampling.count + 1), resampling.count


def weat(
    words: Floats, words_b: Floats, group_a: Floats, group_b: Floats, resampling: Resampling
) -> Bias:
    """Test whether `words` lean to A, against B, more than `words_b` do (Caliskan et al. 2017).

    A word's score is its mean cosine with A less its mean cosine with B: positive is nearer A.
    """
    x, y = (_associations(each, group_a, group_b) for each in (words, words_b))
    scores = np.concatenate([x, y])
    effect = float(_effect_size(x, y))
    p_value, permutations = _p_value(scores, len(x), resampling)
    low, high = resampling.interval(
        [
            _effect_size(rng.choice(x, (size, len(x))), rng.choice(y, (size, len(y))))
            for rng, size in resampling.batches(len(scores))
        ]
    )
    statistics = {
        "test_statistic": float(x.sum() - y.sum()),
        "effect_size": effect,
        "ci_low": low,
        "ci_high": high,
        "p_value": p_value,
        "permutations": permutations,
        "words": len(x),
        "words_b": len(y),
    }
    return Bias(scores, effect, (low, high), statistics)


def measure_bias(lists: Sequence[Floats], resampling: Resampling) -> Bias:
    """`lists` is group A, group B, the words, and for WEAT the second words."""
    a, b, x, *y = lists
    return weat(x, y[0], a, b, resampling) if y else relative_norm_distance(x, a, b, resampling)


def leaning(score: float, groups: Sequence[str], *, is_weat: bool) -> str | None:
    """Return which of groups A and B a score points to.

    The two published measures have opposite signs.
    """
    if not abs(score) > _ROUNDING:
        return None
    return groups[0] if (score > 0) == is_weat else groups[1]


def estimate_bias(lists: Sequence[Floats]) -> float:
    """Return the estimate of `measure_bias` alone."""
    a, b, *targets = lists
    if targets[1:]:
        return float(_effect_size(*(_associations(each, a, b) for each in targets)))
    return float(_distances(targets[0], a, b).mean())
