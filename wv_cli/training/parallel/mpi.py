"""The ranks of an MPI job."""

import logging
import os
import platform
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from wv_cli.runtime.errors import DataError, exit_status, import_extra
from wv_cli.runtime.machine import usable_cores
from wv_cli.runtime.progress import log, use_display
from wv_cli.runtime.workers import Item, Ranks

_SECONDS_BEFORE_SLEEPING = 0.02


class MpiRanks(Ranks):
    def __init__(self, world: Any) -> None:
        # Unlike plain mpi4py, pkl5 sends arrays without a copy, and messages past 2^31 bytes.
        self._world = import_extra("mpi4py.util.pkl5", "mpi").Intracomm(world)
        self.rank, self.size = world.rank, world.size
        cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        seat = (platform.node(), cores)
        self.cores = max(1, usable_cores() // self.gather(seat).count(seat))
        if (
            self.leads
            and "OMPI_COMM_WORLD_SIZE" in os.environ
            and len(cores or ()) <= 2
            and (os.cpu_count() or 1) > 2 * self.size
        ):
            log.warning("Open MPI has bound each rank to one core; give mpiexec --bind-to none")

    def _wait_for_all(self) -> None:
        """MPI's own waiting spins, which starves ranks that share a core and blocks signals."""
        request, began = self._world.Ibarrier(), time.monotonic()
        while not request.Test():
            if time.monotonic() - began > _SECONDS_BEFORE_SLEEPING:
                time.sleep(0.001)
            elif hasattr(os, "sched_yield"):
                os.sched_yield()

    def gather(self, item: Item) -> list[Item]:
        return self.exchange([item] * self.size)

    def exchange(self, items: Sequence[Item]) -> list[Item]:
        self._wait_for_all()
        others = [None if rank == self.rank else item for rank, item in enumerate(items)]
        received: list[Item] = self._world.alltoall(others)
        received[self.rank] = items[self.rank]
        return received


def _world() -> Any:
    try:
        world = import_extra("mpi4py.MPI", "mpi").COMM_WORLD
    except RuntimeError as error:
        raise DataError(
            "mpi4py found no MPI library; load your cluster's MPI module, or run: pip install mpich"
        ) from error
    launched = os.environ.get("PMI_SIZE") or os.environ.get("OMPI_COMM_WORLD_SIZE") or "1"
    if world.size == 1 and launched != "1":
        raise DataError(
            f"{launched} processes were started, but each sees only itself; "
            "use the mpiexec that belongs to the MPI library that mpi4py loads"
        )
    return world


def _name_rank(rank: int) -> None:
    def add_rank(record: logging.LogRecord) -> bool:
        record.msg = f"rank {rank}: {record.msg}"
        return record.levelno >= logging.WARNING

    log.addFilter(add_rank)
    use_display(None)


@contextmanager
def join_ranks(*, mpi: bool) -> Iterator[Ranks]:
    if not mpi:
        yield Ranks()
        return
    ranks = MpiRanks(_world())
    if not ranks.leads:
        _name_rank(ranks.rank)
    try:
        yield ranks
    except BaseException as error:
        if ranks.size > 1:
            # Once this rank has reported and exits, the job is aborted: no other is left waiting.
            import_extra("mpi4py.run", "mpi").set_abort_status(exit_status(error) or 1)
        raise
