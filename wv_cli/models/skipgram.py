"""Skip-gram: a word predicts each of its neighbours, or its listed contexts."""

from functools import partial

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import WindowReader
from wv_cli.kernels.pairs import learn_pairs
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.simd import LANES
from wv_cli.kernels.skipgram import learn_skipgram
from wv_cli.kernels.subwords import Ngrams
from wv_cli.kernels.tile import INPUTS, aligned_zeros
from wv_cli.models.blocks import BlockCutter
from wv_cli.models.learner import Chunk
from wv_cli.models.word2vec import Draws, Kernel, Word2vec
from wv_cli.runtime.random_streams import stream_key
from wv_cli.settings.training import Settings

_EXTRA_DRAWS, _EXTRA_DRAWS_IN_LONG_BLOCKS = 5, 3  # there, a word is in several tiles


class SkipGram(Word2vec):
    def __init__(self, data: Data, settings: Settings) -> None:
        # In a block each word has several pairs, and analogies follow the negatives that it meets.
        # The extra ones serve the inputs alone, so their rows need neither a step nor a new draw.
        self._cutter = BlockCutter(settings.window, settings.fixed_window)
        extra = _EXTRA_DRAWS if self._cutter.length == INPUTS else _EXTRA_DRAWS_IN_LONG_BLOCKS
        extra = 0 if settings.pairs else min(settings.negative, extra)
        draws = Draws(settings.negative + extra, settings.negative, extra)
        if settings.subwords or settings.as_original:  # there, that costs analogies
            draws = Draws(draws.total, draws.total, 0)
        self._cutter.alternates = draws.repeated > 0  # so that unlike words share those
        super().__init__(data, settings, draws)

    def kernel_for(
        self, chunk: Chunk, inputs: TableRows, ngrams: Ngrams | None
    ) -> tuple[Kernel, int]:
        if not isinstance(self._reader, WindowReader):
            pairs = self._reader.pairs(chunk.start, chunk.stop, chunk.key)
            words, contexts = (np.pad(each, (0, LANES)) for each in pairs)
            return partial(learn_pairs, words, contexts, inputs), -(-len(pairs[0]) // INPUTS)
        stretch = self._reader.stretch(chunk.start, chunk.stop, chunk.key)
        phase = stream_key(chunk.key, "phase", chunk.start) % self._cutter.length
        blocks = self._cutter.cut(stretch, phase)
        scratch = aligned_zeros(3 * INPUTS, inputs.row_bytes // 4)
        return partial(learn_skipgram, blocks, scratch, inputs, ngrams), len(blocks.tiles)
