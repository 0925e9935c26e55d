"""`--preset quality`: the speed that is to spare, spent on better vectors."""

from dataclasses import replace

from wv_cli.vectors.embedding import Weights
from wv_cli.vectors.rows import Matrix

# Fewer frequent words make each epoch cheaper and let windows reach further, and a higher rate
# brings rare words along. More negatives steady that rate; 13 exactly fill the kernel's panels.
QUALITY = {"sample": 1e-4, "alpha": 0.05, "negative": 13}
_MOST_EPOCHS, _FEWEST_EPOCHS = 15, 5
_WORDS_THAT_GET_THE_MOST = 10_000_000


def quality_epochs(words: float) -> int:
    """Repeats help most where text is short, so they fall with the root of its length."""
    epochs = round(_MOST_EPOCHS * (_WORDS_THAT_GET_THE_MOST / max(words, 1)) ** 0.5)
    return int(min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS))


def centred(weights: Weights) -> Weights:
    """Negative sampling pushes all vectors one way, which says nothing of any word."""

    def mean_of(matrix: Matrix) -> Matrix:
        return matrix.mean(axis=0, dtype=float).astype(matrix.dtype)

    w = weights.w - (centre := mean_of(weights.w))
    c = (
        w
        if weights.c is weights.w
        else None
        if weights.c is None
        else weights.c - mean_of(weights.c)
    )
    return replace(
        weights, w=w, c=c, subwords=weights.subwords and weights.subwords.after(centre=centre)
    )
