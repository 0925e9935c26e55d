"""On the skip-gram vectors: one query from word2vec text, and the neighbours of every word."""

import wv_cli
from benchmarks.bench import Bench
from benchmarks.process import run_once
from benchmarks.report import table
from benchmarks.sections.queries import COLUMNS, compare


def run(bench: Bench) -> None:
    binary, text = bench.wv_train(runs=1).vectors, bench.scratch / "queried.txt"
    run_once(["wv", "export", binary, "-o", text])
    table(*COLUMNS)
    compare(bench, "one, from text", [wv_cli.load(binary).words[-1]], text)
    compare(bench, "`--all`", None, binary)
