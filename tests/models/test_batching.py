import numpy as np
import pytest

from wv_cli.models.batching import Batching
from wv_cli.settings.training import Settings


@pytest.mark.parametrize(
    ("words", "settings", "inputs"),
    [
        (900_000, {"epochs": 50}, 2),
        (2_000_000, {"epochs": 1}, 2),
        (2_000_000, {"epochs": 5}, 16),
        (2_000_000, {"epochs": 5, "fixed_window": True}, 4),
        (6_000_000, {"epochs": 1}, 16),
    ],
)
def test_short_runs_and_fixed_windows_take_few_inputs_in_a_step(words, settings, inputs):
    counts = np.full(10_000, words // 10_000)
    assert Batching(counts, Settings(**settings), 6).limits(0.025) == (3, inputs)
