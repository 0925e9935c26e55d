"""A word that is trimmed from a model is nowhere in its file."""

from pathlib import Path

import numpy as np
import pytest
from vector_samples import put, random_vectors

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.formats.writing import save
from wv_cli.vectors.model import Model
from wv_cli.vectors.transforms import with_role
from wv_cli.vectors.trimming import subset

ROWS = random_vectors(5, 3)[1]


@pytest.mark.parametrize("option", [("--top", 3), ("--words", "list.txt")])
def test_phrases_go_with_their_words(wv, option):
    joins = [[["alice", "smith"], ["new", "york"]], [["new_york", "times"], ["dr", "alice_smith"]]]
    words = ["the", "new_york_times", "smith", "alice_smith", "dr_alice_smith"]
    save(Model(words, ROWS, settings={"joins": joins}), "m.safetensors")
    put("list.txt", "\n".join(words[:3]))
    wv("export", "m.safetensors", *option, "-o", "t.safetensors")
    assert b"alice" not in Path("t.safetensors").read_bytes()
    assert np.array_equal(wv_cli.load("t.safetensors").embed("new york times"), ROWS[1])


def test_contexts_go_with_their_words():
    contexts = ["alice", "the/det", "nsubj_alice", "malice", "the"]
    model = Model(["the", "7", "alice"], ROWS[:3], None, ROWS, contexts)
    trimmed = subset(model, np.arange(2))
    assert trimmed.c_words == ["the/det", "malice", "the"]
    assert np.array_equal(trimmed.c, ROWS[[1, 3, 4]])
    trimmed = subset(with_role(model, "c", "m"), np.array([1, 4]))
    assert (trimmed.w_words, trimmed.words) == (["the", "7"], ["the/det", "the"])
    assert subset(Model(model.words, ROWS[:3], None, ROWS[:1], ["alice"]), np.arange(2)).c is None


@pytest.mark.parametrize("format", ["model", "fasttext"])
def test_ngrams_go_with_the_only_word_that_had_them(wv, format):
    text = [["walked", "talked", "walks", "walked", "talked", "walks", "zyzzyva"]] * 200
    whole = wv_cli.train(text, subwords=True, size=4, buckets=50_000, sample=0, threads=1)
    whole.save("m", format)
    wv("export", "m", "--top", 3, "--format", format, "-o", "t")
    trimmed = wv_cli.load("t")
    np.testing.assert_allclose(trimmed["talks"], whole["talks"], atol=1e-6)
    np.testing.assert_allclose(trimmed.matrix, whole.matrix[:3], atol=1e-5)
    assert not model_of(trimmed).ngrams.means(["zyzzyva"])[0].any()
