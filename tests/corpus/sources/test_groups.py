"""Logs, whose records are gathered into sequences."""

import datetime
import os
import sys
import tracemalloc
from itertools import pairwise
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_files import documents, jsonl, keys_of, parquet, source, table, use_blocks_of
from running import WV, start
from samples import documents_in

import wv_cli
from wv_cli.corpus import sorted_runs
from wv_cli.corpus.sources import groups
from wv_cli.corpus.sources.source import GROUP_NAME
from wv_cli.runtime.errors import DataError


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sort_in_pieces(size, patch):
    use_blocks_of(size, patch)
    patch.setattr(groups, "_BYTES_AT_ONCE", size)
    patch.setattr(sorted_runs, "_BYTES_PER_MARK", size // 2)


@pytest.mark.parametrize(("size", "threads"), [(150, 1), (150, 4), (1 << 20, 1)])
@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.none() | st.integers(-3, 12)), min_size=2, max_size=80
    ),
    st.sampled_from([1, 0.5, 2**59]),
)
def test_groups_are_those_of_plain_python(size, threads, events, scale):
    rows = [
        {"u": u or None, "i": f"a, {n}", "t": t and t * scale} for n, (u, t) in enumerate(events)
    ]
    expected = {}
    for row in filter(lambda row: row["u"], rows):
        expected.setdefault(row["u"], []).append(row)
    contents = jsonl(rows[:1]), table(rows[1:])
    options = {"field": "i", "group_by": "u", "order_by": "t", "shuffle": False, "threads": threads}
    with pytest.MonkeyPatch.context() as patch:
        sort_in_pieces(size, patch)
        assert documents(*contents, **options) == [
            [row["i"] for row in sorted(group, key=lambda row: (row["t"] is None, row["t"] or 0))]
            for group in expected.values()
        ]
        firsts = [group[0]["i"] for group in expected.values()]
        assert keys_of(source(*contents, key="i", **options)) == firsts
        assert keys_of(source(*contents, key=GROUP_NAME, **options)) == list(map(str, expected))


def test_grouping_holds_a_bounded_part_of_the_records(monkeypatch):
    sort_in_pieces(1 << 18, monkeypatch)
    monkeypatch.setattr(sorted_runs, "_BYTES_PER_MARK", 1 << 14)
    documents("u,i\n1,a\n", field="i", group_by="u")  # which loads the kernels
    content = jsonl({"u": n % 1001, "i": f"{n:02000}"} for n in range(10_000))
    grouped = source(content, field="i", group_by="u", shuffle=False)
    tracemalloc.start()
    tokens = sum(map(len, documents_in(grouped)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert tokens == 10_000 and peak < 0.5 * 10_000 * 2000


@pytest.mark.parametrize(
    ("write", "ascending"),
    [
        (table, ["-1", "9", "9.5", "10", "1e3"]),
        (table, ["1700000000000000001", "1700000000000000002"]),
        (table, ["2024/9/5", "2024-10-01 9:30", "2024-10-01T12:00+02:00", "2024-10-01 11:00 UTC"]),
        (table, ["2024-10-01", "2024-10-01T12:00+02:00", "2024-10-01 11:00:00.5"]),
        (table, ["9:05", "10:00:30"]),
        (table, ["2/1/2020", "13/1/2020", "1/2/2020 9:00", "NA"]),
        (table, ["1/2/20", "1/13/20 1:00 AM", "1/13/20 12:30 PM", "1/13/20 1 pm", "2/1/20"]),
        (table, ["31.12.99", "01.01.00", "02.01.00"]),
        (table, ["9-Dec-19", "10-Jan-20", "Feb 1st, 2020", "March 2020", "2020-04"]),
        (table, ["2020-01-01 12:10 AM", "2020-01-01 9:00 AM", "2020-01-01 1:00 PM"]),
        (table, ["Wed Oct 10 20:19:24 +0200 2018", "10/Oct/2018:12:00:00 -0700"]),
        (table, ["Mon, 13 Jan 2020 10:00:00 GMT", "2020.1.14"]),
        (table, ["11:59 am", "1:00 PM"]),
        (table, ["2024-10-01T12+05:30", "2024-10-01T06:45Z", "2024-10-01T12:20:00,5+05:30"]),
        (table, ["1/2/2020 9:00:00.000000001", "1/2/2020 9:00:00.000000002", "13/2/2020"]),
        (table, ["-1e30", "-2.5", "-2.25", "0", "1e-20", "1e-19", "1e30", "1e31"]),
        (jsonl, [1, 1.5, "2", 10**30]),
        (parquet, [datetime.time(9, 30), datetime.time(10)]),
        (parquet, [datetime.timedelta(seconds=9), datetime.timedelta(hours=1)]),
        (parquet, [2**62, 2**62 + 1]),
        (parquet, [datetime.datetime(2024, month, 1) for month in (9, 10)]),
        (parquet, [datetime.datetime(2024, 1, 1, n, tzinfo=datetime.UTC) for n in (9, 10)]),
        (parquet, [datetime.date(999, 1, 1), datetime.date(2024, 1, 1)]),
        (parquet, [-2.5, 10.0, float("nan")]),
    ],
)
def test_numbers_and_dates_are_ordered_as_such(write, ascending):
    rows = [{"u": 1, "i": n, "t": value} for n, value in enumerate(ascending)][::-1]
    [items] = documents(write(rows), field="i", group_by="u", order_by="t")
    assert items == [str(n) for n in range(len(rows))]


def ordered(values, **options):
    rows = [{"u": 1, "i": n, "t": value} for n, value in enumerate(values)]
    return "".join(*documents(table(rows), field="i", group_by="u", order_by="t", **options))


@pytest.mark.parametrize(
    "value",
    ["step10", "February", "Q1 2021", "1,5", "2024-13-45", "Jan-20", "0x1F", "inf", "Q1 10:30:15"],
)
def test_what_is_no_number_or_time_gives_no_order(value):
    with pytest.raises(DataError, match=f"line 2: the field 't' is '{value}', which is no number"):
        ordered([value])


@pytest.mark.parametrize(
    ("dates", "orders"),
    [
        (["1/10/2020", "2/9/2020"], {"dmy": "10", "mdy": "01"}),
        (["20-01-13", "19-01-14"], {"dmy": "01", "ymd": "10"}),
    ],
)
def test_dates_that_fit_two_readings_need_their_order(dates, orders):
    with pytest.raises(DataError, match="`date_order` " + " or ".join(orders)):
        ordered(dates)
    assert {order: ordered(dates, date_order=order) for order in orders} == orders


def test_dates_that_fit_no_one_reading_are_refused():
    with pytest.raises(DataError, match=r"line 3: .* no date in the order dmy"):
        ordered(["13/1/2020", "1/13/2020"])


def test_several_fields_make_one_key_and_one_order(wv):
    Path("log").write_text("u,d,h,m,i\n1,1,2,1,c\n1,2,1,1,x\n1,1,1,10,b\n1,1,1,9,a\n1,,1,1,y\n")
    flags = ["--group-by=u", "--group-by=d", "--order-by=h", "--order-by=m", "--window=1"]
    rows = wv("pairs", "log", "--field=i", *flags).rows
    assert list(map("".join, rows)) == ["ab", "ba", "bc", "cb"]


def test_groups_in_an_order_of_their_own_keep_it():
    items = [str(n * 7 % 100) for n in range(100)]
    assert documents("u,i\n1," + "\n1,".join(items), field="i", group_by="u") == [items]
    assert ordered(range(100)) == "".join(map(str, range(100)))


def test_a_group_is_known_by_its_name_in_any_normal_form():
    content = "u,i\nAmé,a\nAme\u0301 ,b\namé,c\n"
    assert documents(content, field="i", group_by="u") == [["a", "b"], ["c"]]


def test_a_mixture_of_kinds_is_refused():
    with pytest.raises(DataError, match=r"line 3: the field 't' is a time .* but a number"):
        documents("u,t\n1,5\n1,9:30\n", field="u", group_by="u", order_by="t")


@pytest.mark.parametrize("word", ["NA", "NaN", "nan"])
@pytest.mark.parametrize("row", ["{},c", "ZA,{}"])
def test_a_key_or_item_that_may_be_missing_is_asked_about(word, row):
    content = f"u,i\nZA,a\nNULL,b\n{row.format(word)}\n"
    with pytest.raises(DataError, match=f"line 4: '{word}' .*`nulls` {word}"):
        documents(content, field="i", group_by="u")
    assert documents(content, field="i", group_by="u", nulls=f"{word},NULL") == [["a"]]
    assert sum(map(len, documents(content, field="i", group_by="u", nulls=""))) == 3
    assert documents(jsonl([{"u": word, "i": word}]), field="i", group_by="u") == [[word]]


@pytest.mark.parametrize("order_by", [None, "day"])
@pytest.mark.parametrize("spell", [str, "ep{}".format, lambda n: f"{999 - n}"])
def test_groups_that_come_sorted_by_item_are_shuffled_only_when_told(order_by, spell):
    items = list(map(spell, range(200)))
    content = table([{"u": u, "i": item, "day": 1} for u in range(3) for item in items])
    options = {"field": "i", "group_by": "u", "order_by": order_by}
    with pytest.raises(DataError, match=r"sorted by item; give `no_shuffle` .* or `shuffle`"):
        documents(content, **options)
    assert documents(content, **options, shuffle=False) == [items] * 3
    for basket in (baskets := documents(content, **options, shuffle=True)):
        assert sorted(basket) == sorted(items)
        assert sum(abs(items.index(a) - items.index(b)) <= 5 for a, b in pairwise(basket)) < 25
    assert documents(content, **options, shuffle=True, threads=3) == baskets


def test_a_few_ties_keep_the_order_of_the_file_and_shuffling_moves_only_those():
    content = table([{"u": 1, "i": n, "t": max(n, 50)} for n in range(200)])
    options, items = {"field": "i", "group_by": "u", "order_by": "t"}, list(map(str, range(200)))
    assert documents(content, **options) == [items]
    [shuffled] = documents(content, **options, shuffle=True)
    assert shuffled[51:] == items[51:] and shuffled[:51] != items[:51]


def test_a_log_without_a_user_is_one_sequence():
    content = "artist,time\nThe Cure,3\nNina Simone,1\nBjörk,2\n"
    assert documents(content, field="artist", order_by="time") == [
        ["Nina Simone", "Björk", "The Cure"]
    ]


@pytest.mark.parametrize(
    ("spell", "unit"),
    [
        (lambda minutes: 1_700_000_000 + 60 * minutes, None),
        (lambda minutes: 60.0 * minutes + 0.25, None),
        (lambda minutes: 1_700_000_000_000 + 60_000 * minutes, "ms"),
        (lambda minutes: f"13/1/2024 {minutes // 60}:{minutes % 60:02}", None),
        (lambda minutes: f"2024-01-13T{minutes // 60:02}:{minutes % 60:02}:00Z", None),
    ],
)
def test_a_longer_pause_starts_a_new_sequence(spell, unit):
    events = [
        ("ann", "c", 61),
        ("bo", "x", 45),
        ("ann", "a", 0),
        ("ann", "b", 30),
        ("bo", "y", 500),
    ]
    rows = [{"u": user, "i": item, "t": spell(minutes)} for user, item, minutes in events]
    content = table([*rows, {"u": "ann", "i": "d", "t": None}])
    options = {"field": "i", "order_by": "t", "session_gap": 30, "time_unit": unit}
    assert documents(content, group_by="u", **options) == [["a", "b"], ["c", "d"], ["x"], ["y"]]
    assert documents(content, **options) == [["a", "b", "x", "c"], ["y", "d"]]
    if unit:
        with pytest.raises(DataError, match=r"too large for seconds.*`time_unit`"):
            documents(content, **options | {"time_unit": None})


def test_each_users_unique_first_item_is_a_rare_item():
    rows = [{"u": u, "i": item} for u in range(40) for item in (f"once{u}", "tea", "jam")]
    Path("log.csv").write_bytes(table(rows))
    vectors = wv_cli.train("log.csv", field="i", group_by="u", size=8)
    assert vectors.recommend(["once7"], k=1)[0][0] == "tea"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_reading_a_log_reserves_no_gigabyte_of_addresses():
    Path("log.csv").write_text("u,i\n1,a\n")
    os.mkfifo("later")
    flags = ["--field", "i", "--group-by", "u", "--threads", 1]
    process = start(
        "env", "OPENBLAS_NUM_THREADS=1", *WV, "vocab", "log.csv", "later", *flags, "-o", "words.txt"
    )
    with open("later", "w"):  # This waits until the log has been parsed.
        reserved = psutil.Process(process.pid).memory_info().vms
    assert process.wait() == 0 and reserved < 1 << 30


@pytest.mark.parametrize("content", ["u,i\n", "u,i\n,a\n", '{"u": null, "i": "a"}\n', ""])
def test_a_log_without_a_key_has_no_groups(content):
    assert documents(content, field="i", group_by="u") == []


@pytest.mark.parametrize("value", ["0x1F", "inf"])
def test_a_word_among_numbers_is_no_number(value):
    with pytest.raises(DataError, match=f"line 3: the field 't' is '{value}', which is no number"):
        ordered([1, value])
