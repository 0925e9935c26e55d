"""CBOW: the mean of a word's neighbours predicts it."""

from functools import partial

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import WindowReader
from wv_cli.kernels.cbow import learn_cbow
from wv_cli.kernels.objectives import GROUP
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.models.learner import Chunk
from wv_cli.models.settings import Settings
from wv_cli.models.word2vec import Kernel, Word2vec


class Cbow(Word2vec):
    _reader: WindowReader

    def __init__(self, data: Data, settings: Settings) -> None:
        super().__init__(data, settings, inputs_per_centre=1, centres_per_draw=1)

    def kernel_for(self, chunk: Chunk, row_bytes: int) -> tuple[Kernel, int]:
        windows, window = (
            self._reader.read(chunk.start, chunk.stop, chunk.key),
            self._settings.window,
        )
        divide = self._settings.cbow_gradient == "corrected"
        means = aligned_zeros(2 * GROUP, row_bytes // 4)
        rows = np.zeros((GROUP, min(2 * window + 1, len(windows.words))), np.int64)
        return partial(learn_cbow, windows, window, divide, means, rows), len(windows.starts)
