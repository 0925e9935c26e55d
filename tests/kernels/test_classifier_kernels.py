"""A classifier's kernels, against plain Python and float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import rows_of
from numpy.testing import assert_allclose, assert_array_equal

from wv_cli.kernels import hinge, labels
from wv_cli.kernels.simd import LANES, PANEL
from wv_cli.models import learner
from wv_cli.text.word_table import WordTable
from wv_cli.vectors import row_map
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.classifier import TextRule

WORDS = ["</s>", "a", "ab", "水"]


@given(
    st.lists(st.text("ab <é水😀\t", max_size=30), min_size=1, max_size=6),
    st.sampled_from([(0, 0), (1, 1), (1, 3), (2, 5)]),
    st.integers(1, 3),
    st.sampled_from([1, 64, 1009, 2**31 - 9]),
    st.booleans(),
)
def test_a_text_has_the_rows_of_fasttext_in_its_order(lines, sizes, word_ngrams, buckets, pruned):
    kept = np.arange(0, buckets, 3, dtype=np.int32) if pruned and buckets < 2000 else None
    rule, text = TextRule(*sizes, word_ngrams, buckets), "\n".join([*lines, ""]).encode()
    ids = (tokens := WordTable()).count(text, b" \t\n")
    end = int(tokens.add(["</s>"])[0])
    own_rows = np.int32([WORDS.index(each) if each in WORDS else -1 for each in tokens.words])
    spelled = row_map.Tokens(own_rows, end, (tokens.words, np.arange(len(tokens), dtype="i4")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(row_map, "_ROWS_AT_ONCE", 16)
        bags = row_map.RowMap(len(WORDS), rule, kept).bags(spelled, ids, 4)
        found = [own.tolist() for each in bags for own in np.split(each.rows, each.starts[1:-1])]
    words = {word.encode(): row for row, word in enumerate(WORDS)}
    places = None if kept is None else {bucket: at for at, bucket in enumerate(kept.tolist())}
    assert found == [rows_of(line.encode(), words, *rule, places) for line in lines]


@pytest.mark.parametrize("size", [1, 7, 8, 16, 21, 50])
def test_means_round_as_one_running_float32_sum(size):
    rng = np.random.default_rng(size)
    table, starts = rng.normal(size=(30, size)).astype("f4"), np.cumsum([0, 0, 1, 4, 7, 900])
    rows = rng.integers(30, size=starts[-1], dtype=np.int32)
    expected = [
        sum(table[own], np.zeros(size, "f4")) * np.float32(1 / max(len(own), 1))
        for own in np.split(rows, starts[1:-1])
    ]
    assert_array_equal(Bags(starts, rows).means_in_fasttext_order(table), expected)


@pytest.mark.parametrize("texts", [1, 4, 7])
def test_scores_are_the_products(texts):
    rng, width = np.random.default_rng(texts), labels.COLUMNS_AT_ONCE
    vectors, outputs = (rng.normal(size=(rows, 9)).astype("f4") for rows in (texts, 2 * width))
    scores = np.empty((texts, 2 * width), "f4")
    labels.score_labels(vectors, outputs.reshape(2, width, 9).swapaxes(1, 2).copy(), scores)
    assert_allclose(scores, vectors.astype(float) @ outputs.T, atol=1e-5)


def hinge_steps(
    texts, idf, inputs, outputs, input_sums, output_sums, rate, slack, is_softmax, busy
):
    loss = 0
    for first in range(0, len(texts), PANEL):  # whose vectors and scores are found before any step
        panel = texts[first : first + PANEL]
        weights = [np.bincount(rows, minlength=len(idf)) * idf for rows, _ in panel]
        weights = [each / np.linalg.norm(each) for each in weights]
        vectors = [each @ inputs for each in weights]
        factors = [len(panel)] + [0] * (len(panel) - 1) if busy else [1] * len(panel)
        for (_, true), factor, own, vector, scores in zip(
            panel, factors, weights, vectors, vectors @ outputs.T, strict=True
        ):
            errors = -np.maximum(scores, 0)
            errors[true] = np.maximum(2 - scores[true], 0)
            if is_softmax:
                errors = -np.exp(scores) / np.exp(scores).sum()
                errors[true] = np.maximum(errors[true] + 1 / len(true), 0)
            errors[np.abs(errors) <= slack] = 0
            gradient, loss = errors @ outputs, loss + errors @ errors
            errors, own = errors * factor, own * np.where(idf < busy, factor, 1)
            output_sums += errors**2 * (vector @ vector)
            outputs += np.outer(0.4 * rate * errors / np.sqrt(output_sums), vector)
            input_sums += own**2 * (gradient @ gradient)
            inputs += np.outer(rate * own / np.sqrt(input_sums), gradient)
    return loss


@pytest.mark.parametrize(("size", "count"), [(5, 2), (16, 7), (70, 3)])
@pytest.mark.parametrize("busy", [0.0, 2.0])
@pytest.mark.parametrize("is_softmax", [False, True])
def test_the_steps_are_adagrads_on_the_squared_hinge_or_a_softmax(size, count, is_softmax, busy):
    rng = np.random.default_rng(size)
    texts = [
        (rng.integers(40, size=rng.integers(1, 30)), rng.permutation(count)[: 1 + at % 2])
        for at in range(2 * PANEL + 1)
    ]
    tables = learner.new_tables({"w": learner.Shape(40, size), "o": learner.Shape(count, size)})
    for table in tables.values():
        table[:] = rng.normal(size=table.shape) / size**0.25
    idf, sums = rng.uniform(1, 5, 40).astype("f4"), [np.full(n, 0.1, "f4") for n in (40, count)]
    expected = [each.astype(float) for each in (*tables.values(), *sums)]
    expected_loss = hinge_steps(texts, idf.astype(float), *expected, 0.3, 0.05, is_softmax, busy)

    parts = [
        each
        for own in zip(*texts, strict=True)
        for each in (np.cumsum([0, *map(len, own)]), np.concatenate(own).astype(np.int32))
    ]
    vectors, scores = (
        learner.aligned_zeros(PANEL + 1, learner.padded(size)),
        learner.aligned_zeros(count + 1, LANES),
    )
    addresses = vectors.ctypes.data + vectors.strides[0] * np.arange(PANEL + 1)
    scratch = hinge.Scratch(
        np.zeros(40, np.int32), vectors, addresses, np.zeros(PANEL, int), scores
    )
    starts = (each.ctypes.data for each in tables.values())
    layers = map(hinge.Layer, starts, sums, (1.0, 0.4), (busy, busy))
    weights = np.empty(len(parts[1]), "f4")
    loss = hinge.learn_labels(
        hinge.LabelledBags(*parts),
        weights,
        idf,
        *layers,
        0.3,
        hinge.Loss(0.05, is_softmax),
        scratch,
    )
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    for found, wanted in zip((*tables.values(), *sums), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-3, atol=1e-4)
