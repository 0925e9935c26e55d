"""One query on a large file of random vectors that is in the page cache: cold, and warm."""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.process import HERE, run_once
from benchmarks.report import note, row, table
from benchmarks.sections.queries import COLUMNS, compare

SIZE = 300
BLOCK = 10_000


def write_random_vectors(path: Path, words: int) -> None:
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (words, SIZE))
        for start in range(0, words, BLOCK):
            block = random.standard_normal((min(BLOCK, words - start), SIZE), np.float32)
            for number, vector in enumerate(block, start):
                file.write(b"word%d %b\n" % (number, vector.tobytes()))


def compare_warm(binary: Path, model: Path) -> None:
    timed = run_once([sys.executable, HERE / "warm_queries.py", binary, model])
    table("From Python, once loaded", "Median time", "Speed ÷ gensim's")
    for case, times in json.loads(timed.out).items():
        for name, seconds in times.items():
            row(f"{name}, {case}", f"{1000 * seconds:.3g} ms", f"{times['gensim'] / seconds:.2f}×")


def run(bench: Bench) -> None:
    words = bench.big_words
    binary, model = bench.scratch / "big.bin", bench.scratch / "big.safetensors"
    write_random_vectors(binary, words)
    run_once(["wv", "export", binary, "-o", model])
    table(*COLUMNS)
    for copy in (binary, model):
        case = f"one, of {words:,} × {SIZE}, `{copy.suffix}`"
        compare(bench, case, [f"word{words // 2}"], binary, copy)
    note(f"The matrix takes {words * SIZE * 4 / 2**20:,.0f} MiB; peaks count mapped pages.")
    compare_warm(binary, model)
    binary.unlink()
    model.unlink()
