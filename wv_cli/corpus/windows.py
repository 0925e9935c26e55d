"""The random choices of word2vec: the words that are kept, their windows, and the negatives."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.kernels.sampling import draw_from_alias_table, fill_alias_table
from wv_cli.kernels.windows import ALWAYS_KEPT, Windows, bound_windows, fill_pairs, subsample
from wv_cli.runtime.random_streams import stream_key


class Stretch(NamedTuple):
    """The words that survive subsampling, with enough on each side to fill every window."""

    words: NDArray[np.int32]
    sentences: NDArray[np.int32]  # of each word, ascending from 0
    centres: slice


class WindowReader:
    """Reads the windows of any stretch. Stretches that tile the corpus give each pair once."""

    unit = "words"

    def __init__(
        self,
        corpus: Data,
        window: int,
        sample: float = 0.0,
        fixed: bool = True,
        min_count: int = 0,
        keep: NDArray[np.uint32] | None = None,
    ) -> None:
        """`keep` stands in for the chances that follow from `sample` and the counts."""
        self.examples = len(corpus)
        self._ids = corpus.spool
        self._window, self._fixed = window, fixed
        if keep is None:
            keep = keep_chances(corpus.vocabulary.counts, sample, min_count)
        # Most words are always kept. Without them, the table stays in the cache.
        self._keep = keep[: np.flatnonzero(keep < ALWAYS_KEPT).max(initial=0) + 2]

    def stretch(self, start: int, stop: int, key: int) -> Stretch:
        """Return the stretch around the centres in [start, stop).

        `key` decides the random choices of one epoch.
        """
        margin = 4 * self._window + 32
        while (stretch := self._with_margin(start, stop, key, margin)) is None:
            margin *= 4
        return stretch

    def read(self, start: int, stop: int, key: int = 0) -> Windows:
        words, sentences, centres = self.stretch(start, stop, key)
        starts, stops = np.empty((2, centres.stop - centres.start), np.int32)
        windows = Windows(words, centres.start, starts, stops)
        bound_windows(
            sentences, self._window, self._fixed, stream_key(key, "reach", start), windows
        )
        return windows

    def pairs(self, start: int, stop: int, key: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        return pairs_in(self.read(start, stop, key))

    def _with_margin(self, start: int, stop: int, key: int, margin: int) -> Stretch | None:
        """Return None if subsampling leaves too little margin for the outermost windows."""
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
        return Stretch(words[:kept], sentences[:kept], slice(offset, after))


def pairs_in(windows: Windows) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the centre and the context of every pair, in corpus order."""
    centres, contexts = np.empty((2, (windows.stops - windows.starts - 1).sum()), np.int32)
    fill_pairs(windows, centres, contexts)
    return centres, contexts


def keep_chances(
    counts: NDArray[np.int64], sample: float, min_count: int = 0
) -> NDArray[np.uint32]:
    """Return min(1, sqrt(r) + r) with r = sample / frequency, scaled so that 1 is ALWAYS_KEPT.

    Words below `min_count`, which only --init brings, are always kept and left out of the total.
    The others are then thinned just as they would be in a fresh run on the same text.
    """
    if sample == 0:
        return np.full(len(counts), ALWAYS_KEPT, np.uint32)
    frequent = counts >= min_count
    ratio = min(sample, 1.0) * counts[frequent].sum(dtype=np.float64) / np.maximum(counts, 1)
    chances: NDArray[np.float64] = np.where(frequent, np.sqrt(ratio) + ratio, 1).clip(max=1)
    return (chances * ALWAYS_KEPT).astype(np.uint32)


def kept_counts(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """Return how often each word is expected to survive subsampling in an epoch."""
    return counts * (keep_chances(counts, sample) / ALWAYS_KEPT)


class Sampler:
    """Draws index i with a chance proportional to weights[i] ** exponent; never a weight of 0."""

    def __init__(
        self, weights: NDArray[np.number], exponent: float = 1.0, *, in_runs: bool = False
    ) -> None:
        """`in_runs` gives other draws, and sooner where many neighbours have the same weight."""
        starts = (
            np.flatnonzero(np.diff(weights, prepend=-1)) if in_runs else np.arange(len(weights))
        )
        self._starts = np.append(starts, len(weights)).astype(np.int32)
        weights, shares = weights[self._starts[:-1]], np.zeros(len(self._starts) - 1)
        np.power(weights / weights.max(), exponent, out=shares, where=weights > 0)
        shares *= np.diff(self._starts)
        shares *= len(shares) / shares.sum()
        is_large = shares >= 1
        self._table = np.empty(len(shares), np.int64)
        order = np.argsort(is_large, kind="stable")
        fill_alias_table(shares, order, len(shares) - int(is_large.sum()), self._table)

    def draw(self, key: int, count: int) -> NDArray[np.int32]:
        return self.draw_rows(key, 1, count).ravel()

    def draw_rows(self, key: int, rows: int, width: int, repeated: int = 0) -> NDArray[np.int32]:
        """The first `repeated` draws of a row are the last of the row before."""
        drawn = np.empty((rows, width), np.int32)
        draw_from_alias_table(self._table, self._starts, key, drawn, repeated)
        return drawn
