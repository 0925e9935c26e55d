from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from samples import encoded

from wv_cli.corpus.windows import WindowReader, pairs_in

SENTENCES = st.lists(st.lists(st.sampled_from("abcde"), max_size=30), max_size=8).filter(any)


def pairs_by_chunks(corpus, reader, edges):
    words = corpus.vocabulary.words
    chunks = [pairs_in(reader.read(start, stop, key=5)) for start, stop in pairwise(edges)]
    return [(words[a], words[b]) for chunk in chunks for a, b in zip(*chunk, strict=True)]


@given(SENTENCES, st.integers(1, 8), st.integers(1, 20))
def test_chunks_of_any_size_give_each_pair_once(sentences, window, size):
    corpus = encoded(sentences)
    edges = [*range(0, len(corpus), size), len(corpus)]
    found = pairs_by_chunks(corpus, WindowReader(corpus, window), edges)
    assert found == reference.window_pairs(sentences, window)


def test_a_chunk_edge_loses_no_pair_however_hard_the_subsampling():
    corpus = encoded([np.random.default_rng(0).integers(4, size=40_000).tolist()])
    reader = WindowReader(corpus, 5, sample=1e-5)
    whole = pairs_by_chunks(corpus, reader, [0, 40_000])
    assert 1000 < len(whole) < 4000
    assert pairs_by_chunks(corpus, reader, range(0, 40_001, 100)) == whole


def test_subsampling_keeps_the_stated_share_and_differs_by_key():
    corpus = encoded([["often", *map(str, range(i, i + 99))] for i in range(4000)])
    reader = WindowReader(corpus, 1, sample=1e-3)
    first, second = (reader.read(0, len(corpus), key).words for key in (1, 2))
    assert (first == 0).sum() / 4000 == pytest.approx(0.4162, abs=0.02)
    assert not np.array_equal(first, second)


def test_a_dynamic_window_weights_pairs_by_nearness():
    corpus = encoded([range(60_000)])
    targets, contexts = pairs_in(WindowReader(corpus, 4, fixed=False).read(0, 60_000, 1))
    seen = Counter((contexts - targets).tolist())
    assert set(seen) == {-4, -3, -2, -1, 1, 2, 3, 4}
    for distance, count in seen.items():
        assert count / 60_000 == pytest.approx((5 - abs(distance)) / 4, abs=0.015)
