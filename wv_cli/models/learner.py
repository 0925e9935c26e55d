"""What the schedulers need from a model that learns in epochs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.models.tables import Shape, Tables, address_of
from wv_cli.vectors.subwords import Subwords


class Chunk(NamedTuple):
    """A stretch of the examples: one call of a kernel."""

    start: int
    stop: int
    key: int  # of the epoch's random choices
    first_rate: float
    last_rate: float


@dataclass(frozen=True)
class Tally:
    read: int = 0  # examples
    loss: float = 0.0  # summed in float64 over the measured predictions
    measured: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.read + other.read, self.loss + other.loss, self.measured + other.measured)

    @property
    def mean_loss(self) -> float | None:
        return self.loss / self.measured if self.measured else None


class Learner(ABC):
    examples: int  # in one epoch
    unit: str  # what an example is: "words", "pairs", "cells"
    chunk_size: int  # examples that take some milliseconds; the same for any number of threads
    diverged_loss: float  # a mean loss that only a diverging run reaches
    shapes: dict[str, Shape]  # of its tables

    @abstractmethod
    def initialise(self, tables: Tables) -> None:
        """Give tables of zeros their starting values."""

    @abstractmethod
    def learn(self, tables: Tables, chunk: Chunk) -> Tally:
        """Train on one chunk. Any number of threads may call this at once."""

    def freeze(self, rows: Mapping[str, NDArray[np.bool_]]) -> None:
        """From now on, leave these rows of these tables as they are."""
        raise NotImplementedError(f"{type(self).__name__} cannot freeze rows")

    def subwords(self, tables: Tables) -> Subwords | None:
        """Its n-grams, if it has any. They are the table "ngrams", and "w" the words' own rows."""
        return None

    def training(self) -> AbstractContextManager[object]:
        """What holds for as long as the epochs last."""
        return nullcontext()

    def address(self, tables: Tables, name: str) -> int:
        return address_of(tables[name], *self.shapes[name][:2])
