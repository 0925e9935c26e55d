"""The order of the chunks, the rate for each, and Hogwild threads that pull them."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import partial
from itertools import takewhile
from typing import Protocol

import numpy as np

from wv_cli.base.threads import in_threads
from wv_cli.text.sampling import stream_key
from wv_cli.training.learner import Chunk, Learner, Tally
from wv_cli.training.settings import Settings
from wv_cli.training.tables import Tables

_FEWEST_CHUNKS = 64  # so that a small corpus is shuffled too, and keeps threads busy
_SMALLEST_CHUNK = 2000


class Pause(IntEnum):
    """Whether a checkpoint is wanted."""

    NO = 0
    SOON = 1
    NOW = 2


class Scheduler(Protocol):
    steps: int  # in one epoch
    examples: int  # in one epoch, over all workers

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[Tally]:
        """Yield a tally for each step, to the epoch's end or until `pause` asks for a stop.

        When it ends, the tables hold exactly the steps that were yielded.
        """


def rate_after(progress: float, settings: Settings) -> float:
    """The rate falls linearly as `progress` goes from 0 to 1."""
    return settings.alpha + (settings.min_alpha - settings.alpha) * progress


def shuffled(count: int, key: int) -> list[int]:
    """Chunks come in a new order each epoch, so that a sorted corpus does not end on one topic."""
    order: list[int] = np.random.default_rng(key).permutation(count).tolist()
    return order


def part(start: int, stop: int, index: int, parts: int) -> tuple[int, int]:
    """One of `parts` even stretches that tile [start, stop)."""
    return start + (stop - start) * index // parts, start + (stop - start) * (index + 1) // parts


def chunk_count(learner: Learner) -> int:
    size = min(learner.chunk_size, max(learner.examples // _FEWEST_CHUNKS, _SMALLEST_CHUNK))
    return -(-learner.examples // size)


class Hogwild:
    """Threads share one set of tables, without locks. One thread repeats itself exactly."""

    def __init__(self, learner: Learner, tables: Tables, settings: Settings) -> None:
        self._learn = partial(learner.learn, tables)
        self._settings = settings
        self.examples = learner.examples
        self.steps = chunk_count(learner)

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[Tally]:
        settings, key = self._settings, stream_key(self._settings.seed, "epoch", epoch)
        order = shuffled(self.steps, key)

        def rate(step: int) -> float:
            return rate_after((epoch + step / self.steps) / settings.epochs, settings)

        steps = takewhile(
            lambda step: step == first_step or not pause(), range(first_step, self.steps)
        )
        chunks = (
            Chunk(*part(0, self.examples, order[step], self.steps), key, rate(step), rate(step + 1))
            for step in steps
        )
        return in_threads(self._learn, chunks, min(settings.threads, self.steps))
