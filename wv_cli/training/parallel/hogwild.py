"""Threads that share one set of tables, without locks. One thread repeats itself exactly."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, takewhile

from wv_cli.models.learner import Chunk, Learner, LossStats, Tables
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.workers import in_threads
from wv_cli.settings.training import Settings
from wv_cli.training.parallel.schedule import Pause, chunk_count, part, rate_after, shuffled


class Hogwild:
    def __init__(
        self, learner: Learner, tables: Tables, settings: Settings, steps: int | None
    ) -> None:
        self._learn = partial(learner.learn, tables)
        self._settings = settings
        self.examples = learner.examples
        self.steps = steps or chunk_count(learner, settings.threads)
        self._threads = min(settings.threads, self.steps)
        self._all_epochs: Iterator[LossStats] | None = None
        if settings.checkpoint is None and settings.validate is None:
            # Nobody looks between epochs, so no thread need wait there for the slowest.
            epochs = (self._chunks(epoch, range(self.steps)) for epoch in range(settings.epochs))
            self._all_epochs = in_threads(
                self._learn, chain.from_iterable(epochs), self._threads, in_order=True
            )

    def _chunks(self, epoch: int, steps: Iterable[int]) -> Iterator[Chunk]:
        settings, key = self._settings, stream_key(self._settings.seed, "epoch", epoch)
        order = shuffled(self.steps, key)

        def rate(step: int) -> float:
            return rate_after((epoch + step / self.steps) / settings.epochs, settings)

        for step in steps:
            yield Chunk(
                *part(0, self.examples, order[step], self.steps), key, rate(step), rate(step + 1)
            )

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[LossStats]:
        if self._all_epochs is not None:
            return islice(
                self._all_epochs, self.steps if epoch + 1 < self._settings.epochs else None
            )
        steps = takewhile(
            lambda step: step == first_step or not pause(), range(first_step, self.steps)
        )
        return in_threads(self._learn, self._chunks(epoch, steps), self._threads)
