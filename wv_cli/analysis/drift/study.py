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
from wv_cli.analysis.replicates.t_tests import LEAST_P, next_control
from wv_cli.analysis.resampling import Floats
from wv_cli.io.paths import input_name
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, without_repeats
from wv_cli.vectors.model import Model
from wv_cli.vectors.transforms import excerpt

_LEAST_SCORE = 1e-12


def _logs(scores: Floats) -> Floats:
    """A word's scores are skewed, and their logarithms nearly normal."""
    return np.log(np.maximum(scores, _LEAST_SCORE))


def studied_spelling(study: Study, word: str) -> str:
    """Return the vocabulary's spelling of a word that can be tested: every period has it."""
    models = study.models()
    rows = [model.lookup.row(word) for model in models]
    spellings = [m.words[row] for m, row in zip(models, rows, strict=True) if row is not None]
    if not spellings:
        raise models[0].lookup.unknown(word)
    for name, model in zip(study.names, models, strict=True):
        if (row := model.lookup.exact(spellings[0])) is None or not model.lengths[row]:
            raise DataError(
                f"'{spellings[0]}' has no vector in {input_name(name)}, so it cannot be tested; it "
                f"must occur {study.min_count} times in each period, as `min_count` says"
            )
    return spellings[0]


@without_repeats()
def study_drift(
    study: Study,
    replicates: int,
    fdr: float,
    top: int | None = None,
    steps: bool = False,
    word: str | None = None,
) -> Ranking:
    """Flagged words first, and among the flagged or the rest, largest change first.

    A `word` is tested with the others, even if it lies below their frequency floor.
    """
    models = study.take_models()
    shared, ranked = shared_and_ranked(models, study.names, top, None)
    if word is not None:
        ranked = np.union1d(ranked, np.flatnonzero(shared[0] == models[0].lookup.exact(word)))
    # Periods and controls are aligned on the same words.
    models = [excerpt(model, own) for model, own in zip(models, shared, strict=True)]
    words, rows = models[0].words, np.tile(ranked, (len(models), 1))

    def score(series: Sequence[Model]) -> Floats:
        return scores_by(displacement, series, rows, steps)

    scores = score(models)
    del models
    controls = np.array(study.replicates("shuffled", replicates, words, score))
    chance = next_control(_logs(controls), pooled=True)
    p = np.maximum(chance.sf(_logs(scores)), LEAST_P)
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
