"""Blocks must give pairs and negatives the weights that word2vec's windows give on average.

With one-hot word vectors that stand still and contexts near zero, a context row gains, for each
word, half of the rate times (its pairs with that word - its times as that word's negative).
"""

from itertools import pairwise

import numpy as np
import pytest
import reference
from samples import encoded

from wv_cli.corpus.windows import Stretch
from wv_cli.models.blocks import BlockCutter
from wv_cli.models.learner import Chunk, new_tables
from wv_cli.models.skipgram import SkipGram
from wv_cli.settings.training import Settings

RATE, EPOCHS = 1e-8, 3000


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize(("window", "negative"), [(1, 1), (3, 13), (5, 5), (6, 2), (14, 5)])
def test_pairs_and_negatives_have_the_expected_weights(window, negative, fixed):
    sentences = [list(range(20)), [20], [0, 1, 0], [0, 21], [0, 0, 0, 22, 1, 2, 3]]
    corpus = encoded(sentences)
    row = {int(word): place for place, word in enumerate(corpus.vocabulary.words)}
    pairs = np.zeros((len(row), len(row)))
    for sentence in sentences:
        for (i, word), (j, target) in (
            (a, b) for a in enumerate(sentence) for b in enumerate(sentence)
        ):
            pairs[row[target], row[word]] += reference.window_chance(abs(i - j), window, fixed)
    noise = corpus.vocabulary.counts**0.75 / (corpus.vocabulary.counts**0.75).sum()
    as_negative = negative * noise[:, None] * (pairs.sum(axis=0) - pairs)  # never its own

    options = {"window": window, "fixed_window": fixed, "negative": negative, "sample": 0.0}
    learner = SkipGram(corpus, Settings(size=len(row), threads=1, **options))
    learner.rates = {"w": np.float32([0]), "c": np.float32([1])}
    tables = new_tables(learner.shapes)
    tables["w"][:] = np.eye(len(row))
    for key in range(EPOCHS):
        for start, stop in pairwise([0, 9, 22, len(corpus)]):  # no pair is lost at a chunk's edge
            learner.learn(tables, Chunk(start, stop, key, RATE, RATE))

    found, expected = tables["c"] * 2 / RATE / EPOCHS, pairs - as_negative
    assert np.abs(expected).max() > 1
    assert (np.abs(found - expected) <= 0.05 + 0.12 * (pairs + as_negative)).all()
    for axis in (0, 1):
        scale = (pairs + as_negative).sum(axis)
        assert (np.abs((found - expected).sum(axis)) <= (0.04, 0.08)[axis] * scale + 0.05).all()


@pytest.mark.parametrize("length", range(1, 14))
def test_a_kernel_can_look_two_groups_past_any_tile(length):
    words = np.zeros(length, np.int32)
    blocks = BlockCutter(40, fixed=True).cut(Stretch(words, words, slice(0, length)), 0)
    assert blocks.tiles.max() + 18 <= len(blocks.words)


@pytest.mark.parametrize("length", [600, 606])
def test_alternating_tiles_are_the_same_ones_and_neighbours_lie_far_apart(length):
    words, cutter = np.zeros(length, np.int32), BlockCutter(5, fixed=False)
    plain = cutter.cut(stretch := Stretch(words, words, slice(0, length)), 0).tiles
    cutter.alternates = True
    tiles = cutter.cut(stretch, 0).tiles
    assert sorted(tiles.tolist()) == plain.tolist()
    assert np.abs(np.diff(tiles[:, 0])).min() > 250
