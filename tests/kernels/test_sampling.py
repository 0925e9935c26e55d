import numpy as np
import pytest
from scipy.stats import chisquare

from wv_cli.corpus.windows import Sampler, keep_chances
from wv_cli.kernels.windows import ALWAYS_KEPT


def test_counts_99_and_1():
    share = np.bincount(Sampler(np.array([99, 1]), 0.75).draw(1, 4_000_000)) / 4_000_000
    assert share == pytest.approx([0.9691, 0.0309], abs=3e-4)


@pytest.mark.parametrize("exponent", [0.75, 0, 1, -0.5])
@pytest.mark.parametrize("scale", [1, 2**40])
@pytest.mark.parametrize("in_runs", [False, True])
def test_draws_follow_the_powered_counts(exponent, scale, in_runs):
    counts = (10_000 // np.arange(1, 301)) * scale
    drawn = np.bincount(
        Sampler(counts, exponent, in_runs=in_runs).draw(7, 1_000_000), minlength=300
    )
    weights = counts.astype(float) ** exponent
    assert chisquare(drawn, weights / weights.sum() * 1_000_000).pvalue > 0.001


def test_the_rarest_of_millions_of_words_get_their_share():
    counts = np.maximum(10**9 // np.arange(1, 3_000_001) ** 1.4, 1)
    weights = counts**0.75
    drawn = Sampler(counts, 0.75, in_runs=True).draw(3, 4_000_000)
    for first in (0, 10, 10_000, 2_000_000):
        expected = weights[first : first * 2 + 1].sum() / weights.sum()
        assert ((first <= drawn) & (drawn <= 2 * first)).mean() == pytest.approx(expected, rel=0.02)


def test_a_count_of_zero_is_never_drawn():
    assert set(Sampler(np.array([0, 5, 0, 1, 0]), 0.0).draw(1, 100_000)) == {1, 3}


def test_the_chance_to_keep_a_word():
    chances = keep_chances(np.array([100, 9899, 1]), 1e-3) / ALWAYS_KEPT
    assert chances[[0, 2]] == pytest.approx([0.4162, 1], abs=1e-4)
    assert (keep_chances(np.array([100, 1]), 0) == ALWAYS_KEPT).all()


def test_the_first_draws_of_a_row_repeat_the_last_of_the_row_before():
    drawn = Sampler(np.ones(10**7, int), in_runs=True).draw_rows(1, 30, 8, repeated=3)
    assert np.array_equal(drawn[1:, :3], drawn[:-1, 5:])
    assert len(np.unique(drawn)) == 3 + 30 * 5
