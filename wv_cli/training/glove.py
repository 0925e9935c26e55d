"""GloVe: weighted least squares on the logarithms of the co-occurrence counts."""

import math

import numpy as np

from wv_cli.kernels.glove import Side, learn_cells
from wv_cli.text.sampling import stream_key
from wv_cli.training.counting import counts_of
from wv_cli.training.examples import Data, contexts_of
from wv_cli.training.glove_order import shuffled_cells
from wv_cli.training.learner import Chunk, Tally
from wv_cli.training.settings import Settings
from wv_cli.training.tables import Tables, check_tables_fit, fill_uniform

_WEIGHT_EXPONENT = 0.75
_VALUES_PER_CHUNK = 10_000_000  # cells x size


def _side(tables: Tables, name: str) -> Side:
    return Side(
        tables[name].ctypes.data, tables[f"{name}_squares"].ctypes.data, tables[f"{name}_bias"]
    )


class Glove:
    """AdaGrad's sums are tables like the vectors, so a checkpoint holds the whole state."""

    unit = "cells"

    def __init__(self, data: Data, settings: Settings) -> None:
        self._settings = settings
        self.shapes: dict[str, tuple[int, int]] = {}
        for name, rows in (("w", len(data.vocabulary)), ("c", len(contexts_of(data)))):
            self.shapes[name] = self.shapes[f"{name}_squares"] = (rows, settings.size)
            self.shapes[f"{name}_bias"] = (rows, 2)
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
            fill_uniform(tables[name], limit, stream_key(seed, name))
            fill_uniform(tables[f"{name}_bias"][:, :1], limit, stream_key(seed, name, "bias"))

    def learn(self, tables: Tables, chunk: Chunk) -> Tally:
        """AdaGrad lowers the steps itself, so the chunk's falling rate is not used."""
        settings, cells = self._settings, self._cells.read(chunk.start, chunk.stop)
        if not len(cells):
            return Tally()
        weights = cells["log_count"] - np.float32(math.log(settings.x_max))
        weights *= _WEIGHT_EXPONENT
        np.exp(np.minimum(weights, 0, out=weights), out=weights)
        sides, row_bytes = (_side(tables, "w"), _side(tables, "c")), tables["w"].strides[0]
        loss = learn_cells(cells, weights, *sides, row_bytes, 4 * settings.size, settings.alpha)
        return Tally(len(cells), loss, len(cells))
