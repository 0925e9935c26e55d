import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

from wv_cli.models.softmax import softmax_step


@pytest.mark.parametrize(
    ("tied", "expected"), [(False, (0.1595, -0.2830)), (True, (0.6637, -0.0309))]
)
def test_the_worked_example(tied, expected):
    w = np.array([(1, 0.5), (0.5, 1), (-1, 0.5)], np.float32)
    bias = np.array([0, 0.1, -0.1], np.float32)
    loss = softmax_step(w, w if tied else w.copy(), bias, np.array([0]), np.array([1]), 1.0)
    assert loss == pytest.approx(0.8347, abs=1e-4)
    assert_allclose((1, 0.5) - w[0], expected, atol=1e-4)
    assert_allclose((0, 1.1, -0.1) - bias, (0.5042, 0.4340, 0.0617), atol=1e-4)


def test_a_batch_matches_the_reference_and_finite_differences():
    random = np.random.default_rng(0)
    old = [random.normal(size=shape) for shape in ((6, 5), (9, 5), 9)]
    pairs = np.column_stack((random.integers(6, size=40), random.integers(9, size=40)))
    new = [array.astype(np.float32) for array in old]
    loss, *gradients = reference.softmax(*old, pairs)

    assert softmax_step(*new, *pairs.T, 0.1) == pytest.approx(loss, 1e-5)
    for before, after, gradient in zip(old, new, gradients, strict=True):
        assert_allclose((before - after) / 0.1, gradient, atol=1e-4)
        slope = reference.finite_differences(lambda: reference.softmax(*old, pairs)[0], before)
        assert_allclose(gradient, slope, atol=1e-6)


def test_large_scores_do_not_overflow():
    w = np.array([[30.0], [-30.0]], np.float32)
    loss = softmax_step(w, w.copy(), np.zeros(2, np.float32), np.array([0]), np.array([1]), 0.0)
    assert loss == pytest.approx(1800)
