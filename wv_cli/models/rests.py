"""The busiest nodes of the Huffman tree rest in some tiles: they move only the inputs.

They have far more steps than they need, and a step is a third of a column's work. A row that is
only read is also not taken from other cores' caches.
"""

import numpy as np
from numpy.typing import NDArray

NO_RESTS = np.zeros(1, np.int32)
_FEWEST_STEPS = 10_000  # that a row still takes in a run
_LEAST_CHANCE = 1 / 16
_MOST_ROWS, _MOST_SHARE = 4096, 1 / 16
# Each turn of a cycle has one of these. They are in the order of reversed bits, so evenly spread.
_LEVELS = np.array([int(f"{turn:06b}"[::-1], 2) + 0.5 for turn in range(64)]) / 64


def rests(steps: NDArray[np.float64]) -> NDArray[np.int32]:
    """Return how many of the first rows rest in each turn, given each row's steps in the run.

    They rest so often that they take about as many steps as the first that never does.
    """
    busiest = np.minimum.accumulate(steps[: min(_MOST_ROWS, int(len(steps) * _MOST_SHARE)) + 1])
    chances = max(busiest[-1], _FEWEST_STEPS) / np.maximum(busiest, 1)
    resting: NDArray[np.intp] = np.searchsorted(chances.clip(min=_LEAST_CHANCE), _LEVELS)
    return resting.astype(np.int32)
