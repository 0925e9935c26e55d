import numpy as np
import pytest

from wv_cli.corpus.sources.token_lists import TokenLists
from wv_cli.models.cbow import Cbow
from wv_cli.models.hot_rows import boosted_rates, hot_boost, hot_words
from wv_cli.models.learner import Chunk, new_tables
from wv_cli.models.skipgram import SkipGram
from wv_cli.runtime.workers import Ranks
from wv_cli.training.run import Run


def test_only_leading_words_with_steps_to_spare_are_hot():
    steps = np.array([1e6, 1e5, 1e4, 10, 1e6] + [1] * 1000)
    assert [hot_words(steps, writers, hot_boost(writers)) for writers in (1, 2, 16, 128, 1024)] == [
        0,
        3,
        3,
        2,
        1,
    ]
    assert [hot_words(np.full(words, 1e9), 2, 1) for words in (60, 2000, 10**5)] == [0, 31, 256]


def test_only_hot_rows_learn_faster_and_frozen_ones_stay_frozen():
    assert boosted_rates(np.float32([0, 0.25, 1, 3, 1]), 4, 4).tolist() == [0, 1, 2, 3, 1]
    assert boosted_rates(np.float32([0.25]), 2, 4).tolist() == [1, 1, 0.25]


@pytest.mark.parametrize("model", [SkipGram, Cbow])
@pytest.mark.parametrize("more", [{}, {"hs": True}, {"subwords": True}], ids=str)
def test_writers_that_all_start_from_the_same_rows_still_learn(model, more):
    """The worst order: every copy is taken before any is given back."""
    random, writers = np.random.default_rng(0), 16
    lines = [[f"{topic}w{n}" for n in random.integers(10, size=10)] for topic in "abcd" * 400]
    run = Run({"size": 16, "sample": 0.0, "threads": writers, **more}, Ranks())
    learner = model(run.read(TokenLists(lines, run.settings)), run.settings)
    tables = new_tables(learner.shapes)
    learner.initialise(tables)
    all_writers = [learner.new_writer(tables, 40, writers) for _ in range(writers)]
    for round in range(6):
        for writer in all_writers:
            writer.hot_rows.take()
        for number, writer in enumerate(all_writers):
            learner.learn_on(writer, Chunk(0, 8000, 100 * round + number, 0.025, 0.025))
            writer.hot_rows.give_back()
    untrained = learner.diverged_loss / 10
    assert learner.learn(tables, Chunk(0, 8000, 1, 0.0, 0.0)).mean_loss < 0.7 * untrained
