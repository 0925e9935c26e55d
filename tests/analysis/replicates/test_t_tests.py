import numpy as np
import pytest
from scipy.stats import ttest_ind

from wv_cli.analysis.replicates.t_tests import next_control, two_sided_p


def test_p_is_that_of_a_t_test_between_one_value_and_the_controls():
    controls, observed = np.random.default_rng(1).normal(size=(6, 4)), np.array([-9, -1, 0.5, 3])
    assert two_sided_p(observed, controls) == pytest.approx(
        ttest_ind(observed[None], controls).pvalue
    )


def test_controls_that_are_all_equal_give_a_p():
    assert two_sided_p(np.array([0.0, 1.0]), np.zeros((5, 2))) == pytest.approx([1, 0])


@pytest.mark.parametrize("prior", [3, 10, 1000])
@pytest.mark.parametrize("count", [2, 5, 20])
def test_pooled_p_values_hold_their_level_however_unlike_the_variances(prior, count):
    rng = np.random.default_rng(prior + count)
    means = rng.uniform(-2, 2, 40_000)
    deviations = np.exp(means / 2) * np.sqrt(prior / rng.chisquare(prior, len(means)))
    observed, *controls = rng.normal(means * 30, deviations, (count + 1, len(means)))
    p = next_control(np.array(controls), pooled=True).sf(observed)
    for side in (means < 0, means > 0):
        assert (p[side] < 0.05).mean() == pytest.approx(0.05, abs=0.008)
        assert (p[side] < 0.005).mean() == pytest.approx(0.005, abs=0.003)


def test_pooling_lets_three_controls_show_a_large_change():
    controls = np.random.default_rng(2).normal(size=(3, 1000))
    alone, pooled = (np.median(next_control(controls, pooled=p).sf(8)) for p in (False, True))
    assert pooled < 1e-6 < 1e-3 < alone
