"""A one-thread run, killed with SIGKILL and resumed twenty times, beside an unbroken one."""

import random
import subprocess
import time
from pathlib import Path

from benchmarks.bench import Bench, as_the_peers
from benchmarks.process import Failed, run_once
from benchmarks.report import row, table

KILLS = 20
MINUTES_BETWEEN_SAVES = 0.01


def saved_at(checkpoint: Path) -> int | None:
    return checkpoint.stat().st_mtime_ns if checkpoint.exists() else None


def kill_while_training(command: list[str], checkpoint: Path, delay: float) -> str:
    """Kill the run `delay` seconds after its first save, unless it ends first. Return its log."""
    before = saved_at(checkpoint)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and saved_at(checkpoint) == before:
            time.sleep(0.005)
        time.sleep(delay)
        process.kill()
        log = process.communicate()[1]
    if process.returncode not in (0, -9):
        raise Failed(f"a resumed run ended with status {process.returncode}: {log}")
    return log


def run(bench: Bench) -> None:
    expected = bench.wv_train(threads=1, runs=1).vectors.read_bytes()
    checkpoint, output = bench.scratch / "killed.safetensors", bench.scratch / "killed.bin"
    command = ["wv", "train", str(bench.corpus), "--threads", "1", "-o", str(output), "--resume"]
    command += map(str, as_the_peers())
    command += ["--checkpoint", str(checkpoint), "--checkpoint-every", str(MINUTES_BETWEEN_SAVES)]
    delays = random.Random(0)
    logs: list[str] = []
    kills, equal = 0, []
    while kills < KILLS:
        if len(logs) == 5 * KILLS:
            raise Failed("runs end before they can be killed; use a larger corpus")
        # The delay can pass the next save, so that some kills may land inside one.
        delay = delays.uniform(0, 1.2 * 60 * MINUTES_BETWEEN_SAVES)
        logs.append(kill_while_training(command, checkpoint, delay))
        if output.exists():  # too late to count as a kill: check this run and start another
            equal.append(output.read_bytes() == expected)
            output.unlink()
            checkpoint.unlink(missing_ok=True)
        else:
            kills += 1
    logs.append(run_once(command).err)
    equal.append(output.read_bytes() == expected)
    # Starting afresh would give the same bytes too, so the restarts must say that they resumed.
    resumed = sum("resum" in log.lower() for log in logs)
    table("Kills during training", "Restarts that resumed", "Runs finished", "With the same bytes")
    row(kills, resumed, len(equal), sum(equal))
    if not all(equal) or not resumed:
        raise Failed("the killed runs did not resume to the bytes of the unbroken one")
