"""The pairs of a corpus as words, drawn as training draws them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import Sampler, WindowReader
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.random_streams import stream_key

_ROWS_PER_CHUNK = 200_000
_NOISE_EXPONENT = 0.75


class _Negatives:
    """Draws by count^0.75, never the target itself."""

    def __init__(self, counts: NDArray[np.int64]) -> None:
        if len(counts) < 2:
            raise DataError("`negative` needs two words or more, and the vocabulary has one")
        self._noise = Sampler(counts, _NOISE_EXPONENT)
        # Only the most frequent word can hold so much of the mass that drawing again is slow.
        self._without_first = Sampler(np.concatenate(([0], counts[1:])), _NOISE_EXPONENT)

    def draw(self, targets: NDArray[np.int32], key: int) -> NDArray[np.int32]:
        drawn = self._without_first.draw(key, len(targets))
        wanted = np.flatnonzero(targets != 0)
        while len(wanted):
            key = stream_key(key, "again")
            drawn[wanted] = self._noise.draw(key, len(wanted))
            wanted = wanted[drawn[wanted] == targets[wanted]]
        return drawn


def list_pairs(
    corpus: Data, window: int, *, sample: float, dynamic: bool, negative: int, seed: int
) -> Iterator[tuple[NDArray[np.int32], ...]]:
    """Return batches of targets and contexts in corpus order; with negatives, of labels as well."""
    reader = WindowReader(corpus, window, sample, fixed=not dynamic)
    negatives = _Negatives(corpus.vocabulary.counts) if negative else None
    key, size = (
        stream_key(seed, "epoch", 0),
        max(1, _ROWS_PER_CHUNK // (2 * window * (1 + negative))),
    )

    def batch(start: int) -> tuple[NDArray[np.int32], ...]:
        targets, contexts = reader.pairs(start, min(start + size, len(corpus)), key)
        if negatives is None:
            return targets, contexts
        noise = negatives.draw(targets.repeat(negative), stream_key(key, "negatives", start))
        contexts = np.column_stack((contexts, noise.reshape(-1, negative))).ravel()
        labels = np.tile(np.arange(1 + negative) == 0, len(targets)).astype(np.int32)
        return targets.repeat(1 + negative), contexts, labels

    return map(batch, range(0, len(corpus), size))
