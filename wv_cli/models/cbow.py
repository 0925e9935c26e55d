"""CBOW: the mean of a word's neighbours predicts it."""

from functools import partial

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import WindowReader
from wv_cli.kernels.cbow import learn_cbow, new_streams
from wv_cli.kernels.subwords import Ngrams
from wv_cli.models.learner import Chunk
from wv_cli.models.word2vec import Kernel, Word2vec
from wv_cli.settings.training import Settings


class Cbow(Word2vec):
    _reader: WindowReader

    def __init__(self, data: Data, settings: Settings) -> None:
        # A step has so little arithmetic that fetching its negatives would set the pace.
        super().__init__(
            data, settings, inputs_per_centre=1, centres_per_draw=1, uses_of_a_negative=4
        )

    def kernel_for(self, chunk: Chunk, ngrams: Ngrams | None) -> tuple[Kernel, int]:
        windows = self._reader.read(chunk.start, chunk.stop, chunk.key)
        window, restart_every = self.ring_limits(windows, chunk)
        divide = self._settings.cbow_gradient == "corrected"
        streams = new_streams(min(2 * window + 1, len(windows.words)), self.row_bytes)
        kernel = partial(learn_cbow, windows, window, divide, restart_every, ngrams, streams)
        return kernel, len(windows.starts)
