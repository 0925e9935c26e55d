from pathlib import Path

import pytest
from samples import pair_rows

from wv_cli.io.table import Table
from wv_cli.runtime.errors import DataError


def read(folder, text, min_count=1, **options):
    (folder / "p").write_bytes(text.encode())
    data = pair_rows(folder / "p", min_count, **options)
    rows = data.spool.read(0, len(data.spool)).tolist()
    return data, [(data.vocabulary.words[w], data.contexts.words[c], n) for w, c, n in rows]


@pytest.mark.parametrize(
    "text",
    [
        "tea\tcup\t2\ntea\tpot\nmilk\tcup\t0.5\nmilk\tjug\t0\n",
        "tea cup 2\n\n  tea   pot\nmilk\u00a0cup 5e-1",
        "\ufeffword\tcontext\tcount\r\ntea \t cup\t2\t\r\ntea pot\r\n\t\t\r\nmilk\tcup\t.5\r\n",
        'User,Item,Weight\n"tea","cup",2\ntea, pot,\n,,\nmilk,cup,0.5\n',
        '"tea"\t"cup"\t"2"\n"tea"\t"pot"\n"milk"\t"cup"\t0.5\n',
        "# An edge list\n# From\tTo\ntea\tcup\t2\ntea\tpot\nmilk\tcup\t0.5\n",
        "user_id,item_id,n\ntea,cup,2\ntea,pot\nmilk,cup,0.5\n",
        "tea;cup;2\ntea;pot;1\nmilk;cup;0.5\n",
    ],
)
def test_rows_as_people_save_them(tmp_path, text):
    data, rows = read(tmp_path, text)
    assert rows == [("tea", "cup", 2), ("tea", "pot", 1), ("milk", "cup", 0.5)]
    assert (list(data.vocabulary.words), data.context_words) == (["tea", "milk"], ["cup", "pot"])


def test_tabs_allow_spaces_and_commas_in_words(tmp_path):
    assert read(tmp_path, "New York\ta,b\t3\n")[1] == [("New York", "a,b", 3)]


def test_contexts_that_are_words_share_their_rows(tmp_path):
    data, _ = read(tmp_path, "A\tb\t3\nb\ta\t1\nc\tb\t2\n", lowercase=True)
    assert data.context_words is None
    assert dict(zip(data.contexts.words, data.contexts.counts, strict=True)) == {
        "b": 5,
        "a": 1,
        "c": 0,
    }


def test_min_count_goes_by_summed_counts(tmp_path):
    assert read(tmp_path, "a x 3\na x 2\nb x 4\n", min_count=5)[1] == [("a", "x", 3), ("a", "x", 2)]


@pytest.mark.parametrize(
    "row", ["a", "a b c d", "a b x", "a b -1", "a b nan", "a\t\t3", "a\tb\t1,5"]
)
def test_a_wrong_row_is_named_by_its_line(tmp_path, row):
    with pytest.raises(DataError, match="line 300002"):
        read(tmp_path, "a\tb\n" * 300_000 + f"\n{row}\n")


ROWS = "tea\tcup\ntea\tpot\nmilk\tcup\n"


@pytest.mark.parametrize("header", ["head\tmodifier\n", "drink\tvessel\n"])
def test_a_first_row_that_may_be_a_header_is_refused(tmp_path, header):
    with pytest.raises(DataError, match="`header` or `no_header`"):
        read(tmp_path, header + ROWS)
    assert read(tmp_path, header + ROWS, header=True)[1] == read(tmp_path, ROWS)[1]
    assert len(read(tmp_path, header + ROWS, header=False)[1]) == 4


@pytest.mark.parametrize("title", ["My report\n\n", "My report\n", "All the tea\nMay 2020\n\n"])
def test_titles_above_tabbed_rows_are_skipped(tmp_path, title):
    assert read(tmp_path, title + ROWS)[1] == read(tmp_path, ROWS)[1]


def test_a_spaced_row_above_tabbed_rows_is_no_title(tmp_path):
    assert read(tmp_path, "milk jug\n" + ROWS)[1][0] == ("milk", "jug", 1)
    assert len(read(tmp_path, "My report\n\n" + ROWS, header=False, delimiter="space")[1]) == 4


@pytest.mark.parametrize("name", ["p.csv", "p.tsv"])
@pytest.mark.parametrize(
    "text",
    [
        "# the target context , \" '=x ; %",
        "so the word context is",
        "target context",
        "word, context",
        "so be\nword context",
        '" , " a',
        "# 50 sep=; a",
    ],
)
def test_the_pairs_that_wv_writes_are_read_back_whole(wv, tmp_path, name, text):
    written = wv("pairs", "-", "--window", 1, stdin=text).rows
    wv("pairs", "-", "--window", 1, "-o", name, stdin=text)
    assert [list(row[:2]) for row in read(tmp_path, Path(name).read_text())[1]] == written


def test_counts_between_semicolons_have_a_decimal_comma(tmp_path):
    assert read(tmp_path, "a;b;1,200\nb;c;0,5\n")[1] == [("a", "b", 1.2), ("b", "c", 0.5)]
    with pytest.raises(DataError, match=r"line 2: expected a count.*'1\.200'"):
        read(tmp_path, "a;b;7\nb;c;1.200\n")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("{0}\t{1}\n", {}),
        ("{0} {1} 0.5\n", {}),
        ("{0},{1},2\n", {}),
        ('"{0}","Saint {1}"\n', {}),
        ("{0},{1},4.0,964982703\n", {"columns": "2,1,3"}),
    ],
)
def test_pairs_as_programs_write_them_take_no_step_for_a_row(tmp_path, monkeypatch, text, options):
    text = "".join(text.format(n, n + 1) for n in range(50))
    with monkeypatch.context() as patch:
        patch.setattr(Table, "rows", None)
        quick = read(tmp_path, text, **options)[1]
    monkeypatch.setattr(Table, "may_repeat_header", lambda *_: True)
    assert len(quick) == 50 and quick == read(tmp_path, text, **options)[1]
