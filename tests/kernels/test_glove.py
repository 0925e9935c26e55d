"""The GloVe kernel against float64 NumPy, one cell at a time."""

import numpy as np
import pytest

from wv_cli.kernels.glove import GLOVE_CELL, Side, learn_cells
from wv_cli.models.learner import Shape, new_tables


def new_model(words, contexts, size):
    shapes = {}
    for name, rows in (("w", words), ("c", contexts)):
        shapes |= {name: (rows, size), f"{name}_squares": (rows, size), f"{name}_bias": (rows, 2)}
    return new_tables({name: Shape(*shape) for name, shape in shapes.items()})


def weight(count, x_max):
    return min(1, (count / x_max) ** 0.75)


def learn(tables, counts, x_max, rate):
    cells = np.array([(i, j, np.log(count)) for i, j, count in counts], GLOVE_CELL)
    weights = np.array([weight(count, x_max) for *_, count in counts], np.float32)
    sides = [
        Side(tables[n].ctypes.data, tables[f"{n}_squares"].ctypes.data, tables[f"{n}_bias"])
        for n in "wc"
    ]
    row_bytes, size = tables["w"].strides[0], tables["w"].shape[1]
    return learn_cells(cells, weights, *sides, row_bytes, 4 * size, rate)


def reference(w, c, counts, x_max, rate):
    """From zero biases. Returns the loss, and each parameter with its AdaGrad sums."""
    values = {"w": w, "c": c, "b": np.zeros(len(w)), "d": np.zeros(len(c))}
    values = {name: value.astype(np.float64) for name, value in values.items()}
    sums = {name: np.ones_like(value) for name, value in values.items()}
    loss = 0
    for i, j, count in counts:
        error = values["w"][i] @ values["c"][j] + values["b"][i] + values["d"][j] - np.log(count)
        weighted = weight(count, x_max) * error
        loss += weighted * error / 2
        gradients = [
            ("w", i, rate * np.clip(weighted * values["c"][j], -100, 100)),
            ("c", j, rate * np.clip(weighted * values["w"][i], -100, 100)),
            ("b", i, weighted),
            ("d", j, weighted),
        ]
        for name, row, gradient in gradients:
            values[name][row] -= gradient / np.sqrt(sums[name][row])
            sums[name][row] += gradient**2
    return loss, values, sums


def check_against_reference(tables, counts, x_max, rate):
    loss, values, sums = reference(tables["w"], tables["c"], counts, x_max, rate)
    assert learn(tables, counts, x_max, rate) == pytest.approx(loss, rel=1e-3)
    close = {"rtol": 3e-3, "atol": 2e-3}  # AVX's estimate of 1/√x has 12 bits
    for name, bias in ("wb", "cd"):
        np.testing.assert_allclose(tables[name], values[name], **close)
        np.testing.assert_allclose(tables[f"{name}_squares"], sums[name] - 1, **close)
        np.testing.assert_allclose(tables[f"{name}_bias"][:, 0], values[bias], **close)
        np.testing.assert_allclose(tables[f"{name}_bias"][:, 1], sums[bias] - 1, **close)


def test_one_step_gives_the_worked_values():
    tables = new_model(1, 1, 2)
    tables["w"][0], tables["c"][0] = (1, 0.5), (0.5, 1)
    assert learn(tables, [(0, 0, 10)], 100, 0.05) == pytest.approx(0.1509, abs=1e-4)
    np.testing.assert_allclose(tables["w"][0], (1.0058, 0.5116), atol=1e-4)
    np.testing.assert_allclose(tables["c"][0], (0.5116, 1.0058), atol=1e-4)
    assert tables["w_bias"][0, 0] == tables["c_bias"][0, 0] == pytest.approx(0.2316, abs=1e-4)


@pytest.mark.parametrize("size", [1, 7, 8, 9, 16, 17, 100, 300])
def test_steps_match_the_reference_where_neighbouring_cells_share_rows(size):
    random, tables = np.random.default_rng(size), new_model(4, 6, size)
    for name in "wc":
        tables[name][:] = random.normal(0, size**-0.5, tables[name].shape)
    counts = [(random.integers(4), random.integers(6), random.uniform(0.1, 30)) for _ in range(200)]
    check_against_reference(tables, counts, 10, 0.05)
    padded = np.lib.stride_tricks.as_strided(tables["w"], (4, tables["w"].strides[0] // 4))
    assert not padded[:, size:].any()


def test_gradients_are_clipped_for_vectors_but_not_for_biases():
    tables = new_model(1, 1, 3)
    tables["w"][0], tables["c"][0] = (30, -20, 0.1), (20, 10, 0.2)
    check_against_reference(tables, [(0, 0, 500)], 100, 0.05)
    assert tables["w"][0, 0] == pytest.approx(25, abs=0.01)
    assert tables["w_bias"][0, 0] < -300


def test_nan_reaches_the_loss():
    tables = new_model(1, 1, 3)
    tables["w"][0, 1] = np.nan
    assert np.isnan(learn(tables, [(0, 0, 5)], 100, 0.05))
