"""Weight decay, as sweeps over blocks of rows between the steps of a run.

A row with decay d is multiplied by exp(-d × the learning rate × the epochs that pass). Each block
is swept at a period of its own: the few busy rows often, and the many rare ones about once an
epoch. What is due follows from the step's number alone, so a checkpoint needs no record of it.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wv_cli.models.learner import Tables, with_padding
from wv_cli.settings.training import Settings
from wv_cli.training.parallel.schedule import rate_after
from wv_cli.vectors.rows import Floats

_MOST_PER_SWEEP = 0.5  # of the exponent; more and smaller sweeps give the same vectors
_FEWEST_SWEEPS = 4  # in a run
_FIRST_EDGES = (0, 64, 512)  # counts fall fastest among the first rows
_ROWS_PER_BLOCK = 4096


def _blocks(rows: int) -> list[slice]:
    edges = [*_FIRST_EDGES, *range(_ROWS_PER_BLOCK, rows, _ROWS_PER_BLOCK)]
    return [slice(*ends) for ends in pairwise([*(edge for edge in edges if edge < rows), rows])]


class Decay:
    def __init__(self, decays: Tables, settings: Settings, steps: int) -> None:
        """`decays` has each row's d, for the tables that decay. An epoch has so many `steps`."""
        self._settings, self._steps = settings, steps
        self._blocks = [
            (name, rows, each[rows])
            for name, each in decays.items()
            for rows in _blocks(len(each))
            if each[rows].any()
        ]
        per_epoch = np.array([each.max() for *_, each in self._blocks], float) * settings.alpha
        epochs = np.minimum(_MOST_PER_SWEEP / per_epoch, settings.epochs / _FEWEST_SWEEPS)
        periods: list[int] = np.maximum(epochs * steps, 1).astype(np.int64).tolist()
        # Blocks take turns, so that threads share the work and no step is long.
        self._turns: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, period in enumerate(periods):
            self._turns[period][-(period * index // len(self._blocks)) % period].append(index)

    def _due(self, done: int) -> Iterator[tuple[str, slice, Floats]]:
        """Yield the blocks to sweep once `done` steps of the run are over, with their factors."""
        for period, by_remainder in self._turns.items():
            for index in by_remainder.get(done % period, ()):
                name, rows, decays = self._blocks[index]
                epochs = min(period, done) / self._steps
                middle = (done / self._steps - epochs / 2) / self._settings.epochs
                yield name, rows, np.exp(decays * -(rate_after(middle, self._settings) * epochs))

    def before_step(self, epoch: int, step: int, *copies: Tables) -> None:
        """Shrink the rows that are due, alike in all `copies`. Other threads may be training."""
        for name, rows, factors in self._due(epoch * self._steps + step):
            for tables in copies:
                block = with_padding(tables[name][rows])
                block *= factors[:, None]
