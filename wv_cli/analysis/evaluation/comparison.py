"""Scoring one model or several on a test set, with paired bootstrap intervals."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from wv_cli.analysis.evaluation.next_items import Steps, next_item_measures
from wv_cli.analysis.evaluation.recommending import RECOMMEND, recommending_measures
from wv_cli.analysis.evaluation.scores import (
    WHOLE,
    Measure,
    ScoredModel,
    analogy_measures,
    rating_measures,
    related_pair_measures,
)
from wv_cli.analysis.evaluation.test_sets import Ratings, RelatedPairs, Section
from wv_cli.analysis.evaluation.translations import Translations, translation_measures
from wv_cli.analysis.resampling import Floats, Resampling
from wv_cli.runtime.progress import stage
from wv_cli.search.recommendations import why_not_recommendable

TestSet = list[Section] | RelatedPairs | Ratings | Steps | Translations
BOOTSTRAP = Resampling(count=2000, confidence=0.95, seed=1)


class SectionScore(NamedTuple):
    section: str
    metric: str
    value: float
    covered: int
    total: int


Scored = TypeVar("Scored", SectionScore, Measure)


def _score(measure: Measure) -> SectionScore:
    value = measure.value_on(slice(None))
    return SectionScore(measure.section, measure.metric, value, measure.covered, measure.total)


def _total(rows: Sequence[Scored]) -> Scored:
    """Return the first of a file's totals. A section of questions may be named as they are."""
    totals = [each for each in rows if each.section == WHOLE]
    return next(each for each in totals if each.total == totals[-1].total)


def main_of(rows: Sequence[Scored]) -> Scored:
    """Return a model's main row for a file: the hit rate of its recommendations, or the total."""
    served = (each for each in rows if each.section == RECOMMEND and each.metric.startswith("hit@"))
    return next(served, None) or _total(rows)


def _sequence_measures(
    models: Sequence[ScoredModel], steps: Steps, name: str, k: int, repeats: bool, threads: int
) -> list[list[Measure]]:
    """Popularity is scored as the best that the models can do is: recommendations or neighbours."""
    nearest = next_item_measures(models, steps, name, k, threads)
    if any(why_not_recommendable(model.vectors) for model in models):
        return nearest
    return [
        [own[0], *recommending_measures(model, steps, k, repeats, threads)]
        for model, own in zip(models, nearest, strict=True)
    ]


def _bootstrap(measures: Sequence[Measure], resampling: Resampling) -> Floats:
    """Return the values as (measures, resamples).

    All meet the same draws of cases, which pairs their values.
    """
    cases, values = measures[0].cases, []
    with stage("Resampling", resampling.count, "samples") as advance:
        for generator, size in resampling.batches(cases):
            for drawn in generator.integers(cases, size=(size, cases)):
                values.append([measure.value_on(drawn) for measure in measures])
            advance(size)
    return np.array(values).T


def _intervals(totals: Sequence[Measure], resampling: Resampling) -> list[list[SectionScore]]:
    """Return, for each model its interval, and after the first, its difference from the first."""
    samples, scores, found = _bootstrap(totals, resampling), list(map(_score, totals)), []
    for number, (score, own) in enumerate(zip(scores, samples, strict=True)):
        low, high = resampling.interval([own])
        values = {"ci_low": low, "ci_high": high}
        if number:
            low, high = resampling.interval([own - samples[0]])
            difference = score.value - scores[0].value
            values |= {"difference": difference, "difference_low": low, "difference_high": high}
        found.append([score._replace(metric=name, value=value) for name, value in values.items()])
    return found


def evaluate(
    models: Sequence[ScoredModel],
    test_set: TestSet,
    name: str,
    *,
    k: int = 10,
    repeats: bool = False,
    resampling: Resampling | None = None,
    threads: int = 1,
) -> list[list[SectionScore]]:
    """Return each model's scores on what all of them cover.

    `resampling` adds intervals to the totals.
    """
    if isinstance(test_set, Ratings):
        measures = rating_measures(models, test_set, name)
    elif isinstance(test_set, Steps):
        measures = _sequence_measures(models, test_set, name, k, repeats, threads)
    elif isinstance(test_set, Translations):
        measures = translation_measures(models, test_set, k, threads)
    elif isinstance(test_set, RelatedPairs):
        measures = related_pair_measures(models, test_set, name, threads)
    else:
        measures = analogy_measures(models, test_set, name, threads)
    scores = [list(map(_score, own)) for own in measures]
    if resampling is None:
        return scores
    totals, mains = ([pick(own) for own in measures] for pick in (_total, main_of))
    for chosen in (totals,) if totals[0] is mains[0] else (totals, mains):
        if chosen[0].cases:
            scores = [a + b for a, b in zip(scores, _intervals(chosen, resampling), strict=True)]
    return scores
