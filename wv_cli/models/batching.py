"""How many pairs one step may take together.

A step moves an output row by the sum over its pairs, all from the old values, so a large one
overshoots where the same pairs in turn would not. That takes a high rate or a wide window,
and comes sooner in a small vocabulary, where rows repeat within a step and resemble each other.
"""

from wv_cli.kernels.objectives import GROUP
from wv_cli.kernels.tile import MOST_INPUTS

_SMALL_VOCABULARY = 1000
_SAFE_LOAD, _SAFE_LOAD_IF_SMALL = 1.3, 0.5  # rate x pairs; the defaults come to 0.45


def batch_limits(inputs_per_centre: int, negative: int, words: int, rate: float) -> tuple[int, int]:
    """The centres that share negatives, and the most input rows in a tile."""
    pairs = min(inputs_per_centre, MOST_INPUTS)
    safe = _SAFE_LOAD
    if words < _SMALL_VOCABULARY:  # many negatives are then the same few rows
        safe = _SAFE_LOAD_IF_SMALL * min(1, 5 / max(negative, 1))
    if rate * GROUP * pairs <= safe:
        return GROUP, MOST_INPUTS
    return 1, min(max(int(safe / rate), 2), MOST_INPUTS)
