"""The large job's corpus: so many words that the tables are far larger than any cache."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TOKENS, WORDS, EXPONENT, WORDS_PER_LINE = 100_000_000, 2_000_000, 1.05, 25
SIZE = 300
FLAGS = ("--size", SIZE, "--epochs", 2, "--sample", 1e-3)
_LETTERS = 6  # enough for that many words
_TOKENS_PER_BLOCK = 1_000_000


def _spellings() -> NDArray[np.uint8]:
    """Return a row for each word: its rank in base 26 as letters, with zeros for padding."""
    ranks, rows = np.arange(1, WORDS + 1), np.zeros((WORDS, _LETTERS + 1), np.uint8)
    for place in range(_LETTERS):
        rows[:, place] = np.where(ranks > 0, ord("a") + (ranks - 1) % 26, 0)
        ranks = (ranks - 1).clip(min=0) // 26
    rows[:, -1] = ord(" ")
    return rows


@cache
def large_corpus(folder: Path, tokens: int = TOKENS) -> Path:
    """Write lines of words that are drawn independently by Zipf's law. It shows speed only."""
    random, spellings = np.random.default_rng(1), _spellings()
    cumulative = np.cumsum(np.arange(1, WORDS + 1) ** -EXPONENT)
    with (path := folder / f"large-{tokens}.txt").open("wb") as file:
        for done in range(0, tokens, _TOKENS_PER_BLOCK):
            draws = random.random(min(_TOKENS_PER_BLOCK, tokens - done)) * cumulative[-1]
            block = spellings[np.searchsorted(cumulative, draws)]
            block[WORDS_PER_LINE - 1 :: WORDS_PER_LINE, -1] = ord("\n")
            file.write(block[block != 0].tobytes())
    return path
