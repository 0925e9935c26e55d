"""Scoring one model or several on a test set, with paired bootstrap intervals."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from wv_cli.analysis.evaluation.next_items import Steps, next_item_measures
from wv_cli.analysis.evaluation.scores import (
    WHOLE,
    Examined,
    Measure,
    analogy_measures,
    rating_measures,
    related_pair_measures,
)
from wv_cli.analysis.evaluation.test_sets import Ratings, RelatedPairs, Section
from wv_cli.analysis.evaluation.translations import Translations, translation_measures
from wv_cli.analysis.resampling import Floats, Resampling
from wv_cli.runtime.progress import stage

TestSet = list[Section] | RelatedPairs | Ratings | Steps | Translations
BOOTSTRAP = Resampling(count=2000, confidence=0.95, seed=1)


class Score(NamedTuple):
    section: str
    metric: str
    value: float
    covered: int
    total: int


Scored = TypeVar("Scored", Score, Measure)


def _score(measure: Measure) -> Score:
    value = measure.value_on(slice(None))
    return Score(measure.section, measure.metric, value, measure.covered, measure.total)


def main_of(rows: Sequence[Scored]) -> Scored:
    """Of one model's rows for a file, the first total. A section of questions may be named so."""
    totals = [each for each in rows if each.section == WHOLE]
    return next(each for each in totals if each.total == totals[-1].total)


def _bootstrap(measures: Sequence[Measure], resampling: Resampling) -> Floats:
    """(measures, resamples). All meet the same draws of cases, which pairs their values."""
    cases, values = measures[0].cases, []
    with stage("Resampling", resampling.count, "samples") as advance:
        for generator, size in resampling.batches(cases):
            for drawn in generator.integers(cases, size=(size, cases)):
                values.append([measure.value_on(drawn) for measure in measures])
            advance(size)
    return np.array(values).T


def _intervals(totals: Sequence[Measure], resampling: Resampling) -> list[list[Score]]:
    """For each model its interval, and after the first, its difference from the first."""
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
    models: Sequence[Examined],
    test_set: TestSet,
    name: str,
    *,
    k: int = 10,
    resampling: Resampling | None = None,
    threads: int = 1,
) -> list[list[Score]]:
    """Each model's scores on what all of them cover. `resampling` adds intervals to the totals."""
    if isinstance(test_set, Ratings):
        measures = rating_measures(models, test_set, name)
    elif isinstance(test_set, Steps):
        measures = next_item_measures(models, test_set, name, k, threads)
    elif isinstance(test_set, Translations):
        measures = translation_measures(models, test_set, k, threads)
    elif isinstance(test_set, RelatedPairs):
        measures = related_pair_measures(models, test_set, name, threads)
    else:
        measures = analogy_measures(models, test_set, name, threads)
    scores = [list(map(_score, own)) for own in measures]
    if resampling is None:
        return scores
    totals = [main_of(own) for own in measures]
    return [own + more for own, more in zip(scores, _intervals(totals, resampling), strict=True)]
