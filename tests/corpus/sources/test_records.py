"""Records, as independent writers save them."""

import gzip
import io
import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_files import (
    BREAK,
    documents,
    every_format,
    jsonl,
    keys_of,
    nested_formats,
    parquet,
    source,
    table,
    use_blocks_of,
)
from samples import as_text, documents_in, files_of, topic_sentences

import wv_cli
from wv_cli.corpus.sources.source import Needs, source_of
from wv_cli.corpus.training_data import read_data, vocabulary_rule
from wv_cli.io import chunks
from wv_cli.io.paths import expand_paths
from wv_cli.io.records import json_records, recognition
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.reading import TextOptions


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["json", "pyarrow"])
def either_json_parser(request, monkeypatch):
    if request.param == "pyarrow":
        monkeypatch.setattr(json_records, "_FEWEST_BYTES_FOR_ARROW", 0)


@every_format
@given(st.lists(st.text('ab é,;"\t\n\u2028\xa0{', max_size=12), min_size=1, max_size=8))
def test_each_record_is_one_document_of_its_lines(write, texts):
    with pytest.MonkeyPatch.context() as patch:
        use_blocks_of(11, patch)
        patch.setattr(json_records, "_FEWEST_BYTES_FOR_ARROW", 30)
        content = write([{"id": n, "text": text} for n, text in enumerate(texts)])
        read = documents(content, field="text", quotes=True)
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
@pytest.mark.usefixtures("either_json_parser")
def test_ids_and_empty_records_keep_their_places(write, caplog, monkeypatch):
    use_blocks_of(40, monkeypatch)
    texts = ["a b", None, " ", "c\nd", "", "e"] * 3
    content = write([{"id": f"n{n}", "t": t} for n, t in enumerate(texts)])
    assert list(map(len, documents(content, field="t"))) == [2, 0, 0, 3, 0, 1] * 3
    assert caplog.messages == ["null or empty fields: 't' in 9 of 18 records"]
    assert files_of(source(content, field="t")) == [("file", 18)]
    assert keys_of(source(content, field="t", key="id")) == [f"n{n}" for n in range(18)]


@pytest.mark.parametrize("last", ["e f", ["e", "f"]])
@pytest.mark.parametrize(("paragraphs", "sentences"), [(False, 4), (True, 3)])
@pytest.mark.usefixtures("either_json_parser")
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
        ("sentences", ["a", "b", BREAK, "c"]),
        ("number", ["7"]),
        ('"; DROP TABLE x; --', ["safe"]),
    ],
)
@pytest.mark.usefixtures("either_json_parser")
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
    assert documents(write([row, dict.fromkeys(row)]), field=field, lists="items") == [tokens, []]


@every_format
def test_a_missing_field_lists_those_that_exist(write):
    with pytest.raises(DataError, match="file has no field 'txt'; its fields are 'id', 'text'"):
        next(documents_in(source(write([{"id": 1, "text": "txt"}]), field="txt")))


def test_a_missing_field_is_refused_before_the_end_of_a_long_file(monkeypatch):
    use_blocks_of(20, monkeypatch)
    content = jsonl([{"a": {"b": 1}}] * 5 * json_records._CHUNKS_TO_FIND_A_FIELD) + b"never read"
    with pytest.raises(DataError, match=r"its fields are 'a\.b'"):
        documents(content, field="c")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"t": "a"}\n\n{"t": "b\n', "file, line 3: not a JSON record"),
        ('{"t": "a"}{"t": "b"}\n', "line 1: .*extra data"),
        ('{"t": "a"}\n{"t": "b"}{"t": "c"}\n', "line 2: .*extra data"),
        ('{"t": "a"}\n{"t": "\\udc80"}\n', "line 2: .* half of a character"),
        ('{"t": "a"}\n[1]\n', "line 2: .* not an object"),
        ('{"t": "a"}\nnull\n', "line 2: .* not an object"),
        ('[{"t": "a"}, "b"]', "record 2: .* not an object"),
        ('[{"t": "a"}, {"t": "b"}', "record 3: .* ends within its array"),
        ('[{"t": "a"}, {"t": "b', "record 2: .*unterminated string"),
        ('[{"t": "a"}, {"t" "b"}, {"t": "the rest"}]', "record 2: .*expecting ':'"),
        ('[{"t": ' + "[" * 5000, "record 1: .* nested too deeply"),
        ('{"t": "a"}\n{"t": "hi \\ud83d"}', r"line 2: .* half of a character .*`errors`"),
        (parquet([{"t": b"a"}, {"t": b"\xff"}]), "row 2: the field 't' is not utf-8 .*`errors`"),
        ("id\tt\n1\ta\tnote\n", "line 2: expected 2 fields, found 3"),
        ('{"t": ' + "[" * 5000, "line 1: .* nested too deeply"),
        ('{"t": "a"}\n{"t": {"u": "b"}}', "line 2: the field 't' is an object; .* 'u'"),
        ('id,t\n1,"a\nb"\n2,c,d\n', "file, line 4: expected 2 fields, found 3"),
        ("t,id\na,1\nb\n", "line 3: expected 2 fields, found 1"),
        ('id,t\n1,a\n2,"b\n3,c\n4,"d"\n', "line 3: a quote is not closed"),
        ("t,t\na,b\n", "two columns 't'"),
        (parquet([{"t": "a"}])[:-20], "cannot read file as Parquet"),
        ("id,t\n1," + "a" * 10_000, "very long line"),
    ],
    ids=range(22),
)
@pytest.mark.parametrize("block", [20, 1000])
@pytest.mark.usefixtures("either_json_parser")
def test_a_bad_record_names_its_file_and_line(content, message, block, monkeypatch):
    use_blocks_of(block, monkeypatch)
    monkeypatch.setattr(chunks, "LONGEST_RECORD", 9000)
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
        'id,text\n1,a b\n\ufeff"ID", Text \n2,c\ufeff\n',
        ",text\n0,a b\n,text\n0,c\n",
        "id,text\r1,a b\r2,c\r",
        "id,text\n1,a b\r2,c\r\n,\r\nid,text\r\n",
        'id,text,n\n,,\n1,a b,\n \n"","",""\n2,c,,\n',
        "id\ttext\n\t\n1\ta b\t\n2\tc\n\n",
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
        ('id\tt\n1\t"hi\n2\tbye"', {"field": "t", "quotes": False}, ['"hi', 'bye"']),
        ('id\tt\n1\t"hi\n2\tbye"', {"field": "t", "quotes": True}, ["hi \r 2 bye"]),
        ('id\tt\n1\t"hi\nall"\n2\t"a\n\tb"', {"field": "t"}, ["hi \r all", "a \r b"]),
        ('id\tt\n1\t"a" b\n2\t"c\n3\td"', {"field": "t"}, ['"a" b', '"c', 'd"']),
        ('id,t\n1,12" pie\n2,"a, ""b"""', {"field": "t"}, ['12" pie', 'a, "b"']),
        ('t\tu\n"a\tb"\nc\td', {"field": "t", "quotes": False}, ['"a', "c"]),
        ('a\t"b\nc\td"', {"delimiter": "tab", "quotes": False}, ['a "b', 'c d"']),
        ('id  t\n 1 "a  b"\n2\tc', {"field": "t", "delimiter": "space"}, ["a b", "c"]),
        ("1::Up: 2::x", {"field": "2", "header": False, "delimiter": "::"}, ["Up: 2"]),
        ('id||t\n1||"a||b"\n2||"c" d', {"field": "t", "delimiter": "||"}, ["a||b", '"c" d']),
        ('t,u\n",",\n"""",""\n', {"field": "t"}, [",", '"']),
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
        use_blocks_of(block, patch)
        assert documents(content, field="t") == [text.split() for text in texts]


@pytest.mark.parametrize(("errors", "mark"), [("replace", "\ufffd"), ("ignore", "")])
@pytest.mark.usefixtures("either_json_parser")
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
@pytest.mark.usefixtures("either_json_parser")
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
@pytest.mark.usefixtures("either_json_parser")
def test_names_in_a_list_stay_whole(write, names):
    assert documents(write([{"t": names}]), field="t", lists="items") == [names]


@every_format
def test_folders_named_for_a_value_are_fields(write):
    for folder, item in [("u=a%20b/i=x", "p"), ("u=c/i=x", "q"), ("u=a%20b/i=y", "r")]:
        Path("data", folder).mkdir(parents=True)
        Path("data", folder, "part-00000").write_bytes(write([{"i": item, "n": 1}]))
    for name in ("_committed_1", "_metadata", "_temporary/0/part-00000", "u=c/_started_1"):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_bytes(write([{"i": "copy", "n": 1}]))
    grouped = source_of(
        expand_paths(["data"]), TextOptions(field="i", group_by="u"), Needs(key="u")
    )
    assert documents(Path(shutil.make_archive("z", "zip", "data")).read_bytes(), field="i") == [
        ["p"],
        ["r"],
        ["q"],
    ]
    assert (list(documents_in(grouped)), keys_of(grouped)) == ([["p", "r"], ["q"]], ["a b", "c"])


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
        sizes = [
            len(j().numbers) for j in recognition.record_jobs(file, "p", [field], TextOptions())
        ]
    assert sum(sizes) == 400 and max(sizes) * 200_000 < 17 << 20


def test_columns_by_number_need_word_of_the_header():
    content = "1\ta, b, c\n2\td\n"
    assert documents(content, field="2", header=False) == [["a,", "b,", "c"], ["d"]]
    assert documents(content, field="2", header=True) == [["d"]]
    with pytest.raises(DataError, match="`header` or `no_header`"):
        documents(content, field="2")


def test_a_column_of_printed_lists_holds_lists():
    content = table([{"t": each} for each in ("['a b' 'c']", "[1, 2]", '["\\u00e9"]', "[]", "")])
    assert documents(content, field="t", lists="items") == [["a b", "c"], ["1", "2"], ["é"], [], []]
    assert documents("t\n[1]\nsee [1]\n", field="t") == [["[1]"], ["see", "[1]"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": "u"}, "needs `field`"),
        ({"order_by": "u"}, "needs `field`"),
        ({"field": "t", "group_by": "u", "session_gap": 5}, "without `order_by`"),
        ({"field": "t", "shuffle": True}, "without `group_by`"),
        ({"field": "t", "plain_text": True}, "lines of text"),
        ({"nulls": "NA"}, "for records and baskets"),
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


@pytest.mark.parametrize("rows", ["1,a\n2,text\n", "1,a\nNA,text\n", "1,a\nen,b\nid,text b\n"])
def test_a_value_may_be_the_name_of_its_column(rows):
    assert documents("id,text\n" + rows, field="text")[-1][0] == "text"


@every_format
def test_a_field_without_spaces_is_refused(write):
    content = write([{"t": (text := "今天天气很好我们去公园散步然后回家吃饭")}] * 3)
    with pytest.raises(DataError, match=r"field 't' .* without spaces.*`token_pattern`"):
        documents(content, field="t")
    assert documents(content, field="t", token_pattern=".") == [[text]] * 3
    assert documents(content, field="t", group_by="t") == [[text] * 3]


@pytest.mark.parametrize("write", [json.dumps, str])
@pytest.mark.usefixtures("either_json_parser")
def test_a_list_on_each_line_is_the_field_dot(write):
    lists = [["the", "New York", "it's"], [], ["é"]]
    content = "".join(write(each) + "\n" for each in lists)
    assert documents(content, field=".", lists="items") == lists
    assert documents(write(lists), field=".", lists="items") == [[*lists[0], BREAK, "é"]]
    with pytest.raises(DataError, match=r"line 4: .* no list"):
        documents(content + "[a b\n", field=".", lists="items")
    with pytest.raises(DataError, match=r"`field` '\.'"):
        documents(content, field="t")


def test_a_basket_in_one_field_is_cut_at_its_separator():
    baskets = [["whole milk", "tea"], ["jam"], ["tea", "jam", "rye bread"], ["jam", "tea"]]

    def read(separator, **options):
        rows = [f'{n},"{separator.join(basket)}"\n' for n, basket in enumerate(baskets)]
        Path("log").write_text("order,items\n" + "".join(rows))
        return list(documents_in(source_of(["log"], TextOptions(field="items", **options))))

    assert read("|", lists="|") == read(", ", lists=",") == baskets
    assert read("|")[0] == ["whole", "milk|tea"]
    assert read(" | ")[3] == ["jam", "|", "tea"]


@pytest.mark.parametrize("field", ["content", "basket", "tags", "text"])
@pytest.mark.parametrize("write", [jsonl, parquet, table])
def test_strings_with_spaces_in_a_list_need_to_be_declared_whatever_the_field(write, field):
    content = write([{field: ["tea"]}, {field: ["jam", "whole\u3000milk"]}])
    with pytest.raises(DataError, match=r"[23]: .*'whole.milk'.* `lists` items or `lists` text"):
        documents(content, field=field)
    assert documents(write([{field: ["tea", " jam "]}]), field=field) == [["tea", "jam"]]


@pytest.mark.usefixtures("either_json_parser")
def test_a_field_may_change_its_type_and_keeps_its_spelling():
    rows = ["007", 7, 7.5, True, "2024-01-05T10:00:00", ["a", 1], 2**70, "b c"]
    assert documents(jsonl({"t": each} for each in rows), field="t") == [
        ["007"], ["7"], ["7.5"], ["true"], [rows[4]], ["a", "1"], [str(2**70)], ["b", "c"]
    ]  # fmt: skip
    assert documents(jsonl([{"t": rows[4]}]), "t,n\n007,1\n", field="t") == [[rows[4]], ["007"]]
    assert keys_of(source(jsonl([{"t": 1, "k": 7}, {"t": 2}]), field="t", key="k")) == [7, None]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('id\ttext\n1\t"apple pear\n\tcar bus"\n2\tcar', {}, "line 2: .*`quotes` or `no_quotes`"),
        ('id,text\n1,"The \\"Burbs\\""\n', {}, "line 2: a quote is not closed"),
        ("id,text\n1,['a']\n2,['b']\n3,['a' ... 'z']\n", {}, "line 4: .* cut short"),
        ("id,text\n1,['a']\n2,['NaN']\n3,NaN\n", {}, "line 4: 'NaN' may be"),
        ("id,text\n1,a\ntext,id\nb,2\n", {}, "line 3: .* another order"),
        ("\ufeffid,text\n1,a\ufeffid,text\n2,c", {}, "line 2: expected 2 fields, found 3"),
        ("pets;the dog; the cat\nfood;rice\nfood;salt", {"field": "2", "header": False}, "line 2"),
        ("food;rice\npets;the dog; the cat\n", {"field": "2", "header": False}, "line 2"),
    ],
)
def test_rows_that_could_be_misread_are_refused(content, options, message):
    with pytest.raises(DataError, match=message):
        documents(content, **{"field": "text"} | options)


@pytest.mark.usefixtures("either_json_parser")
@pytest.mark.parametrize("content", ["n,t\n1,a\n2,b,c\n3,d\n", '{"t":"a"}\n{"t":"b\n{"t":"d"}\n'])
def test_errors_ignore_skips_and_counts_broken_records(content, caplog):
    assert documents(content, field="t", errors="ignore") == [["a"], ["d"]]
    assert caplog.messages == ["skipped 1 broken records, as `errors` ignore allows"]


def test_only_csv_has_spellings_of_null():
    rows = [{"n": 1, "t": word} for word in ("NULL", "\\N", "nan", "None", "is NULL")]
    words = [row["t"].split() for row in rows]
    assert documents(jsonl(rows), field="t") == documents(parquet(rows), field="t") == words
    assert documents(table(rows), field="t") == [[], [], *words[2:]]
    assert documents(table(rows), field="t", nulls="nan, None") == [*words[:2], [], [], words[4]]


@pytest.mark.usefixtures("either_json_parser")
@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ('Title\n\nn,t\n1,"a\nb"\n\n2,c\n', [4, 7]),
        ('\n{"t": "a"}\n \n{"t": "b"}\n', [2, 4]),
    ],
)
def test_a_records_key_is_its_true_line(content, lines):
    assert keys_of(source(content, content, field="t")) == [*lines, *(n + lines[1] for n in lines)]


@every_format
def test_any_number_of_threads_reads_the_same(write, monkeypatch):
    use_blocks_of(300, monkeypatch)
    rows = [{"n": n, "t": f'w{n} "x",\ny'} for n in range(300)]
    expected = [[f"w{n}", '"x",', BREAK, "y"] for n in range(300)] * 2
    assert documents(write(rows), write(rows), field="t", threads=5) == expected


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32-le", "cp1252", "utf-8-sig"])
@pytest.mark.parametrize("content", ["n,t\r\n1,café\r\n", '{"t": "café"}\n', '[{"t": "café"}]'])
def test_records_in_a_named_encoding(content, encoding):
    assert documents(content.encode(encoding), field="t", encoding=encoding) == [["café"]]


def test_plain_text_does_not_import_pyarrow():
    Path("text").write_text("a b\n" * 10)
    program = "import sys, wv_cli; wv_cli.train('text', size=4).embed(['a']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numba" in modules and "pyarrow" not in modules


@pytest.mark.parametrize("place", [0, 60, 120])
def test_a_stray_quote_in_tsv_changes_no_other_row(place, monkeypatch):
    use_blocks_of(100, monkeypatch)
    rows, expected = ['1\t"a ""b"""\n'] * 120, [["a", '"b"']] * 120
    rows.insert(place, '2\t"Hi" there\n')
    expected.insert(place, ['"Hi"', "there"])
    assert documents("id\tt\n" + "".join(rows), field="t") == expected


def test_an_odd_cell_does_not_turn_printed_lists_into_text():
    cells = ["tea", "['a', None, 'b']", "[nan, 7, True]", "['c']"]
    assert documents(table([{"t": each} for each in cells]), field="t") == [
        ["tea"], ["a", "b"], ["7", "true"], ["c"]
    ]  # fmt: skip


def test_a_uuid_of_parquet_is_spelled_as_usual():
    ids = [uuid.UUID(int=n * 7**44) for n in range(3)]
    column = pyarrow.array([*(each.bytes for each in ids), None], pyarrow.uuid())
    pyarrow.parquet.write_table(pyarrow.table({"t": column}), file := io.BytesIO())
    assert documents(file.getvalue(), field="t") == [*([str(each)] for each in ids), []]
    assert keys_of(source(file.getvalue(), field="t", key="t")) == [*map(str, ids), None]
