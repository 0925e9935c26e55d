"""Each query's best candidates so far.

A score and its candidate's place share one int64, which sorts as the ranking does: by score,
and among equal scores the earlier place wins. So blocks of scores may arrive in any order, from
any thread, and the result is the same.
"""

from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating[Any]]
Ranked = tuple[NDArray[np.intp], Scores]  # each query's places and scores, best first

_LAST_PLACE = 2**32 - 1
_STRIDE = 16


def _mirrored(bits: NDArray[np.int32]) -> NDArray[np.int32]:
    """Turn the bits of floats into integers of the same order, or back again."""
    return np.where(bits < 0, np.int32(-(2**31)) - bits, bits)


def _keys(scores: Scores, places: Any) -> NDArray[np.int64]:
    keys: NDArray[np.int64] = _mirrored(scores.view(np.int32)).astype(np.int64) << 32
    keys |= _LAST_PLACE - places
    return keys


def _scores(keys: NDArray[np.int64]) -> Scores:
    return _mirrored((keys >> 32).astype(np.int32)).view(np.float32)


_NOBODY = _keys(np.array([-np.inf], np.float32), 0)[0]


def _floor(scores: Scores, k: int) -> Scores:
    """Return values that `k` of each row's scores reach, and few more."""
    count, width = scores.shape
    if (groups := width // (16 * k)) > 1:  # the best of each group is cheaper to rank
        scores = scores[:, : groups * 16 * k].reshape(count, groups, -1).max(axis=1)
    return np.partition(scores, -k, axis=1)[:, -k]


def _true_cells(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows and columns of the true cells, by row.

    Several times as fast as `np.nonzero`.
    """
    if mask.flags.c_contiguous:
        return np.divmod(np.flatnonzero(mask), mask.shape[1])
    columns, rows = _true_cells(mask.T)
    order = np.argsort(rows)
    return rows[order], columns[order]


def highest(scores: Scores, k: int) -> NDArray[np.intp]:
    """Return the places of one query's `k` best, in no order.

    For a large k, sorting would cost most.
    """
    # A threshold from a sample nearly always leaves a few more than k to choose from.
    sample = scores[::_STRIDE]
    rank = min(3 * k // (2 * _STRIDE) + 4, len(sample))
    places = np.flatnonzero(scores >= np.partition(sample, -rank)[-rank])
    if len(places) < k:
        places = np.arange(len(scores))
    values = scores[places]
    least = np.partition(values, -k)[-k]
    return np.concatenate([places[values > least], places[values == least]])[:k]


class TopK:
    def __init__(self, queries: int, k: int) -> None:
        self._keys = np.full((queries, k), _NOBODY)  # each row ascends
        self._lock = Lock()

    def offer(self, scores: Scores, queries: slice, first_place: int) -> None:
        """Take in these queries' float32 scores for the candidates from `first_place` on."""
        keys = self._keys[queries]
        k, last = keys.shape[1], keys[:, 0]
        if len(keys) == 1 and last[0] == _NOBODY and k <= scores.shape[1]:
            places = highest(scores[0], k)  # in a fifth of the steps below
            newcomers = _keys(scores[0, places], places + first_place)
            with self._lock:
                keys[0] = np.sort(np.concatenate((keys[0], newcomers)))[-k:]
            return
        # The lowest score that would beat the k-th best from the block's first place.
        least = _scores(last - (_LAST_PLACE - first_place) + (1 << 32))
        if scores.shape[1] > k and (last == _NOBODY).any():
            least = np.maximum(least, _floor(scores, k))
        query, column = _true_cells(scores >= least[:, None])
        if not len(query):
            return
        # Line the newcomers up beside their query's best so far, then sort and cut.
        counts = np.bincount(query)
        touched = np.flatnonzero(counts)
        counts = counts[touched]
        line = np.arange(len(touched)).repeat(counts)
        slot = k + np.arange(len(query)) - (np.cumsum(counts) - counts)[line]
        merged = np.full((len(touched), k + counts.max()), _NOBODY)
        merged[line, slot] = _keys(scores[query, column], column + first_place)
        with self._lock:
            merged[:, :k] = keys[touched]
            merged.sort(axis=1)
            keys[touched] = merged[:, -k:]

    def ranked(self, queries: Any = slice(None)) -> Ranked:
        keys = self._keys[queries, ::-1]
        return (_LAST_PLACE - (keys & _LAST_PLACE)).astype(np.intp), _scores(keys)
