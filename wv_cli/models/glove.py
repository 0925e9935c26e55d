"""GloVe: weighted least squares on the logarithms of the co-occurrence counts.

Cells are visited shuffled, but in blocks that fit the cache. A strip holds the cells of every n-th
context, and a block those of every m-th word in a strip, so each mixes frequent and rare pairs.
Blocks are shuffled within their strip and cells within their block, once; the scheduler shuffles
chunks each epoch. A thread then finds its contexts in its own cache and seldom meets another
thread, and no shuffle needs more memory than one strip.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.counts.cells import CELLS_PER_BAND, CellMatrix, starts_of
from wv_cli.counts.cooccurrence import counts_of, grouped
from wv_cli.io.paths import StrPath
from wv_cli.io.spool import Spool
from wv_cli.kernels.glove import GLOVE_CELL, Side, learn_cells
from wv_cli.models.learner import (
    Chunk,
    Learner,
    LossStats,
    Shape,
    Tables,
    check_tables_fit,
    fill_uniform,
)
from wv_cli.runtime.progress import stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.workers import in_threads
from wv_cli.settings.training import Settings

_WEIGHT_EXPONENT = 0.75
_VALUES_PER_CHUNK = 10_000_000  # cells x size
_CONTEXTS_PER_STRIP = 384
_WORDS_PER_BLOCK = 128
_MOST_STRIPS = 4096
_CELLS_PER_WRITE = 256  # at least, on average


class Glove(Learner):
    """AdaGrad's sums are tables like the vectors, so a checkpoint holds the whole state."""

    unit = "cells"

    def __init__(self, data: Data, settings: Settings) -> None:
        self._settings = settings
        self.shapes = {}
        for name, shape in (
            ("w", Shape(len(data.vocabulary), settings.size, "word")),
            ("c", Shape(len(data.contexts), settings.size, "context")),
        ):
            self.shapes[name] = shape
            self.shapes[f"{name}_squares"] = shape._replace(holds_vectors=False)
            self.shapes[f"{name}_bias"] = shape._replace(columns=2, holds_vectors=False)
        check_tables_fit(self.shapes)
        counts = counts_of(data, settings)
        largest = max(band.cells["value"].max(initial=1) for band in counts.bands())
        # Untrained vectors lose at most half of the square.
        self.diverged_loss = max(math.log(largest) ** 2, 10.0)
        self._cells = shuffled_cells(counts, data.spool.folder, settings.seed, settings.threads)
        self.examples = len(self._cells)
        self.chunk_size = _VALUES_PER_CHUNK // max(settings.size, 100)

    def initialise(self, tables: Tables) -> None:
        limit, seed = 0.5 / self._settings.size, self._settings.seed
        for name in ("w", "c"):
            fill_uniform(tables[name], limit, stream_key(seed, name), self._settings.threads)
            fill_uniform(tables[f"{name}_bias"][:, :1], limit, stream_key(seed, name, "bias"))

    def learn(self, tables: Tables, chunk: Chunk) -> LossStats:
        """AdaGrad lowers the steps itself, so the chunk's falling rate is not used."""
        settings, cells = self._settings, self._cells.read(chunk.start, chunk.stop)
        if not len(cells):
            return LossStats()
        weights = cells["log_count"] - np.float32(math.log(settings.x_max))
        weights *= _WEIGHT_EXPONENT
        np.exp(np.minimum(weights, 0, out=weights), out=weights)
        sides = [
            Side(self.address(tables, n), self.address(tables, f"{n}_squares"), tables[f"{n}_bias"])
            for n in "wc"
        ]
        row_bytes = tables["w"].strides[0]
        loss = learn_cells(
            cells, weights, sides[0], sides[1], row_bytes, 4 * settings.size, settings.alpha
        )
        return LossStats(len(cells), loss, len(cells))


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
