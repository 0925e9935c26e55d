"""One query on a large file of random vectors that is in the page cache."""

from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.process import run_once
from benchmarks.report import note, timing_table
from benchmarks.sections.queries import compare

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


def run(bench: Bench) -> None:
    words = bench.big_words
    binary, model = bench.scratch / "big.bin", bench.scratch / "big.safetensors"
    write_random_vectors(binary, words)
    run_once(["wv", "export", binary, "-o", model])
    timing_table("Speed ÷ gensim's")
    compare(bench, f"{words:,} × {SIZE}", [f"word{words // 2}"], binary, model)
    note(f"The matrix takes {words * SIZE * 4 / 2**20:,.0f} MiB; peaks count mapped pages.")
    binary.unlink()
    model.unlink()
