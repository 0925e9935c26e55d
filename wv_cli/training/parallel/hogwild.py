"""Threads that share one set of tables, without locks. One thread repeats itself exactly."""

from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice, takewhile

from wv_cli.models.learner import Chunk, Learner, LossStats, Tables
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.workers import in_threads
from wv_cli.settings.training import Settings
from wv_cli.training.parallel.decay import Decay
from wv_cli.training.parallel.schedule import Pause, chunk_count, part, rate_after, shuffled

_Task = tuple[int, int, Chunk]  # an epoch, a step of it, and its examples


class Hogwild:
    def __init__(
        self, learner: Learner, tables: Tables, settings: Settings, steps: int | None
    ) -> None:
        self._learner, self._tables, self._settings = learner, tables, settings
        self.examples = learner.examples
        self.steps = steps or chunk_count(learner, settings.threads)
        self._decay = Decay(learner.row_decays(), settings, self.steps)
        self._threads = min(settings.threads, self.steps)
        self._all_epochs: Generator[LossStats, None, None] | None = None
        if settings.checkpoint is None and settings.validate is None:
            # Nobody looks between epochs, so no thread need wait there for the slowest.
            epochs = (self._tasks(epoch, range(self.steps)) for epoch in range(settings.epochs))
            self._all_epochs = in_threads(
                self._learn, chain.from_iterable(epochs), self._threads, in_order=True
            )

    def _learn(self, task: _Task) -> LossStats:
        epoch, step, chunk = task
        self._decay.before_step(epoch, step, self._tables)
        return self._learner.learn(self._tables, chunk)

    def _tasks(self, epoch: int, steps: Iterable[int]) -> Iterator[_Task]:
        settings, key = self._settings, stream_key(self._settings.seed, "epoch", epoch)
        order = shuffled(self.steps, key)

        def rate(step: int) -> float:
            return rate_after((epoch + step / self.steps) / settings.epochs, settings)

        for step in steps:
            start, stop = part(0, self.examples, order[step], self.steps)
            yield epoch, step, Chunk(start, stop, key, rate(step), rate(step + 1))

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[LossStats]:
        if self._all_epochs is not None:
            return islice(
                self._all_epochs, self.steps if epoch + 1 < self._settings.epochs else None
            )
        steps = takewhile(
            lambda step: step == first_step or not pause(), range(first_step, self.steps)
        )
        return in_threads(self._learn, self._tasks(epoch, steps), self._threads)

    def close(self) -> None:
        if self._all_epochs is not None:
            self._all_epochs.close()
