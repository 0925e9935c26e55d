import gc
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from analysis_files import svg_texts
from running import on_terminal

from wv_cli.analysis.bias.study import difference_test
from wv_cli.analysis.drift.study import study_drift
from wv_cli.analysis.replicates.study import Study
from wv_cli.runtime import machine
from wv_cli.runtime.errors import DataError

CORPORA = Path(__file__).parents[3] / "corpora"
LINES = (CORPORA / "sample.txt").read_text().splitlines(keepends=True)
SMALL = {"size": 16, "epochs": 10, "threads": 1}
FLAGS = ["--train", "--size", 16, "--epochs", 10, "--replicates", 6]
GROUPS = ["--group-a", CORPORA / "words/male.txt", "--group-b", CORPORA / "words/female.txt"]


@pytest.fixture(autouse=True)
def corpora(tmp_path, monkeypatch):
    """The sample changes after 4,000 lines. `few` and `many` are random parts of it."""
    monkeypatch.chdir(tmp_path)
    mixed = np.random.default_rng(1).permutation(LINES)
    parts = {"early": LINES[:4000], "late": LINES[4000:], "few": mixed[:2000], "many": mixed[2000:]}
    for name, lines in (parts | {"first": LINES[:4000:2], "second": LINES[1:4000:2]}).items():
        Path(name).write_text("".join(lines))


def test_drift_flags_the_words_that_changed_and_draws_them_beside_chance(wv):
    late = Path("late").read_text()  # a pipe can be read only once
    result = wv("drift", "early", "-", *FLAGS, "--plot", "p.svg", stdin=late)
    assert len(result.rows) == 20 and {row[0] for row in result.rows[:2]} == {"mouse", "cloud"}
    assert all(float(p) < 0.01 and flagged == "1" for _, _, p, flagged in result.rows[:2])
    assert result.rows[-1][3] == "0" and "epoch" not in result.err and "6/6" in result.err
    assert {"mouse", "flagged", "chance: median and 95% range"} <= set(svg_texts("p.svg"))


def test_random_parts_of_unequal_size_have_no_drift():
    columns = study_drift(Study(["few", "many"], SMALL), 6, 0.05).columns
    assert columns["flagged"].mean() <= 0.01 and 0.3 < np.median(columns["p"]) < 0.7


def test_files_that_are_dealt_at_random_have_no_drift(wv):
    rng = np.random.default_rng(0)
    for number in range(60):
        lines = rng.choice(rng.choice(150, 12, replace=False), (60, 10))
        (folder := Path("ab"[number % 2])).mkdir(exist_ok=True)
        np.savetxt(folder / f"{number}.txt", lines, "w%d")
    by_file = wv("drift", "a", "b", *FLAGS, "--all").rows
    assert len(by_file) > 100 and sum(row[3] == "1" for row in by_file) <= 2
    assert sum(row[3] == "1" for row in wv("drift", "a", "b", *FLAGS, "--no-by-file").rows) > 10


@pytest.mark.parametrize(
    "given",
    [
        {"model": "cbow", "hs": True, "epochs": 10},
        {"model": "svd"},
        {"model": "glove", "epochs": 20},
        {"preset": "quality", "sample": 0.01},
        {"subwords": True, "max_vocab": 300, "sample": 0.01},
    ],
    ids=str,
)
def test_a_study_trains_with_the_settings_of_train(given):
    study = Study(["early", "late"], {"size": 16} | given)
    settings = study.models()[0].settings
    assert {name: settings[name] for name in given} == given
    assert "mouse" in study_drift(study, 3, 0.05).words[:10]


def test_both_commands_take_the_options_of_train(wv):
    flags = ["--train", "--replicates", 3, "--model"]
    rows = wv("drift", "early", "late", *flags, "svd", "--size", 16, "--power", 1).rows
    assert {"mouse", "cloud"} <= {row[0] for row in rows}
    rows = wv("bias", "early", *flags, "ppmi", *GROUPS, "--words", CORPORA / "words/care.txt").rows
    assert {row[3] for row in rows} == {str(GROUPS[3])}


def test_steps_show_when_a_word_changed_and_flags_follow_benjamini_and_hochberg(wv):
    flags = ["--steps", "--all", "--json", "--fdr", 0.2, "--plot", "p.svg"]
    out = wv("drift", "first", "second", "late", *FLAGS, *flags).out
    rows = list(map(json.loads, out.splitlines()))
    mouse = [(row["from"], row["to"], row["flagged"]) for row in rows if row["word"] == "mouse"]
    assert mouse == [("first", "second", 0), ("second", "late", 1)]
    ordered = sorted(row["p"] for row in rows)
    last = max(p for rank, p in enumerate(ordered, 1) if p <= 0.2 * rank / len(rows))
    assert all(row["flagged"] == (row["p"] <= last) for row in rows)
    assert {"first to second", "second to late"} <= set(svg_texts("p.svg"))


def test_a_seed_gives_the_same_for_any_number_of_threads():
    def p_values(**settings):
        study = Study(["first", "late"], {"size": 8, "epochs": 1} | settings)
        return study_drift(study, 3, 0.05).columns["p"].tolist()

    assert p_values(threads=1) == p_values(threads=3) != p_values(threads=1, seed=2)


def test_a_replicate_leaves_nothing_behind():
    study, open_files = Study(["first", "late"], SMALL | {"epochs": 1}), []
    gc.disable()
    try:
        study.replicates("shuffled", 3, ["he"], lambda _: open_files.append(os.listdir("/dev/fd")))
    finally:
        gc.enable()
    assert len(open_files[0]) == len(open_files[-1])


def test_threads_that_would_not_fit_together_are_refused(monkeypatch):
    study = Study(["first", "late"], {"size": 8192, "epochs": 1, "threads": 8})
    monkeypatch.setattr(machine, "available_memory", lambda: 100_000_000)
    with pytest.raises(DataError, match="fewer `threads`"):
        study.replicates("shuffled", 4, ["he"], len)


def test_a_warning_of_every_replicate_is_given_once(caplog):
    study_drift(Study(["first", "late"], SMALL | {"epochs": 1, "min_count": 500}), 4, 0.05)
    assert caplog.text.count("too few to fix a rotation") == 1


def statistics(result):
    return {(model, name): float(value) for model, name, value, _ in result.rows}


def test_bias_finds_the_change_and_says_what_it_used(wv):
    Path("words").write_text("queen\nprincess\naunt\nunknown\n")
    partners = {"queen": "king", "princess": "prince", "aunt": "uncle"}
    partners |= {male: female for female, male in partners.items()}
    text = Path("late").read_text()
    Path("late").write_text(re.sub(r"\w+", lambda word: partners.get(word[0], word[0]), text))
    found = statistics(
        wv("bias", "early", "late", *FLAGS, *GROUPS, "--words", "words", "--summary")
    )
    assert found["late", "difference_p"] < 0.01 and ("early", "difference") not in found
    change = found["late", "mean"] - found["early", "mean"]
    assert found["late", "difference"] == pytest.approx(change, abs=2e-6) and change < 0
    used = [found["early", name] for name in ("group_a", "group_b", "words", "replicates")]
    assert used == [6, 5, 3, 6]


def test_the_interval_of_one_word_is_that_of_the_replicates(wv):
    Path("words").write_text("nurse\n")
    found = statistics(wv("bias", "early", *FLAGS, *GROUPS, "--words", "words", "--summary"))
    margin, mean = 2.570582 * found["early", "replicate_sd"], found["early", "mean"]
    interval = found["early", "ci_low"], found["early", "ci_high"]
    assert margin > 0.01 and interval == pytest.approx((mean - margin, mean + margin), abs=1e-5)


def test_weat_does_not_differ_between_random_parts(wv):
    lists = ["--words", CORPORA / "words/technical.txt", "--words-b", CORPORA / "words/care.txt"]
    found = statistics(wv("bias", "few", "many", *FLAGS, *GROUPS, *lists))
    assert found["many", "difference_p"] > 0.05
    assert 1 < found["few", "effect_size"] < found["few", "ci_high"]


def test_what_size_alone_does_to_a_score_is_no_difference():
    estimates, *controls = np.random.default_rng(3).normal([[0], [5]], 1, (6, 2, 20_000))
    differences, p = difference_test(estimates, np.array(controls))
    assert differences.mean() == pytest.approx(5, abs=0.1)
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (("--size", 8), "--size means nothing without --train"),
        (("--replicates", 8), "--replicates means nothing without --train"),
        (("--train", "--model", "ppmi"), "needs dense vectors"),
        (("--train", "--model", "svd", "--epochs", 3), "--epochs means nothing for --model svd"),
        (("--train", "--fdr", 5), "between 0 and 1"),
        (("--train", "--method", "overlap"), "by procrustes"),
        (("--steps", "--word", "he"), "--steps is for the ranking"),
    ],
)
def test_refusals(wv, arguments, cause):
    assert cause in wv("drift", "early", "late", *arguments, status=2).err


def test_one_word_gets_its_p_neighbours_and_examples_whether_or_not_it_is_flagged(wv):
    flags = ["drift", "first", "late", "--train", "--size", 16, "--epochs", 5, "--replicates", 4]
    ranking = {row[0]: row for row in wv(*flags, "--all").rows}
    steady = next(word for word, row in ranking.items() if row[3] == "0")
    for word in ("mouse", steady):
        rows = wv(*flags, "--word", word, "-k", 4, "--examples", 2).rows
        assert [row[:4] for row in rows] == [ranking[word]] * 4
        assert [row[4] for row in rows] == ["first", "first", "late", "late"]
        assert all(word in row[6].split() and len(row[7].split(", ")) == 4 for row in rows)
    below_the_floor = wv(*flags, "--word", "mouse", "--top", 20, "-k", 1).rows
    assert below_the_floor[0][:2] == ranking["mouse"][:2]
    tables = on_terminal(*flags, "--word", steady, "-k", 4, "--examples", 2)
    assert (
        tables.count(ranking[steady][1]) == tables.count(rows[0][7]) == 1 and rows[3][6] in tables
    )


def test_a_word_that_a_period_lacks_is_refused_before_the_replicates(wv):
    Path("late").write_text(Path("late").read_text().replace("mouse", "trackpad"))
    flags = ["drift", "first", "late", "--train", "--size", 8, "--epochs", 1, "--word"]
    said = wv(*flags, "trackpad", status=1).err
    assert "has no vector in first" in said and "--min-count" in said and "shuffled" not in said
    assert "did you mean 'mouse'" in wv(*flags, "mouze", status=1).err


def test_a_tiny_p_is_printed_as_a_number(wv):
    [(_, _, p, _)] = wv("drift", "early", "late", *FLAGS, "-k", 1).rows
    assert re.fullmatch(r"\d\.\d\de-\d+", p) and 0 < float(p) < 1e-4
    assert json.loads(wv("drift", "early", "late", *FLAGS, "-k", 1, "--json").out)["p"] == float(p)
    assert difference_test(np.array([0, 1e30]), np.zeros((50, 2)))[1] > 0
