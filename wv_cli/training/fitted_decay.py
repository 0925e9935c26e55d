"""The weight decay that suits a corpus, for a user who gives none.

Vectors learn by heart what they meet again and again. Epochs repeat a short text, and the walks of
a graph repeat its edges even within one epoch. Each of the two adds a term.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.resolve import completed
from wv_cli.settings.training import Settings

_MOST_FOR_EPOCHS, _EPOCHS_FOR_THE_MOST, _EPOCH_POWER = 12.0, 60, 0.35
_UNEVENNESS_OF_LONG_TEXT = 5  # mean count / median count; catalogues and graphs have under 2
_MOST_NEGATIVES_RATIO = 3
_STUDY_FACTOR = 3

_MOST_FOR_REPEATS, _FOR_ROOT_OF_REPEATS = 36.0, 4.0
_REPEATS_OF_TEXT = 3.0  # text stays below this, even if only its frequent words are kept
_STEPS_TO_SETTLE = 500  # a row that has fewer is still growing, and decay only holds it back
_PROBED_WORDS = 256
_FEWEST_USES_TO_PROBE = 25  # rarer words have too few steps for their repeats to matter

_USUAL_PAIRS = Settings.window + 1  # for each token


def pair_repeats(data: Data, ranks: Ranks) -> float:
    """Return how often a word of middling frequency is followed by each of its successors."""
    counts = data.vocabulary.counts
    middle = int(np.count_nonzero(counts >= Settings.min_count)) // 2
    if counts[middle] < _FEWEST_USES_TO_PROBE:
        return 1.0
    first, distinct, total = max(middle - _PROBED_WORDS // 2, 0), np.zeros(0, np.int64), 0
    for ids in data.spool.blocks():
        words, following = np.maximum(ids, ~ids)[:-1], ids[1:]  # ~id opens a sentence
        places = np.flatnonzero((words >= first) & (words < first + _PROBED_WORDS))
        places = places[following[places] >= 0]
        pairs = words[places].astype(np.int64) << 32 | following[places]
        distinct, total = np.union1d(distinct, pairs), total + len(pairs)
    distinct = np.unique(np.concatenate(ranks.gather(distinct)))
    return max(sum(ranks.gather(total)) / max(len(distinct), 1), 1.0)


def _pairs_per_use(settings: Settings) -> int:
    if settings.pairs or settings.model == "cbow":
        return 1
    return 2 * settings.window if settings.fixed_window else settings.window + 1


def fitted_decay(
    counts: NDArray[np.float64], typical: float, repeats: float, settings: Settings, for_study: bool
) -> float:
    """`typical` is the median count, and `repeats` comes from `pair_repeats`."""
    if settings.subwords:  # shared n-grams steady the vectors already
        return 0.0
    pairs = _pairs_per_use(settings) / _USUAL_PAIRS
    # A lower rate learns as much as fewer epochs would.
    epochs = settings.epochs * settings.alpha / completed({"model": settings.model}).alpha

    for_epochs = _MOST_FOR_EPOCHS * min(epochs / _EPOCHS_FOR_THE_MOST, 1) ** _EPOCH_POWER
    for_epochs *= min(counts.mean() / typical / _UNEVENNESS_OF_LONG_TEXT, 1)
    if settings.negative:  # more of them steady each step, so the vectors bear more
        for_epochs *= min(settings.negative / Settings.negative, _MOST_NEGATIVES_RATIO) ** 0.25
    if for_study:  # which tests only frequent words, and needs them steady above all
        for_epochs = min(for_epochs * _STUDY_FACTOR, _MOST_FOR_EPOCHS)
    if settings.reads_items:  # recommending needs true chances, and decay flattens them
        for_epochs = 0

    for_repeats = _FOR_ROOT_OF_REPEATS * math.sqrt(max(repeats - _REPEATS_OF_TEXT, 0))
    for_repeats = min(for_repeats, _MOST_FOR_REPEATS)
    for_repeats *= min(epochs * typical * pairs / _STEPS_TO_SETTLE, 1)

    # Chance grows with the root of the pairs. A wide window gains none, as sentences may be short.
    return round(float(for_epochs + for_repeats) * math.sqrt(min(pairs, 1)), 1)
