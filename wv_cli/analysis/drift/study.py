"""Drift beside its controls: the same documents, shuffled between the periods."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import false_discovery_control

from wv_cli.analysis.drift.ranking import (
    CHANCE_LEVELS,
    Ranking,
    displacement,
    largest_first,
    scores_by,
    shared_and_ranked,
)
from wv_cli.analysis.replicates.study import Study
from wv_cli.analysis.replicates.t_tests import next_control
from wv_cli.analysis.resampling import Floats
from wv_cli.runtime.progress import log, without_repeats
from wv_cli.vectors.model import Model
from wv_cli.vectors.transforms import excerpt

_LEAST_SCORE = 1e-12


def _logs(scores: Floats) -> Floats:
    """A word's scores are skewed, and their logarithms nearly normal."""
    return np.log(np.maximum(scores, _LEAST_SCORE))


@without_repeats()
def study_drift(
    study: Study, replicates: int, fdr: float, top: int | None = None, steps: bool = False
) -> Ranking:
    """Flagged words first, and among the flagged or the rest, largest change first."""
    models = study.models()
    shared, ranked = shared_and_ranked(models, study.paths, top, None)
    # Periods and controls are aligned on the same words.
    models = [excerpt(model, own) for model, own in zip(models, shared, strict=True)]
    words, rows = models[0].words, np.tile(ranked, (len(models), 1))

    def score(series: Sequence[Model]) -> Floats:
        return scores_by(displacement, series, rows, steps)

    scores = score(models)
    del models
    controls = np.array(study.replicates("shuffled", replicates, words, score))
    chance = next_control(_logs(controls), pooled=True)
    p = chance.sf(_logs(scores))
    flagged = false_discovery_control(p.ravel()).reshape(p.shape) <= fdr
    is_flagged, order = flagged.any(axis=0), largest_first(scores)
    order = order[np.argsort(~is_flagged[order], kind="stable")]
    log.info(
        f"flagged {is_flagged.sum():,} of {len(ranked):,} words at a false discovery rate of "
        f"{fdr:g}; the mean score is {scores.mean():.3f}, and {controls.mean():.3f} by chance"
    )
    columns = {"score": scores, "p": p, "flagged": flagged.astype(int)}
    return Ranking(
        [words[row] for row in ranked[order].tolist()],
        {name: column[:, order] for name, column in columns.items()},
        np.exp([chance.ppf(level)[:, order] for level in CHANCE_LEVELS]),
    )
