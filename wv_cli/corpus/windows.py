"""Windows over a stretch of the corpus, and the pairs in them."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.random_streams import stream_key
from wv_cli.corpus.encoded import Data
from wv_cli.corpus.sampling import keep_chances
from wv_cli.kernels.windows import ALWAYS_KEPT, Windows, bound_windows, subsample


class WindowReader:
    """Reads the windows of any stretch. Stretches that tile the corpus give each pair once."""

    unit = "words"

    def __init__(
        self,
        corpus: Data,
        window: int,
        sample: float = 0.0,
        centres_per_draw: int = 0,
        min_count: int = 0,
    ) -> None:
        """Each run of `centres_per_draw` centres draws one reach; 0 gives the full window."""
        self.examples = len(corpus)
        self._ids = corpus.spool
        self._window = window
        keep = keep_chances(corpus.vocabulary.counts, sample, min_count)
        # Most words are always kept. Without them, the table stays in the cache.
        self._keep = keep[: np.flatnonzero(keep < ALWAYS_KEPT).max(initial=0) + 2]
        self._centres_per_draw = centres_per_draw

    def read(self, start: int, stop: int, key: int = 0) -> Windows:
        """The windows centred in [start, stop). `key` decides the random choices of one epoch."""
        margin = 4 * self._window + 32
        while (windows := self._read_with_margin(start, stop, key, margin)) is None:
            margin *= 4
        return windows

    def pairs(self, start: int, stop: int, key: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        return pairs_in(self.read(start, stop, key))

    def _read_with_margin(self, start: int, stop: int, key: int, margin: int) -> Windows | None:
        """None if subsampling leaves too little of a margin to fill the outermost windows."""
        low, high = max(start - margin, 0), min(stop + margin, len(self._ids))
        encoded = self._ids.read(low, high)
        words, sentences = np.empty_like(encoded), np.empty_like(encoded)
        marks = [(0, 0)]  # words kept and sentences begun, after each of the three parts
        for first, end in ((low, start), (start, stop), (stop, high)):
            part = encoded[first - low : end - low]
            marks.append(subsample(part, first, self._keep, key, words, sentences, *marks[-1]))
        (offset, begun_before), (after, begun_by_stop), (kept, begun_in_all) = marks[1:]
        if low > 0 and offset < self._window and begun_before == 0:
            return None
        if high < len(self._ids) and kept - after < self._window and begun_in_all == begun_by_stop:
            return None
        starts, stops = np.empty((2, after - offset), np.int32)
        windows = Windows(words[:kept], offset, starts, stops)
        reach_key = stream_key(key, "reach", start)
        bound_windows(sentences[:kept], self._window, self._centres_per_draw, reach_key, windows)
        return windows


def pairs_in(windows: Windows) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The centre and the context of every pair, in corpus order."""
    sizes = windows.stops - windows.starts - 1
    centres = np.repeat(np.arange(len(sizes)) + windows.offset, sizes)
    contexts = np.arange(len(centres)) + np.repeat(windows.starts - np.cumsum(sizes) + sizes, sizes)
    contexts += contexts >= centres
    return windows.words[centres], windows.words[contexts]
