"""CBOW: the mean of a word's neighbours predicts it."""

from functools import partial

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import WindowReader
from wv_cli.kernels.cbow import ROUND, SPACING, learn_cbow, new_ring
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.subwords import Ngrams
from wv_cli.models.learner import Chunk
from wv_cli.models.word2vec import Kernel, Word2vec
from wv_cli.settings.training import Settings

_LONGEST_RUN = 32  # rounds; running sums lose digits as they grow
_MOST_WAITING_RATE = 2


class Cbow(Word2vec):
    _reader: WindowReader

    def __init__(self, data: Data, settings: Settings) -> None:
        super().__init__(data, settings, settings.negative)

    def kernel_for(
        self, chunk: Chunk, inputs: TableRows, ngrams: Ngrams | None
    ) -> tuple[Kernel, int]:
        windows = self._reader.read(chunk.start, chunk.stop, chunk.key)
        # Short sentences keep the reach below a wide window.
        reach = min(self._settings.window, int(np.max(windows.stops - windows.starts, initial=1)))
        divide = self._settings.cbow_gradient == "corrected"
        # A row learns the same thing again and again until it gets its steps.
        restart_every = 1 if chunk.first_rate * reach > _MOST_WAITING_RATE else _LONGEST_RUN
        ring = new_ring(reach, inputs.row_bytes)
        kernel = partial(learn_cbow, windows, reach, divide, restart_every, ring, inputs, ngrams)
        return kernel, -(-len(windows.starts) // ROUND) * SPACING
