"""Quality on a scale that does not saturate: how well true similarities are recovered."""

import threading
from functools import cache

import numpy as np
import pytest

import wv_cli
from wv_cli.models.word2vec import Word2vec

WORDS, NEIGHBOURS = 2000, 20


@cache
def latent_corpus():
    """Each sentence has a direction, and draws Zipfian words that lie near it."""
    random = np.random.default_rng(0)
    truth = random.normal(size=(WORDS, 8))
    truth /= np.linalg.norm(truth, axis=1, keepdims=True)
    chances = np.exp(2.5 * random.normal(size=(6000, 8)) @ truth.T) / (np.arange(WORDS) + 30)
    chances /= chances.sum(axis=1, keepdims=True)
    return truth, [random.choice(WORDS, 25, p=row).tolist() for row in chances]


def recall(**settings):
    """The share of each word's true nearest neighbours that training finds; 0.01 by chance."""
    truth, sentences = latent_corpus()
    vectors = wv_cli.train(sentences, **{"size": 24, "min_count": 1, "threads": 1} | settings)
    learned = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    true = truth[list(map(int, vectors.words))]
    nearest = [np.argsort(-rows @ rows.T)[:, 1 : NEIGHBOURS + 1] for rows in (true, learned)]
    return np.mean([len(set(a) & set(b)) for a, b in zip(*nearest, strict=True)]) / NEIGHBOURS


FLOORS = [
    ({}, 0.37),
    ({"model": "cbow"}, 0.28),
    ({"hs": True, "negative": 0}, 0.46),
]


@pytest.mark.parametrize(("settings", "floor"), FLOORS, ids=str)
def test_the_floor_tells_full_training_from_one_epoch_less(settings, floor):
    assert recall(**settings, epochs=2) < floor < recall(**settings, epochs=3)


@pytest.mark.parametrize(("settings", "floor"), FLOORS, ids=str)
def test_32_threads_reach_the_floor(monkeypatch, settings, floor):
    """On few cores they take turns."""
    learn, all_at_work, workers = Word2vec.learn, threading.Barrier(32, timeout=120), set()

    def learn_together(*arguments):
        thread = threading.current_thread()
        if thread is not threading.main_thread() and len(workers) < 32:
            workers.add(thread)
            all_at_work.wait()
        return learn(*arguments)

    monkeypatch.setattr(Word2vec, "learn", learn_together)
    assert recall(**settings, epochs=3, threads=32) > floor
    assert len(workers) == 32
