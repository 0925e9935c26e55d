"""How far more cores could help, on the corpus ten times over. The bound is no measurement.

It follows from how many threads are ready to run at each moment, so it sees serial phases and
waits, but not memory bandwidth or cores that fight over rows. Linux only.
"""

import os
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from benchmarks.bench import MIN_COUNT, Bench
from benchmarks.process import Command, Failed
from benchmarks.report import note, speed_up, timing_row, timing_table

TIMES, THREADS = 10, 16


def seconds_by_ready_threads(command: Command) -> dict[int, float]:
    found: dict[int, float] = defaultdict(float)
    with subprocess.Popen(list(map(str, command))) as process:
        while process.poll() is None:
            began, states = time.perf_counter(), []
            for thread in Path(f"/proc/{process.pid}/task").glob("*/stat"):
                with suppress(OSError):
                    states.append(thread.read_text().rsplit(") ", 1)[1][0])
            time.sleep(0.01)
            found[states.count("R") or 1] += time.perf_counter() - began
    if process.returncode:
        raise Failed(f"{command} ended with status {process.returncode}")
    return found


def run(bench: Bench) -> None:
    corpus, cores = bench.scratch / "tenfold.txt", sorted(os.sched_getaffinity(0))
    corpus.write_bytes((bench.corpus.read_bytes().rstrip(b"\n") + b"\n") * TIMES)
    timing_table("Speed ÷ one core's")
    one, two = (
        bench.measure(["taskset", "-c", ",".join(map(str, cores[:n])), "wv", "vocab", corpus])
        for n in (1, 2)
    )
    if one.out != two.out:
        raise Failed("wv vocab counts differently on one core and on two")
    timing_row("`wv vocab`, one core", one)
    timing_row("`wv vocab`, two cores", two, speed_up(two, one))

    bench.wv_train(runs=1)  # so that nothing is compiled below
    flags = ["--min-count", MIN_COUNT * TIMES, "--threads", THREADS, "-q"]
    found = seconds_by_ready_threads(
        ["wv", "train", corpus, *flags, "-o", bench.scratch / "ten.bin"]
    )
    work = {ready: seconds * min(ready, len(cores)) for ready, seconds in found.items()}
    bound = sum(work.values()) / sum(each / min(ready, THREADS) for ready, each in work.items())
    note(
        f"`wv train --threads {THREADS}` is serial for {work[1]:.2f} of {sum(work.values()):.1f} "
        f"core-seconds. The bound for {THREADS} cores is {bound:.1f}× one core."
    )
    corpus.unlink()
