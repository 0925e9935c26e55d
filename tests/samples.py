"""Small corpora for tests."""

from functools import partial

import numpy as np

from wv_cli.text.blocks import text_of_token_lists
from wv_cli.text.corpus import read_corpus
from wv_cli.text.options import TextOptions
from wv_cli.text.vocabulary import choose_vocabulary

TOPICS, WORDS_PER_TOPIC = 8, 12


def encoded(sentences, min_count=1):
    choose = partial(choose_vocabulary, min_count=min_count, max_vocab=None)
    return read_corpus(text_of_token_lists(sentences), TextOptions(), choose)


def topic_sentences(count=3000, seed=0):
    """Each sentence draws from one topic, so a word's true neighbours share its first letter."""
    random = np.random.default_rng(seed)
    return [
        [f"{chr(97 + topic)}{word}" for word in random.integers(WORDS_PER_TOPIC, size=10)]
        for topic in random.integers(TOPICS, size=count)
    ]


def as_text(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def topic_purity(vectors):
    """The share of each word's nearest neighbours that are of its topic; 0.12 by chance."""
    rows = [row for row, word in enumerate(vectors.words) if word != "</s>"]
    unit = np.array(vectors.matrix, float)[rows]
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    topics = np.array([vectors.words[row][0] for row in rows])
    nearest = np.argsort(-unit @ unit.T, axis=1)[:, 1:WORDS_PER_TOPIC]
    return (topics[nearest] == topics[:, None]).mean()
