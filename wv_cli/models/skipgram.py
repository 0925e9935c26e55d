"""Skip-gram: a word predicts each of its neighbours, or its listed contexts."""

from functools import partial

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import WindowReader
from wv_cli.kernels.objectives import GROUP
from wv_cli.kernels.pairs import learn_pairs
from wv_cli.kernels.skipgram import learn_skipgram
from wv_cli.kernels.subwords import Ngrams
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.models.learner import Chunk
from wv_cli.models.word2vec import Kernel, Word2vec
from wv_cli.settings.training import Settings


class SkipGram(Word2vec):
    def __init__(self, data: Data, settings: Settings) -> None:
        inputs = 2 * settings.window if settings.fixed_window else settings.window + 1
        centres_per_draw = GROUP if settings.negative else 1
        super().__init__(data, settings, 1 if settings.pairs else inputs, centres_per_draw)

    def kernel_for(self, chunk: Chunk, ngrams: Ngrams | None) -> tuple[Kernel, int]:
        if not isinstance(self._reader, WindowReader):
            words, contexts = self._reader.pairs(chunk.start, chunk.stop, chunk.key)
            return partial(learn_pairs, words, contexts), len(words)
        windows = self._reader.read(chunk.start, chunk.stop, chunk.key)
        window, restart_every = (
            self.ring_limits(windows, chunk) if ngrams else (self._settings.window, 1)
        )
        positions = min(2 * window + GROUP, len(windows.words)) if ngrams else 0
        ring = aligned_zeros(1 << positions.bit_length(), 2, self.row_bytes // 4)
        return partial(learn_skipgram, windows, window, restart_every, ngrams, ring), len(
            windows.starts
        )
