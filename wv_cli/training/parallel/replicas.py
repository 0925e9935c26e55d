"""Workers that train their own copies in rounds: threads under --deterministic, ranks under --mpi.

Frequent rows, which every worker changes all the time, are merged after every round. Rarer
rows collide less, so they are merged less often, and a round costs far less than the model.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import takewhile
from threading import Event
from typing import Any

from wv_cli.base.progress import log
from wv_cli.base.random_streams import stream_key
from wv_cli.base.ranks import Ranks
from wv_cli.base.threads import in_threads
from wv_cli.base.units import human_bytes
from wv_cli.models.learner import Chunk, Learner, Tally
from wv_cli.models.settings import Settings
from wv_cli.models.tables import Tables, copy_of
from wv_cli.training.parallel.merging import MergedTable
from wv_cli.training.parallel.schedule import Pause, part, rate_after, shuffled

Each = Callable[..., Iterator[Any]]  # `map`, perhaps over threads
_LONGEST_ROUND = 100_000  # examples for each worker
_FEWEST_ROUNDS = 400  # in a run; with fewer, workers drift too far apart between merges
_SHORTEST_ROUND = 200
_TIER_STEP = 4


def _rate_factor(workers: int) -> float:
    """Merging damps the rows that workers share, the more so the more workers there are."""
    return 1 + math.log2(workers) / 4


def _hottest_rows(workers: int) -> int:
    """The rows merged after every round. More workers collide on rarer rows."""
    return min(128 * (workers + 2), 4096)


class Replicas:
    def __init__(
        self, learner: Learner, tables: Tables, settings: Settings, ranks: Ranks, steps: int | None
    ) -> None:
        self._learner, self._ranks = learner, ranks
        self._abandoned = Event()  # lets threads leave a round when the run fails or is stopped
        local = settings.threads if settings.deterministic else 1
        workers = local * ranks.size
        self._threads_each = settings.threads // local
        # With subwords, a higher rate shifts learning from shared n-grams to words' own rows.
        factor = 1 if settings.subwords else _rate_factor(workers)
        self._settings = replace(settings, alpha=settings.alpha * factor)
        more = [{name: copy_of(table) for name, table in tables.items()} for _ in range(local - 1)]
        self._copies = [tables, *more]
        self._merged = [
            MergedTable([copy[name] for copy in self._copies], ranks) for name in tables
        ]
        self.examples = sum(ranks.gather(learner.examples))
        share = self.examples / workers
        length = min(max(share * settings.epochs / _FEWEST_ROUNDS, _SHORTEST_ROUND), _LONGEST_ROUND)
        self.steps = steps or math.ceil(share / length)
        self._hottest_rows = _hottest_rows(workers)
        self._all_rows = max(
            shape.rows for shape in learner.shapes.values() if shape.rows_by_rank is None
        )
        log.info(
            f"{workers} replicas: rate {self._settings.alpha:.3g}, {self.steps:,} rounds an epoch "
            f"of {share / self.steps:,.0f} {learner.unit} each"
        )

    def _rows_due(self, step: int) -> int:
        """Four times the rows are merged a quarter as often, and all at the end of an epoch."""
        rows, rounds = self._hottest_rows, step + 1
        while rounds % _TIER_STEP == 0:
            rows, rounds = rows * _TIER_STEP, rounds // _TIER_STEP
        return self._all_rows if step + 1 == self.steps else rows

    def _train_round(self, epoch: int, step: int, tables: Tables, place: int) -> Tally:
        settings, learner = self._settings, self._learner
        start, stop = part(0, learner.examples, place, self.steps * len(self._copies))
        pieces = max(math.ceil((stop - start) / learner.chunk_size), self._threads_each)
        key = stream_key(settings.seed, "epoch", epoch, self._ranks.rank)
        rate = rate_after((epoch + (step + 0.5) / self.steps) / settings.epochs, settings)
        chunks = [Chunk(*part(start, stop, i, pieces), key, rate, rate) for i in range(pieces)]
        wanted = takewhile(lambda _: not self._abandoned.is_set(), chunks)
        return sum(in_threads(partial(learner.learn, tables), wanted, self._threads_each), Tally())

    def _merge(self, rows: int, each: Each) -> int:
        batches = []
        for table, shape in zip(self._merged, self._learner.shapes.values(), strict=True):
            batches += [(table, *batch) for batch in table.batches(shape.rows_as_frequent_as(rows))]
        return sum(each(MergedTable.merge, *zip(*batches, strict=True)))

    @contextmanager
    def _each_worker(self) -> Iterator[Each]:
        with ThreadPoolExecutor(len(self._copies)) as pool:
            try:
                yield pool.map if len(self._copies) > 1 else map
            except BaseException:
                self._abandoned.set()
                raise

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[Tally]:
        local, sent = len(self._copies), 0
        order = shuffled(
            self.steps * local, stream_key(self._settings.seed, epoch, self._ranks.rank)
        )
        with self._each_worker() as each:
            for step in range(first_step, self.steps):
                places = order[step * local : (step + 1) * local]
                own = sum(
                    each(partial(self._train_round, epoch, step), self._copies, places), Tally()
                )
                tallies, wishes = zip(*self._ranks.gather((own, pause())), strict=True)
                # A checkpoint waits for a full merge if it can: an extra one changes the result.
                rows = self._all_rows if max(wishes) == Pause.NOW else self._rows_due(step)
                sent += self._merge(rows, each)
                yield sum(tallies, Tally())
                if any(wishes) and rows >= self._all_rows:
                    break
        if self._ranks.size > 1 and step + 1 == self.steps:
            per_round = human_bytes(sent / (self.steps - first_step))
            log.info(f"exchanged: rank 0 sent {per_round} a round, {human_bytes(sent)} in all")
