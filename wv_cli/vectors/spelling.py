"""Close spellings of an unknown word, quickly even among millions.

Each word gets a 64-bit sketch of its letters and letter pairs. Comparing sketches leaves a few
candidates, and only those go through difflib.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

_CANDIDATES = 200
_LEAST_LIKENESS = 0.7
_LONGEST_COMPARED = 200  # difflib is quadratic
_WORDS_PER_BLOCK = 20_000


def _sketches(words: Sequence[str]) -> NDArray[np.uint64]:
    text = "\n" + "\n".join(words).lower()
    if text.count("\n") != len(words):
        return _sketches([word.replace("\n", " ") for word in words])
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    pairs = (letters * np.uint32(31) + np.append(letters[1:], letters[:1])) * np.uint32(0x9E3779B1)
    starts = np.flatnonzero(letters == ord("\n"))
    low, high = (
        np.bitwise_or.reduceat(np.uint32(1) << bit, starts) for bit in (letters & 31, pairs >> 27)
    )
    sketches: NDArray[np.uint64] = high.astype(np.uint64) << np.uint64(32) | low
    return sketches


class Spellings:
    def __init__(self, words: Sequence[str]) -> None:
        blocks = (
            words[at : at + _WORDS_PER_BLOCK] for at in range(0, len(words), _WORDS_PER_BLOCK)
        )
        self._words, self._lengths = words, np.fromiter(map(len, words), np.int32, len(words))
        self._sketches = np.concatenate([np.zeros(0, np.uint64), *map(_sketches, blocks)])

    def close_to(self, word: str, count: int = 3) -> list[str]:
        """Return the most similar spellings, ignoring case; among equals, the most frequent."""
        if not len(self._words) or len(word) > _LONGEST_COMPARED:
            return []
        gaps = np.bitwise_count(self._sketches ^ _sketches([word])) + np.abs(
            self._lengths - len(word)
        )
        rows = np.argsort(np.minimum(gaps, 255).astype(np.uint8), kind="stable")[:_CANDIDATES]
        matcher = SequenceMatcher(b=word.lower())
        close = []
        for row in rows.tolist():
            matcher.set_seq1(candidate := self._words[row].lower())
            if matcher.real_quick_ratio() < _LEAST_LIKENESS:
                continue
            # Swapped letters cost a short word too much in `ratio` alone: "teh" against "the".
            likeness = (matcher.ratio() + matcher.quick_ratio()) / 2
            if likeness >= _LEAST_LIKENESS or (len(candidate) == len(word) == 3 and likeness > 0.6):
                close.append((-likeness, row))
        return [self._words[row] for _, row in sorted(close)[:count]]
