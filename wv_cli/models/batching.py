"""How many pairs one step may take together.

A step moves an output row by the sum over its pairs, all from the old values, so a large one
overshoots where the same pairs in turn would not. That takes a high rate or a wide window,
and comes sooner where rows repeat within a step: in a small vocabulary, or one that a word rules.
"""

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.windows import kept_counts
from wv_cli.kernels.objectives import GROUP
from wv_cli.kernels.tile import MOST_INPUTS
from wv_cli.settings.training import Settings

_SMALL_VOCABULARY = 1000
_SHORT_RUN = 5_000_000  # words in the first five epochs; the smallest tiles cost it under a second
_SAFE_WAITING_LOAD = 4  # rate x waiting steps x repeats; the defaults come to 0.35
_LONGEST_RUN = 256  # groups; running sums lose digits as they grow
_USUAL_TOP_SHARE = 0.1  # "the" has 0.06
_SAFE_LOAD, _SAFE_LOAD_IF_SMALL = 1.3, 0.5  # rate x pairs; the defaults come to 0.45


class Batching:
    def __init__(
        self, counts: NDArray[np.int64], settings: Settings, inputs_per_centre: int
    ) -> None:
        sample, negative = settings.sample, settings.negative
        # Where all words of a line are alike, as in sessions and walks, their summed step is too
        # large for the centre even when it is safe. Text gains from it.
        self._most_inputs = 4 if settings.fixed_window else MOST_INPUTS
        if counts.sum(dtype=float) * min(settings.epochs, 5) < _SHORT_RUN:
            self._most_inputs = 2
        self._pairs = min(inputs_per_centre, MOST_INPUTS)
        self._safe = _SAFE_LOAD
        if len(counts) < _SMALL_VOCABULARY:  # many negatives are then the same few rows
            self._safe = _SAFE_LOAD_IF_SMALL * min(1, 5 / max(negative, 1))
        # A word such as PAD is many of a tile's inputs, and each of them meets every output.
        kept = kept_counts(counts, sample)
        self._top_share = share = kept.max() / max(kept.sum(), 1)
        if share > _USUAL_TOP_SHARE:
            self._safe = min(self._safe, _SAFE_LOAD / (2 * share * (1 + max(negative, 5))))

    def limits(self, rate: float) -> tuple[int, int]:
        """The centres that share negatives, and the most input rows in a tile."""
        if rate * GROUP * self._pairs <= self._safe:
            return GROUP, self._most_inputs
        return 1, min(max(int(self._safe / rate), 2), self._most_inputs)

    def restart_every(self, rate: float, width: int) -> int:
        """Groups, as a power of two, after which rows get their steps though still in the window.

        Until then a word that stands in it several times learns the same thing each time.
        """
        safe_steps = _SAFE_WAITING_LOAD / max(rate * (1 + self._top_share * width), 1e-9)
        return (
            _LONGEST_RUN
            if width <= safe_steps
            else min(1 << max(int(safe_steps).bit_length() - 1, 0), _LONGEST_RUN)
        )
