"""Where rank stands for frequency, sorted words go by their counts, or are refused."""

import numpy as np
import pytest
from analysis_files import svg_texts, write_lists
from vector_samples import put

from wv_cli import Vectors, load

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox"]
LISTS = ("--group-a", "a", "--group-b", "b", "--words", "x")


@pytest.fixture(autouse=True)
def files(wv):
    rows = np.random.default_rng(0).normal(size=(6, 2))
    Vectors(WORDS, rows).save("bare.bin")
    Vectors(WORDS, rows, counts=np.array([1, 2, 30, 90, 40, 50])).save("counted.safetensors")
    write_lists(a="dog", b="eel", x="ant fox")
    put("ratings", "dog eel 1\neel fox 2\ncat fox 3\nant bee 4\n")


@pytest.mark.parametrize(
    "rest",
    [("eval", "ratings"), ("bias", *LISTS), ("drift", "bare.bin"), ("plot", "-o", "p.svg")],
    ids=lambda rest: rest[0],
)
def test_without_counts_a_floor_is_refused(wv, rest):
    assert "these are sorted" in wv(rest[0], "bare.bin", *rest[1:], "--top", 4, status=1).err
    wv(rest[0], "bare.bin", *rest[1:], "--top", 6)


def test_with_counts_the_most_frequent_are_used(wv):
    model = ("counted.safetensors", "--top", 4)
    assert wv("eval", *model, "ratings").rows[0][4:] == ["3", "4"]
    assert [row[1] for row in wv("bias", *model, *LISTS).rows] == ["fox"]
    assert {row[0] for row in wv("drift", *model, model[0]).rows} == set(WORDS[2:])
    wv("plot", *model, "-o", "p.svg")
    assert set(svg_texts("p.svg")) & set(WORDS) == set(WORDS[2:])


def test_sorted_words_are_no_baseline_of_popularity(wv):
    put("held", "cat dog\n")
    assert [row[1] for row in wv("eval", "bare.bin", "held", "--next").rows] == ["all"]
    assert wv("eval", "counted.safetensors", "held", "--next", "-k", 1).rows[1][3] == "1.000000"


@pytest.mark.parametrize("name, format", [("u.safetensors", "model"), ("u.bin", "fasttext")])
def test_counts_decide_in_any_order(wv, name, format):
    words = [f"x{row * 7 % 300}" for row in range(300)]
    Vectors(words, np.ones((300, 2)), counts=np.arange(1, 301)).save(name, format=format)
    wv("export", name, "--top", 1, "-o", "top.txt")
    assert list(load("top.txt").words) == words[-1:]


def test_counts_of_only_some_words_leave_the_order_standing(wv):
    Vectors(["the", "a", "zebra"], np.eye(3), counts=np.array([1, 0, 5])).save("u.safetensors")
    wv("export", "u.safetensors", "--top", 1, "-o", "top.txt")
    assert list(load("top.txt").words) == ["the"]


def test_words_in_descending_order_are_sorted_too(wv):
    Vectors(list("zyxwvutsrq"), np.eye(10)).save("down.txt")
    assert "these are sorted" in wv("export", "down.txt", "--top", 2, "-o", "t.txt", status=1).err
    Vectors(["the", "of", "and"], np.eye(3)).save("few.txt")
    wv("export", "few.txt", "--top", 2, "-o", "top.txt")
    assert list(load("top.txt").words) == ["the", "of"]
