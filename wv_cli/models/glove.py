"""GloVe: weighted least squares on the logarithms of the co-occurrence counts."""

import math

import numpy as np

from wv_cli.base.random_streams import stream_key
from wv_cli.corpus.encoded import Data
from wv_cli.kernels.glove import Side, learn_cells
from wv_cli.models.cooccurrences import counts_of
from wv_cli.models.glove_order import shuffled_cells
from wv_cli.models.learner import Chunk, Learner, Tally
from wv_cli.models.settings import Settings
from wv_cli.models.tables import Shape, Tables, check_tables_fit, fill_uniform

_WEIGHT_EXPONENT = 0.75
_VALUES_PER_CHUNK = 10_000_000  # cells x size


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

    def learn(self, tables: Tables, chunk: Chunk) -> Tally:
        """AdaGrad lowers the steps itself, so the chunk's falling rate is not used."""
        settings, cells = self._settings, self._cells.read(chunk.start, chunk.stop)
        if not len(cells):
            return Tally()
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
        return Tally(len(cells), loss, len(cells))
