"""Records and baskets, as independent writers save them."""

import csv
import datetime
import gzip
import io
import json
import re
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
from wv_cli.io.records import json_lines, recognition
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
    content = jsonl([{"a": {"b": 1}}] * 5 * json_lines._BLOCKS_TO_FIND_A_FIELD) + b"never read"
    with pytest.raises(DataError, match=r"its fields are 'a\.b'"):
        documents(content, field="c")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"t": "a"}\n\n{"t": "b\n', "file, line 3: not a JSON record"),
        ('{"t": "a"}{"t": "b"}\n', "line 1: .*extra data"),
        ('{"t": "a"}\n[1]\n', "line 2: .* not an object"),
        ('// note\n{"t": "a"}\n', "line 1: not a JSON record"),
        ('[{"t": "a"}]', r"line 1: .* jq -c '\.\[\]'"),
        ('{"t": ' + "[" * 5000, "line 1: .* nested too deeply"),
        ('{"t": "a"}\n{"t": {"u": "b"}}', "line 2: the field 't' is an object; .* 'u'"),
        ('id,t\n1,"a\nb"\n2,c,d\n', "file, line 4: expected 2 fields .* found 3"),
        ("t,id\na,1\nb\n", "line 3: expected 2 fields .* found 1"),
        ('id,t\n1,a\n2,"b\n3,c\n4,"d"\n', "line 3: a quote is not closed"),
        ("t,t\na,b\n", "two columns 't'"),
        (parquet([{"t": "a"}])[:-20], "cannot read file as Parquet"),
        ("id,t\n1," + "a" * 10_000, "very long line"),
    ],
    ids=range(13),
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


def test_a_list_that_pandas_printed_gets_a_warning(caplog):
    documents(table([{"t": ["a", "b"]}]), field="t")
    assert "looks like a list" in caplog.text


@pytest.mark.parametrize("delimiter", [",", "tab"])
@given(st.lists(st.lists(st.text('ab ,"\t', max_size=4), max_size=4), max_size=6))
def test_baskets_are_what_a_csv_writer_was_given(delimiter, baskets):
    csv.writer(text := io.StringIO(), delimiter=delimiter.replace("tab", "\t")).writerows(baskets)
    assert documents(text.getvalue(), delimiter=delimiter) == [
        [item.strip() for item in basket if item.strip()] for basket in baskets
    ]


def test_baskets_may_have_a_header_and_a_wrong_delimiter_is_noticed(caplog):
    assert documents("sep=;\nx;y\na b;c\n", delimiter=";", header=True) == [["a b", "c"]]
    assert not caplog.text
    documents("a;b\nc;d\n", delimiter=",")
    assert "separated by ';'" in caplog.text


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
        grouped = source(jsonl(rows[:1]), table(rows[1:]), field="i", group_by="u", order_by="t")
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
        (table, ["01HA", "01HB", "a", "NA"]),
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


@pytest.mark.parametrize(
    "value", ["01/02/2024", "5 Jan 2024", "1,5", "2024-13-45", "1/2/24 9:00 PM"]
)
def test_an_order_that_is_not_clear_is_refused(value):
    with pytest.raises(DataError, match=f"line 2: the field 't' is '{value}', whose order"):
        documents(table([{"u": 1, "t": value}]), field="u", group_by="u", order_by="t")


def test_a_group_is_known_by_its_name_in_any_normal_form():
    content = "u,i\nAmé,a\nAme\u0301 ,b\namé,c\n"
    assert documents(content, field="i", group_by="u") == [["a", "b"], ["c"]]


def test_a_mixture_of_kinds_is_refused():
    with pytest.raises(DataError, match=r"line 3: the field 't' is text .* but a number"):
        documents("u,t\n1,5\n1,soon\n", field="u", group_by="u", order_by="t")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": "u"}, "needs `field`"),
        ({"field": "t", "order_by": "u"}, "without `group_by`"),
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
