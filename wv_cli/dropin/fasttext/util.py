"""`fasttext.util`."""

from collections.abc import Collection, Iterable


def test(
    predictions: Iterable[Iterable[str]], labels: Iterable[Collection[str]], k: int = 1
) -> tuple[float, float]:
    """Return the precision and the recall of `k` predictions for each text."""
    pairs = list(zip(predictions, labels, strict=False))
    hits = sum(label in true for predicted, true in pairs for label in predicted)
    return hits / (k * len(pairs)), hits / sum(len(true) for _, true in pairs)
