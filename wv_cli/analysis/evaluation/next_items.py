"""Scoring neighbours on sequences: is the next item among the nearest to this one?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.evaluation.scores import WHOLE, Measure, ScoredModel, advice, hit_rate
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.search.neighbours import answers
from wv_cli.search.queries import Query
from wv_cli.vectors.model import Term
from wv_cli.vectors.order import is_sorted

Numbers = NDArray[np.intp]
POPULARITY = "popularity"  # the section of the baseline


class NoKnownSteps(DataError):
    """No step of a log has both of its items in the vocabulary."""


@dataclass(frozen=True)
class Steps:
    """Each step from one item of a sequence to the next. Items are places in `items`."""

    items: Sequence[str]
    sources: Numbers
    targets: Numbers
    sequences: Numbers  # which one the step is in
    documents: Sequence[Numbers]  # the items of each, across the ends of its sentences


def _nearest(model: ScoredModel, terms: list[Term], k: int, threads: int) -> Iterable[list[int]]:
    queries = [Query((term,)) for term in terms]
    with stage("Searching", len(terms), "items") as advance:
        for answer in answers(model.vectors, queries, k, among=model.among, threads=threads):
            yield answer.rows.tolist()
            advance(1)


def _most_popular(model: ScoredModel, terms: list[Term], k: int) -> Iterable[list[int]]:
    """As with the nearest, an item is never recommended after itself."""
    counts, rows = model.vectors.counts, np.arange(len(model.keys))
    best = (rows if counts is None else np.argsort(-counts[rows], kind="stable"))[: k + 1].tolist()
    for term in terms:
        left_out = Query((term,)).left_out
        yield [row for row in best if row not in left_out][:k]


def next_item_measures(
    models: Sequence[ScoredModel], steps: Steps, name: str, k: int, threads: int
) -> list[list[Measure]]:
    """Return, for each model, its hit rate and that of popularity, on the steps that all can take.

    The steps of a sequence depend on each other, so a case is a whole sequence.
    """
    items, total = steps.items, len(steps.sources)
    can_ask = np.array([all(m.term(item) is not None for m in models) for item in items])
    can_answer = np.array([all(m.row(item) is not None for m in models) for item in items])
    covered = np.flatnonzero(can_ask[steps.sources] & can_answer[steps.targets])
    if not len(covered):
        raise NoKnownSteps(
            f"{name}: 0 of {total} steps have both items in the vocabulary; read it with the "
            f"options of training, such as `group_by` or `delimiter`; "
            f"{advice(models, items)}"
        )
    covered = covered[np.argsort(steps.sources[covered], kind="stable")]
    sources, firsts = np.unique(steps.sources[covered], return_index=True)
    _, cases, trials = np.unique(steps.sequences[covered], return_inverse=True, return_counts=True)

    def measures(model: ScoredModel) -> list[Measure]:
        terms = model.terms([items[source] for source in sources.tolist()]) or []
        rows = np.array([-1 if (row := model.row(item)) is None else row for item in items])
        wanted = np.split(rows[steps.targets[covered]], firsts[1:])

        def measure(section: str, offers: Iterable[list[int]]) -> Measure:
            hits = [np.isin(own, offer) for own, offer in zip(wanted, offers, strict=True)]
            return hit_rate(section, f"hit@{k}", np.bincount(cases, np.hstack(hits)), trials, total)

        found = [measure(WHOLE, _nearest(model, terms, k, threads))]
        if model.vectors.counts is None and is_sorted(model.vectors.words):
            log.info("no baseline of popularity: the words are sorted, and have no counts")
            return found
        return [*found, measure(POPULARITY, _most_popular(model, terms, k))]

    return list(map(measures, models))
