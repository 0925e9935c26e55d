import csv
import json
from pathlib import Path

import pytest

from wv_cli.analysis.replicates.period_field import PeriodField
from wv_cli.io import spool

CORPORA = Path(__file__).parents[3] / "corpora"
LINES = (CORPORA / "sample.txt").read_text().splitlines()
FLAGS = ["--train", "--size", 8, "--epochs", 2, "--replicates", 3, "--field", "text"]
LISTS = [
    *("--group-a", CORPORA / "words/male.txt", "--group-b", CORPORA / "words/female.txt"),
    *("--words", CORPORA / "words/care.txt"),
]


def write_records(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture
def records(wv):
    """The years are mixed in the file, and a later one comes first."""
    pairs = zip(LINES[4000::4], LINES[:4000:4], strict=True)
    found = [
        {"year": first + number % 10, "text": text}
        for number, texts in enumerate(pairs)
        for first, text in zip((2000, 1990), texts, strict=True)
    ]
    write_records("all.jsonl", found)
    write_records("1990..1999", [each for each in found if each["year"] < 2000])
    write_records("2000..2009", [each for each in found if each["year"] >= 2000])
    return found


@pytest.mark.parametrize("command", [["drift", "--steps", "--all"], ["bias", "--summary", *LISTS]])
def test_a_field_gives_the_rows_of_a_file_for_each_period(wv, records, command, monkeypatch):
    apart = wv(*command, "1990..1999", "2000..2009", *FLAGS).rows
    blocks = spool.Spool.blocks
    monkeypatch.setattr(  # Documents then run from one block into the next.
        spool.Spool,
        "blocks",
        lambda self: (ids[at : at + 997] for ids in blocks(self) for at in range(0, len(ids), 997)),
    )
    assert wv(*command, "all.jsonl", *FLAGS, "--period", "year", "--cut-at", 2000).rows == apart
    assert len(apart) > 10


def test_shards_of_dated_records_are_read_as_one_and_examples_name_their_records(wv, records):
    shards = {"a.csv": records[:700], "b.csv": records[700:]}
    for name, own in shards.items():
        with open(name, "w", newline="") as file:
            rows = [(f"31/12/{each['year']}", each["text"]) for each in own]
            csv.writer(file).writerows(
                [("date", "text"), *rows, ("", "the mouse"), ("NA", "mouse")]
            )
    flags = ["--period", "date", "--cut-at", 2000, "--word", "king", "--json", "--plot", "p.svg"]
    result = wv("drift", *shards, *FLAGS, *flags)
    assert "left out 4 of 2,004 records, which lack 'date'" in result.err
    rows = list(map(json.loads, result.out.splitlines()))
    periods = ["31/12/1990..31/12/1999", "31/12/2000..31/12/2009"]
    assert [row["period"] for row in rows] == [periods[0]] * 3 + [periods[1]] * 3
    for row in rows:
        name, number = row["document"].split(":")
        record = shards[name][int(number) - 1]
        assert record["text"] == row["text"] and row["period"] == periods[record["year"] >= 2000]
    assert f"king ({periods[0]})" in Path("p.svg").read_text()


@pytest.mark.parametrize(
    "field, keys, names, places",
    [
        ({}, [10, "9", "10.0", None, "nan", -1], ["-1", "9", "10"], [2, 1, 2, -1, -1, 0]),
        ({}, ["wave 10", "wave 2", ""], ["wave 2", "wave 10"], [1, 0, -1]),
        ({}, ["Jan 2021", "Feb 2020"], ["Feb 2020", "Jan 2021"], [1, 0]),
        ({"nulls": ""}, ["NA", "EU"], ["EU", "NA"], [1, 0]),
        ({"nulls": "?", "cuts": ["2"]}, [1, "?", 2], ["1", "2"], [0, -1, 1]),
        ({"cuts": ["7", "2.5"]}, [1, 2, 3, 7, 8], ["1..2", "3", "7..8"], [0, 0, 1, 2, 2]),
        ({"date_order": "dmy"}, ["1/2/20", "2/1/20"], ["2/1/20", "1/2/20"], [1, 0]),
        (
            {"cuts": ["2020-06-01"]},
            ["2020-06-01 00:00:00", "2020-05-31 23:59:59"],
            ["2020-05-31 23:59:59", "2020-06-01 00:00:00"],
            [1, 0],
        ),
    ],
)
def test_values_are_ordered_as_numbers_dates_or_names(field, keys, names, places):
    found = PeriodField("when", **field).split(keys)
    assert (found[0], found[1].tolist()) == (names, places)


@pytest.mark.parametrize(
    "cuts, keys, cause",
    [
        ([], ["1/2/20", "2/1/20"], "`date_order`"),
        ([], [f"{year}-01-02" for year in range(1700, 2000)], "by `cut_at`"),
        ([], ["NA", "EU"], "`nulls` NA"),
        ([], [None, ""], "no record has a value"),
        (["2"], [1, "unknown"], "'unknown'"),
        (["soon"], [1, 2], "must be a number"),
        (["1"], [1, 2], "`cut_at` 1 leaves a period without records"),
        (["2", "3"], [1, 2], "`cut_at` 3 leaves a period without records"),
    ],
)
def test_values_that_give_no_clear_periods_are_refused(cuts, keys, cause):
    with pytest.raises(ValueError, match=cause):
        PeriodField("when", cuts).split(keys)


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ("--period year", 2, "--period means nothing without --train"),
        ("--train --period year", 2, "--period needs --field"),
        ("all.jsonl --train --field text --cut-at 3", 2, "--cut-at means nothing without --period"),
        ("--train --field text --period text", 2, "both name 'text'"),
        ("--train --field text --period yaer", 1, "yaer"),
        ("--train --field text --period same", 1, "has only the value 7"),
        ("--train --field text --period number", 1, "join values by --cut-at"),
        ("--train --field text --period year --group-by same", 2, "add --group-by year"),
    ],
)
def test_refusals(wv, records, arguments, status, cause):
    write_records("all.jsonl", (r | {"same": 7, "number": n} for n, r in enumerate(records)))
    assert cause in wv("drift", "all.jsonl", *arguments.split(), status=status).err


def test_a_log_is_divided_by_a_field_of_its_groups(wv, records):
    log = [
        {"year": record["year"], "visit": number, "text": item}
        for number, record in enumerate(records)
        for item in record["text"].split()
    ]
    write_records("log.jsonl", log)
    flags = [*FLAGS, "--period", "year", "--cut-at", 2000, "--weight-decay", 0]
    rows = wv("drift", "log.jsonl", *flags, "--group-by", "visit", "--group-by", "year").rows
    assert rows == wv("drift", "all.jsonl", *flags).rows
