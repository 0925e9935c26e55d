import numpy as np
import pytest

from wv_cli.models.rests import rests


def chances_to_move(steps):
    return (rests(steps)[:, None] <= np.arange(len(steps))).mean(axis=0)


def test_a_busy_node_keeps_ten_thousand_steps_or_a_sixteenth():
    chances = chances_to_move(np.array([1e9, 80_000, 20_000, 10_000] + [10] * 100))
    assert chances[:5] == pytest.approx([1 / 16, 1 / 8, 1 / 2, 1, 1])


def test_no_node_rests_where_all_are_equally_busy():
    assert chances_to_move(np.full(1000, 1e9)).min() == 1
