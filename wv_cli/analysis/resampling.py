"""Seeded random draws, and percentile intervals from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import OptionError

Floats = NDArray[np.float64]

_CELLS_PER_BATCH = 1 << 20


@dataclass(frozen=True)
class Resampling:
    count: int
    confidence: float
    seed: int

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise OptionError(
                f"`confidence` must lie between 0 and 1, such as 0.95, not {self.confidence}"
            )

    def batches(self, width: int) -> Iterator[tuple[np.random.Generator, int]]:
        """Yield the generator and sizes that add up to `count`. Every model gets the same draws."""
        generator = np.random.default_rng(self.seed)
        step = max(_CELLS_PER_BATCH // width, 1)
        for done in range(0, self.count, step):
            yield generator, min(step, self.count - done)

    def interval(self, estimates: list[Floats]) -> tuple[float, float]:
        tail = (1 - self.confidence) / 2
        low, high = np.quantile(np.concatenate(estimates), [tail, 1 - tail])
        return float(low), float(high)
