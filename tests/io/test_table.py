"""Every kind of table takes the same forms, and differs only in its columns."""

import logging
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from samples import pair_rows

from wv_cli import load
from wv_cli.analysis.evaluation.test_sets import read_test_set
from wv_cli.analysis.plots.selection import read_groups
from wv_cli.corpus.vocabulary_file import read_vocabulary_file
from wv_cli.io.columns import Columns
from wv_cli.io.table import Table
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model
from wv_cli.vectors.word_lists import WordList


def pairs(path, **options):
    data = pair_rows(path, **options)
    rows = data.spool.read(0, len(data)).tolist()
    return [(data.vocabulary.words[w], data.contexts.words[c], n) for w, c, n in rows]


def vocabulary(path):
    table = read_vocabulary_file(path)
    return dict(zip(table.words[0 : len(table)], table.counts.tolist(), strict=True))


def with_options(read):
    return lambda path, **options: read(path, TableOptions(**options))


def words(path, options):
    return WordList(path, options).words(Model(["cat"], np.ones((1, 1), np.float32)))


def vectors(path):
    return [(word, *load(path)[word].tolist()) for word in load(path)]


KINDS = {
    "words": (with_options(words), "word count", "cat 50", "sun 7"),
    "groups": (with_options(read_groups), "word group", "cat pet", "sun star"),
    "ratings": (with_options(read_test_set), "word1 word2 score", "cat dog 50", "sun car 7"),
    "questions": (with_options(read_test_set), "word1 word2 word3 word4", "a b c d", "e f g h"),
    "pairs": (pairs, "word context count", "cat dog 50", "sun car 7"),
    "vocabulary": (vocabulary, "word count", "cat 50", "sun 7"),
    "vectors": (vectors, "word x y", "cat 50 0.5", "sun 7 1.5"),
}
FORMS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "a sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "titles": lambda text: "My own table,,\n,,\n" + text,
    "a bare title": lambda text: "Saved on Monday\n\n" + text,
    "a comment": lambda text: "# from the survey\n" + text,
    "padding": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "quotes": lambda text: "".join('"' + row.replace(",", '","') + '"\n' for row in text.split()),
    "floats": lambda text: text.replace("50", "50.0"),
    "exponents": lambda text: text.replace("50", "5.0E+01"),
    "empty rows": lambda text: text.replace("\n", "\n,,\n"),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no header": lambda text: text.split("\n", 1)[1],
}


@pytest.fixture
def table(tmp_path):
    def put(text):
        (tmp_path / "table").write_bytes(text.encode())
        return tmp_path / "table"

    return put


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_form_gives_the_rows_of_the_clean_file(table, kind, form):
    read, *lines = KINDS[kind]
    expected = read(table("".join(f"{line}\n" for line in lines[1:])))
    assert "cat" in str(expected) or kind == "questions"
    assert (
        read(table(FORMS[form]("".join(f"{line}\n" for line in lines).replace(" ", ","))))
        == expected
    )


@pytest.mark.parametrize("kind", ["words", "groups", "ratings", "questions", "pairs"])
@pytest.mark.parametrize("by_name", [False, True])
def test_columns_and_delimiter_choose_from_any_table(table, kind, by_name):
    read, *lines = KINDS[kind]
    expected, width = read(table("\n".join(lines[1:]))), len(lines[0].split())
    wide = [["x y", *line.split()[::-1], "9"] for line in [" ".join("pqrs"[:width]), *lines[1:]]]
    columns = ",".join("PQRS"[:width] if by_name else map(str, range(width + 1, 1, -1)))
    path = table("".join("~".join(row) + "\n" for row in wide))
    assert read(path, columns=columns, delimiter="~", header=None if by_name else True) == expected
    with pytest.raises(DataError, match=r"lacks the `columns` p,z; its \d are 'x y'"):
        read(path, columns="p,z", delimiter="~")


def test_a_skipped_first_pair_is_announced_and_can_be_kept(table, caplog):
    path = table("word\tcontext\na\tb\n")
    assert pairs(path) == [("a", "b", 1)]
    assert "`no_header`" in caplog.text
    assert pairs(path, header=False)[0] == ("word", "context", 1)


@pytest.mark.parametrize("first", ["#\ttag\t5", "# Selfie\ta", "word context 5"])
def test_a_first_pair_with_a_count_or_a_recurring_word_is_no_comment_or_header(table, first):
    assert len(pairs(table(f"{first}\na\tb\n"))) == 2


@pytest.mark.parametrize(
    "text",
    [
        "id1,id2\n1,2\n2,1\n",
        "order_id,product_name\nA,milk\nB,tea\n",
        "Bestellung;Ware\nA17;Milch\nA18;Tee\n",
    ],
)
def test_an_odd_first_pair_is_refused_unless_the_user_decides(table, text):
    with pytest.raises(DataError, match="is unlike the rest; say by `header` or `no_header`"):
        pairs(table(text))
    assert [len(pairs(table(text), header=header)) for header in (True, False)] == [2, 3]


@pytest.mark.parametrize("later", ["word,context,n\nc,d,2", "n,context,word\n2,d,c"])
def test_a_later_header_of_pairs_is_followed(table, later):
    path = table(f"\ufeffword,context,n\na,b,1\n\ufeff{later}\n")
    assert pairs(path) == [("a", "b", 1), ("c", "d", 2)]
    assert pairs(path, columns="context,word") == [("b", "a", 1), ("d", "c", 1)]


def test_a_wide_table_is_not_split_at_a_space(table):
    path = table("ann,42,5,2020-01-01 10:00:00\n")
    with pytest.raises(DataError, match=r"`columns`.*\['ann', '42', '5', '2020"):
        pairs(path)
    assert pairs(path, columns="1,2,3") == [("ann", "42", 5)]


def test_edges_say_which_nodes_get_no_vector(table, caplog):
    pairs(table("1,2\n1,3\n3,4\n"))
    assert "2 of 3 contexts are never words" in caplog.text and "graph" in caplog.text


def test_counts_with_separators(table):
    assert vocabulary(table('king, 50\nparis,"1,200"\n')) == {"king": 50, "paris": 1200}
    assert vocabulary(table("# 9\nking, 50\n, 8\nparis 7\n")) == {
        "#": 9,
        "king,": 50,
        ",": 8,
        "paris": 7,
    }
    for unclear in ("paris,1,200", "paris;1.200", "paris;1.000"):
        with pytest.raises(DataError, match="line 2"):
            vocabulary(table(f"king{unclear[5]}50\n{unclear}\n"))


def test_titles_and_headers_are_announced(table, caplog):
    caplog.set_level(logging.INFO, "wv_cli")
    read_groups(table("My words\nword,group\ncat,pet\n"), TableOptions())
    assert "skipped 'My words'" in caplog.text and "took 'word', 'group' for a" in caplog.text


def test_the_flags_reach_the_readers(wv):
    Path("v").write_text("word 1.0 0.0\ncat 1.0 1.0\ndog 0.0 1.0\n")
    Path("list").write_text("word\ndog\n")
    assert "--no-header" in wv("similar", "v", "cat", "--among", "list").err
    assert len(wv("similar", "v", "cat", "--among", "list", "--no-header").rows) == 2
    Path("p").write_text("u:i:t:x\n1:2:3:4\n")
    listing = ("pairs", "p", "--pairs", "--weight", "count", "--delimiter", ":", "--columns", "i,u")
    assert wv(*listing).rows == [["2", "1", "1"]]
    assert "--delimiter" in wv("eval", "v", "p", "--delimiter", '"', status=2).err


@pytest.mark.parametrize("names", [",a,b", "weight,a,b"])
def test_a_header_that_names_other_columns_is_not_overruled(table, names):
    path = table(f"{names}\n7,1,2\n8,2,1\n")
    with pytest.raises(DataError, match="`columns`"):
        pairs(path, header=True)
    assert pairs(path, columns="a,b") == [("1", "2", 1), ("2", "1", 1)]


@pytest.mark.parametrize("kind", ["words", "groups", "ratings", "questions", "pairs", "vocabulary"])
def test_documented_names_choose_their_columns_in_any_order(table, kind):
    read, *lines = KINDS[kind]
    expected = read(table("\n".join(lines[1:])))
    assert read(table("".join(",".join(["x", *e.split()[::-1]]) + "\n" for e in lines))) == expected


@pytest.mark.parametrize("kind", ["words", "groups", "ratings", "questions", "pairs"])
@pytest.mark.parametrize("named", [False, True])
def test_a_row_of_another_width_is_never_cut(table, kind, named):
    read, *lines = KINDS[kind]
    header, first, last = (f"id,{line.replace(' ', ',')}" for line in lines)
    columns = ",".join(str(n + 2) for n in range(len(lines[0].split())))
    options = {} if named else {"columns": columns}
    with pytest.raises(DataError, match=r"line 3: expected \d cells as in the header"):
        read(table(f"{header}\n{first}\nthe,{last}\n"), **options)


def test_a_table_of_one_named_column_is_not_divided(table):
    read = with_options(words)
    assert read(table("city\nNew York\nLa Paz\n"), columns="city") == ["New York", "La Paz"]


@pytest.mark.parametrize("text", ['a,"b;c"\nd,"e;f"\n', "a,b;c\nd,e;f\ng,h\n"])
def test_a_delimiter_inside_cells_does_not_win(table, text):
    assert read_groups(table(text), TableOptions())["a"] == "b;c"


@pytest.mark.parametrize("raw_tokens", [False, True])
@pytest.mark.parametrize("delimiter", ["\t", ",", " ", "::"])
@pytest.mark.parametrize("header", ["x y", "target context"])
def test_plain_columns_are_those_of_the_rows(raw_tokens, delimiter, header):
    rng, plain = random.Random(0), 0
    pieces = [*"abxyabxy", *" \t,\"'=#:", '"a"', "target", "context"]
    columns = Columns(most=3, comment_marks=("#",), raw_tokens=raw_tokens)
    options = TableOptions(delimiter=delimiter, header=True)
    for _ in range(1500):
        table = Table([header.replace(" ", delimiter)], "t", columns, options)
        cells = ["".join(rng.choices(pieces, k=rng.choice([1, 1, 2]))) for _ in range(4)]
        lines = [delimiter.join(cells[:2]), delimiter.join(cells[2:])]
        if found := table.plain_columns("\n".join(lines) + "\n"):
            plain += 1
            assert [row.cells for row in table.rows(lines, 2)] == list(
                map(list, zip(*found, strict=True))
            )
    assert plain > 100


@pytest.mark.parametrize("name", ["out", "out.tsv", "out.csv"])
def test_a_vocabulary_that_wv_writes_is_read_back_whole(wv, name):
    text = '# # # a, a, b; "c" sep=; word count , ; \'=x 1,000 %'
    wv("vocab", "-", "-o", name, stdin=text)
    assert vocabulary(name) == Counter(text.split())


def test_small_tables_do_not_import_pyarrow():
    modules = "wv_cli.graph.edge_files, wv_cli.vectors.word_lists, wv_cli.corpus.vocabulary_file"
    script = f"import sys, {modules}; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_column_number_is_never_taken_for_a_cell(table):
    with pytest.raises(DataError, match="lacks the `columns`"):
        read_test_set(table("1,king,queen,9\n"), TableOptions(columns="2,3,9"))


@pytest.mark.parametrize(
    ("lines", "columns"),
    [(["item", "milk", "item"], None), (["item,n", "milk,1", "item,2"], "item")],
)
def test_a_lone_cell_like_its_heading_is_a_row(lines, columns):
    table = Table(lines, "t", Columns(), TableOptions(header=True, columns=columns))
    assert [row.cells for row in table] == [["milk"], ["item"]]
