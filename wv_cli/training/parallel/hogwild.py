"""Threads that share one set of tables, without locks. One thread repeats itself exactly."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, takewhile

from wv_cli.models.learner import Chunk, Learner, LossStats, Tables
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.workers import in_free_threads
from wv_cli.settings.training import Settings
from wv_cli.training.parallel.decay import Decay
from wv_cli.training.parallel.schedule import Pause, chunk_count, part, rate_after, shuffled

_Task = tuple[int, int, Chunk]  # an epoch, a step of it, and its examples
# Of the run. A thread that fell further behind would end it with steps at an early, high rate.
_MOST_LEAD = 0.05


class Hogwild:
    def __init__(
        self,
        learner: Learner,
        tables: Tables,
        settings: Settings,
        steps: int | None,
        is_watched: bool = False,
    ) -> None:
        """If the run `is_watched`, the tables stand still between epochs."""
        self._learner, self._tables, self._settings = learner, tables, settings
        self.examples = learner.examples
        self.steps = steps or chunk_count(learner, settings.threads)
        self._decay = Decay(learner.row_decays(), settings, self.steps)
        self._threads = min(settings.threads, self.steps)
        self._all_epochs: Generator[tuple[int, LossStats], None, None] | None = None
        self._finished: dict[int, list[LossStats]] = defaultdict(list)  # by epoch, not yet yielded
        if settings.checkpoint is None and settings.validate is None and not is_watched:
            # Nobody looks between epochs, so no thread need wait there for the slowest.
            epochs = (self._tasks(epoch, range(self.steps)) for epoch in range(settings.epochs))
            self._all_epochs = self._results_of(chain.from_iterable(epochs))

    def _learn(self, task: _Task) -> tuple[int, LossStats]:
        epoch, step, chunk = task
        self._decay.before_step(epoch, step, self._tables)
        return epoch, self._learner.learn(self._tables, chunk)

    def _results_of(self, tasks: Iterable[_Task]) -> Generator[tuple[int, LossStats], None, None]:
        lead = max(2 * self._threads, int(_MOST_LEAD * self.steps * self._settings.epochs))
        return in_free_threads(self._learn, tasks, self._threads, lead)

    def _tasks(self, epoch: int, steps: Iterable[int]) -> Iterator[_Task]:
        settings, key = self._settings, stream_key(self._settings.seed, "epoch", epoch)
        order = shuffled(self.steps, key)

        def rate(step: int) -> float:
            return rate_after((epoch + step / self.steps) / settings.epochs, settings)

        for step in steps:
            start, stop = part(0, self.examples, order[step], self.steps)
            yield epoch, step, Chunk(start, stop, key, rate(step), rate(step + 1))

    def _steps_of(
        self, epoch: int, results: Iterator[tuple[int, LossStats]]
    ) -> Iterator[LossStats]:
        """Steps of later epochs may finish first. They are set aside, so no thread waits."""
        for _ in range(self.steps):
            while not self._finished[epoch]:
                later, stats = next(results)
                self._finished[later].append(stats)
            yield self._finished[epoch].pop()
        del self._finished[epoch]

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[LossStats]:
        if self._all_epochs is not None:
            yield from self._steps_of(epoch, self._all_epochs)
            if epoch + 1 == self._settings.epochs:
                self.close()
            return
        steps = takewhile(
            lambda step: step == first_step or not pause(), range(first_step, self.steps)
        )
        with closing(self._results_of(self._tasks(epoch, steps))) as results:
            yield from (stats for _, stats in results)

    def close(self) -> None:
        if self._all_epochs is not None:
            self._all_epochs.close()
