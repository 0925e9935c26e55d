import numpy as np
import pytest

import wv_cli
from wv_cli.models.row_rates import row_rates


def test_rare_rows_are_faster_in_a_corpus_of_any_size():
    steps = 1e6 / np.arange(1, 50_001)
    rates = row_rates(steps)
    assert rates[0] < 0.5 and (np.diff(rates) < 0).sum() == 0 and rates[-1] == 3
    assert rates[9] / rates[0] == pytest.approx(10**0.3)
    assert len(rates) < len(steps) and rates[-2] < 3  # the last serves the rest
    np.testing.assert_allclose(row_rates(1000 * steps), rates, 1e-5)


@pytest.mark.parametrize(
    "more",
    [{}, {"model": "cbow"}, {"hs": True}, {"subwords": True}, {"tied": True}, {"negative": 40}],
    ids=str,
)
def test_high_rates_and_wide_windows_stay_finite_where_one_word_rules(more):
    random = np.random.default_rng(0)
    lines = np.where(random.random((60, 80)) < 0.6, 0, random.integers(30, size=(60, 80))).tolist()
    options = {"window": 40, "fixed_window": True, "sample": 0, "epochs": 3, "threads": 1}
    assert np.isfinite(wv_cli.train(lines, size=16, alpha=0.2, **options, **more).matrix).all()
