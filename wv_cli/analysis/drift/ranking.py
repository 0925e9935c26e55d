"""Ranking words by how far their meaning moved between models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.alignment import rotations, shared_rows, why_not_alignable
from wv_cli.analysis.resampling import Floats
from wv_cli.analysis.series import above_floor
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.workers import in_threads
from wv_cli.search.index import Index
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import row_slices

Method = Literal["procrustes", "overlap"]
SharedRows = NDArray[np.intp]  # (models, words)
Scorer = Callable[[Sequence[Model], SharedRows], Floats]

CHANCE_LEVELS = (0.025, 0.5, 0.975)
_LEAST_DEFAULT_TOP, _MOST_DEFAULT_TOP = 1000, 10_000
_MOST_DEFAULT_NEIGHBOURS = 1000
_COSINES_PER_BATCH = 1 << 22
_MOST_THREADS = 8  # each holds a batch


@dataclass(frozen=True)
class Ranking:
    words: list[str]
    columns: dict[str, NDArray[Any]]  # each is (steps, words); the whole series counts as one step
    chance: Floats | None = None  # the controls' scores at each of CHANCE_LEVELS, shaped so too

    @property
    def flagged_words(self) -> int:
        return int(self.columns["flagged"].any(axis=0).sum())

    def only(self, word: str) -> "Ranking":
        places = [self.words.index(word)]
        return Ranking([word], {name: column[:, places] for name, column in self.columns.items()})

    def rows(self, count: int | None, periods: Sequence[str] | None) -> Iterator[tuple[Any, ...]]:
        """Yield the first `count` words. With `periods`, a row names the two of its step."""
        steps: list[tuple[str, ...]] = list(pairwise(periods)) if periods else [()]
        for place, word in enumerate(self.words[:count]):
            for step, ends in enumerate(steps):
                yield word, *ends, *(each[step, place].item() for each in self.columns.values())


def default_top(models: Sequence[Model]) -> int:
    """A quarter of the vocabulary: by Zipf's law, words with several times the lowest count."""
    return min(max(min(map(len, models)) // 4, _LEAST_DEFAULT_TOP), _MOST_DEFAULT_TOP)


def displacement(models: Sequence[Model], rows: SharedRows) -> Floats:
    """1 − cosine between each word's first vector and its farthest aligned one (HistWords)."""
    turns = rotations(models)
    scores = np.zeros(rows.shape[1])
    for part in row_slices(len(scores), len(turns[0])):
        first = models[0].unit_rows(rows[0, part])
        for model, own, turn in zip(models[1:], rows[1:], turns[1:], strict=True):
            # For unit vectors this equals 1 − cosine, and it is precise near zero.
            moved = ((model.unit_rows(own[part]) @ turn - first) ** 2).sum(axis=1) / 2
            scores[part] = np.maximum(scores[part], moved)
    return scores


def _kept_neighbours(models: Sequence[Model], rows: SharedRows, k: int, threads: int) -> list[int]:
    """How many of its `k` nearest in the first model each word keeps, in its worst later one."""
    indexes = [Index(m.matrix[own], m.lengths[own]) for m, own in zip(models, rows, strict=True)]
    count, kept = rows.shape[1], []

    def compare(part: slice) -> list[int]:
        first, *later = (index.neighbour_sets(part, k) for index in indexes)
        near = np.zeros((len(first), count), bool)
        np.put_along_axis(near, first, True, axis=1)
        shared = [np.take_along_axis(near, other, axis=1).sum(axis=1) for other in later]
        return list(np.min(shared, axis=0))

    parts = row_slices(count, count, _COSINES_PER_BATCH)
    with stage("Comparing neighbours", count) as advance:
        for counts in in_threads(compare, parts, min(threads, _MOST_THREADS), in_order=True):
            kept += counts
            advance(len(counts))
    return kept


def overlap(models: Sequence[Model], rows: SharedRows, k: int | None, threads: int) -> Floats:
    """−(how many of its `k` first neighbours a word keeps), at its worst (Gonen et al. 2020)."""
    count = rows.shape[1]
    if count < 3:
        raise DataError(f"neighbour overlap needs three shared words or more, not {count}")
    if k is None:
        k = min(max(count // 10, 1), _MOST_DEFAULT_NEIGHBOURS)
    if k >= count - 1:
        raise DataError(
            f"among {count} words, each has the same {count - 1} neighbours in every model; "
            f"give `neighbours` below {count - 1}"
        )
    log.info("comparing the %d nearest neighbours of each", k)
    return -np.array(_kept_neighbours(models, rows, k, threads), np.float64)


def _why_fit_is_exact(models: Sequence[Model], shared: int) -> str | None:
    """A rotation can lay any few words over their partners, and so hide their change."""
    if shared > (size := models[0].size):
        return None
    fewest = min(shared_rows(pair).shape[1] for pair in pairwise(models))
    reason = f"{fewest} shared words are too few to fix a rotation in {size} dimensions"
    return reason if fewest <= size else None


def _choose_method(models: Sequence[Model], shared: int, method: Method | None) -> Method:
    reason = why_not_alignable(models)
    if reason and method == "procrustes":
        raise DataError(f"{reason}; use `method` overlap, which needs no alignment")
    if method is None and (reason := reason or _why_fit_is_exact(models, shared)):
        log.warning("%s, so the scores are by `method` overlap", reason)
    return method or ("overlap" if reason else "procrustes")


def shared_and_ranked(
    models: Sequence[Model], paths: Sequence[str], top: int | None, min_count: int | None
) -> tuple[SharedRows, NDArray[np.intp]]:
    """The words of every model, and the places among them of those above the frequency floor."""
    if top is None and min_count is None:
        top = default_top(models)
    shared = shared_rows(models)
    frequent = [
        above_floor(model, path, top, min_count)[own]
        for model, path, own in zip(models, paths, shared, strict=True)
    ]
    ranked = np.flatnonzero(np.all(frequent, axis=0))
    if not len(ranked):
        raise DataError(
            f"none of the {shared.shape[1]:,} shared words is above the frequency floor in every "
            "model; raise `top` or lower `min_count`"
        )
    floor = f"`top` {top}" if min_count is None else f"`min_count` {min_count}"
    log.info(f"ranking {len(ranked):,} of {len(shared.T):,} shared words ({floor})")
    return shared, ranked


def scores_by(score: Scorer, models: Sequence[Model], rows: SharedRows, steps: bool) -> Floats:
    """One row of scores for the whole series, or with `steps` one for each two neighbours."""
    spans = [slice(at, at + 2) for at in range(len(models) - 1)] if steps else [slice(None)]
    return np.array([score(models[span], rows[span]) for span in spans])


def largest_first(scores: Floats) -> NDArray[np.intp]:
    """The words' places by their largest score. Ties as printed put the most frequent first."""
    return np.argsort(-scores.max(axis=0).round(6), kind="stable")


def rank_drift(
    models: Sequence[Model],
    paths: Sequence[str],
    method: Method | None = None,
    top: int | None = None,
    min_count: int | None = None,
    neighbours: int | None = None,
    threads: int = 1,
    steps: bool = False,
) -> Ranking:
    """The words above the frequency floor in every model, largest change first."""
    score: Scorer = displacement
    shared, ranked = shared_and_ranked(models, paths, top, min_count)
    if _choose_method(models, shared.shape[1], method) == "overlap":
        score = partial(overlap, k=neighbours, threads=threads)
    scores = scores_by(score, models, shared[:, ranked], steps)
    order = largest_first(scores)
    words = [models[0].words[row] for row in shared[0, ranked[order]].tolist()]
    return Ranking(words, {"score": scores[:, order]})
