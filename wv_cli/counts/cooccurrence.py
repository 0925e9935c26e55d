"""The word-context matrix of a corpus, or of listed pairs."""

from functools import partial

import numpy as np

from wv_cli.base.progress import stage
from wv_cli.corpus.encoded import Data
from wv_cli.corpus.pair_rows import PairRows
from wv_cli.counts.cells import Budget, CellMatrix
from wv_cli.counts.counter import Batch, batch_of_cells, batch_of_windows, sum_batches

_PAIRS_PER_BATCH = 1 << 32  # keeps the commonest word's row short enough for Ctrl-C


def _windows(corpus: Data, window: int, distance: str, start: int, most: int) -> Batch:
    stop = min(start + min(most, _PAIRS_PER_BATCH // window), len(corpus))
    low = max(start - window, 0)
    ids = corpus.spool.read(low, stop + window)
    longest_sentence = np.diff(np.flatnonzero(ids < 0), prepend=0, append=len(ids)).max()
    reach = min(window, longest_sentence)
    weights = 1 / np.arange(1, reach + 1) if distance == "harmonic" else np.ones(reach)
    return batch_of_windows(ids, slice(start - low, stop - low), len(corpus.vocabulary), weights)


def _listed(data: PairRows, start: int, most: int) -> Batch:
    rows = data.spool.read(start, start + most // 2)  # a row is much larger than a word's id
    return batch_of_cells(
        len(rows), rows["word"], rows["context"], rows["count"], len(data.vocabulary)
    )


def count_cooccurrences(
    data: Data, *, window: int, distance: str, memory: int, threads: int
) -> CellMatrix:
    """A pair counts 1, or 1/distance if `distance` is "harmonic". Listed pairs bring counts."""
    read, unit = partial(_windows, data, window, distance), "words"
    if isinstance(data, PairRows):
        read, unit = partial(_listed, data), "rows"
    shape, budget = (len(data.vocabulary), len(data.contexts)), Budget(memory, data.spool.folder)
    with stage("Counting", len(data), unit) as advance:
        return sum_batches(read, len(data), shape, budget, threads, advance)
