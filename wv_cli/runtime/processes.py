"""Forked processes, for work that holds the GIL. They share what their parent has loaded."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.workers import Chunk, Result, results_from

CAN_FORK = sys.platform == "linux"  # Windows cannot, and the libraries of macOS do not bear it.
_SECONDS_TO_STOP = 1
_work: Callable[[Any], Any]


def _end_with_parent() -> None:
    """A parent that is killed can tell nobody, but its end of a pipe closes."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)  # whose handler removes unfinished files
    time.sleep(_SECONDS_TO_STOP)
    os.kill(os.getpid(), signal.SIGKILL)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _do(chunk: Any) -> Any:
    return _work(chunk)


@contextmanager
def in_processes(
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk], processes: int
) -> Iterator[Iterator[Result]]:
    """Give `work(chunk)` for each chunk, as they finish. Enter it while no other thread runs.

    Only the chunks and the results are pickled.
    """
    if processes == 1:
        yield map(work, chunks)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (work,))
    try:
        pool.submit(int)  # The first task forks them all.
        yield results_from(pool, _do, chunks, 2 * processes, in_order=False)
    except BrokenProcessPool as error:
        raise DataError(
            "a worker was killed, perhaps for want of memory; run the command again to go on, "
            "with fewer `threads`"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
