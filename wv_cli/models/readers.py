"""A chunk's training examples, as windows of a corpus or as listed pairs."""

import math

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.pair_rows import PairRows
from wv_cli.corpus.windows import Sampler, WindowReader, keep_chances
from wv_cli.kernels.windows import ALWAYS_KEPT
from wv_cli.models.prepared import Prepared
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import log
from wv_cli.runtime.random_streams import stream_key
from wv_cli.settings.training import Settings

_MOST_COUNTED_ROWS = 2**31 - 1  # they are drawn as int32
_MOST_PAIRS_PER_EPOCH = 1e13
_PAIRS_WORTH_A_WARNING = 1e10


def reader_for(data: Data, settings: Settings) -> "WindowReader | PairReader":
    if isinstance(data, PairRows):
        return PairReader(data, settings.sample)
    keep = data.keep if isinstance(data, Prepared) else None
    return WindowReader(
        data, settings.window, settings.sample, settings.fixed_window, settings.min_count, keep
    )


class PairReader:
    """Rows without counts stream from disk. Rows with counts are drawn in proportion to them,
    since repeating a row thousands of times on end would train badly."""

    unit = "pairs"

    def __init__(self, data: PairRows, sample: float) -> None:
        self._rows = data.spool
        self._keep = {
            "word": keep_chances(data.vocabulary.counts, sample),
            "context": keep_chances(data.contexts.counts, sample),
        }
        self._thins = sample > 0
        self._sampler = None
        self.examples = len(data.spool)
        if data.weighted:
            if len(data) > _MOST_COUNTED_ROWS:
                raise DataError(
                    f"there are over {_MOST_COUNTED_ROWS:,} rows with counts; raise `min_count`, "
                    "or use `model` glove or svd"
                )
            require_memory(68 * len(data.spool), "a table of rows with counts", "raise `min_count`")
            self._table = data.spool.read(0, len(data.spool))
            self._sampler = Sampler(self._table["count"])
            self.examples = max(math.ceil(self._table["count"].sum()), len(data.spool))
            if self.examples > _MOST_PAIRS_PER_EPOCH:
                raise DataError(
                    f"the counts add up to {self.examples:.2g} pairs an epoch, which would take "
                    "weeks; scale them down, or use `model` glove or svd"
                )
            if self.examples > _PAIRS_WORTH_A_WARNING:
                log.warning(
                    f"the counts add up to {self.examples:,} pairs an epoch; this will be slow"
                )

    def pairs(self, start: int, stop: int, key: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the words of these rows, and the context of each."""
        key = stream_key(key, "pairs", start)
        random = np.random.default_rng(key)
        if self._sampler is None:
            rows = self._rows.read(start, stop)
            rows = rows.take(random.permutation(len(rows)))
        else:
            rows = self._table.take(self._sampler.draw(key, stop - start))
        if self._thins:
            for role, keep in self._keep.items():
                rows = rows[random.integers(ALWAYS_KEPT, size=len(rows)) < keep[rows[role]]]
        return rows["word"].copy(), rows["context"].copy()
