"""Bias over replicates: resampled documents widen intervals, and shuffled ones test a change."""

from collections.abc import Sequence
from math import hypot

import numpy as np
from scipy import stats

from wv_cli.analysis.bias.lists import BiasList
from wv_cli.analysis.bias.scores import Bias, estimate_bias
from wv_cli.analysis.replicates.study import Sampling, Study
from wv_cli.analysis.replicates.t_tests import two_sided_p
from wv_cli.analysis.resampling import Floats
from wv_cli.runtime.progress import log, without_repeats
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import dense, precise_units


def _estimates(study: Study, sampling: Sampling, count: int, lists: Sequence[BiasList]) -> Floats:
    """Return the estimates as (replicates, periods)."""
    words = [word for each in lists for word in each.words]
    cuts = np.cumsum([len(each.words) for each in lists[:-1]])

    def estimate(models: Sequence[Model]) -> list[float]:
        return [
            estimate_bias(np.split(precise_units(dense(model.matrix)), cuts)) for model in models
        ]

    return np.array(study.replicates(sampling, count, words, estimate))


def _widened(result: Bias, replicates: Floats, confidence: float) -> Bias:
    """The words' and the replicates' errors count as independent, so each side adds in squares."""
    deviation, count = float(replicates.std(ddof=1)), len(replicates)
    margin = deviation * stats.t.ppf((1 + confidence) / 2, count - 1)
    below, above = (hypot(end - result.estimate, margin) for end in result.interval)
    low, high = result.estimate - below, result.estimate + above
    return result.within(low, high, replicates=count, replicate_sd=deviation)


def difference_test(estimates: Floats, controls: Floats) -> tuple[Floats, Floats]:
    """Return each later period's estimate less the first's, and its p among the controls'.

    The controls have the periods' sizes, so what size alone does to a score is no difference.
    """
    differences = estimates[1:] - estimates[0]
    return differences, two_sided_p(differences, controls[:, 1:] - controls[:, :1])


@without_repeats()
def with_replicates(
    results: Sequence[Bias], study: Study, lists: Sequence[BiasList], count: int, confidence: float
) -> list[Bias]:
    """`results` are those of the study's own models, for these lists."""
    log.info("using " + ", ".join(f"{len(each.words)} words of {each.name}" for each in lists))
    resampled = _estimates(study, "resampled", count, lists)
    widened = [_widened(*each, confidence) for each in zip(results, resampled.T, strict=True)]
    for result in widened:
        result.statistics.update(group_a=len(lists[0].words), group_b=len(lists[1].words))
    if len(results) > 1:
        estimates = np.array([result.estimate for result in results])
        tests = difference_test(estimates, _estimates(study, "shuffled", count, lists))
        for path, result, difference, p in zip(study.names[1:], widened[1:], *tests, strict=True):
            result.statistics.update(difference=float(difference), difference_p=float(p))
            log.info(f"{path} differs from {study.names[0]} by {difference:.4f}, p = {p:.3g}")
    return widened
