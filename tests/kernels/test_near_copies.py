"""Signatures against the Jaccard similarity of plain sets, and leaders against a plain loop."""

import random

import numpy as np
import pytest

from wv_cli.corpus.near_copies import Leaders, NearSignatures
from wv_cli.text.word_table import WordTable


def signatures(texts):
    ids = (tokens := WordTable()).count("".join(f"{text}\n" for text in texts * 2).encode(), b" \n")
    return NearSignatures(tokens)(ids)[: len(texts)]


def distance(first, second):
    return sum((int(a) ^ int(b)).bit_count() for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("shared", [0, 10, 25, 40])
def test_bits_differ_as_the_sets_of_words_do(shared):
    rng, texts = random.Random(shared), []
    for _ in range(100):
        words = ["".join(rng.choices("abcdefgé", k=9)) for _ in range(80 - shared)]
        texts += [" ".join(words[:40]), " ".join(words[-40:])]
    found = signatures(texts)
    mean = np.mean(list(map(distance, found[::2], found[1::2])))
    assert mean == pytest.approx(64 * (1 - shared / (80 - shared)), abs=2)


def test_numbers_count_only_where_they_are_most_of_a_text():
    pairs = [("my card is lost #12", "My CARD is lost! a7f"), ("工单12号丢了", "工单345号丢了")]
    found = signatures([*pairs[0], *pairs[1], "i1 i2 i3", "i4 i5 i6"])
    same, unspaced, ids = map(distance, found[::2], found[1::2])
    assert same == unspaced == 0 and ids > 40


def test_a_text_follows_its_nearest_leader():
    rng = np.random.default_rng(1)
    bits = rng.random((30, 128)).repeat(10, axis=0) < 0.5
    bits ^= rng.random(bits.shape) < 0.08
    texts, expected = np.packbits(rng.permutation(bits), axis=1).view(np.uint64), []
    for text in texts:
        if len(expected) < 50 and all(distance(text, each) > 20 for each in expected):
            expected.append(text)
    distances = np.array([[distance(text, each) for each in expected] for text in texts])
    groups = np.where(distances.min(axis=1) <= 20, distances.argmin(axis=1), -1)
    assert (leaders := Leaders(texts, 50)).groups(texts).tolist() == groups.tolist()
    assert np.array_equal(texts[leaders.places(texts)], expected) and -1 in groups
