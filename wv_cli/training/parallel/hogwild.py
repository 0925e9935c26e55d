"""Threads that share one set of tables, without locks. One thread repeats itself exactly."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile

from wv_cli.base.random_streams import stream_key
from wv_cli.base.threads import in_threads
from wv_cli.models.learner import Chunk, Learner, Tally
from wv_cli.models.settings import Settings
from wv_cli.models.tables import Tables
from wv_cli.training.parallel.schedule import Pause, chunk_count, part, rate_after, shuffled


class Hogwild:
    def __init__(
        self, learner: Learner, tables: Tables, settings: Settings, steps: int | None
    ) -> None:
        self._learn = partial(learner.learn, tables)
        self._settings = settings
        self.examples = learner.examples
        self.steps = steps or chunk_count(learner)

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
