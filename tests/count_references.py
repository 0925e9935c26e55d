"""Slow, obvious versions of the count models, and two tables from Jurafsky and Martin's book."""

from collections import Counter
from pathlib import Path

import numpy as np

FRUIT_WORDS = ["cherry", "strawberry", "digital", "information"]
FRUIT_CONTEXTS = ["computer", "data", "result", "pie", "sugar"]
FRUIT_COUNTS = np.array(
    [[2, 8, 9, 442, 25], [0, 0, 1, 60, 19], [1670, 1683, 85, 5, 4], [3325, 3982, 378, 5, 13]]
)
PLAYS = ["as-you-like-it", "twelfth-night", "julius-caesar", "henry-v"]
PLAY_COUNTS = {
    "battle": [1, 0, 7, 13],
    "good": [114, 80, 62, 89],
    "fool": [36, 58, 1, 4],
    "wit": [20, 15, 2, 3],
}


def write_fruit_table(path="fruit.tsv"):
    rows = (
        f"{word}\t{context}\t{count}\n"
        for word, counts in zip(FRUIT_WORDS, FRUIT_COUNTS, strict=True)
        for context, count in zip(FRUIT_CONTEXTS, counts, strict=True)
    )
    Path(path).write_text("".join(rows))
    return path


def random_sentences(words, sentences, longest=12, seed=0):
    """Zipf-like text in which a sentence keeps to one of four topics; some sentences are empty."""
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(1, words // 4 + 1)
    return [
        [
            f"t{topic}w{rank}"
            for rank in random.choice(len(chances), size, p=chances / chances.sum())
        ]
        for topic, size in random.integers((4, longest + 1), size=(sentences, 2))
    ]


def write_sentences(sentences, path="corpus.txt"):
    Path(path).write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return path


def cooccurrences(sentences, window, harmonic=False):
    counts = Counter()
    for sentence in sentences:
        for i, word in enumerate(sentence):
            for j in range(max(i - window, 0), min(i + window + 1, len(sentence))):
                if j != i:
                    counts[word, sentence[j]] += 1 / abs(i - j) if harmonic else 1
    return dict(counts)


def as_table(counts, words):
    place = {word: row for row, word in enumerate(words)}
    table = np.zeros((len(words), len(words)))
    for (word, context), count in counts.items():
        table[place[word], place[context]] = count
    return table


def pmi(table, smoothing=1.0, shift=1.0):
    """-inf or NaN where the count is 0."""
    joint, contexts = table / table.sum(), table.sum(axis=0) ** smoothing
    with np.errstate(all="ignore"):
        return np.log2(joint / np.outer(joint.sum(axis=1), contexts / contexts.sum()) / shift)


def ppmi(table, smoothing=1.0, shift=1.0):
    return np.fmax(pmi(table, smoothing, shift), 0)


def pairwise_cosines(rows):
    """In the order 1-2, 1-3, ..., 2-3, ..."""
    rows = np.asarray(rows, np.float64)
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return (unit @ unit.T)[np.triu_indices(len(rows), 1)]
