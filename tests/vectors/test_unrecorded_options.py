"""What a file does not record, its words show: their case, their phrases and their order."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from vector_samples import binary, put, random_vectors

from wv_cli import Vectors, load
from wv_cli.api.vectors import model_of
from wv_cli.vectors.order import is_sorted

WORDS = ["the", "king", "rules", "new", "york", "new_york", "new_york_times", "los_angeles", "1_2"]
ROWS = random_vectors(len(WORDS), 4)[1]


def mean_of(words):
    return ROWS[[WORDS.index(word) for word in words.split()]].mean(axis=0)


def test_text_is_matched_as_the_words_are_spelled(wv):
    put("v.bin", binary(WORDS, ROWS))
    put("t.txt", "The King rules.\nthe New York Times, New York and Los Angeles 1 2\n")
    wanted = [mean_of("the king rules"), mean_of("the new_york_times new_york los_angeles")]
    assert_allclose(np.array(wv("embed", "v.bin", "t.txt").rows, float), wanted, atol=1e-5)
    assert_allclose(load("v.bin").embed("The King rules."), wanted[0], atol=1e-6)
    found = wv("search", "t.txt", "--lines", "--vectors", "v.bin", "--query", "Los Angeles", "-q")
    assert len(found.rows) == 2 and not found.err
    baskets = wv("embed", "v.bin", "--delimiter", ",", stdin="new,york\nNew York,king\n").rows
    wanted = [mean_of("new york"), mean_of("new_york king")]
    assert_allclose(np.array(baskets, float), wanted, atol=1e-5)


def test_queries_are_matched_as_the_words_are_spelled(wv):
    put("v.bin", binary(WORDS, ROWS))
    typed = wv(
        "similar", "v.bin", "-k", 2, stdin="King\nNew York\nthe Los Angeles\nking?\n", status=1
    )
    plain = wv("similar", "v.bin", "-k", 2, stdin="king\nnew_york\nthe los_angeles\n")
    assert [row[1:] for row in typed.rows] == [row[1:] for row in plain.rows]
    assert load("v.bin").index("New York") == WORDS.index("new_york")
    apart = wv("analogy", "v.bin", "-k", 1, stdin="the new york\n").rows
    assert apart[0][1] == load("v.bin").analogy("the", "new", "york")[0][0]


def test_capitals_punctuation_and_recorded_options_are_respected():
    cased = Vectors(["king", "Queen", "king."], ROWS[:3])
    assert "King" not in cased and np.array_equal(cased.embed("King king."), ROWS[2])
    recorded = Vectors(WORDS, ROWS, settings={"lowercase": False})
    assert_allclose(recorded.embed("new york rules."), mean_of("new york"), atol=1e-6)


@given(st.lists(st.lists(st.sampled_from("abcx"), max_size=9), min_size=1, max_size=4))
def test_phrases_are_joined_alike_in_bulk_and_in_one_string(lines):
    vectors = Vectors(["a", "b", "a_b", "b_c", "a_a_c", "c_a_b_c", "b_b"], ROWS[:7])
    for line, found in zip(lines, vectors.embed(lines), strict=True):
        known = [word for word in model_of(vectors).lookup.joined(line) if word in vectors]
        assert_allclose(found, vectors[known].mean(axis=0) if known else 0, atol=1e-6)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("aardvark cat the", True),
        ("Zebra apple cat", True),
        ("apple Cat école zebra", True),
        ("8 9 10 11", True),
        (" ".join(["the", *(f"a{n:03}" for n in range(50))]), True),
        ("a b", False),
        ("w0 w1 w2", False),
        ("the of and to a in", False),
    ],
)
def test_sorted_words_are_recognised(words, expected):
    assert is_sorted(words.split()) == expected


def test_rank_stands_for_frequency_only_if_the_words_are_not_sorted(wv):
    words = ["aardvark", "cat", "the"]
    Vectors(words, ROWS[:3]).save("v.bin")
    Vectors(words, ROWS[:3]).save("ft.bin", "fasttext")
    for command in (
        "embed v.bin --weight sif",
        "embed ft.bin --weight sif",
        "export v.bin --top 1 -o t.bin",
        "similar v.bin cat --top 2",
        "classic compute-accuracy v.bin 2",
    ):
        assert "are sorted" in wv(*command.split(), stdin="cat\n", status=1).err
    assert len(wv("similar", "v.bin", "cat", "--top", 3).rows) == 2
    Vectors(words, ROWS[:3], counts=np.array([1, 5, 9])).save("m.safetensors")
    wv("export", "m.safetensors", "--top", 2, "-o", "t.bin")
    assert load("t.bin").words == ["cat", "the"]
    Vectors([*words, "dog"], ROWS[:4]).save("v.bin")
    wv("export", "v.bin", "--top", 3, "-o", "t.bin")
