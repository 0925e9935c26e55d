"""CBOW: the mean of a word's neighbours predicts it."""

from functools import partial

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import WindowReader
from wv_cli.kernels.cbow import Text, learn_cbow, new_round
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.subwords import Ngrams
from wv_cli.kernels.tile import INPUTS
from wv_cli.models.learner import Chunk
from wv_cli.models.word2vec import Draws, Kernel, Word2vec
from wv_cli.runtime.random_streams import stream_key
from wv_cli.settings.training import Settings

_SPACING = 8  # between the centres of a tile
_MOST_WAITING_RATE = 2


class Cbow(Word2vec):
    _reader: WindowReader

    def __init__(self, data: Data, settings: Settings) -> None:
        super().__init__(data, settings, Draws(settings.negative, settings.negative, 0))

    def kernel_for(
        self, chunk: Chunk, inputs: TableRows, ngrams: Ngrams | None
    ) -> tuple[Kernel, int]:
        settings, spacing = self._settings, _SPACING
        words, sentences, centres = self._reader.stretch(chunk.start, chunk.stop, chunk.key)
        reach = settings.window
        if 2 * reach > INPUTS * spacing:
            reach = min(reach, int(np.bincount(sentences).max(initial=1)))
            # A round as long as the window spends most of its work on its centres. But a row
            # learns the same thing again and again until the round ends.
            if chunk.first_rate * reach <= _MOST_WAITING_RATE:
                spacing = max(spacing, 2 * reach // INPUTS)
        key = stream_key(chunk.key, "reach", chunk.start)
        bounds = centres.start, centres.stop, settings.window, settings.fixed_window
        text, divide = Text(words, sentences, *bounds, key), settings.cbow_gradient == "corrected"
        space = new_round(spacing, reach, inputs.row_bytes)
        rounds = -((centres.start - centres.stop) // (INPUTS * spacing))
        return partial(learn_cbow, text, divide, space, inputs, ngrams), rounds * spacing
