"""The order in which GloVe visits its cells: shuffled, but in blocks that fit the cache.

A strip holds the cells of every n-th context, and a block those of every m-th word in a strip,
so each mixes frequent and rare pairs. Blocks are shuffled within their strip and cells within
their block, once; the scheduler shuffles chunks each epoch. A thread then finds its contexts in
its own cache and seldom meets another thread, and no shuffle needs more memory than one strip.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.inputs import StrPath
from wv_cli.base.progress import stage
from wv_cli.base.random_streams import stream_key
from wv_cli.base.spool import Spool
from wv_cli.base.threads import in_threads
from wv_cli.counts.cells import CELLS_PER_BAND, CellMatrix, starts_of
from wv_cli.counts.counter import grouped
from wv_cli.kernels.glove import GLOVE_CELL

_CONTEXTS_PER_STRIP = 384
_WORDS_PER_BLOCK = 128
_MOST_STRIPS = 4096
_CELLS_PER_WRITE = 256  # at least, on average


def _round_robin(items: int, groups: int) -> NDArray[np.int32]:
    return np.arange(items, dtype=np.int32) % groups


def _write_by_strip(counts: CellMatrix, spool: Spool) -> list[int]:
    """Returns the edges of the strips."""
    strips = min(-(-counts.shape[1] // _CONTEXTS_PER_STRIP), _MOST_STRIPS)
    words, strip_of = (
        np.arange(counts.shape[0], dtype=np.int32),
        _round_robin(counts.shape[1], strips),
    )
    sizes = np.zeros(strips, np.int64)
    for band in counts.bands():
        sizes += np.bincount(strip_of.take(band.cells["column"]), minlength=strips)
    edges = starts_of(sizes)
    cursors = edges[:-1].copy()
    for band in counts.bands(take=True, size=max(CELLS_PER_BAND, _CELLS_PER_WRITE * strips)):
        cells = np.empty(len(band.cells), GLOVE_CELL)
        cells["word"], cells["context"] = band.by_cell(words), band.cells["column"]
        cells["log_count"] = np.log(band.cells["value"].copy())
        starts, order = grouped(strip_of.take(cells["context"]), strips)
        cells = cells.take(order)
        for cursor, (start, stop) in zip(cursors.tolist(), pairwise(starts.tolist()), strict=True):
            spool.write(cursor, cells[start:stop])
        cursors += np.diff(starts)
    return sorted(set(edges.tolist()))


def shuffled_cells(counts: CellMatrix, folder: StrPath | None, seed: int, threads: int) -> Spool:
    """Move the cells to a spool of GLOVE_CELL, which uses up `counts`."""
    spool = Spool(folder, GLOVE_CELL)
    blocks = -(-counts.shape[0] // _WORDS_PER_BLOCK)
    block_of = _round_robin(counts.shape[0], blocks)

    def shuffle(strip: tuple[int, int]) -> int:
        cells = spool.read(*strip)
        random = np.random.default_rng(stream_key(seed, "strip", strip[0]))
        cells = cells.take(random.permutation(len(cells)))
        turn_of = random.permutation(blocks).astype(np.int32)
        _, order = grouped(turn_of.take(block_of.take(cells["word"])), blocks)
        spool.write(strip[0], cells.take(order))
        return len(cells)

    with stage("Shuffling", len(counts), "cells") as advance:
        for size in in_threads(shuffle, pairwise(_write_by_strip(counts, spool)), threads):
            advance(size)
    return spool
