"""Threads that pull chunks of work, and the processes of a job. Kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from itertools import islice
from queue import SimpleQueue
from threading import Condition, Semaphore, Thread
from typing import TypeVar

from wv_cli.runtime.machine import usable_cores

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
Item = TypeVar("Item")
_SECONDS_BETWEEN_LOOKS = 0.05


def results_from(
    pool: Executor,
    work: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    ahead: int,
    in_order: bool,
) -> Iterator[Result]:
    """At most `ahead` chunks are in the pool at once."""
    due: SimpleQueue[Future[Result]] = SimpleQueue()
    waiting = 0
    for chunk in chunks:
        future = pool.submit(work, chunk)
        if in_order:
            due.put(future)
        else:
            future.add_done_callback(due.put)
        waiting += 1
        if waiting == ahead:
            waiting -= 1
            yield due.get().result()
    for _ in range(waiting):
        yield due.get().result()


def in_threads(
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk], threads: int, in_order: bool = False
) -> Generator[Result, None, None]:
    """Yield `work(chunk)` for each chunk, in order or as they finish.

    Chunks are taken only slightly ahead of the threads. A worker's exception is raised here.
    """
    if threads == 1:
        yield from map(work, chunks)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from results_from(pool, work, chunks, 2 * threads, in_order)
    finally:
        pool.shutdown(cancel_futures=True)


def in_free_threads(
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk], threads: int, lead: int
) -> Generator[Result, None, None]:
    """Yield the results as they finish, from threads that take their own chunks.

    A thread waits only for one that is `lead` chunks behind. The caller wakes only now and then,
    so it does not compete for the GIL after every chunk.
    """
    if threads == 1:
        yield from map(work, chunks)
        return
    remaining, changed, taken, is_stopped = iter(chunks), Condition(), 0, False
    unfinished: list[int] = []  # ascending
    results: deque[Result] = deque()

    def may_go_on() -> bool:
        return is_stopped or not unfinished or taken - unfinished[0] < lead

    def work_on() -> None:
        nonlocal taken
        while True:
            with changed:
                changed.wait_for(may_go_on)
                if is_stopped or not (own := list(islice(remaining, 1))):
                    return
                unfinished.append(number := taken)
                taken += 1
            results.append(work(own[0]))
            with changed:
                if unfinished[0] == number:
                    changed.notify_all()
                unfinished.remove(number)

    with ThreadPoolExecutor(threads) as pool:
        try:
            running = {pool.submit(work_on) for _ in range(threads)}
            while running:
                ended, running = wait(running, _SECONDS_BETWEEN_LOOKS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                for _ in range(len(results)):
                    yield results.popleft()
        finally:
            with changed:
                is_stopped = True
                changed.notify_all()


def in_threads_promptly(
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk], threads: int
) -> Generator[Result, None, None]:
    """Yield each result in order as soon as it is ready, even while the next chunk is awaited."""
    if threads == 1:
        yield from map(work, chunks)
        return
    due: SimpleQueue[Future[Result] | BaseException | None] = SimpleQueue()
    pool, room = ThreadPoolExecutor(threads), Semaphore(2 * threads)

    def feed() -> None:
        try:
            for chunk in chunks:
                room.acquire()
                due.put(pool.submit(work, chunk))  # which fails once the pool is shut down
            due.put(None)
        except BaseException as error:
            due.put(error)

    Thread(target=feed, daemon=True).start()  # It may wait for ever on a pipe.
    try:
        while (future := due.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            yield future.result()
            room.release()
    finally:
        pool.shutdown(cancel_futures=True)
        room.release()


def search_threads() -> int:
    """Return how many threads should search. Call it before NumPy is imported.

    Threads that each take a batch of queries keep every core busy; BLAS's own threads idle
    between products. A user who has set the number of BLAS threads gets just those.
    """
    if {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"} & set(os.environ):
        return 1
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    return min(usable_cores(), 16)  # each holds a batch of scores


class Ranks:
    """This process alone. Every rank must make the same calls in the same order."""

    rank = 0
    size = 1
    cores = usable_cores()  # that this process should use

    @property
    def leads(self) -> bool:
        """The leader reports and writes."""
        return self.rank == 0

    def gather(self, item: Item) -> list[Item]:
        """Return every process's item, by rank."""
        return [item]

    def exchange(self, items: Sequence[Item]) -> list[Item]:
        """Send items[r] to rank r, and return what each rank sent here."""
        return list(items)
