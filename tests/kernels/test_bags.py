"""Sums of bags against plain float64 loops."""

from itertools import pairwise

import numpy as np
import pytest

from wv_cli.vectors.bags import Bags


def some_bags(rows, sizes):
    random = np.random.default_rng(0)
    starts = np.cumsum([0, *sizes])
    return starts, random.integers(rows, size=starts[-1]).astype(np.int32)


@pytest.mark.parametrize("size", [1, 7, 8, 16, 17, 100, 131])
def test_weighted_sums_match_the_reference_and_touch_nothing_else(size):
    padded = np.full((50, size + 16), np.nan, np.float32)
    padded[:, :size] = table = np.random.default_rng(1).standard_normal((50, size), np.float32)
    starts, rows = some_bags(50, [3, 0, 1, 700, 20])
    weights = np.random.default_rng(2).random(len(rows), np.float32)
    wanted = [
        sum((float(weights[i]) * table[rows[i]].astype(float) for i in range(a, b)), np.zeros(size))
        for a, b in pairwise(starts)
    ]
    found = Bags(starts, rows, weights).sums(padded[:, :size])
    np.testing.assert_allclose(found, wanted, atol=3e-5)


@pytest.mark.parametrize("size", [3, 40])
def test_queries_and_the_kernel_compose_alike(size):
    table = np.random.default_rng(1).standard_normal((50, size), np.float32)
    bags = Bags(*some_bags(50, [3, 0, 1, 90, 20]))
    np.testing.assert_allclose(bags.sums(table), bags.sums(table, compiled=False), atol=1e-5)
