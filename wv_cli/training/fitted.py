"""Epochs, subsampling and weight decay that suit the corpus, for a user who gives none.

word2vec's numbers were chosen for a billion words. Every rule here is smooth in the counts.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.progress import log
from wv_cli.settings.models import MODELS
from wv_cli.settings.training import Settings
from wv_cli.training.fitted_decay import fitted_decay
from wv_cli.training.preset import quality_epochs, quality_sample

FITTED = ("epochs", "sample", "weight_decay")
_USUAL_EPOCHS, _MOST_EPOCHS = Settings.epochs, 50
_TOKENS_OF_A_RUN = 40_000_000  # a few seconds' work, which is always worth it
_TOKENS_OF_A_REPLICATE = 6_000_000
_STEPS_OF_A_TYPICAL_WORD = 750  # past these, vectors learn their few contexts by heart
_PAIRS_PER_TOKEN = 6
_SOFTMAX_OUTPUTS_PER_TOKEN = 10  # so many cost as much as negative sampling does
_MOST_RATE_FACTOR = 1.6
_UNEVENNESS = (2, 3.5)  # mean count / median count: of a catalogue, and of a short text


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
    if settings.preset:
        return float(max(min(2 * epochs, _MOST_EPOCHS), quality_epochs(work)))
    return float(epochs)


def _study_epochs(counts: NDArray[np.float64], usual: int) -> int:
    """Further epochs serve rare words, and add noise to the frequent ones that a study tests."""
    affordable = min(_TOKENS_OF_A_REPLICATE / max(counts.sum(), 1), usual / 2)
    return round(max(affordable, min(usual, _USUAL_EPOCHS)))


def _sample(counts: NDArray[np.float64], epochs: int, settings: Settings) -> float:
    """Repeats are spent on rarer words, but a typical word is never thinned."""
    thinner = max(Settings.sample * _USUAL_EPOCHS / epochs, Settings.sample / 10)
    wanted = min(settings.sample, thinner)
    if settings.preset:  # a long text stays thinned, however many epochs the user gives it
        wanted = quality_sample(min(epochs, round(_epochs(counts, settings))))
    sample = max(wanted, _typical_count(counts) / max(counts.sum(), 1) / 2)
    return float(f"{sample:.2g}")


def _rate_factor(counts: NDArray[np.float64]) -> float:
    """A very short text is still learning when its epochs end, so its rate makes up for them."""
    wanted = _TOKENS_OF_A_RUN / max(counts.sum(), 1) / _MOST_EPOCHS
    most = np.interp(counts.mean() / _typical_count(counts), _UNEVENNESS, (1, _MOST_RATE_FACTOR))
    return float(np.clip(wanted**0.5, 1, most))


def _takes_a_higher_rate(settings: Settings, epochs: int | None) -> bool:
    """It helps only beside weight decay, and only plain skip-gram on text."""
    is_other = settings.hs or settings.subwords or settings.pairs or settings.reads_items
    return epochs == _MOST_EPOCHS and settings.model == "sgns" and not is_other


def fitted(
    counts: NDArray[np.float64],
    settings: Settings,
    given: Collection[str],
    repeats: Callable[[], float] = lambda: 0.0,
    *,
    for_study: bool = False,
) -> dict[str, Any]:
    """Return those of FITTED that the model has, and perhaps `alpha`, but none that was `given`.

    `repeats` measures the corpus's `edge_repeats`, and is called only if they are needed.
    """
    wanted = MODELS[settings.model].options.intersection(FITTED).difference(given)
    epochs = round(_epochs(counts, settings)) if "epochs" in wanted else settings.epochs
    thinned_for = epochs
    if for_study and settings.model in ("sgns", "cbow") and not settings.preset:
        # A study tests frequent words, so it keeps them.
        thinned_for = _USUAL_EPOCHS
        epochs = _study_epochs(counts, epochs) if "epochs" in wanted else epochs
    values: dict[str, Any] = {}
    if "epochs" in wanted:  # many passes over an update would overwrite what the model knew
        values["epochs"] = epochs if settings.init is None else min(epochs, _USUAL_EPOCHS)
    if "sample" in wanted and settings.sample:
        values["sample"] = _sample(counts, thinned_for, settings)
    if "weight_decay" in wanted and settings.init is None:  # an update has that of its model
        may_rise = "alpha" not in given and _takes_a_higher_rate(settings, values.get("epochs"))
        if may_rise and (factor := _rate_factor(counts)) > 1:
            values["alpha"] = round(settings.alpha * factor, 4)
        settled, typical = replace(settings, **values), _typical_count(counts)
        values["weight_decay"] = fitted_decay(counts, typical, repeats, settled, for_study)
    if values:
        said = ", ".join(f"`{name}` {value:g}" for name, value in values.items())
        log.info(f"fitted to the corpus: {said}")
    return values
