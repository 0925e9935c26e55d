"""Robots repeat a session far more often than customers do.

A model predicts such sessions well, so no score shows them.
"""

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.splitting import Sessions
from wv_cli.search.recommendations import recommender_of
from wv_cli.vectors.model import Model
from wv_cli.vectors.successors import Successors

_LEAST_SHARE, _TIMES_THE_USUAL = 0.02, 3


def _rarest_step(model: Model, table: Successors | None, names: list[str]) -> float:
    """Return how often a session's rarest step came before, for each item that was seen."""
    if table is None or model.w_counts is None:
        return 0.0
    find = recommender_of(model, "the model").items.lookup.stored
    rows, counts = list(map(find, model.tokenizer.words_of(names))), []
    for item, following in pairwise(rows):
        if item is None or following is None:
            return 0.0
        cells = slice(*table.starts[item : item + 2])
        counts.append(table.counts[cells][table.rows[cells] == following].sum())
    return float(min(counts, default=0) / max(model.w_counts.sum(), 1))


def find_copies(
    sessions: Sessions, model: Model, table: Successors | None, most_copies: int
) -> NDArray[np.bool_]:
    """Return which sessions are too frequent, both for this log and by the model's counts."""
    each = [ids.tobytes() for ids in sessions.each()]
    counts = Counter(each)
    mean_length = sum(map(len, counts)) / np.dtype(np.int32).itemsize / len(counts)
    copied = set()
    for session, count in counts.items():
        if count <= max(most_copies, _LEAST_SHARE * len(each)):
            continue
        names = list(sessions.items.words.at(np.frombuffer(session, np.int32)))
        usual = _rarest_step(model, table, names) * mean_length  # or less, as a share of sessions
        if names[1:] and count > min(_TIMES_THE_USUAL * usual, (1 + usual) / 2) * len(each):
            copied.add(session)
    return np.array([session in copied for session in each])
