"""Plain threads that pull chunks of work. Kernels release the GIL, so they run in parallel."""

import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk], threads: int
) -> Generator[Result, None, None]:
    """Yield `work(chunk)` for each chunk as it finishes; in order, with one thread.

    Chunks are taken only slightly ahead of the threads. A worker's exception is raised here.
    """
    if threads == 1:
        yield from map(work, chunks)
        return
    finished: SimpleQueue[Future[Result]] = SimpleQueue()
    pool = ThreadPoolExecutor(threads)
    waiting = 0
    try:
        for chunk in chunks:
            pool.submit(work, chunk).add_done_callback(finished.put)
            waiting += 1
            if waiting == 2 * threads:
                waiting -= 1
                yield finished.get().result()
        for _ in range(waiting):
            yield finished.get().result()
    finally:
        pool.shutdown(cancel_futures=True)
