"""Whether words stand in order of spelling, where a file usually has them by frequency."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SAMPLED = 200  # only the first: further down, words of equal counts are often sorted
_IN_ORDER = 0.95  # which leaves room for `</s>` in front, and for other rules of sorting
_FEWEST_DESCENDING = 8  # "the of and" descend by chance


def rows_to_read(top: int) -> int:
    """Return enough rows to show the order of the first `top` words, and that more follow."""
    return min(max(top + 1, _SAMPLED), 2**31)


def _letters(word: str) -> str:
    """Return the word as a locale sorts it: without case, accents and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", word))).casefold()


def _as_number(word: str) -> tuple[int, str]:
    return len(word), word


def _longest_rise(keys: Iterable[Any]) -> int:
    """Return how many keys are left if the fewest are taken out that leave the others in order."""
    ends: list[Any] = []
    for key in keys:
        at = bisect_right(ends, key)
        ends[at : at + 1] = [key]
    return len(ends)


def _are_named_by_place(words: list[str]) -> bool:
    """Names such as w0, w1 and w2 follow from their order, and not the other way round."""
    if not (first := re.fullmatch(r"(\D+)0*([01])", words[0])):
        return False
    named = enumerate(words, int(first[2]))
    return all(word.removeprefix(first[1]).lstrip("0") == str(at or "") for at, word in named)


def is_sorted(words: Sequence[str]) -> bool:
    """Two words are always in some order, so it takes three."""
    if len(sample := list(words[:_SAMPLED])) < 3 or _are_named_by_place(sample):
        return False
    rules: list[Callable[[str], Any]] = [str, str.casefold, _letters]
    if sum(map(str.isdecimal, sample)) >= _IN_ORDER * len(sample):
        rules.append(_as_number)
    orders = [sample, sample[::-1]] if len(sample) >= _FEWEST_DESCENDING else [sample]
    return any(
        2 * len(set(keys)) > len(keys) and _longest_rise(keys) >= _IN_ORDER * len(keys)
        for keys in (list(map(rule, order)) for order in orders for rule in rules)
    )


def stand_in_counts(words: int) -> NDArray[np.int64]:
    """Make up counts for a program that needs them. gensim makes the same, to keep the order."""
    return np.arange(words, 0, -1)


def are_stand_ins(counts: NDArray[np.int64]) -> bool:
    return np.array_equal(counts, stand_in_counts(len(counts)))
