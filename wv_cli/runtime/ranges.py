"""Places in an array that holds runs of unequal length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.intp]:
    """Return these runs of numbers, end to end."""
    shifts: NDArray[np.intp] = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return np.arange(len(shifts)) + shifts
