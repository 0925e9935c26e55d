"""`wv update` learns new sessions, unless they would harm the model."""

import json
import os
import random
from pathlib import Path

import pytest
from logs import chains, noise, write_log

import wv_cli

M, OUT = "m.safetensors", "out.safetensors"
LOG = ["--field", "item", "--group-by", "session", "--order-by", "time", "--threads", 1]
ROBOT = ["item 1", "item 2", "item 3", "item 4", "item 9"]


@pytest.fixture
def update(wv):
    """Train on the `history`, if one is given, and then update with the sessions."""

    def run(sessions, *flags, history=None, status=0, output=OUT):
        if history or not Path(M).exists():
            wv(
                "train",
                write_log("history.csv", history or chains(400, 0)),
                *LOG,
                "--size",
                8,
                "-o",
                M,
            )
        Path(OUT).unlink(missing_ok=True)
        night = write_log("night.csv", sessions)
        done = wv("update", M, night, *LOG, "-k", 1, *flags, "-o", output, status=status)
        assert Path(output).exists() == (status == 0 or output == M)
        return done

    return run


def test_all_sessions_are_learned_and_rows_stay(update, tmp_path):
    sessions = chains(100, 1)
    for own, new in ((sessions[:10], "early"), (sessions[-10:], "late")):
        for session in own:
            session.append(new)
    os.mkdir("temp")
    done = update(sessions, "--temp-dir", "temp")
    assert done.err.startswith("night.csv is learned: hit@1 on its latest sessions went from 0.75")
    assert len(done.err.splitlines()) == 1 and os.listdir("temp") == []
    before, after = wv_cli.load(M), wv_cli.load(OUT)
    assert list(after.words[:40]) == list(before.words) and set(after.words[40:]) == {
        "early",
        "late",
    }
    main = [row[:2] + row[5:] for row in done.rows if row[2:4] == ["recommend", "hit@1"]]
    assert main == [
        ["earlier", "before", "270", "280"],
        ["latest", "before", "30", "40"],
        ["latest", "after", "30", "40"],  # The model on trial has not seen them.
    ]


def test_the_result_is_that_of_training_on_from_the_model(update, wv):
    done = update(chains(100, 1), "--alpha", 0.01, "--no-keep-rows", "--json")
    assert json.loads(done.out.splitlines()[0])["sessions"] == "earlier"
    wv("split", "night.csv", *LOG, "-o", "a.tsv", "--held-out", "b.tsv")
    flags = ["--delimiter", "tab", "--threads", 1, "--alpha", 0.01, "--init", M]
    wv("train", "a.tsv", "b.tsv", *flags, "-o", "trained.safetensors")
    ours, theirs = wv_cli.load(OUT), wv_cli.load("trained.safetensors")
    assert list(ours.words) == list(theirs.words) and (ours.matrix == theirs.matrix).all()


def test_the_model_may_be_its_own_output_and_a_refusal_leaves_it(update):
    update([[*session, "new"] for session in chains(100, 1)], output=M)
    served = Path(M).read_bytes()
    update(noise(100, 2), output=M, status=1)
    assert "new" in wv_cli.load(M).words and Path(M).read_bytes() == served


@pytest.mark.parametrize(
    ("sessions", "reason", "flags"),
    [
        (noise(100, 1), "on its earlier sessions, and usually", ["--least-hits", 0]),
        (noise(95, 1) + chains(5, 1), "look like noise", ["--least-hits", 0]),
        (chains(270, 1) + noise(30, 1), "on its latest sessions, and usually", ["--least-hits", 0]),
        (
            chains(10, 3) + [["server", f"error {n}"] for n in range(80)] + chains(10, 4),
            "knows 30 of the 110 steps",
            ["--least-known", 20, "--least-hits", 0],
        ),
        ([ROBOT] * 300, "300 of its 300 sessions are copies", ["--most-copies", 300]),
        ([ROBOT[:4]] * 300, "300 of its 300 sessions are copies", ["--most-copies", 300]),
    ],
)
def test_garbage_is_refused_unless_a_flag_says_that_it_is_right(update, sessions, reason, flags):
    [line] = update(sessions, status=1).err.splitlines()
    assert line.startswith("error: night.csv") and reason in line and str(flags[0]) in line
    update(sessions, *flags)


def test_a_night_of_other_items_is_named_by_its_own_file(update):
    error = update([["a", f"b{n}"] for n in range(50)], status=1).err
    assert error.startswith("error: night.csv cannot be used: the model knows none of")


def test_a_model_that_is_clearly_worse_on_the_latest_sessions_is_not_written(update):
    """Robots fill the night's earlier sessions with an item that no customer wants."""
    robots = [[each for item in s for each in (item, "spam")] * 9 for s in chains(270, 1)]
    assert "clearly worse" in update(robots + chains(30, 2), "--least-hits", 0, status=1).err


@pytest.mark.parametrize("robot", [ROBOT, ROBOT[:4], chains(1, 5)[0] * 20])
def test_copies_of_a_session_leave_no_trace(update, robot):
    people = [s for s in chains(100, 1) if s != robot] + [["lone item"]] * 30
    assert "left out 60 of its" in update(people + [robot] * 60).err
    served = Path(OUT).read_bytes()
    assert "left out" not in update(people).err and Path(OUT).read_bytes() == served


def test_a_session_that_customers_always_repeat_is_no_robots(update):
    def with_sales(sessions):
        mixed = sessions + [["home", "sale"]] * len(sessions)
        return random.Random(1).sample(mixed, len(mixed))

    assert (
        "left out" not in update(with_sales(chains(100, 1)), history=with_sales(chains(400, 0))).err
    )


def test_no_one_night_decides_what_is_usual(update):
    """In half of the usual sessions the items come at random."""

    def mixed(good, seed):
        return random.Random(seed).sample(chains(good, seed) + noise(400 - good, seed), 400)

    update(mixed(400, 1), history=mixed(200, 0), output=M)
    update(mixed(130, 2), output=M)
    for seed in (3, 4, 5):
        update(mixed(400, seed), output=M)
    refusal = update(mixed(130, 2), status=1).err
    assert float(refusal.partition("usually ")[2].partition(",")[0]) > 0.95


def test_customers_who_buy_the_same_again_do_not_make_new_items_look_like_noise(update):
    def habits(count, seed):
        return [session[:2] * 12 + session[2:] for session in noise(count, seed, items=300)]

    update(habits(300, 1), "-k", 10, history=habits(1000, 0))


@pytest.mark.parametrize("name", [M, "m.bin"])
def test_a_model_without_counts_of_successors_knows_noise_too(wv, name):
    for path, sessions in (("a", chains(800, 0)), ("good", chains(100, 1)), ("bad", noise(100, 1))):
        Path(path).write_text("".join(" ".join(s).replace("item ", "i") + "\n" for s in sessions))
    wv("train", "a", "--size", 8, "--threads", 1, "-o", name)
    assert "like noise" in wv("update", name, "bad", "-o", OUT, "--threads", 1, status=1).err
    assert "is learned" in wv("update", name, "good", "-o", OUT, "--threads", 1).err


def test_a_name_alone_does_not_drop_what_recommending_needs(update):
    assert "--format binary" in update(chains(100, 1), output="new.bin", status=2).err
    update(chains(100, 1), "--format", "csv", output="new.csv")


def test_one_session_is_learned_without_a_test(update):
    assert "no latest sessions" in update(chains(1, 1)).err


def test_mistakes_are_named_before_any_work(update, wv):
    update(chains(5, 1))
    wv_cli.Classifier.train(["a", "b"], ["x", "y"], threads=1).save("c.safetensors")
    for arguments, status, message in [
        ([M, "night.csv", *LOG, "-o", "night.csv"], 1, "also an input"),
        ([M, "night.csv", *LOG, "-o", "-"], 2, "name a file"),
        ([M, "night.csv", "-o", OUT], 1, "is a table"),
        ([M, "night.csv", *LOG, "--share", 1, "-o", OUT], 2, "between 0 and 1"),
        ([M, "night.csv", "--field", "item", "--order-by", "time", "-o", OUT], 2, "one sequence"),
        (["c.safetensors", "night.csv", *LOG, "-o", OUT], 1, "is a classifier"),
    ]:
        assert message in wv("update", *arguments, status=status).err
