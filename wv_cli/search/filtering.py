"""Keeping the texts that have some labels, and lack others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import OptionError
from wv_cli.search.labels import Labeller
from wv_cli.vectors.rows import Floats


class LabelFilter:
    """It passes the texts that have a label to `keep`, if any is named, and none to `drop`.

    A text has its best label or, with a threshold, all that reach it.
    """

    def __init__(
        self, labeller: Labeller, keep: Sequence[str], drop: Sequence[str], threshold: float | None
    ) -> None:
        self._wanted, self._unwanted = (list(map(labeller.number, own)) for own in (keep, drop))
        self._threshold, self._least_best = threshold, labeller.least_best
        if both := set(self._wanted) & set(self._unwanted):
            raise OptionError(f"'{labeller.labels[min(both)]}' is named by both `keep` and `drop`")

    def _has(self, labels: list[int], found: Floats) -> NDArray[np.bool_]:
        if self._threshold is None:
            is_best = (found.argmax(axis=1)[:, None] == labels).any(axis=1)
            return np.asarray(is_best & (found.max(axis=1) >= self._least_best))
        return np.asarray((found[:, labels] >= self._threshold).any(axis=1))

    def passes(self, found: Floats) -> NDArray[np.bool_]:
        """`found` holds the probabilities, as (texts, labels)."""
        is_passed = self._has(self._wanted, found) if self._wanted else np.ones(len(found), bool)
        return is_passed & ~self._has(self._unwanted, found) if self._unwanted else is_passed
