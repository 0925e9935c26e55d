"""What chance alone gives, judged from a few controls.

The rank among R controls gives no p below 1/(R + 1), too coarse for a test of thousands of words.
So the controls count as draws from a normal distribution, and one more draw then follows Student's
t, with the controls' mean and √(1 + 1/R) times their deviation.
"""

from typing import Any

import numpy as np
from scipy import optimize, special, stats

from wv_cli.analysis.resampling import Floats

LEAST_P = 1e-300  # A smaller one would round to 0, which no test can show.
_LEAST_VARIANCE = 1e-20
_FEWEST_TO_POOL = 100
_MOST_PRIOR_DEGREES = 50.0


def _moderated(variances: Floats, degrees: int, means: Floats) -> tuple[Floats, float]:
    """Each variance drawn towards those of similar means, and the degrees of freedom after that.

    This is the limma package's empirical Bayes with a trend. The less the variances differ beyond
    their own sampling error, the more they learn from each other.
    """
    logs = np.log(variances) - special.digamma(degrees / 2) + np.log(degrees / 2)
    powers = np.vander(means.ravel(), 3)
    trend = (powers @ np.linalg.lstsq(powers, logs.ravel())[0]).reshape(logs.shape)
    excess = np.var(logs - trend) - special.polygamma(1, degrees / 2)
    prior = _MOST_PRIOR_DEGREES
    if excess > special.polygamma(1, prior / 2):
        prior = optimize.brentq(lambda d: special.polygamma(1, d / 2) - excess, 1e-6, prior)
    common = np.exp(trend + special.digamma(prior / 2) - np.log(prior / 2))
    return (prior * common + degrees * variances) / (prior + degrees), prior + degrees


def next_control(controls: Floats, *, pooled: bool = False) -> Any:
    """The SciPy distribution of one more control. The first axis counts the controls.

    With `pooled`, the statistics are of one kind, and many of them inform each other's variance.
    """
    count, means = len(controls), controls.mean(axis=0)
    variances = np.maximum(controls.var(axis=0, ddof=1), _LEAST_VARIANCE)
    degrees: float = count - 1
    if pooled and means.size >= _FEWEST_TO_POOL:
        variances, degrees = _moderated(variances, count - 1, means)
    return stats.t(degrees, means, np.sqrt(variances * (1 + 1 / count)))


def two_sided_p(observed: Floats, controls: Floats) -> Floats:
    chance = next_control(controls)
    return np.asarray(2 * np.minimum(chance.cdf(observed), chance.sf(observed))).clip(LEAST_P)
