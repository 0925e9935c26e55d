"""The multiply-adds that the job asks for, and how many these cores can do in a second."""

import random
import timeit
from collections import Counter
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.bench import EPOCHS, MIN_COUNT, NEGATIVE, SAMPLE, SIZE, WINDOW


def pairs_per_epoch(corpus: Path, sample: float = SAMPLE) -> float:
    """Subsample once, as word2vec does, and take the expectation over the window's radius."""
    with corpus.open("rb") as lines:
        counts = Counter(word for line in lines for word in line.split())
    kept = {word: count for word, count in counts.items() if count >= MIN_COUNT}
    threshold = sample * sum(kept.values())
    chance = {word: (threshold / count) ** 0.5 + threshold / count for word, count in kept.items()}
    draw = random.Random(0).random
    with corpus.open("rb") as lines:
        lengths = Counter(sum(draw() < chance.get(w, 0) for w in line.split()) for line in lines)
    return sum(
        lines_that_long * 2 * max(length - distance, 0) * (WINDOW - distance + 1) / WINDOW
        for length, lines_that_long in lengths.items()
        for distance in range(1, WINDOW + 1)
    )


def nominal_multiply_adds(corpus: Path) -> float:
    """Per pair and output row: one dot product and two updates."""
    return EPOCHS * pairs_per_epoch(corpus) * 3 * SIZE * (1 + NEGATIVE)


def peak_multiply_adds(threads: int, side: int = 3072) -> float:
    """The best rate of a large float32 matrix product in NumPy's BLAS."""
    left, right, product = np.random.default_rng(0).random((3, side, side), np.float32)
    with threadpool_limits(threads):
        times = timeit.repeat(lambda: np.matmul(left, right, out=product), number=1, repeat=5)
    return side**3 / min(times)
