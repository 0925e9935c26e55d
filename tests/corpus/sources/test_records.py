"""Records and baskets, as independent writers save them."""

import csv
import datetime
import gzip
import io
import json
import re
import shutil
import sys
import tracemalloc
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from samples import as_text, documents_in, files_of, topic_sentences

import wv_cli
from wv_cli.corpus.sources import groups
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.training_data import read_data, vocabulary_rule
from wv_cli.io import decoding
from wv_cli.io.paths import expand_paths
from wv_cli.io.records import json_records, recognition
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.reading import TextOptions

BREAK = "\r"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def table(rows, delimiter=","):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO(), 3)
    return file.getvalue()


WRITERS = {"jsonl": jsonl, "csv": table, "tsv": lambda rows: table(rows, "\t"), "parquet": parquet}
every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
nested_formats = pytest.mark.parametrize("write", [jsonl, parquet])


def source(*contents, **options):
    paths = [f"file{number or ''}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    (options := TextOptions(**options)).check()
    return source_of(paths, options)


def documents(*contents, **options):
    return list(documents_in(source(*contents, **options)))


@every_format
@given(st.lists(st.text('ab é,;"\t\n\u2028\xa0{', max_size=12), min_size=1, max_size=8))
def test_each_record_is_one_document_of_its_lines(write, texts):
    assume(not any(re.search("\n.*\t", text) for text in texts))  # in TSV, such a line is a row
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK_CHARACTERS", 11)
        read = documents(write([{"id": n, "text": t} for n, t in enumerate(texts)]), field="text")
    assert [
        " ".join(tokens).replace(f" {BREAK}", BREAK).replace(f"{BREAK} ", BREAK) for tokens in read
    ] == [BREAK.join(" ".join(line.split()) for line in text.strip().split("\n")) for text in texts]


@every_format
def test_records_train_the_same_bytes_as_plain_text(write):
    text = as_text(topic_sentences(200))
    Path("plain").write_text(text)
    rows = [{"text": line, "other": "x y"} for line in text.splitlines()]
    Path("records").write_bytes(gzip.compress(write(rows)))
    plain = wv_cli.train("plain", size=8, threads=1)
    other = wv_cli.train("records", field="text", size=8, threads=1)
    assert plain.words == other.words and (plain.matrix == other.matrix).all()


@pytest.mark.parametrize("write", [table, parquet])
def test_records_may_be_piped(wv, write):
    data = write([{"text": f"w{n % 2} {n}"} for n in range(20_000)])
    assert len(data) > 1 << 16  # smaller inputs are held in memory
    done = wv("vocab", "-", "--field", "text", "--min-count", 2, stdin=data)
    assert done.out == "w0 10000\nw1 10000\n"


@every_format
def test_ids_and_empty_records_keep_their_places(write, caplog, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_CHARACTERS", 40)
    texts = ["a b", None, " ", "c\nd", "", "e"] * 3
    records = source(write([{"id": f"n{n}", "t": t} for n, t in enumerate(texts)]), field="t")
    ids = records.carry("id")
    assert [(ids.popleft(), len(tokens)) for tokens in documents_in(records)] == [
        (f"n{n}", length) for n, length in enumerate([2, 0, 0, 3, 0, 1] * 3)
    ]
    assert caplog.messages == ["null or empty fields: 't' in 9 of 18 records"]
    assert files_of(records) == [("file", 18)]


@pytest.mark.parametrize("last", ["e f", ["e", "f"]])
@pytest.mark.parametrize(("paragraphs", "sentences"), [(False, 4), (True, 3)])
def test_windows_stop_at_line_ends_and_between_fields(paragraphs, sentences, last):
    content = jsonl([{"a": "a b\r\nb c\n \nc\0d", "b": last}])
    data = read_data(source(content, field=["a", "b"], paragraphs=paragraphs), vocabulary_rule(0))
    assert (sorted(data.vocabulary.words), data.sentences) == (list("abcdef"), sentences)


@nested_formats
@pytest.mark.parametrize(
    ("field", "tokens"),
    [
        ("page.text", ["a", "b"]),
        ("x.y", ["dotted"]),
        ("tags", ["small pets", "a,b", "two lines"]),
        ("items.sku", ["7", "8"]),
        ("items.1.name", ["rye", "bread"]),
        ("sentences", ["a", "b", BREAK, "c", BREAK]),
        ("number", ["7"]),
        ('"; DROP TABLE x; --', ["safe"]),
    ],
)
def test_dotted_names_lists_and_numbers(write, field, tokens):
    row = {
        "page": {"text": "a b"},
        "x.y": "dotted",
        "tags": ["small pets", None, "a,b", "two\nlines"],
        "items": [{"sku": 7, "name": "tea"}, {"sku": 8, "name": "rye bread"}],
        "sentences": [["a", "b"], ["c"]],
        "number": 7.0,
        '"; DROP TABLE x; --': "safe",
    }
    assert documents(write([row, dict.fromkeys(row)]), field=field) == [tokens, []]


@every_format
def test_a_missing_field_lists_those_that_exist(write):
    with pytest.raises(DataError, match="file has no field 'txt'; its fields are 'id', 'text'"):
        next(documents_in(source(write([{"id": 1, "text": "txt"}]), field="txt")))


def test_a_missing_field_is_refused_before_the_end_of_a_long_file(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_CHARACTERS", 20)
    content = jsonl([{"a": {"b": 1}}] * 5 * json_records._BLOCKS_TO_FIND_A_FIELD) + b"never read"
    with pytest.raises(DataError, match=r"its fields are 'a\.b'"):
        documents(content, field="c")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"t": "a"}\n\n{"t": "b\n', "file, line 3: not a JSON record"),
        ('{"t": "a"}{"t": "b"}\n', "line 1: .*extra data"),
        ('{"t": "a"}\n[1]\n', "line 2: .* not an object"),
        ('// note\n{"t": "a"}\n', "line 1: not a JSON record"),
        ('[{"t": "a"}, "b"]', "record 2: .* not an object"),
        ('[{"t": "a"}, {"t": "b"}', "record 3: .* ends within its array"),
        ('[{"t": "a"}, {"t": "b', "record 2: .*unterminated string"),
        ('[{"t": "a"}, {"t" "b"}, {"t": "the rest"}]', "record 2: .*expecting ':'"),
        ('[{"t": ' + "[" * 5000, "record 1: .* nested too deeply"),
        ('{"t": "a"}\n{"t": "hi \\ud83d"}', r"line 2: .* half of a character .*`errors`"),
        (parquet([{"t": b"a"}, {"t": b"\xff"}]), "row 2: the field 't' is not utf-8 .*`errors`"),
        ("id\tt\n1\ta\tnote\n", "line 2: .* found 3; name every column in the header"),
        ('{"t": ' + "[" * 5000, "line 1: .* nested too deeply"),
        ('{"t": "a"}\n{"t": {"u": "b"}}', "line 2: the field 't' is an object; .* 'u'"),
        ('id,t\n1,"a\nb"\n2,c,d\n', "file, line 4: expected 2 fields .* found 3"),
        ("t,id\na,1\nb\n", "line 3: expected 2 fields .* found 1"),
        ('id,t\n1,a\n2,"b\n3,c\n4,"d"\n', "line 3: a quote is not closed"),
        ("t,t\na,b\n", "two columns 't'"),
        (parquet([{"t": "a"}])[:-20], "cannot read file as Parquet"),
        ("id,t\n1," + "a" * 10_000, "very long line"),
    ],
    ids=range(20),
)
@pytest.mark.parametrize("block", [20, 1000])
def test_a_bad_record_names_its_file_and_line(content, message, block, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_CHARACTERS", block)
    monkeypatch.setattr(recognition, "LONGEST_RECORD", 9000)
    with pytest.raises(DataError, match=message):
        documents(content, field="t")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffid;Text\r\n1;a b\r\n\r\n2;c\r\n",
        "sep=;\nid;text\n1;a b\n2;c",
        "My export,,\n\nid,text,\n1,a b,\n2,c\n",
        ' id , text \n1 , "a b" \n2, c\n',
        "id|text\n1|a b\nid|text\n2|c\n",
        "text\na b\nc\n",
        "\ufeffid,text\n1,a b\n\ufeffid,text\n2,c\n",
        "\ufeffid,text\n1,a b\ufeffid,text\n2,c",
        "id,text\n1,a b\ntext,id\nc,2\n",
        'id,text\n1,a b\n\ufeff"TEXT", Id ,more\nc\ufeff,2,x\n',
        '{"text": "\\ufeffa b"}\n\ufeff{"text": ["c\\ufeff"]}',
        '[{"text":"a b"},{"text":"c"}]',
        '\n[\n {\n  "text": "a b"\n }\n]\n[]\n[{"text": "c"}]\n',
        '{\n  "text": "a b"\n}\n{\n  "text": "c"\n}\n',
    ],
)
def test_tables_as_people_save_them(content):
    assert documents(content, field="text") == [["a", "b"], ["c"]]


def test_a_field_may_be_long_and_one_column_may_be_blank():
    assert list(map(len, documents("t\n" + "a, " * 70_000 + "\n\nb\n", field="t"))) == [
        70_000,
        0,
        1,
    ]


def test_quotes_in_tsv_that_enclose_nothing_are_text():
    content = 'id\tt\n1\t"Go," she said\n2\t"never closed\n3\t12" pizza\n'
    assert list(map(" ".join, documents(content, field="t"))) == [
        '"Go," she said',
        '"never closed',
        '12" pizza',
    ]


@pytest.mark.parametrize(
    ("content", "options", "texts"),
    [
        ('id\tt\n1\t"hi\n2\tok\n3\tbye"', {"field": "t"}, ['"hi', "ok", 'bye"']),
        ('t\tu\n"a\tb"\nc\td', {"field": "t"}, ['"a', "c"]),
        ('a\t"b\nc\td"', {"delimiter": "tab"}, ['a "b', 'c d"']),
        ("a\tcat\nb\tdog\tnote", {"field": "2", "header": False}, ["cat", "dog"]),
        ("1::Up: 2::x", {"field": "2", "header": False, "delimiter": "::"}, ["Up: 2"]),
        ('id||t\n1||"a||b"\n2||"c" d', {"field": "t", "delimiter": "||"}, ["a||b", '"c" d']),
        ("t,u,n\nt,u,7\n", {"field": "t"}, ["t"]),
        ("x,y\na,b\ny,x\nc,d\n", {"delimiter": ",", "header": True}, ["a b", "c d"]),
    ],
)
def test_rows_with_stray_quotes_more_columns_or_long_separators(content, options, texts):
    assert list(map(" ".join, documents(content, **options))) == texts


@given(st.lists(st.text('ab]}",\\😀', max_size=9)), st.sampled_from([None, 1]), st.integers(1, 30))
def test_an_array_may_be_cut_anywhere(texts, indent, block):
    content = json.dumps([{"t": text, "n": [-1.5e9, None, True]} for text in texts], indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK_CHARACTERS", block)
        assert documents(content, field="t") == [text.split() for text in texts]


@pytest.mark.parametrize(("errors", "mark"), [("replace", "\ufffd"), ("ignore", "")])
def test_errors_decides_about_half_a_character_and_bad_bytes(errors, mark):
    rows = [{"t": "a\ud83d 😀"}, {"t": ["\ude00b"]}]
    assert documents(jsonl(rows), parquet([{"t": [b"c\xff"]}]), field="t", errors=errors) == [
        [f"a{mark}", "😀"],
        [f"{mark}b"],
        [f"c{mark}"],
    ]


@pytest.mark.parametrize(
    "strings",
    [
        ["the cat sat", "a dog ran"],
        ["Hi", "Hello there!", "Wie geht es dir?"],
        ["w1 w2 w3 w4 w5 w6 w7", "w8 w9"],
    ],
)
@pytest.mark.parametrize("write", [jsonl, parquet, table])
def test_running_text_in_a_list_is_cut_into_words(write, strings):
    content = write([{"t": strings}] * 3)
    assert (
        documents(content, field="t", lists="text") == [f" {BREAK} ".join(strings).split(" ")] * 3
    )
    assert documents(content, field="t", lists="items") == [strings] * 3


@pytest.mark.parametrize(
    "names",
    [
        ["whole milk", "rye bread", "extra virgin olive oil", "tea"],
        ["The Lord of the Rings: The Two Towers (2002)", "Mamma Mia!", "Up"],
        ["WHITE HANGING HEART T-LIGHT HOLDER", "SET OF 3 CAKE TINS"],
        ["New York", "is", "big", ".", 'it\'s "so"'],
    ],
)
@pytest.mark.parametrize("write", [jsonl, table])
def test_names_in_a_list_stay_whole(write, names):
    assert documents(write([{"t": names}]), field="t") == [names]


@every_format
def test_folders_named_for_a_value_are_fields(write):
    for folder, item in [("u=a%20b/i=x", "p"), ("u=c/i=x", "q"), ("u=a%20b/i=y", "r")]:
        Path("data", folder).mkdir(parents=True)
        Path("data", folder, "part-00000").write_bytes(write([{"i": item, "n": 1}]))
    for name in ("_committed_1", "_metadata", "_temporary/0/part-00000", "u=c/_started_1"):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_bytes(write([{"i": "copy", "n": 1}]))
    grouped = source_of(expand_paths(["data"]), TextOptions(field="i", group_by="u"))
    assert documents(Path(shutil.make_archive("z", "zip", "data")).read_bytes(), field="i") == [
        ["p"],
        ["r"],
        ["q"],
    ]
    ids = grouped.carry("u")
    assert (list(documents_in(grouped)), list(ids)) == ([["p", "r"], ["q"]], ["a b", "c"])


def test_an_underscore_hides_only_in_a_data_set():
    Path("d/_delta_log").mkdir(parents=True)
    Path("d/_delta_log/0.json").write_text('{"add": {}}')
    Path("d/a.txt").write_text("a")
    assert len(expand_paths(["d"])) == 2
    Path("d/a.txt").rename("d/a.parquet")
    assert expand_paths(["d"]) == [str(Path("d/a.parquet"))]
    Path("d/_delta_log/1.json").write_text('{"remove": {}}')
    with pytest.raises(DataError, match="deleted rows"):
        expand_paths(["d"])


@pytest.mark.parametrize(
    ("field", "shape"), [("t", str), ("t", lambda s: [s]), ("t.u", lambda s: {"u": s})]
)
def test_a_batch_of_parquet_is_bounded_by_its_decoded_size(field, shape):
    rows = [{"t": None}] * 100 + [{"t": shape("a")}] * 100 + [{"t": shape("b " * 10**5)}] * 200
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "p", compression="zstd")
    with open("p", "rb") as file:
        sizes = [len(b.numbers) for b in recognition.read_fields(file, "p", [field], TextOptions())]
    assert sum(sizes) == 400 and max(sizes) * 200_000 < 5 << 20


def test_columns_by_number_need_word_of_the_header():
    content = "1\ta, b, c\n2\td\n"
    assert documents(content, field="2", header=False) == [["a,", "b,", "c"], ["d"]]
    assert documents(content, field="2", header=True) == [["d"]]
    with pytest.raises(DataError, match="`header` or `no_header`"):
        documents(content, field="2")


def test_only_parquet_needs_the_extra(monkeypatch):
    rows = [{"t": "a", "g": 1}]
    content = parquet(rows)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert documents(jsonl(rows), table(rows), field="t", group_by="g") == [["a", "a"]]
    with pytest.raises(DataError, match="'tables' extra"):
        documents(content, field="t")


def test_a_column_of_printed_lists_holds_lists():
    content = table([{"t": each} for each in ("['a b' 'c']", "[1, 2]", '["\\u00e9"]', "[]", "")])
    assert documents(content, field="t") == [["a b", "c"], ["1", "2"], ["é"], [], []]
    assert documents(content, field="t", plain_text=True)[1] == ["[1,", "2]"]
    assert documents("t\n[1]\nsee [1]\n", field="t") == [["[1]"], ["see", "[1]"]]


@pytest.mark.parametrize("delimiter", [",", "tab"])
@given(st.lists(st.lists(st.text('ab ,"\t', max_size=4), max_size=4), max_size=6))
def test_baskets_are_what_a_csv_writer_was_given(delimiter, baskets):
    csv.writer(text := io.StringIO(), delimiter=delimiter.replace("tab", "\t")).writerows(baskets)
    assert documents(text.getvalue(), delimiter=delimiter, plain_text=True) == [
        [item.strip() for item in basket if item.strip()] for basket in baskets
    ]


def test_baskets_may_have_a_header_and_a_wrong_delimiter_is_refused():
    assert documents("sep=;\nx;y\na b;c\n", delimiter=";", header=True) == [["a b", "c"]]
    with pytest.raises(DataError, match="separated by ';'"):
        documents("a;b\nc;d\n", delimiter=",")
    assert documents("a;b\nc;d\n", delimiter=",", plain_text=True) == [["a;b"], ["c;d"]]


def test_names_with_spaces_and_commas_reach_the_queries(wv):
    names = ["whole  milk", "Matrix, The", "Apollo 13", "1,200", "# 5", '"Heat"', "word"]
    with open("baskets.csv", "w", newline="") as file:
        csv.writer(file).writerows([names, names[:3]])
    wv("vocab", "baskets.csv", "--delimiter", ",", "-o", "vocab.txt")
    vectors = wv_cli.train("baskets.csv", delimiter=",", vocab="vocab.txt", min_count=1, size=8)
    assert vectors.words == names and vectors.counts.tolist() == [2, 2, 2, 1, 1, 1, 1]
    vectors.save("m.safetensors")
    rows = wv("similar", "m.safetensors", stdin="Matrix, The\n").rows
    assert {row[0] for row in rows} == {names[1]} and {row[1] for row in rows} | {names[1]} == {
        *names
    }


@pytest.mark.parametrize("memory", [900, 1 << 26])
@given(st.lists(st.tuples(st.integers(0, 5), st.none() | st.integers(-3, 12)), min_size=2))
def test_groups_are_those_of_plain_python(memory, events):
    rows = [{"u": u or None, "i": f"a, {n}", "t": t} for n, (u, t) in enumerate(events)]
    expected = {}
    for row in filter(lambda row: row["u"], rows):
        expected.setdefault(row["u"], []).append(row)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "_BYTES_IN_MEMORY", memory)
        grouped = source(
            jsonl(rows[:1]), table(rows[1:]), field="i", group_by="u", order_by="t", plain_text=True
        )
        ids = grouped.carry("i")
        assert list(documents_in(grouped)) == [
            [
                row["i"]
                for row in sorted(group, key=lambda row: 99 if row["t"] is None else row["t"])
            ]
            for group in expected.values()
        ]
    assert list(ids) == [group[0]["i"] for group in expected.values()]


def test_grouping_holds_a_bounded_part_of_the_records(monkeypatch):
    monkeypatch.setattr(groups, "_BYTES_IN_MEMORY", 1 << 20)
    monkeypatch.setattr(decoding, "BLOCK_CHARACTERS", 1 << 14)
    grouped = source(
        jsonl({"u": n % 1001, "i": f"{n:02000}"} for n in range(10_000)), field="i", group_by="u"
    )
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


@pytest.mark.parametrize("value", ["step10", "February", "Q1 2021", "1,5", "2024-13-45", "Jan-20"])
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


@pytest.mark.parametrize("null", ["NULL", "\\N", "NA", "nan", "<NA>", "None"])
def test_a_null_key_is_no_group(null):
    content = f"u,i\n{null},a\n{null},b\nNan,NA\nNan,NULL\nNan,c\n"
    assert documents(content, field="i", group_by="u") == [["NA", "c"]]
    assert documents(content, field="i", group_by="u", plain_text=True)[0] == ["a", "b"]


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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": "u"}, "needs `field`"),
        ({"field": "t", "order_by": "u"}, "without `group_by`"),
        ({"field": "t", "date_order": "dmy"}, "without `order_by`"),
        ({"lists": "text"}, "without `field`"),
        ({"field": "t", "pairs": True}, "with `pairs`"),
        ({"delimiter": ",", "paragraphs": True}, "for baskets"),
        ({"header": True}, "without `field`"),
        ({"field": ""}, "is empty"),
        ({"field": [1]}, "a name or a list"),
        ({"token_pattern": "("}, "not a regular expression"),
    ],
)
def test_options_that_mean_nothing_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        wv_cli.train("absent", **options)


def test_in_one_column_a_row_like_the_heading_is_data():
    content = "item\nmilk\nitem\n"
    assert documents(content, field="item") == [["milk"], ["item"]]
    assert documents(content, delimiter=",", header=True) == [["milk"], ["item"]]


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,a cat\nid,body\n3,a cow\n",
        "text,id\na cat,1\nbody,id\na cow,3\n",
        "id,text\n1,a cat\nkey,text\n3,a cow\n",
    ],
)
def test_a_later_header_with_other_names_is_refused(content):
    with pytest.raises(DataError, match=r"line 3: .* another header"):
        documents(content, field="text")


@pytest.mark.parametrize("rows", ["1,a\n2,text\n", "1,a\nNA,text\n", "1,a\nen,b\nid,text b\n"])
def test_a_value_may_be_the_name_of_its_column(rows):
    assert documents("id,text\n" + rows, field="text")[-1][0] == "text"


@pytest.mark.parametrize(
    "top",
    [
        "Item 1,Item 2,Item 3\n",
        "0,1,2\n",
        "My baskets,,\n\nV1,V2,V3\n",
        "# Exported: 2024-01-05, by ann\n",
        "Baskets of May\n\n",
        "```csv\n",
    ],
)
def test_what_stands_above_baskets_is_no_item(top):
    content = top + "milk,tea,\nmilk,jam,egg\n```\n"
    assert documents(content, delimiter=",") == [["milk", "tea"], ["milk", "jam", "egg"]]
    assert len(documents(content, delimiter=",", plain_text=True)) == content.count("\n")


@pytest.mark.parametrize(
    "content",
    [
        "who,what,when\n5,85A,1291191960\n5,71,1291191960\n",
        "user,item\nann,tea\nbob,jam\n",
        "Nr,Item 1,Item 2\nT1,tea,jam\nT2,egg\n",
    ],
)
def test_a_table_with_headings_is_not_taken_for_baskets(content):
    with pytest.raises(DataError, match=r"`group_by`.*`header`.*`no_header`"):
        documents(content, delimiter=",")
    rows = [line.split(",") for line in content.splitlines()]
    assert documents(content, delimiter=",", header=False) == rows
    assert documents(content, delimiter=",", header=True) == rows[1:]


@pytest.mark.parametrize(
    "content",
    [
        "1,2,3\n4,5\n",
        "item1,item2\nitem3,item4\n",
        "whole milk\ntea,jam\n",
        "whole milk\n\ntea,jam\n\negg\n",
        "#cats,#dogs\n# 2 pencil,NA,None\n",
        "A1,B2\n17,C3\n",
        "date,fig\nnut,egg\n",
    ],
)
def test_baskets_that_only_resemble_headings_or_notes_stay(content):
    rows = [line.split(",") if line else [] for line in content.splitlines()]
    assert documents(content, delimiter=",") == rows


@pytest.mark.parametrize("null", ["NaN", "nan", "NULL", "\\N", "(null)"])
def test_a_missing_value_is_no_word_or_item(null, caplog):
    content = f"u,i\n1,a\n1,{null}\nundefined,b\n"
    assert documents(content, field="i") == [["a"], [], ["b"]]
    assert documents(content, field="i", group_by="u") == [["a"]]
    assert documents(f"a,{null},b\n", delimiter=",") == [["a", "b"]]
    assert ["`plain_text`" in each for each in caplog.messages] == [True] * 3
    assert documents(content, field="i", plain_text=True)[1] == [null]
    assert documents(f"i\nis {null}\n", field="i") == [["is", null]]


@every_format
def test_a_field_without_spaces_is_refused(write):
    content = write([{"t": (text := "今天天气很好我们去公园散步然后回家吃饭")}] * 3)
    with pytest.raises(DataError, match=r"field 't' .* without spaces.*`plain_text`"):
        documents(content, field="t")
    assert documents(content, field="t", plain_text=True) == [[text]] * 3
    assert documents(content, field="t", token_pattern=".") == [[text]] * 3
    assert documents(content, field="t", group_by="t") == [[text] * 3]


@pytest.mark.parametrize("write", [json.dumps, str])
def test_a_list_on_each_line_is_the_field_dot(write):
    lists = [["the", "New York", "it's"], [], ["é"]]
    content = "".join(write(each) + "\n" for each in lists)
    assert documents(content, field=".") == lists
    assert documents(write(lists), field=".") == [[*lists[0], BREAK, "é", BREAK]]
    with pytest.raises(DataError, match=r"line 4: .* no list"):
        documents(content + "[a b\n", field=".")
    with pytest.raises(DataError, match=r"`field` '\.'"):
        documents(content, field="t")


@pytest.mark.parametrize("top", ["# x,y\n", "# Exported: today, by ann\nx,y\n"])
def test_the_header_of_baskets_may_be_a_comment_or_stand_below_one(top):
    assert documents(top + "a,b\nc,d\n", delimiter=",", header=True) == [["a", "b"], ["c", "d"]]


def test_a_basket_in_one_field_is_cut_at_its_separator():
    baskets = [["whole milk", "tea"], ["jam"], ["tea", "jam", "rye bread"], ["jam", "tea"]]

    def read(separator, **options):
        rows = [f'{n},"{separator.join(basket)}"\n' for n, basket in enumerate(baskets)]
        Path("log").write_text("order,items\n" + "".join(rows))
        return list(documents_in(source_of(["log"], TextOptions(field="items", **options))))

    assert read("|", lists="|") == read(", ", lists=",") == baskets
    assert read("|", plain_text=True)[0] == ["whole", "milk|tea"]
    assert read(" | ")[3] == ["jam", "|", "tea"]
