"""The weight decay that suits a corpus, for a user who gives none.

Vectors learn by heart what they meet again and again. Epochs repeat a short text, and the walks of
a graph repeat its edges even within one epoch. Each of the two adds a term.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.resolve import completed
from wv_cli.settings.training import Settings
from wv_cli.text.word_table import Ids

_MOST_FOR_EPOCHS, _EPOCHS_FOR_THE_MOST, _EPOCH_POWER = 12.0, 60, 0.35
_UNEVENNESS_OF_LONG_TEXT = 5  # mean count / median count; catalogues and graphs have under 2
_MOST_NEGATIVES_RATIO = 3
_STUDY_FACTOR = 3

_MOST_FOR_REPEATS, _FOR_ROOT_OF_REPEATS = 36.0, 4.0
_REPEATS_OF_TEXT = 2.0  # text stays below this
_STEPS_TO_SETTLE = 500  # a row that has fewer is still growing, and decay only holds it back
_PROBED_WORDS = 256
_FEWEST_USES_TO_PROBE = 25  # rarer words have too few steps for their repeats to matter

_USUAL_PAIRS = Settings.window + 1  # for each token


class _Followers:
    """The words that come `distance` places after some probed ones, within a sentence."""

    def __init__(self, distance: int) -> None:
        self._distance, self._distinct, self._uses = distance, np.zeros(0, np.int64), 0

    def add(self, ids: Ids, places: NDArray[np.intp]) -> None:
        places = places[places + self._distance < len(ids)]
        for step in range(1, self._distance + 1):
            places = places[ids[places + step] >= 0]  # ~id opens the next sentence
        words = np.maximum(ids[places], ~ids[places]).astype(np.int64)
        self._distinct = np.union1d(self._distinct, words << 32 | ids[places + self._distance])
        self._uses += len(places)

    def uses_of_each(self, ranks: Ranks) -> float:
        distinct = np.unique(np.concatenate(ranks.gather(self._distinct)))
        return sum(ranks.gather(self._uses)) / max(len(distinct), 1)


def edge_repeats(data: Data, ranks: Ranks) -> float:
    """Return about how often walks pass an edge of a middling node, and little for other corpora.

    A small vocabulary repeats its pairs too, but at distance 2 just as much. So does text from
    templates, but there few words open a line, while walks start from every node.
    """
    counts = data.vocabulary.counts
    middle = int(np.count_nonzero(counts >= Settings.min_count)) // 2
    if counts[middle] < _FEWEST_USES_TO_PROBE:
        return 0.0
    first = max(middle - _PROBED_WORDS // 2, 0)
    opens = np.zeros(min(_PROBED_WORDS, len(counts) - first), np.bool_)
    next_words, later_words = _Followers(1), _Followers(2)
    for ids in data.spool.blocks():
        words = np.maximum(ids, ~ids)
        places = np.flatnonzero((words >= first) & (words < first + len(opens)))
        opens[words[places[ids[places] < 0]] - first] = True
        next_words.add(ids, places)
        later_words.add(ids, places)
    excess = next_words.uses_of_each(ranks) - later_words.uses_of_each(ranks)
    return float(max(excess, 0) * np.max(ranks.gather(opens), axis=0).mean() ** 2)


def _pairs_per_use(settings: Settings) -> int:
    if settings.pairs or settings.model == "cbow":
        return 1
    return 2 * settings.window if settings.fixed_window else settings.window + 1


def fitted_decay(
    counts: NDArray[np.float64],
    typical: float,
    repeats: Callable[[], float],
    settings: Settings,
    for_study: bool,
) -> float:
    """`typical` is the median count, and `repeats` measures `edge_repeats`."""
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

    for_repeats = _FOR_ROOT_OF_REPEATS * math.sqrt(max(repeats() - _REPEATS_OF_TEXT, 0))
    for_repeats = min(for_repeats, _MOST_FOR_REPEATS)
    for_repeats *= min(epochs * typical * pairs / _STEPS_TO_SETTLE, 1)

    # Chance grows with the root of the pairs. A wide window gains none, as sentences may be short.
    return round(float(for_epochs + for_repeats) * math.sqrt(min(pairs, 1)), 1)
