"""`--preset quality`: the speed that is to spare, spent on better vectors."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.model import CENTRES, Model

Centres = dict[str, NDArray[np.float32]]  # by the name of their table

# Fewer frequent words make each epoch cheaper and let windows reach further. The rate stays as it
# is: rare rows are boosted already, and at twice that they learn their few contexts by heart.
QUALITY = {"sample": 1e-4, "negative": 13}
_SAMPLE_OF_SHORT_TEXT = 3e-4
_MOST_EPOCHS, _FEWEST_EPOCHS = 15, 5
_WORDS_THAT_GET_THE_MOST = 10_000_000


def quality_epochs(words: float) -> int:
    """Repeats help most where text is short, so they fall with the root of its length."""
    epochs = round(_MOST_EPOCHS * (_WORDS_THAT_GET_THE_MOST / max(words, 1)) ** 0.5)
    return int(min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS))


def quality_sample(epochs: int) -> float:
    """A text that is short enough to get more epochs has no pairs to spare, so it keeps more."""
    epochs_range = _MOST_EPOCHS, 2 * _MOST_EPOCHS
    return float(np.interp(epochs, epochs_range, (QUALITY["sample"], _SAMPLE_OF_SHORT_TEXT)))


def centred(model: Model) -> Model:
    """Negative sampling pushes all vectors one way, which says nothing of any word."""
    tables = model.tables
    means = {name: tables[name].mean(axis=0, dtype=float) for name in tables.keys() & CENTRES}
    return with_centres_subtracted(
        model, {name: mean.astype(np.float32) for name, mean in means.items()}
    )


def _less(table: NDArray[np.float32], centre: NDArray[np.float32]) -> NDArray[np.float32]:
    """A zero row stands for a word without a vector, and stays zero."""
    moved = table - centre
    moved[~table.any(axis=1)] = 0
    return moved


def with_centres_subtracted(model: Model, centres: Centres) -> Model:
    """Subtract each centre from its table, and record that in the model."""
    if "w" not in centres:
        return model
    w, c, totals = _less(model.w, centres["w"]), model.c, {"w": centres["w"]}
    if c is model.w:
        c, totals["c"] = w, centres["w"]
    elif c is not None and "c" in centres:
        c, totals["c"] = _less(c, centres["c"]), centres["c"]
    before = model.centres
    record = {CENTRES[name]: before.get(name, 0) + centre for name, centre in totals.items()}
    subwords = model.subwords and model.subwords.after(centre=centres["w"])
    return replace(model, w=w, c=c, extra={**model.extra, **record}, subwords=subwords)
