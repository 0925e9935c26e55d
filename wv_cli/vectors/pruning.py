"""Which of a classifier's rows matter most."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.classifier import LabelTables
from wv_cli.vectors.rows import row_lengths


def estimated_uses(
    tables: LabelTables, words: Sequence[str], counts: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return how often each row was met, as far as the words' counts show, and at least 1."""
    uses = np.ones(len(tables.inputs))
    uses[: len(words)] += counts
    if subwords := tables.subwords:
        for part in subwords.rule.blocks(len(words)):
            starts, buckets = subwords.rule.buckets_of(words[part])
            np.add.at(uses, len(words) + buckets, counts[part].repeat(np.diff(starts)))
    return uses


def ranked_rows(tables: LabelTables, uses: NDArray[Any]) -> NDArray[np.intp]:
    """Return the trained rows, first those whose loss would move the texts most.

    Even a short row matters, since a text's mean is over the rows that are kept. The longest are
    no guide alone: with the idf folded in, they are the rarest.
    """
    lengths = row_lengths(tables.inputs[:, :-1] if tables.constant else tables.inputs)
    trained = np.flatnonzero(lengths)
    return trained[np.argsort(-(lengths[trained] ** 2) * uses[trained], kind="stable")]
