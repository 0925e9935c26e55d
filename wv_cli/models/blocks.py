"""Cutting text into blocks, whose pairs have the expected weights of word2vec's windows."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.windows import Stretch
from wv_cli.kernels.simd import LANES
from wv_cli.kernels.skipgram import ROOM_AFTER, Blocks, alternate_halves, list_tiles
from wv_cli.kernels.tile import INPUTS

_ENDLESS = INPUTS << 40


class BlockCutter:
    def __init__(self, window: int, fixed: bool) -> None:
        """Blocks would give a fixed window's farthest pairs seldom and heavily, so it has none."""
        self._window = window
        self.alternates = False  # whether tiles come from the two halves of a stretch in turn
        self.length = _ENDLESS if fixed else window + 1 + -(window + 1) % INPUTS
        distances = np.arange(1, window + 1)
        in_window = 1 if fixed else (window + 1 - distances) / window
        one_side = np.pad(in_window / (1 - distances / self.length), (0, 2 * INPUTS + LANES))
        self._weights = np.concatenate([one_side[::-1], [0], one_side]).astype(np.float32)

    def cut(self, stretch: Stretch, phase: int) -> Blocks:
        """A `phase` that is uniform below `length` makes blocks fall anywhere."""
        words, sentences, centres = stretch
        before = INPUTS + phase % INPUTS
        start, stop = centres.start + before, centres.stop + before

        def padded(values: NDArray[np.int32], at: int, filler: int) -> NDArray[np.int32]:
            array = np.full(before + len(words) + ROOM_AFTER, filler, np.int32)
            array[at : at + len(values)] = values
            return array

        input_sentences = padded(sentences[centres], start, -1)
        sentences, start = padded(sentences, before, -2), start - start % INPUTS
        reach = 2 * -(-min(self._window, len(words)) // INPUTS) + 1
        groups = (stop - start) // INPUTS + 1
        tiles = np.empty((groups * min(reach, self.length // INPUTS), 2), np.int32)
        block_phase = phase - phase % INPUTS
        count = list_tiles(sentences, start, stop, self._window, self.length, block_phase, tiles)
        listed = tiles[:count]
        if self.alternates:
            alternate_halves(tiles[:count], listed := np.empty_like(listed))
        return Blocks(padded(words, before, 0), sentences, input_sentences, listed, self._weights)
