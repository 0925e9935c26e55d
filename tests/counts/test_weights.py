"""`wv pairs --weight`."""

import json
from pathlib import Path

import numpy as np
import pytest
from count_references import (
    FRUIT_CONTEXTS,
    FRUIT_COUNTS,
    FRUIT_WORDS,
    cooccurrences,
    pairwise_cosines,
    pmi,
    random_sentences,
    write_fruit_table,
    write_sentences,
)


def fruit_matrix(wv, *options):
    rows = wv("pairs", write_fruit_table(), "--pairs", "--weight", *options).rows
    matrix = np.zeros((4, 5))
    for word, context, value in rows:
        matrix[FRUIT_WORDS.index(word), FRUIT_CONTEXTS.index(context)] = float(value)
    assert len(rows) == np.count_nonzero(matrix)
    return matrix


def test_counts_are_whole_numbers_in_vocabulary_order(wv):
    done = wv("pairs", "-", "--weight", "count", "--window", 2, stdin="a b b\nc b\n")
    assert done.out == "b\tb\t2\nb\ta\t2\nb\tc\t1\na\tb\t2\nc\tb\t1\n"


def test_harmonic_distance_is_measured_after_rare_words_are_dropped(wv):
    options = "--weight", "count", "--distance", "harmonic", "--min-count", 2, "--json"
    lines = wv("pairs", "-", *options, stdin="a rare b c\na\nb\nc\n").out.splitlines()
    assert [json.loads(line) for line in lines[:2]] == [
        {"target": "a", "context": "b", "value": 1.0},
        {"target": "a", "context": "c", "value": 0.5},
    ]


def test_counts_agree_with_the_listed_pairs_and_survive_spilling(wv):
    sentences = random_sentences(200, 300)
    direct = wv("pairs", write_sentences(sentences), "--weight", "count", "--memory", "1K")
    assert {(w, c): int(n) for w, c, n in direct.rows} == cooccurrences(sentences, 5)
    listed = wv("pairs", "corpus.txt").stdout
    summed = wv("pairs", "-", "--pairs", "--weight", "count", "--threads", 3, stdin=listed)
    assert sorted(summed.rows) == sorted(direct.rows)


def test_fruit_table_counts(wv):
    matrix = fruit_matrix(wv, "count")
    assert (matrix == FRUIT_COUNTS).all()
    cosines = [0.9687, 0.0189, 0.0193, 0.0031, 0.0028, 0.9957]
    np.testing.assert_allclose(pairwise_cosines(matrix), cosines, atol=1e-4)


def test_fruit_table_ppmi(wv):
    expected = [
        [0, 0, 0, 4.3793, 3.3045],
        [0, 0, 0, 4.1012, 5.5115],
        [0.1839, 0.0120, 0, 0, 0],
        [0.0173, 0.0944, 0.2815, 0, 0],
    ]
    np.testing.assert_allclose(fruit_matrix(wv, "ppmi"), expected, atol=1e-4)


def test_fruit_table_smoothed_and_shifted(wv):
    smoothed = fruit_matrix(wv, "ppmi", "--smoothing", 0.75)
    assert smoothed[0, 3] == pytest.approx(3.6434, abs=1e-4)
    assert pairwise_cosines(smoothed)[-1] == pytest.approx(0.7940, abs=1e-4)
    shifted = fruit_matrix(wv, "ppmi", "--shift", 5)
    assert shifted[0, 3] == pytest.approx(2.0574, abs=1e-4)
    assert not shifted[2:].any()


def test_pmi_keeps_negative_cells_and_leaves_out_unseen_pairs(wv):
    expected = np.where(FRUIT_COUNTS, pmi(FRUIT_COUNTS, 0.5, 2), 0)
    found = fruit_matrix(wv, "pmi", "--smoothing", 0.5, "--shift", 2)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_independent_words_have_no_positive_pmi(wv):
    rows = "".join(f"w{i}\tc{j}\t{i * j}\n" for i in (3, 7, 11) for j in (1, 5, 13))
    done = wv("pairs", "-", "--pairs", "--weight", "ppmi", "--quiet", stdin=rows)
    assert done.out == ""
    assert "no pair has a positive PMI" in done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pairs", "--pairs means nothing without --weight"),
        ("--memory 1G", "--memory means nothing without --weight"),
        ("--weight count --shift 2", "--shift means nothing without --weight pmi"),
        ("--weight count --negative 0", "--negative means nothing with --weight"),
        ("--weight pmi --dynamic-window", "--dynamic-window means nothing with --weight"),
        ("--weight pmi --pairs --window 2", "--window means nothing with --pairs"),
        ("--weight pmi --pairs --split-sentences", "--split-sentences means nothing"),
        ("--weight pmi --shift 0", "--shift must be a number above 0"),
        ("--weight pmi --smoothing nan", "--smoothing must be a number from 0 to 1"),
        ("--weight count --memory lots", "--memory must be an amount"),
        ("--window 0", "--window must be a whole number from 1"),
    ],
)
def test_options_that_mean_nothing_are_refused_before_reading(wv, options, message):
    assert message in wv("pairs", "missing.txt", *options.split(), "-o", "out", status=2).err
    assert not Path("out").exists()
