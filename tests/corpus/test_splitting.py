import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from samples import documents_in

from wv_cli.corpus import splitting
from wv_cli.corpus.sources.source import source_of
from wv_cli.io.output import all_or_none, open_output
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

OUTPUTS = ("-o", "a.tsv", "--held-out", "b.tsv")


def test_the_sessions_that_start_last_are_held_out(wv):
    Path("log.csv").write_text(
        'user,item,time\ncy,Up,2024-03-01\nann,"Matrix, The",2024-09-01\nbo,Up,2024-02-01\n'
        'ann,"""Q"" 2",2024-01-01\ncy,Heat,2024-03-02\n'
    )
    flags = ["--field", "item", "--group-by", "user", "--order-by", "time", "--lowercase"]
    assert "latest 1 of 3" in wv("split", "log.csv", *flags, *OUTPUTS).err
    assert Path("b.tsv").read_text() == "Up\tHeat\n"
    assert Path("a.tsv").read_text() == '"""Q"" 2"\tMatrix, The\nUp\n'
    assert '"Q" 2' in wv("vocab", "a.tsv", "--delimiter", "tab").out


def test_without_a_time_the_last_are_held_out_and_the_refusal_says_what_works(wv):
    Path("log").write_text("id,day,items\n2,2,tea|rye bread\n1,1,jam|tea\n")
    flags = ["log", "--field", "items", "--lists", "|", *OUTPUTS]
    said = wv("split", *flags).err
    assert "the last 1 of 2 sessions, in the file's order" in said and "--delimiter tab" in said
    assert Path("b.tsv").read_text() == "jam\ttea\n"
    assert "name its id by --group-by" in wv("split", *flags, "--order-by", "day", status=2).err
    wv("split", *flags, "--order-by", "day", "--group-by", "id")
    assert Path("b.tsv").read_text() == "tea\trye bread\n"


def test_lines_are_cut_as_they_stand_whatever_the_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "_IDS_AT_ONCE", 2)
    log, earlier, latest = (tmp_path / name for name in "lab")
    log.write_text("\na b c\n\n\nd\ne f\ng h i j")
    for share, kept in ((0.5, 2), (0.99, 1)):
        splitting.split_by_time([str(log)], TextOptions(), share, str(earlier), str(latest))
        lines = ["a\tb\tc\n", "d\n", "e\tf\n", "g\th\ti\tj\n"]
        assert (earlier.read_text(), latest.read_text()) == (
            "".join(lines[:kept]),
            "".join(lines[kept:]),
        )


def test_wrong_options_lose_nothing(wv):
    Path("a.tsv").write_text("a b\n")
    assert "also an input" in wv("split", "a.tsv", *OUTPUTS, status=1).err
    assert "one file" in wv("split", "a.tsv", "-o", "x", "--held-out", "./x", status=2).err
    assert "between 0 and 1" in wv("split", "a.tsv", *OUTPUTS, "--share", 10, status=2).err
    assert "no .csv" in wv("split", "a.tsv", "-o", "x.csv", "--held-out", "y", status=2).err
    assert Path("a.tsv").read_text() == "a b\n"


@pytest.mark.parametrize("failing", [0, 1])
def test_both_files_are_written_or_neither(tmp_path, failing):
    (log := tmp_path / "log").write_text("a b\nc d\n")
    (old := tmp_path / "p.tsv").write_text("old")
    outputs = [str(old), str(old)]
    outputs[failing] = "/dev/full"
    with pytest.raises(DataError, match="cannot write /dev/full"):
        splitting.split_by_time([str(log)], TextOptions(), 0.5, *outputs)
    assert old.read_text() == "old" and sorted(tmp_path.iterdir()) == [log, old]


@pytest.mark.parametrize("was_there", [False, True])
def test_a_file_is_put_back_if_the_other_cannot_take_its_place(tmp_path, was_there):
    first, second = tmp_path / "a", tmp_path / "b"
    if was_there:
        first.write_text("old")
    with pytest.raises(DataError, match="cannot write"), all_or_none():
        for path in (first, second):
            with open_output(path) as file:
                file.write(b"new")
        second.mkdir()
    assert [path.read_text() for path in tmp_path.iterdir() if path != second] == [
        "old"
    ] * was_there


ODD_ITEMS = [
    "Matrix, The",
    "# Selfie",
    "None",
    "NA",
    "NULL",
    "\\N",
    '"Q"',
    '12" pie',
    "a;b",
    "sep=,",
]
ODD_ITEMS += ["Item 1", "Item 2", "```", "user", "7", "a\tb"]


@given(st.lists(st.lists(st.sampled_from(ODD_ITEMS), min_size=1, max_size=3), min_size=2))
@example([["Item 1", "Item 2"], ["7", "7"], ["7"]])
@example([["user", "None"], ["7", "7"], ["7", "7"], ["7"]])
@example([["Matrix, The"]] * 4)
def test_what_is_written_is_read_back_whole(tmp_path_factory, sessions):
    log, earlier, latest = (str(tmp_path_factory.getbasetemp() / name) for name in "lab")
    Path(log).write_text("".join(json.dumps({"i": each}) + "\n" for each in sessions))
    splitting.split_by_time([log], TextOptions(field="i", lists="items"), 0.1, earlier, latest)
    assert (
        list(documents_in(source_of([earlier, latest], TextOptions(delimiter="tab")))) == sessions
    )


def test_one_persons_log_is_split_by_its_pauses(wv):
    Path("log.csv").write_text("artist,time\nUp,9:00\nThe Cure,13:05\nAir,13:00\nABBA,9:04\n")
    flags = ["split", "log.csv", "--field", "artist", "--order-by", "time", *OUTPUTS]
    assert "--session-gap" in wv(*flags, status=2).err
    wv(*flags, "--session-gap", 30)
    assert [Path(name).read_text() for name in OUTPUTS[1::2]] == ["Up\tABBA\n", "Air\tThe Cure\n"]
