"""Telling noise from sessions, by what the model before them knows."""

from collections.abc import Sequence
from statistics import median_low
from typing import Any

import numpy as np

from wv_cli.corpus.splitting import Sessions
from wv_cli.vectors.model import Model
from wv_cli.vectors.successors import Successors

_METRIC, _RATES = "update_metric", "update_hit_rates"  # in a model's provenance
_REMEMBERED = 31  # nights
_ONE_SESSION = 1.4  # the most that one meeting of two items adds to their counts
_FEWEST_STEPS, _MOST_STEPS = 200, 20_000


def _share_of_firsts(sessions: Sessions) -> float:
    """Return the share of the items that did not come before in their session."""
    ids = sessions.ids()
    keys = (np.cumsum(ids < 0) << 32 | ids)[ids >= 0]
    return len(np.unique(keys)) / len(keys)


def _rate_by_counts(table: Successors, sessions: Sessions, k: int, repeats: bool) -> float:
    """Return the share of the counts that each item's k best successors hold.

    It is a low estimate of the hit rate: the counts also spread over later and earlier items, and
    each loses what one session may have added by chance. Where repeats are no hits, only pairs of
    two items that are new to their session count.
    """
    items, places = table.cells_of(np.arange(len(table.totals)))
    is_offered = (table.rows != items) | repeats
    is_best = is_offered & (places - table.starts[items] < k)
    rate = float((table.counts[is_best] - _ONE_SESSION).clip(0).sum() / max(table.totals.sum(), 1))
    return round(rate if repeats else rate * _share_of_firsts(sessions) ** 2, 6)


class UsualRate:
    """The median hit rate of earlier updates, and of one estimate for the first model.

    Of two it is the lower, so that no one night raises the bar for the next.
    """

    def __init__(
        self, model: Model, table: Successors | None, sessions: Sessions, k: int, repeats: bool
    ) -> None:
        self._metric = f"hit@{k}" + " with repeats" * repeats
        stored: Any = model.provenance.get(_RATES)
        is_usable = isinstance(stored, list) and {type(each) for each in stored} == {float}
        self._rates: Sequence[float] = stored
        if not (is_usable and model.provenance.get(_METRIC) == self._metric):
            self._rates = [0.0 if table is None else _rate_by_counts(table, sessions, k, repeats)]
        self.value = median_low(self._rates)

    def provenance(self, rates: Sequence[float]) -> dict[str, Any]:
        """Return what the next model records, with these new rates."""
        kept = [*self._rates, *(round(rate, 6) for rate in rates)][-_REMEMBERED:]
        return {_METRIC: self._metric, _RATES: kept}


def are_random_to(model: Model, sessions: Sessions) -> bool:
    """Return whether the vectors cannot tell these steps from steps to items drawn at random.

    This serves a model that has no usual rate yet. Too few steps are never called random.
    """
    spelled = (model.lookup.row(name) for name in sessions.items.words)
    row_of = np.array([*(-1 if row is None else row for row in spelled), -1])
    rows = row_of[sessions.ids()]
    steps = np.flatnonzero((rows[:-1] >= 0) & (rows[1:] >= 0))
    if len(steps) < _FEWEST_STEPS:
        return False
    steps = np.random.default_rng(1).permutation(steps)[:_MOST_STEPS]
    has_contexts = model.c is not None and model.c_words is None
    before = model.w[rows[steps]] if has_contexts else model.unit_rows(rows[steps])
    after = model.tables["c"][rows[steps + 1]] if has_contexts else model.unit_rows(rows[steps + 1])
    wins = np.sign(np.vecdot(before, after) - np.vecdot(before, np.roll(after, 1, axis=0)))
    return bool(wins.mean() < 2 * wins.std() / len(wins) ** 0.5)
