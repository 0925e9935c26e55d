"""Ranking words by how far their meaning moved between models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.alignment import rotations, shared_rows, why_not_alignable
from wv_cli.analysis.drift.overlap import kept_neighbours
from wv_cli.analysis.resampling import Floats
from wv_cli.analysis.series import above_floor
from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.matrices import unit_rows
from wv_cli.vectors.rows import row_slices

Method = Literal["procrustes", "overlap"]
SharedRows = NDArray[np.intp]  # (models, words)
Score = Callable[[Sequence[Embedding], SharedRows], Floats]

CHANCE_LEVELS = (0.025, 0.5, 0.975)
_LEAST_DEFAULT_TOP, _MOST_DEFAULT_TOP = 1000, 10_000
_MOST_DEFAULT_NEIGHBOURS = 1000


@dataclass(frozen=True)
class Ranking:
    words: list[str]
    columns: dict[str, NDArray[Any]]  # each is (steps, words); the whole series counts as one step
    chance: Floats | None = None  # the controls' scores at each of CHANCE_LEVELS, shaped so too

    def rows(self, count: int | None, periods: Sequence[str] | None) -> Iterator[tuple[Any, ...]]:
        """Of the first `count` words. With `periods`, each row names the two of its step."""
        steps: list[tuple[str, ...]] = list(pairwise(periods)) if periods else [()]
        for place, word in enumerate(self.words[:count]):
            for step, ends in enumerate(steps):
                yield word, *ends, *(each[step, place].item() for each in self.columns.values())


def default_top(models: Sequence[Embedding]) -> int:
    """A quarter of the vocabulary: by Zipf's law, words with several times the lowest count."""
    return min(max(min(map(len, models)) // 4, _LEAST_DEFAULT_TOP), _MOST_DEFAULT_TOP)


def displacement(models: Sequence[Embedding], rows: SharedRows) -> Floats:
    """1 − cosine between each word's first vector and its farthest aligned one (HistWords)."""
    turns = rotations(models)
    scores = np.zeros(rows.shape[1])
    for part in row_slices(len(scores), len(turns[0])):
        first = unit_rows(models[0], rows[0, part])
        for model, own, turn in zip(models[1:], rows[1:], turns[1:], strict=True):
            # For unit vectors this equals 1 − cosine, and it is precise near zero.
            moved = ((unit_rows(model, own[part]) @ turn - first) ** 2).sum(axis=1) / 2
            scores[part] = np.maximum(scores[part], moved)
    return scores


def overlap(models: Sequence[Embedding], rows: SharedRows, k: int | None, threads: int) -> Floats:
    """−(how many of its `k` first neighbours a word keeps), at its worst (Gonen et al. 2020)."""
    count = rows.shape[1]
    if count < 3:
        raise DataError(f"neighbour overlap needs three shared words or more, not {count}")
    if k is None:
        k = min(max(count // 10, 1), _MOST_DEFAULT_NEIGHBOURS)
    if k >= count - 1:
        raise DataError(
            f"among {count} words, each has the same {count - 1} neighbours in every model; "
            f"give --neighbours below {count - 1}"
        )
    log.info("comparing the %d nearest neighbours of each", k)
    units = [unit_rows(model, own) for model, own in zip(models, rows, strict=True)]
    return -kept_neighbours(units, k, threads).astype(np.float64)


def _choose_method(models: Sequence[Embedding], method: Method | None) -> Method:
    reason = why_not_alignable(models)
    if reason and method == "procrustes":
        raise DataError(f"{reason}; use --method overlap, which needs no alignment")
    if reason and method is None:
        log.warning("%s, so the scores are by --method overlap", reason)
    return method or ("overlap" if reason else "procrustes")


def shared_and_ranked(
    models: Sequence[Embedding], paths: Sequence[str], top: int | None, min_count: int | None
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
            "model; raise --top or lower --min-count"
        )
    floor = f"--top {top}" if min_count is None else f"--min-count {min_count}"
    log.info(f"ranking {len(ranked):,} of {len(shared.T):,} shared words ({floor})")
    return shared, ranked


def scores_by(score: Score, models: Sequence[Embedding], rows: SharedRows, steps: bool) -> Floats:
    """One row of scores for the whole series, or with `steps` one for each two neighbours."""
    spans = [slice(at, at + 2) for at in range(len(models) - 1)] if steps else [slice(None)]
    return np.array([score(models[span], rows[span]) for span in spans])


def largest_first(scores: Floats) -> NDArray[np.intp]:
    """The words' places by their largest score. Ties as printed put the most frequent first."""
    return np.argsort(-scores.max(axis=0).round(6), kind="stable")


def rank_drift(
    models: Sequence[Embedding],
    paths: Sequence[str],
    method: Method | None = None,
    top: int | None = None,
    min_count: int | None = None,
    neighbours: int | None = None,
    threads: int = 1,
    steps: bool = False,
) -> Ranking:
    """The words above the frequency floor in every model, largest change first."""
    score: Score = displacement
    if _choose_method(models, method) == "overlap":
        score = partial(overlap, k=neighbours, threads=threads)
    shared, ranked = shared_and_ranked(models, paths, top, min_count)
    scores = scores_by(score, models, shared[:, ranked], steps)
    order = largest_first(scores)
    words = [models[0].words[row] for row in shared[0, ranked[order]].tolist()]
    return Ranking(words, {"score": scores[:, order]})
