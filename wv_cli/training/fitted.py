"""Epochs and subsampling that suit the corpus, for a user who gives none.

word2vec's numbers were chosen for a billion words. Every rule here is smooth in the counts.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.progress import log
from wv_cli.settings.models import MODELS
from wv_cli.settings.training import Settings
from wv_cli.training.preset import for_many_epochs, quality_epochs

FITTED = ("epochs", "sample")
_USUAL_EPOCHS, _MOST_EPOCHS = Settings.epochs, 50
_TOKENS_OF_A_RUN = 40_000_000  # a few seconds' work, which is always worth it
_STEPS_OF_A_TYPICAL_WORD = 750  # past these, vectors learn their few contexts by heart
_PAIRS_PER_TOKEN = 6
_SOFTMAX_OUTPUTS_PER_TOKEN = 10  # so many cost as much as negative sampling does


def _typical_count(counts: NDArray[np.float64]) -> float:
    """The median. Words below the usual `min_count` would make any vocabulary seem rare."""
    usual = counts[counts >= Settings.min_count]
    ranked = np.sort(usual if len(usual) else counts)
    return max(float(ranked[len(ranked) // 2]), 1)


def _epochs(counts: NDArray[np.float64], settings: Settings) -> float:
    """Many for a short text; few where all words are frequent, as in walks or a small shop."""
    typical, work = _typical_count(counts), max(counts.sum(), 1)
    # The more uneven the counts, the more the rare words gain from repeats, however long the text.
    fewest = min(max(counts.mean() / typical, 1), _USUAL_EPOCHS)
    if settings.pairs:
        typical, work = typical / _PAIRS_PER_TOKEN, work / _PAIRS_PER_TOKEN
    if settings.model == "softmax":
        work *= max(len(counts) / _SOFTMAX_OUTPUTS_PER_TOKEN, 1)
    affordable = max(_TOKENS_OF_A_RUN / work, _USUAL_EPOCHS)
    epochs = min(affordable, max(_STEPS_OF_A_TYPICAL_WORD / typical, fewest), _MOST_EPOCHS)
    if settings.subwords:  # an n-gram learns from many words, and repeats cost analogies of grammar
        return float(min(epochs, (epochs * _USUAL_EPOCHS) ** 0.5))
    return float(max(epochs, quality_epochs(work)) if settings.preset else epochs)


def _sample(counts: NDArray[np.float64], epochs: float, usual: float) -> float:
    """Repeats are spent on rarer words, but a typical word is never thinned."""
    thinner = max(Settings.sample * _USUAL_EPOCHS / epochs, Settings.sample / 10)
    sample = max(min(usual, thinner), _typical_count(counts) / max(counts.sum(), 1) / 2)
    return float(f"{sample:.2g}")


def fitted(
    counts: NDArray[np.float64], settings: Settings, given: Collection[str]
) -> dict[str, Any]:
    """Those of FITTED that the model has, and what a preset derives; none that was `given`."""
    wanted = MODELS[settings.model].options.intersection(FITTED).difference(given)
    epochs = round(_epochs(counts, settings)) if "epochs" in wanted else settings.epochs
    values: dict[str, Any] = {}
    if "epochs" in wanted:  # many passes over an update would overwrite what the model knew
        values["epochs"] = epochs if settings.init is None else min(epochs, _USUAL_EPOCHS)
    if "sample" in wanted and settings.sample:
        values["sample"] = _sample(counts, epochs, settings.sample)
    if settings.preset and "epochs" in values and not settings.pairs:
        values |= {n: v for n, v in for_many_epochs(values["epochs"]).items() if n not in given}
    if values:
        said = ", ".join(f"`{name}` {value:g}" for name, value in values.items())
        log.info(f"fitted to the corpus: {said}")
    return values
