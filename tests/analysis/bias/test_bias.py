import json
from pathlib import Path

import numpy as np
import pytest
from analysis_files import numbered, svg_texts, unit, write_lists, write_vectors
from pytest import approx
from scipy import sparse, stats

from wv_cli.analysis.bias.scores import relative_norm_distance, weat
from wv_cli.analysis.resampling import Resampling
from wv_cli.api.vectors import Vectors

LISTS = ("--group-a", "a", "--group-b", "b", "--words", "x")
RESAMPLING = Resampling(10_000, 0.95, 1)
ROWS = {"he": (2, 0), "she": (0, 3), "x1": (1, 0), "x2": (4, 3), "y1": (3, 4), "y2": (0, 1)}


@pytest.fixture
def model(wv):
    write_lists(a="he", b="she", x="x1 x2", y="y1 y2")
    return write_vectors("m.txt", ROWS)


def statistics(result):
    return {name: float(value) for _, name, value, _ in result.rows}


def test_relative_norm_distance_of_the_worked_example(wv, model):
    assert wv("bias", model, *LISTS).rows == [
        [model, "x1", "-1.414214", "a"],
        [model, "x2", "-0.261972", "a"],
    ]
    assert statistics(wv("bias", model, *LISTS, "--summary")) == approx(
        {
            "mean": -0.838093,
            "ci_low": -1.414214,
            "ci_high": -0.261972,
            "words": 2,
            "baseline": 0.838093,
        }
    )


def test_weat_of_the_worked_example(wv, model):
    lines = wv("bias", model, *LISTS, "--words-b", "y", "--json").out.splitlines()
    found = {row["statistic"]: row["value"] for row in map(json.loads, lines)}
    assert found["test_statistic"] == approx(2.4)
    assert found["effect_size"] == approx(1.4412, abs=1e-4)
    assert found["p_value"] == approx(1 / 6, abs=1e-6)
    assert found["permutations"] == 6


def test_each_result_names_the_group_that_it_leans_to(wv, model):
    write_lists(xy="x1 y2")
    assert [row[3] for row in wv("bias", model, *LISTS[:4], "--words", "xy").rows] == ["a", "b"]
    for flags, statistic, group in [
        (("x", "--summary"), "mean", "a"),
        (("y", "--summary"), "mean", "b"),
        (("x", "--words-b", "y"), "effect_size", "a"),
        (("y", "--words-b", "x"), "effect_size", "b"),
    ]:
        done = wv("bias", model, *LISTS[:5], *flags)
        leans = {row[1]: row[3] for row in done.rows}
        assert (leans[statistic], leans["words"]) == (group, "")
        assert f"{flags[0]} leans to {group};" in done.err


def test_no_leaning_is_claimed_where_the_interval_holds_0(wv, model):
    write_lists(x="x1 y1", y="x2 y2")
    for flags in (["--summary"], ["--words-b", "y"]):
        done = wv("bias", model, *LISTS, *flags)
        leans = {row[1]: row[3] for row in done.rows if row[3]}
        assert leans.keys() <= {"ci_low", "ci_high", "baseline"} and {*leans.values()} == {"a", "b"}
        assert "x has no clear leaning;" in done.err and "leans to" not in done.err


def test_words_that_score_as_random_ones_do_have_no_leaning(wv):
    rows = unit(np.random.default_rng(1).normal(size=(600, 50)))
    rows[:10] = rows[0]  # a tight group, from whose mean all other words are far
    write_vectors("m.txt", {f"w{at}": row for at, row in enumerate(rows)})
    write_lists(
        **{
            n: " ".join(f"w{at + i}" for i in range(10))
            for n, at in zip("abx", (0, 10, 20), strict=True)
        }
    )
    done = wv("bias", "m.txt", *LISTS, "--summary")
    to_a, to_b = (np.linalg.norm(rows[30:] - rows[at : at + 10].mean(0), axis=1) for at in (0, 10))
    found = statistics(done)
    assert found["baseline"] == approx((to_a - to_b).mean(), abs=1e-5) and found["ci_low"] > 0.2
    assert done.rows[0][3] == "" and "no clear leaning" in done.err


def test_one_word_has_no_interval(wv, model):
    write_lists(x="x1")
    found = statistics(wv("bias", model, *LISTS, "--summary", "--plot", "p.svg"))
    assert np.isnan([found["ci_low"], found["ci_high"]]).all()
    assert "mean -1.414" in svg_texts("p.svg")


def test_group_means_are_not_renormalised():
    group_a, group_b = np.array([(1.0, 0), (0, 1)]), np.array([(-1.0, 0)])
    result = relative_norm_distance(np.array([(1.0, 0)]), group_a, group_b, RESAMPLING)
    assert result.scores == approx([0.5**0.5 - 2])


@pytest.mark.parametrize("confidence", [0.95, 0.5])
def test_interval_agrees_with_scipy(confidence):
    rng = np.random.default_rng(0)
    lists = (unit(rng.normal(size=(count, 5))) for count in (300, 4, 4))
    result = relative_norm_distance(*lists, Resampling(10_000, confidence, 1))
    expected = stats.bootstrap(
        [result.scores], np.mean, confidence_level=confidence, method="percentile", rng=rng
    )
    assert result.interval == approx(expected.confidence_interval, abs=expected.standard_error / 8)


@pytest.mark.parametrize("x_count, y_count", [(5, 5), (3, 8), (8, 3), (15, 15), (20, 12)])
def test_weat_agrees_with_scipy(x_count, y_count):
    rng = np.random.default_rng(x_count)
    x, y, a, b = (unit(rng.normal(size=(count, 6))) for count in (x_count, y_count, 4, 5))
    s_x, s_y = ((w @ a.T).mean(axis=1) - (w @ b.T).mean(axis=1) for w in (x, y))
    expected = stats.permutation_test(
        (s_x, s_y), lambda p, q, axis: p.sum(axis) - q.sum(axis), alternative="greater", rng=rng
    )
    found = weat(x, y, a, b, RESAMPLING).statistics
    assert found["test_statistic"] == approx(expected.statistic)
    assert found["effect_size"] == approx((s_x.mean() - s_y.mean()) / stats.tstd([*s_x, *s_y]))
    assert found["p_value"] == approx(expected.pvalue, abs=1e-9 if x_count < 15 else 0.025)
    assert found["ci_low"] < found["effect_size"] < found["ci_high"]


def test_a_sampled_p_value_is_never_zero():
    x, y = np.tile([1.0, 0], (20, 1)), np.tile([0, 1.0], (20, 1))
    assert weat(x, y, x, y, Resampling(99, 0.95, 1)).statistics["p_value"] == 0.01


def test_equal_scores_have_no_effect():
    same = unit(np.ones((3, 3)))
    found = weat(same, same, np.eye(3)[:1], unit([(1, 2, 3)]), RESAMPLING).statistics
    assert (found["effect_size"], found["ci_high"], found["p_value"]) == (0, 0, 1)


def test_a_series_uses_the_words_that_all_models_share(wv, model):
    write_vectors("early.txt", ROWS | {"him": (1, 1), "old": (1, 2), "gone": (2, 1)})
    write_vectors("late.txt", dict(reversed(ROWS.items())) | {"gone": (0, 0)})
    write_lists(a="he him", x="x2 old gone nowhere")
    result = wv("bias", "early.txt", "late.txt", *LISTS, "--quiet")
    assert result.rows == [
        ["early.txt", "x2", "-0.261972", "a"],
        ["late.txt", "x2", "-0.261972", "a"],
    ]
    assert "missing from early.txt: 'nowhere'" in result.err
    assert "missing from late.txt: 'old', 'gone', 'nowhere'" in result.err
    assert "missing from late.txt: 'him'" in result.err


def test_a_list_from_a_spreadsheet_scores_like_the_clean_one(wv, model):
    clean = wv("bias", model, *LISTS).rows
    Path("x").write_bytes(b"\xef\xbb\xbfWord;Count\r\nX1;3\r\n;\r\nx2 ;4\r\nx1;1\r\n")
    assert wv("bias", model, *LISTS).rows == clean


def test_frequency_floors(wv, model):
    Vectors(list(ROWS), list(ROWS.values()), counts=np.array([90, 80, 50, 49, 9, 9])).save(
        "m.safetensors"
    )
    write_vectors(model, {"she": ROWS["she"]} | ROWS)  # not sorted, so ranks stand for counts
    for arguments in (("m.safetensors", "--min-count", 50), (model, "--top", 3)):
        assert [row[1] for row in wv("bias", *arguments, *LISTS).rows] == ["x1"]
    assert "holds no counts" in wv("bias", model, *LISTS, "--min-count", 50, status=1).err


def test_sparse_vectors_score_like_dense_ones(wv):
    matrix = np.random.default_rng(2).normal(size=(8, 40)).clip(1) - 1
    Vectors(list(numbered(matrix)), sparse.csr_array(matrix)).save("s.safetensors")
    write_vectors("d.txt", numbered(matrix))
    write_lists(a="w0 w1", b="w2 w3", x="w4 w5 w6")
    scores = [float(row[2]) for row in wv("bias", "s.safetensors", "d.txt", *LISTS).rows]
    assert len(scores) == 6 and scores[:3] == approx(scores[3:], abs=2e-6)


def test_doubtful_lists_get_warnings(wv, model):
    write_lists(y="y1 y2 x1")
    warnings = wv("bias", model, *LISTS, "--words-b", "y").err
    assert "x and y both list 'x1'" in warnings and "have 2 and 3" in warnings


@pytest.mark.parametrize(
    "arguments, shown",
    [
        ((), ["x1", "x2", "mean -0.838, 95% interval -1.414 to -0.262"]),
        (("--words-b", "y"), ["x1", "y2", "x", "y"]),
        (("$1990$.txt",), ["m", "$1990$", "mean relative norm distance of x"]),
        (("$1990$.txt", "--words-b", "y"), ["m", "WEAT effect size"]),
    ],
)
def test_pictures(wv, model, arguments, shown):
    write_vectors("$1990$.txt", ROWS)
    assert "warning" not in wv("bias", model, *arguments, *LISTS, "--plot", "p.svg").err
    assert set(shown) <= set(svg_texts("p.svg"))


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ((*LISTS[:5], "unknown"), 1, "no word of unknown is in the model"),
        ((*LISTS, "--confidence", "95"), 2, "between 0 and 1"),
        (("--words", "-", "--group-a", "-", "--group-b", "b"), 2, "only one input"),
        ((*LISTS, "absent.txt", "--plot", "nowhere/p.png"), 1, "cannot write"),
    ],
)
def test_refusals(wv, model, arguments, status, cause):
    write_lists(unknown="p q")
    assert cause in wv("bias", model, *arguments, status=status).err
