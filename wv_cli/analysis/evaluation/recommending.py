"""Scoring what `wv recommend` offers after each prefix of a sequence, beside popularity."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.evaluation.next_items import POPULARITY, Numbers, Steps
from wv_cli.analysis.evaluation.scores import Measure, ScoredModel, hit_rate
from wv_cli.runtime.progress import stage
from wv_cli.search.index import Answer
from wv_cli.search.recommendations import History, recommender_of

RECOMMEND = "recommend"  # the section
_STEPS_AT_ONCE = 1 << 14


def _firsts(items: Numbers) -> Numbers:
    return np.sort(np.unique(items, return_index=True)[1])


def _prefixes(rows: Numbers, places: Numbers, repeats: bool) -> Iterator[History]:
    """Yield the history before each of these places.

    All are views, so a long sequence costs little.
    """
    known = np.flatnonzero(rows >= 0)
    new = known[:0] if repeats else known[_firsts(rows[known])]
    history, barred = rows[known], rows[new]
    for stop, seen in zip(known.searchsorted(places), new.searchsorted(places), strict=True):
        yield History(history[:stop], barred[:seen])


def _rank(answer: Answer, wanted: int) -> float:
    offered = answer.rows.tolist()
    return offered.index(wanted) + 1 if wanted in offered else np.inf


def recommending_measures(
    model: ScoredModel, steps: Steps, k: int, repeats: bool, threads: int
) -> list[Measure]:
    """Every step counts: one to an item that the model lacks is a miss, and is not covered.

    Without `repeats`, a step to an item that came before in its sequence is no step. The steps of
    a sequence depend on each other, so a case is a whole sequence.
    """
    recommender = recommender_of(model.vectors, "the model")
    find = recommender.items.lookup.stored if model.among is None else model.row
    row_of = np.array([-1 if (row := find(item)) is None else row for item in steps.items])
    asked = [
        (row_of[items], places[1:])
        for items in steps.documents
        if len(places := np.arange(len(items)) if repeats else _firsts(items)) > 1
    ]
    trials = np.array([len(places) for _, places in asked], np.intp)
    asked = [(rows, places[rows[places] >= 0]) for rows, places in asked]
    wanted = [row for rows, places in asked for row in rows[places].tolist()]
    histories = (each for rows, places in asked for each in _prefixes(rows, places, repeats))
    ranks: dict[str, list[float]] = {POPULARITY: [], RECOMMEND: []}
    with stage("Recommending", len(wanted), "steps") as advance:
        targets = iter(wanted)
        while batch := list(islice(histories, _STEPS_AT_ONCE)):
            answers = recommender.answers(batch, k, model.among, threads)
            for history, answer, row in zip(batch, answers, targets, strict=False):
                popular = recommender.most_popular(history, k, model.among)
                ranks[POPULARITY].append(_rank(popular, row))
                ranks[RECOMMEND].append(_rank(answer, row))
                advance(1)
    cases = np.arange(len(asked)).repeat([len(places) for _, places in asked])

    def measure(section: str, metric: str, gains: NDArray[np.generic]) -> Measure:
        hits = np.bincount(cases, gains.astype(float), len(asked))
        found = hit_rate(section, f"{metric}@{k}", hits, trials, int(trials.sum()))
        return replace(found, covered=len(wanted))

    return [
        measure(section, metric, gains)
        for section, own in ranks.items()
        for metric, gains in (("hit", np.isfinite(own)), ("mrr", 1 / np.array(own)))
    ]
