"""Microseconds for one call from Python, in a loop, on the skip-gram vectors."""

import json
import sys

from benchmarks.bench import Bench
from benchmarks.process import HERE, run_once
from benchmarks.report import note, row, summarise_call, table


def _figure(microseconds: float) -> str:
    return f"{microseconds:,.{(microseconds < 1) + (microseconds < 10)}f}"


def run(bench: Bench) -> None:
    binary, model = bench.wv_train(runs=1).vectors, bench.scratch / "called.safetensors"
    run_once(["wv", "export", binary, "-o", model])
    done = run_once([sys.executable, HERE / "single_calls.py", model, binary, bench.corpus])
    table("Call", "gensim", "`wv`", "Speed-up")
    for call, (theirs, ours) in json.loads(done.out).items():
        row(call, _figure(theirs), _figure(ours), f"{theirs / ours:.1f}×")
        if call == "`similar`":
            summarise_call("one call of `similar` from Python", "gensim", theirs, ours)
    note(
        "The words are drawn at random, and no line comes twice. Each figure is the median of six "
        "rounds, after one that warms up. `wv` has loaded a model file, and gives gensim's answers."
    )
