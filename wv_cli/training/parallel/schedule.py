"""What schedulers share: how an epoch is cut, the order of its parts and the rate for each."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Protocol

import numpy as np

from wv_cli.models.learner import Learner, LossStats
from wv_cli.settings.training import Settings

_FEWEST_CHUNKS = 64  # so that a small corpus is shuffled too, and keeps threads busy
_CHUNKS_PER_THREAD = 4
_SMALLEST_CHUNK = 2000


class Pause(IntEnum):
    """Whether a checkpoint is wanted."""

    NO = 0
    SOON = 1
    NOW = 2


class Scheduler(Protocol):
    steps: int  # in one epoch: chunks, or rounds of replicas
    examples: int  # in one epoch, over all workers

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[LossStats]:
        """Yield the loss of each step, to the epoch's end or until `pause` asks for a stop.

        When it ends, the tables hold exactly the steps that were yielded, if the run has a
        checkpoint or held-out text that could tell.
        """

    def close(self) -> None:
        """End the threads that work ahead of what `run` has yielded."""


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


def chunk_count(learner: Learner, threads: int = 1) -> int:
    size = min(
        learner.chunk_size,
        max(learner.examples // max(_FEWEST_CHUNKS, _CHUNKS_PER_THREAD * threads), _SMALLEST_CHUNK),
    )
    return -(-learner.examples // size)
