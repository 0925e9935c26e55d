"""A simulation of many racing writers, for quality only: see benchmarks/racing.py. Needs root."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from benchmarks.bench import Bench
from benchmarks.process import HERE, Absent, Failed, run_once
from benchmarks.quality import score
from benchmarks.report import row, table

WRITERS = (1, 16, 64, 128)
JOBS = {
    "skip-gram": "",
    "CBOW": "--model cbow",
    "hierarchical softmax": "--hs --negative 0",
    "subwords": "--subwords --format binary",
    "2,000 words": "--max-vocab 2000",
}


def run(bench: Bench) -> None:
    if not hasattr(os, "SCHED_FIFO") or os.geteuid():
        raise Absent("it needs Linux's first-in, first-out scheduler, which only root may use.")
    cores: SimpleQueue[int] = SimpleQueue()
    for core in os.sched_getaffinity(0):
        cores.put(core)

    def quality(job: str, writers: int) -> str:
        core, output = cores.get(), bench.scratch / f"racing-{job}-{writers}.bin"
        command = [sys.executable, HERE / "racing.py", bench.corpus, *JOBS[job].split()]
        try:
            run_once(
                [*command, "--threads", writers, "-o", output],
                RACING_CORE=str(core),
                NUMBA_CACHE_DIR=str(bench.scratch / "racing-cache"),
            )
        except Failed as failure:
            if "diverged" not in str(failure):
                raise
            return "diverged"
        finally:
            cores.put(core)
        return f"{score(output).q:.3f}"

    table("Job", *(f"Q, {writers} writing" for writers in WRITERS))
    with ThreadPoolExecutor(cores.qsize()) as pool:
        results = {job: [pool.submit(quality, job, writers) for writers in WRITERS] for job in JOBS}
        for job, futures in results.items():
            row(job, *(future.result() for future in futures))
