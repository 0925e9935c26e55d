"""The kernels that take a line to its labels, against plain Python and float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import rows_of
from numpy.testing import assert_allclose, assert_array_equal

from wv_cli.kernels.centroids import find_centroids
from wv_cli.search import line_labels
from wv_cli.search.line_labels import LineLabeller
from wv_cli.search.scoring import scorer_of
from wv_cli.vectors.classifier import LabelTables, TextRule
from wv_cli.vectors.line_reader import LineReader

WORDS = ["</s>", "a", "ab", "水"]
ROWS = {word.encode(): row for row, word in enumerate(WORDS)}


@given(
    st.lists(st.text("ab <é水😀\t\0", max_size=60), min_size=1, max_size=6),
    st.sampled_from([(0, 0), (1, 1), (1, 3), (2, 5)]),
    st.integers(1, 3),
    st.sampled_from([3, 16, 21]),
    st.booleans(),
)
def test_a_line_has_the_mean_of_its_rows_whether_or_not_they_are_remembered(
    lines, sizes, word_ngrams, size, pruned
):
    kept = np.arange(0, 1009, 3, dtype=np.int32) if pruned else None
    rule, text = TextRule(*sizes, word_ngrams, 1009), "\n".join([*lines, ""]).encode()
    table = np.random.default_rng(size).normal(size=(1013, size)).astype("f4")
    places = None if kept is None else {bucket: at for at, bucket in enumerate(kept.tolist())}
    rows = [rows_of(line.encode(), ROWS, *rule, places) for line in lines]
    means, counts = LineReader(WORDS, [], rule, table, kept).line_means(text * 2, 2 * len(lines))
    assert counts.tolist() == list(map(len, rows)) * 2
    assert_allclose(means, [table[own].astype(float).mean(0) for own in rows] * 2, atol=1e-5)
    assert_array_equal(*np.split(means, 2))


@pytest.mark.parametrize("link", ["softmax", "sigmoid"])
@pytest.mark.parametrize(("labels", "size"), [(1, 3), (2, 40), (9, 40), (37, 20)])
def test_the_best_labels_are_those_of_the_link(link, labels, size, monkeypatch):
    monkeypatch.setattr(line_labels, "_CACHED_BYTES", 0)
    rng, rule = np.random.default_rng(labels), TextRule(1, 3, 2, 99)
    inputs, outputs = (3 * rng.normal(size=(n, size)).astype("f4") for n in (103, labels))
    tables = LabelTables(rule, inputs, outputs, ["x"] * labels, np.ones(labels, int), link)
    labeller = LineLabeller(LineReader(WORDS, [], rule, inputs), scorer_of(tables), "m")
    lines = [b"", b"a", b"ab a", "水é b".encode(), b"ba ab " * 1500, b"b" * 20_000]
    for k in {1, min(3, labels), labels}:
        found = labeller.many(b"\n".join([*lines, b""]), len(lines), k, 0.0)
        for line, numbers, best in zip(lines, *found[:2], strict=False):
            scores = outputs[::-1] @ inputs[rows_of(line, ROWS, *rule)].astype(float).mean(0)
            wanted = np.exp(scores) / (
                np.exp(scores).sum() if link == "softmax" else 1 + np.exp(scores)
            )
            close = {"rtol": 1e-4 if len(line) < 10 else 0.05, "atol": 1e-30}
            assert_allclose(best, wanted[numbers], **close)
            assert_allclose(best, np.sort(wanted)[::-1][:k], **close)
            assert labeller.one(line + b"\n", k, 0.0) == (numbers.tolist(), best.tolist())


@pytest.mark.parametrize("size", [1, 2, 9])
def test_each_point_gets_its_nearest_centroid(size):
    rng = np.random.default_rng(size)
    points, centroids = (rng.normal(size=(n, size)).astype("f4") for n in (300, 256))
    find_centroids(points, centroids.T.copy(), np.empty(256, "f4"), codes := np.empty(300, "u1"))
    distances = ((points[:, None].astype(float) - centroids) ** 2).sum(axis=2)
    assert_allclose(distances[np.arange(300), codes], distances.min(axis=1), rtol=1e-4)
