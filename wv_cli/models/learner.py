"""What the schedulers need from a model that learns in epochs, and the tables that it updates.

Rows are padded to whole cache lines, so that vectors never straddle two.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.scalars import CACHE_LINE
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.workers import in_threads
from wv_cli.vectors.rows import Floats
from wv_cli.vectors.subwords import Subwords

Tables = dict[str, Floats]  # "w", "c" and whatever else is learned, as views without the padding
_VALUES_PER_BLOCK = 1 << 18


class Shape(NamedTuple):
    rows: int
    columns: int
    keyed_by: Literal["word", "context"] | None = None  # whose rows they are, for a warm start
    holds_vectors: bool = True  # which stay small unless training diverges
    # How many are as frequent as each word, if not one each. The busiest rows come first.
    rows_by_rank: NDArray[np.intp] | None = None

    def rows_as_frequent_as(self, words: int) -> int:
        """How many rows go with the first `words` words."""
        if self.rows_by_rank is None or words == 0:
            return words
        return int(self.rows_by_rank[words]) if words < len(self.rows_by_rank) else self.rows


Shapes = Mapping[str, Shape]  # by the names of the tables, which stored files depend on


def padded(columns: int) -> int:
    return columns + -columns % (CACHE_LINE // 4)


def check_tables_fit(shapes: Shapes, copies: int = 1) -> None:
    size = sum(4 * shape.rows * padded(shape.columns) for shape in shapes.values())
    fix = "lower `size` or `max_vocab`, or raise `min_count`"
    require_memory(
        size * copies, "the model", f"{fix}, or use fewer `threads`" if copies > 2 else fix
    )


def new_tables(shapes: Shapes, copies: int = 1) -> Tables:
    """Tables of zeros, if `copies` of them all will fit in memory."""
    check_tables_fit(shapes, copies)
    return {
        name: aligned_zeros(rows, padded(columns))[:, :columns]
        for name, (rows, columns, *_) in shapes.items()
    }


def table_address(table: Floats, rows: int, columns: int) -> int:
    """Check the table's layout, as a kernel cannot. The caller must keep the table alive."""
    found = table.dtype, table.shape, table.strides
    if found != (np.dtype("f4"), (rows, columns), (4 * padded(columns), 4)):
        raise TypeError(f"a kernel needs {rows} padded float32 rows of {columns}, not {found}")
    return table.ctypes.data


def with_padding(table: Floats) -> Floats:
    return np.lib.stride_tricks.as_strided(table, (len(table), padded(table.shape[1])))


def copy_of(table: Floats) -> Floats:
    copy = new_tables({"copy": Shape(len(table), table.shape[1])})["copy"]
    copy[:] = table
    return copy


def row_blocks(table: Floats) -> list[Floats]:
    """Cut the table into views that are small enough to make temporary copies of."""
    rows = 2 * max(1, _VALUES_PER_BLOCK // 2 // table.shape[1])
    return [table[start : start + rows] for start in range(0, len(table), rows)]


def fill_uniform(table: Floats, limit: float, key: int, threads: int = 1) -> None:
    """Fill blocks on threads, from one stream of numbers that does not depend on their count."""
    blocks = row_blocks(table)

    def fill(index: int) -> None:
        bits = np.random.PCG64(key).advance(index * blocks[0].size // 2)  # two float32 to a draw
        numbers = np.random.Generator(bits).random(blocks[index].shape, np.float32)
        blocks[index][:] = (numbers - 0.5) * (2 * limit)

    list(in_threads(fill, range(len(blocks)), min(threads, len(blocks))))


class Chunk(NamedTuple):
    """A stretch of the examples: one call of a kernel."""

    start: int
    stop: int
    key: int  # of the epoch's random choices
    first_rate: float
    last_rate: float


@dataclass(frozen=True)
class LossStats:
    read: int = 0  # examples
    loss: float = 0.0  # summed in float64 over the measured predictions
    measured: int = 0

    def __add__(self, other: "LossStats") -> "LossStats":
        return LossStats(
            self.read + other.read, self.loss + other.loss, self.measured + other.measured
        )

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
    def learn(self, tables: Tables, chunk: Chunk) -> LossStats:
        """Train on one chunk. Any number of threads may call this at once."""

    def freeze(self, rows: Mapping[str, NDArray[np.bool_]]) -> None:
        """From now on, leave these rows of these tables as they are."""
        raise NotImplementedError(f"{type(self).__name__} cannot freeze rows")

    def row_decays(self) -> Tables:
        """Return the weight decay of each row, times its rate, for the tables that have any."""
        return {}

    def scale_decay(self, factors: Mapping[str, NDArray[np.float64] | float]) -> None:
        """Multiply the weight decay of each row of these tables by its factor."""
        raise NotImplementedError(f"{type(self).__name__} has no weight decay")

    def subwords(self, tables: Tables) -> Subwords | None:
        """Return the n-grams, if any. They are the table "ngrams", and "w" the words' own rows."""
        return None

    def training(self) -> AbstractContextManager[object]:
        """Return a context that is entered for as long as the epochs last."""
        return nullcontext()

    def address(self, tables: Tables, name: str) -> int:
        return table_address(tables[name], *self.shapes[name][:2])
