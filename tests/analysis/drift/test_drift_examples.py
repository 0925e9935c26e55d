import gzip
from pathlib import Path

import numpy as np
from running import on_terminal

from wv_cli.analysis.drift.examples import examples_of
from wv_cli.analysis.replicates.reading import read_periods
from wv_cli.analysis.series import NamedTexts
from wv_cli.settings.training import Settings

SAMPLE = (Path(__file__).parents[3] / "corpora" / "sample.txt").read_text().splitlines()
FLAGS = ["--train", "--size", 16, "--epochs", 10, "--replicates", 6, "--examples", 2]


def test_flagged_words_get_lines_of_each_period_as_they_were_written(wv):
    lines = [f"{line.title()}!" for line in SAMPLE]
    periods = {"early.gz": lines[:4000], "-": lines[4000:]}
    Path("early.gz").write_bytes(gzip.compress("\n".join(lines[:4000]).encode()))
    options = (*FLAGS, "--lowercase", "--strip-punctuation")
    rows = wv("drift", *periods, *options, stdin="\n".join(lines[4000:])).rows
    flagged = [row for row in rows if row[3] == "1"]
    assert [row[4] for row in flagged if row[0] == "mouse"] == ["early.gz", "early.gz", "-", "-"]
    for word, _, _, _, period, document, text in flagged:
        assert text == periods[period][int(document.rpartition(":")[2]) - 1]
        assert word.title() in text.rstrip("!").split()
    assert {tuple(row[4:]) for row in rows if row[3] == "0"} == {("", "", "")}
    assert len({row[0] for row in rows}) == 20

    Path("late").write_text("\n".join(lines[4000:]))
    ranking, _, examples = on_terminal("drift", "early.gz", "late", *options).partition("document")
    assert ranking.count(" mouse ") == 1 and all(row[6] in examples for row in flagged)


def test_examples_show_what_is_new_in_each_step_and_do_not_repeat():
    animal = [f"a mouse ate cheese {number}" for number in range(300)]
    device = [f"click the mouse button {number}" for number in range(100)]
    texts = {"a": ["a mouse hid"] * 9, "b": animal, "c": animal + device + ["a cat"]}
    corpora = [NamedTexts(name, lines) for name, lines in texts.items()]
    periods = read_periods(corpora, Settings(), None, keeps_text=True)

    def found(flagged):
        rows = examples_of(["mouse", "cat"], np.array(flagged, bool), periods, 2)
        return [[(each.period, each.text.split()[-2]) for each in row] for row in rows]

    last_step = [("b", "cheese")] * 2 + [("c", "button")] * 2
    assert found([[0, 0], [1, 0]]) == [[], last_step, [], []]
    assert found([[1, 0]]) == [[("a", "mouse"), *last_step], []]
    assert found([[0, 0]]) == [[], []]


def test_examples_need_the_texts(wv):
    assert "without --train" in wv("drift", "a.bin", "b.bin", "--examples", 1, status=2).err
