from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from analysis_files import numbered, unit, write_vectors
from scipy.stats import bootstrap, spearmanr

import wv_cli
from wv_cli.analysis.evaluation.comparison import BOOTSTRAP, evaluate
from wv_cli.analysis.evaluation.scores import ScoredModel, keeping_case
from wv_cli.analysis.evaluation.sequences import read_steps
from wv_cli.analysis.evaluation.test_sets import Ratings, Section
from wv_cli.api.vectors import model_of
from wv_cli.corpus.sources.source import options_for
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions
from wv_cli.vectors.model import Model


def model(matrix, **more):
    return ScoredModel(
        Model(list(numbered(matrix)), np.float32(matrix), **more), None, keeping_case
    )


def steps_of(tmp_path, text, vectors, **given):
    (tmp_path / "held").write_text(text)
    return read_steps(
        str(tmp_path / "held"),
        options_for(vectors.tokenizer, TextOptions(**given), given),
    )


def values(scores):
    return {score.metric: score.value for score in scores if score.section == "all"}


def test_hit_rates_match_a_plain_count(wv):
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(30, 4))
    sequences = [rng.integers(33, size=rng.integers(1, 9)) for _ in range(200)]
    Path("held").write_text("".join(" ".join(f"w{i}" for i in s) + "\n" for s in sequences))
    steps = [step for sequence in sequences for step in pairwise(sequence)]
    known = [(a, b) for a, b in steps if max(a, b) < 30]
    nearest = np.argsort(-unit(matrix) @ unit(matrix).T)[:, 1:6]
    hits = np.mean([b in nearest[a] for a, b in known])
    popular = np.mean([b in [i for i in range(6) if i != a][:5] for a, b in known])
    counts = [str(len(known)), str(len(steps))]
    assert wv("eval", write_vectors("v", numbered(matrix)), "held", "--next", "-k", 5).rows == [
        ["held", "all", "hit@5", f"{hits:.6f}", *counts],
        ["held", "popularity", "hit@5", f"{popular:.6f}", *counts],
    ]


def test_popularity_follows_the_counts_where_there_are_some(tmp_path):
    counted = model(np.eye(4), w_counts=np.array([1, 2, 3, 9]))
    steps = steps_of(tmp_path, "w0 w3\nw1 w3 w2\nw1 w0\n", counted.vectors)
    assert evaluate([counted], steps, "held", k=1)[0][1].value == 3 / 4


def test_sequences_are_read_with_the_text_options_of_the_model(tmp_path):
    vectors = wv_cli.train([["A", "b"]] * 5, lowercase=True, size=2, threads=1)
    assert steps_of(tmp_path, "A B\n", model_of(vectors)).items == ["a", "b"]


def test_sequences_that_cannot_be_scored_are_refused(tmp_path):
    known = model(np.eye(4))
    with pytest.raises(DataError, match="no sequence of two items"):
        steps_of(tmp_path, "w0,w1\nw2\n", known.vectors)
    with pytest.raises(DataError, match=r"0 of 1 steps.*'W0'"):
        evaluate([known], steps_of(tmp_path, "W0 w1\n", known.vectors), "held")


def test_several_models_are_scored_on_what_all_of_them_cover(tmp_path):
    matrix = np.random.default_rng(2).normal(size=(12, 3))
    large, small = model(matrix), model(matrix[:8] ** 3)
    words = large.keys
    pairs = list(pairwise(words))
    for whole, shared in [
        (Ratings(pairs, list(range(11))), Ratings(pairs[:7], list(range(7)))),
        tuple([Section("s", [words[i : i + 4] for i in range(n)])] for n in (9, 5)),
        tuple(steps_of(tmp_path, " ".join(words[:n]), large.vectors) for n in (12, 8)),
    ]:
        together = evaluate([large, small], whole, "set", k=3)
        for own, each in zip(together, (large, small), strict=True):
            [alone] = evaluate([each], shared, "set", k=3)
            assert [score[:4] for score in own] == [score[:4] for score in alone]
            assert own[0].total > alone[0].total


def test_intervals_are_those_of_a_paired_bootstrap():
    rng = np.random.default_rng(3)
    first = rng.normal(size=(300, 5))
    second = first + 0.2 * rng.normal(size=first.shape)
    a, b = (np.sum(unit(m[::2]) * unit(m[1::2]), axis=1) for m in (first, second))
    human = (a + 0.4 * rng.normal(size=150)).round(1)
    ratings = Ratings([(f"w{i}", f"w{i + 1}") for i in range(0, 300, 2)], list(human))
    one, two = map(
        values, evaluate([model(first), model(second)], ratings, "set", resampling=BOOTSTRAP)
    )

    def statistics(human, a, b):
        own, other = spearmanr(human, a).statistic, spearmanr(human, b).statistic
        return own, other - own

    options = {"paired": True, "method": "percentile", "n_resamples": 1000, "random_state": 1}
    low, high = bootstrap((human, a, b), statistics, **options).confidence_interval
    assert list(one) == ["spearman", "ci_low", "ci_high"]
    assert (one["ci_low"], one["ci_high"]) == pytest.approx((low[0], high[0]), abs=0.015)
    assert two["difference"] == pytest.approx(statistics(human, a, b)[1])
    found = two["difference_low"], two["difference_high"]
    assert found == pytest.approx((low[1], high[1]), abs=0.006)


def test_the_bootstrap_draws_whole_sequences(tmp_path):
    known = model(np.array([[1, 0], [1, 0.1], [0, 1], [0.1, 1]]))
    steps = steps_of(tmp_path, "w0 w1 " * 50 + "\n" + "w0 w2 " * 50, known.vectors)
    [scores] = evaluate([known], steps, "held", k=1, resampling=BOOTSTRAP)
    assert values(scores) == {"hit@1": 0.5, "ci_low": 0, "ci_high": 1}


def test_also_adds_a_first_column(wv):
    for name, size in (("a", 3), ("b", 4)):
        write_vectors(name, numbered(np.random.default_rng(size).normal(size=(9, size))))
    Path("set").write_text("w0 w1 1\nw1 w2 2\nw2 w3 4\n")
    rows = wv("eval", "a", "set", "--also", "b", "--intervals").rows
    assert [row[:4] for row in rows if row[3] in ("spearman", "difference")] == [
        ["a", "set", "all", "spearman"],
        ["b", "set", "all", "spearman"],
        ["b", "set", "all", "difference"],
    ]
    assert "-k means nothing without --next" in wv("eval", "a", "set", "-k", 3, status=2).err
    assert "--lowercase means nothing" in wv("eval", "a", "set", "--lowercase", status=2).err


def test_at_least_holds_the_main_score_of_each_file_to_a_floor(wv):
    write_vectors("v", numbered(np.array([[1, 0], [1, 0.1], [1, 1], [0, 1]])))
    write_vectors("worse", numbered(np.array([[1, 0], [0, 1], [1, 1], [1, 0.1]])))
    Path("good").write_text("w0 w1 3\nw0 w2 2\nw0 w3 1\n")
    Path("half").write_text("w0 w1 2\nw0 w2 3\nw0 w3 1\n")
    assert len(wv("eval", "v", "good", "half", "--at-least", 0.5).rows) == 2
    failed = wv("eval", "v", "good", "half", "--at-least", 0.6, status=1)
    assert [row[3] for row in failed.rows] == ["1.000000", "0.500000"]
    assert "half: spearman is 0.500000, below" in failed.err and "good:" not in failed.err
    wv("eval", "v", "good", "--also", "worse", "--intervals", "--at-least", 1)
    assert "takes a number" in wv("eval", "v", "good", "--at-least", "nan", status=2).err


def test_at_least_takes_the_total_and_not_a_section_that_is_named_like_it(wv):
    write_vectors("v", numbered(np.eye(4)))
    Path("set").write_text(": all\nw0 w1 w2 w3\n: other\nw0 w1 w2 w0\n")
    assert "accuracy is 0.500000" in wv("eval", "v", "set", "--at-least", 0.9, status=1).err
