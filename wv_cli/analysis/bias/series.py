"""The bias of each model of a series, or of each corpus of a study."""

from collections.abc import Sequence
from math import nan

from wv_cli.analysis.bias.lists import BiasList
from wv_cli.analysis.bias.scores import Bias, distance_baseline, measure_bias
from wv_cli.analysis.resampling import Resampling
from wv_cli.runtime.progress import log


def measure_series(lists: Sequence[BiasList], resampling: Resampling) -> list[Bias]:
    """`lists` is group A, group B, the words, and for WEAT the second words."""
    sizes = [len(target.words) for target in lists[2:]]
    if sizes[0] != sizes[-1]:
        log.warning("WEAT is meant for lists of equal length, and these have %d and %d", *sizes)
    results = []
    for model, rows in enumerate(zip(*(each.rows for each in lists), strict=True)):
        result, with_others = (
            measure_bias(rows, resampling),
            [g.with_others[model] for g in lists[:2]],
        )
        if len(sizes) == 1 and with_others[0].size:  # WEAT's second list is its baseline
            result = result.with_baseline(distance_baseline(rows[:2], with_others))
        results.append(result)
    return results


def without_lone_intervals(results: Sequence[Bias], lists: Sequence[BiasList]) -> list[Bias]:
    """One word has no spread to resample."""
    is_lone = any(len(target.words) == 1 for target in lists[2:])
    return [result.within(nan, nan) if is_lone else result for result in results]
