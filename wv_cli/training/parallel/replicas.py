"""Workers that train their own copies in rounds: threads under --deterministic, ranks under --mpi.

Frequent rows, which every worker changes all the time, are merged after every round. Rarer
rows collide less, so they are merged less often, and a round costs far less than the model.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import takewhile
from threading import Event
from typing import Any

import numpy as np

from wv_cli.kernels.merge import Changes, add_changes, apply_changes, find_changes
from wv_cli.models.learner import Chunk, Learner, LossStats, Tables, copy_of, table_address
from wv_cli.runtime.progress import log
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.wording import human_bytes
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.settings.training import Settings
from wv_cli.training.parallel.decay import Decay
from wv_cli.training.parallel.schedule import Pause, part, rate_after, shuffled
from wv_cli.vectors.rows import Floats

# Rows go in batches that stay in the cache between finding and applying their changes.
_BATCH_BYTES = 1 << 20
Each = Callable[..., Iterator[Any]]  # `map`, perhaps over threads
_LONGEST_ROUND = 100_000  # examples for each worker
_ROUNDS_PER_WORKER, _ENOUGH_ROUNDS = 100, 400  # in a run; with fewer, workers drift too far apart
_SHORTEST_ROUND = 200
_TIER_STEP = 4


def _first(changes: Changes, count: int) -> Changes:
    return Changes(changes.rows[:count], changes.sums[:count], changes.energies[:count])


class MergedTable:
    """This process's copies of one table, and the values that all workers last agreed on."""

    def __init__(self, copies: Sequence[Floats], ranks: Ranks) -> None:
        self._ranks = ranks
        self.agreed = copy_of(copies[0])
        agreed, *others = (
            table_address(each, *self.agreed.shape) for each in (self.agreed, *copies)
        )
        self._tables = agreed, np.array(others)
        self._row_bytes = self.agreed.strides[0]

    def batches(self, rows: int) -> list[tuple[int, int]]:
        """Stretches that cover the first `rows` rows."""
        rows, size = min(rows, len(self.agreed)), max(_BATCH_BYTES // self._row_bytes, 1)
        # Each copy has a thread, and each thread should get a batch that is worth its start.
        copies = len(self._tables[1])
        size = min(size, max(-(-rows // copies), size // (4 * copies), 1)) * self._ranks.size
        return [(start, min(start + size, rows)) for start in range(0, rows, size)]

    def merge(self, start: int, stop: int) -> int:
        """Make these rows the same in all copies. Returns the bytes sent to other ranks.

        Each rank owns a stretch of them, hears its changes from all, and tells all their sum.
        """
        ranks = self._ranks
        stretches = [part(start, stop, rank, ranks.size) for rank in range(ranks.size)]
        outgoing = [self._changes_in(*stretch) for stretch in stretches]
        summed = self._sum(ranks.exchange(outgoing), *stretches[ranks.rank])
        for changes in ranks.gather(summed):
            apply_changes(*self._tables, changes)
        del outgoing[ranks.rank]
        return sum(array.nbytes for sent in outgoing + [summed] * len(outgoing) for array in sent)

    def _room_for(self, rows: int) -> Changes:
        sums = np.empty((rows, self._row_bytes // 4), np.float32)
        return Changes(np.empty(rows, np.int32), sums, np.empty(rows, np.float32))

    def _changes_in(self, start: int, stop: int) -> Changes:
        found = self._room_for(stop - start)
        return _first(found, find_changes(*self._tables, start, stop, found))

    def _sum(self, by_rank: Sequence[Changes], start: int, stop: int) -> Changes:
        """Add the changes in the order of the ranks, which makes the result repeatable."""
        if len(by_rank) == 1:
            return by_rank[0]
        summed, places, count = self._room_for(stop - start), np.full(stop - start, -1, np.int32), 0
        for changes in by_rank:
            count = add_changes(changes, start, places, summed, count)
        return _first(summed, count)


def _rate_factor(workers: int) -> float:
    """Merging damps the rows that workers share, the more so the more workers there are."""
    return 1 + math.log2(workers) / 4


def _hottest_rows(workers: int) -> int:
    """So many rows are merged after every round. More workers collide on rarer rows."""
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
        rounds = min(_ROUNDS_PER_WORKER * workers, _ENOUGH_ROUNDS)
        length = min(max(share * settings.epochs / rounds, _SHORTEST_ROUND), _LONGEST_ROUND)
        self.steps = steps or math.ceil(share / length)
        self._decay = Decay(learner.row_decays(), self._settings, self.steps)
        self._agreed = {name: each.agreed for name, each in zip(tables, self._merged, strict=True)}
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

    def _train_round(self, epoch: int, step: int, tables: Tables, place: int) -> LossStats:
        settings, learner = self._settings, self._learner
        start, stop = part(0, learner.examples, place, self.steps * len(self._copies))
        pieces = max(math.ceil((stop - start) / learner.chunk_size), self._threads_each)
        key = stream_key(settings.seed, "epoch", epoch, self._ranks.rank)
        rate = rate_after((epoch + (step + 0.5) / self.steps) / settings.epochs, settings)
        chunks = [Chunk(*part(start, stop, i, pieces), key, rate, rate) for i in range(pieces)]
        wanted = takewhile(lambda _: not self._abandoned.is_set(), chunks)
        return sum(
            in_threads(partial(learner.learn, tables), wanted, self._threads_each), LossStats()
        )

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

    def run(self, epoch: int, first_step: int, pause: Callable[[], Pause]) -> Iterator[LossStats]:
        local, sent = len(self._copies), 0
        order = shuffled(
            self.steps * local, stream_key(self._settings.seed, epoch, self._ranks.rank)
        )
        with self._each_worker() as each:
            for step in range(first_step, self.steps):
                # Every rank shrinks the same rows, so decay is no change that a merge must send.
                self._decay.before_step(epoch, step, self._agreed, *self._copies)
                places = order[step * local : (step + 1) * local]
                own = sum(
                    each(partial(self._train_round, epoch, step), self._copies, places), LossStats()
                )
                all_stats, wishes = zip(*self._ranks.gather((own, pause())), strict=True)
                # A checkpoint waits for a full merge if it can: an extra one changes the result.
                rows = self._all_rows if max(wishes) == Pause.NOW else self._rows_due(step)
                sent += self._merge(rows, each)
                yield sum(all_stats, LossStats())
                if any(wishes) and rows >= self._all_rows:
                    break
        if self._ranks.size > 1 and step + 1 == self.steps:
            per_round = human_bytes(sent / (self.steps - first_step))
            log.info(f"exchanged: rank 0 sent {per_round} a round, {human_bytes(sent)} in all")

    def close(self) -> None:
        """No thread outlives a call of `run`."""
