"""A rate and a weight decay for each row, by how often it is trained.

Rare words get few steps, so each should count, and busy rows need calm.
"""

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.rows import Floats

MOST_BOOST = 3.0
ONE_RATE = np.ones(1, np.float32)
_POWER = 0.3
_FEWEST_USUAL_STEPS = 400  # in a run so short that even its usual word has fewer, all rows gain
_USES_AT_PLAIN_DECAY = 50  # in an epoch


def _shortened(rates: NDArray[np.float64]) -> Floats:
    return rates[: np.flatnonzero(rates != rates[-1]).max(initial=-1) + 2].astype(np.float32)


def for_all_rows(rates: Floats, rows: int) -> Floats:
    """Repeat the last rate, which serves all later rows, until each row has its own."""
    return np.pad(rates, (0, rows - len(rates)), "edge")


def row_rates(steps: NDArray[np.float64], most: float = MOST_BOOST) -> Floats:
    """Factors of the learning rate, given how often each row is trained in the run.

    The last one serves all later rows. They go by the usual token's word, so that `alpha` means
    the same for a corpus of any size.
    """
    steps = np.maximum(steps, 1)
    usual = max(np.exp(np.average(np.log(steps), weights=steps)) / 2, _FEWEST_USUAL_STEPS)
    return _shortened(np.minimum((usual / steps) ** _POWER, most))


def context_rates(steps: NDArray[np.float64], width: int) -> Floats:
    """For CBOW. A word such as PAD fills much of a context, and gets a step for each place."""
    return _shortened(1 / np.maximum(width * steps / max(steps.sum(), 1), 1))


def weight_decays(uses: NDArray[np.float64], weight_decay: float) -> Floats:
    """Return λ in each row's penalty λ‖row‖²/2, given how often it is trained in an epoch.

    What a row learns from n uses grows as n, and what it learns by chance as √n. A penalty of √n
    therefore holds back chance alike in all rows, and leaves alone a row that is never trained.
    """
    return (weight_decay * np.sqrt(uses / _USES_AT_PLAIN_DECAY)).astype(np.float32)
