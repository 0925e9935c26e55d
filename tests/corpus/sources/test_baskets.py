"""Baskets: a line for each, with an item in each cell."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_files import (
    documents,
    keys_of,
    source,
)

import wv_cli
from wv_cli.runtime.errors import DataError


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("delimiter", [",", "tab"])
@given(st.lists(st.lists(st.text('ab ,"\t', max_size=4), max_size=4), max_size=6))
def test_baskets_are_what_a_csv_writer_was_given(delimiter, baskets):
    baskets = [["x", "y"], *baskets]
    csv.writer(text := io.StringIO(), delimiter=delimiter.replace("tab", "\t")).writerows(baskets)
    assert documents(text.getvalue(), delimiter=delimiter, header=False, quotes=True) == [
        [item.strip() for item in basket if item.strip()] for basket in baskets
    ]


def test_baskets_may_have_a_header_and_a_wrong_delimiter_is_refused():
    assert documents("sep=;\nx;y\na b;c\n", delimiter=";", header=True) == [["a b", "c"]]
    with pytest.raises(DataError, match="separated by ';'"):
        documents("a;b\nc;d\n", delimiter=",")
    assert documents('"a;b"\n"c;d"\n', delimiter=",") == [["a;b"], ["c;d"]]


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


@pytest.mark.parametrize(
    "top",
    [
        "Item 1,Item 2,Item 3\n",
        "My baskets,,\n\nITEM_1,ITEM_2,ITEM_3\n",
        "# Exported: 2024-01-05, by ann\n",
        "Baskets of May\n\n",
        "```csv\n",
    ],
)
def test_what_stands_above_baskets_is_no_item(top):
    content = top + "milk,tea,\nmilk,jam,egg\n```\n"
    assert documents(content, delimiter=",") == [["milk", "tea"], ["milk", "jam", "egg"]]
    first = top.count("\n") + 1
    assert keys_of(source(content, delimiter=",")) == [first, first + 1]


@pytest.mark.parametrize(
    "content",
    [
        "who,what,when\n5,85A,1291191960\n5,71,1291191960\n",
        "Kunde,Ware\nann,tea\nbob,tea\nann,jam\n",
        "V1,V2,V3\ntea,jam,egg\nnut,egg\n",
    ],
)
def test_a_table_with_headings_is_not_taken_for_baskets(content):
    with pytest.raises(DataError, match=r"`header` or `no_header`"):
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
        "#cats,#dogs\nNASA,null,None\n",
        "A1,B2\nA17,C3\n",
        "date,fig\nnut,egg\n",
    ],
)
def test_baskets_that_only_resemble_headings_or_notes_stay(content):
    rows = [line.split(",") if line else [] for line in content.splitlines()]
    assert documents(content, delimiter=",") == rows


@pytest.mark.parametrize("top", ["# x,y\n", "# Exported: today, by ann\nx,y\n"])
def test_the_header_of_baskets_may_be_a_comment_or_stand_below_one(top):
    assert documents(top + "a,b\nc,a\n", delimiter=",", header=True) == [["a", "b"], ["c", "a"]]


def test_a_bare_na_is_in_doubt_and_quotes_keep_any_name(caplog):
    with pytest.raises(DataError, match=r"line 2: 'NA' .*`nulls` NA"):
        documents('a,"b"\na,NA,"NA"\n', delimiter=",")
    assert documents("a,b,NULL\na,NA,\n", delimiter=",", nulls="NA") == [["a", "b", "NULL"], ["a"]]
    content = '"# Selfie",a,NULL\n# Selfie,b\n"NA","NULL",a\n'
    assert documents(content, delimiter=",") == [["# Selfie", "a"], ["NA", "NULL", "a"]]
    assert "skipped '# Selfie,b' as comments" in caplog.text
