"""A generated fastText file of the published size: as many buckets as words, at size 300."""

import struct
import subprocess
import time

import numpy as np
import psutil

from benchmarks.bench import Bench
from benchmarks.process import Command, Failed
from benchmarks.report import row, table

SIZE = 300


def generate(bench: Bench, words: int) -> str:
    random, path = np.random.default_rng(0), bench.scratch / "published.bin"
    letters = random.integers(ord("a"), ord("z") + 1, (words, 6), np.uint8)
    block = random.normal(size=(10_007, SIZE)).astype("<f4")
    with path.open("wb") as file:
        file.write(
            struct.pack("<14id", 793712314, 12, SIZE, 5, 5, 5, 5, 1, 2, 2, words, 3, 6, 100, 1e-4)
        )
        file.write(struct.pack("<3i2q", words, words, 0, 9 * words, -1))
        for number, word in enumerate(letters):
            file.write(
                b"%b%x" % (word[: 2 + number % 5].tobytes(), number) + struct.pack("<xqx", 9)
            )
        for rows in (2 * words, words):
            file.write(struct.pack("<x2q", rows, SIZE))
            file.writelines(block[: rows - done].data for done in range(0, rows, len(block)))
    return str(path)


def own_memory(command: Command) -> tuple[float, float]:
    """Seconds, and the peak MiB without the pages of mapped files, sampled every 10 ms."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        memory = process.memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.01)
    if process.returncode:
        raise Failed(f"{command} ended with status {process.returncode}")
    return time.perf_counter() - began, peak / 2**20


def run(bench: Bench) -> None:
    words = 2 * bench.big_words
    path, converted = generate(bench, words), bench.scratch / "published.safetensors"
    table("Case", "Time", "Peak memory, mapped pages aside", "Beyond the word matrix")
    commands: dict[str, Command] = {
        "one unseen word": ["similar", path, "unkingliness"],
        "convert to a model file": ["export", path, "-o", converted],
        "one unseen word, from that": ["similar", converted, "unkingliness"],
    }
    for case, command in commands.items():
        seconds, mib = own_memory(["wv", *command])
        row(
            case,
            f"{seconds:.1f} s",
            f"{mib:,.0f} MiB",
            f"{mib - 4 * words * SIZE / 2**20:+,.0f} MiB",
        )
