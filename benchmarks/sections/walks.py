"""From edges to vectors beside PecanPy, at its default settings; then ten times the edges."""

import shlex
from pathlib import Path

import numpy as np

import wv_cli
from benchmarks.bench import Bench
from benchmarks.items import data_file, node_accuracy
from benchmarks.process import Command, find
from benchmarks.report import COSTS, costs, note, row, speed_up, table, timing_row, timing_table

AS_PECANPY = ("--size", 128, "--window", 10, "--epochs", 1, "--min-count", 1)
# By p = q. The first is what PecanPy advises for plain walks, and the second is its default.
PECANPY_MODES = {1: "FirstOrderUnweighted", 0.25: "SparseOTF"}
EDGES, EDGES_PER_NODE = 300_000, 10


def pipeline(bench: Bench, edges: Path, vectors: Path, *flags: object) -> Command:
    walks = ["wv", "walks", edges, *flags]
    train = ["wv", "train", "-", *AS_PECANPY, "-o", vectors]
    parts = (shlex.join(map(str, [*each, "--threads", bench.threads])) for each in (walks, train))
    return ["bash", "-o", "pipefail", "-c", " | ".join(parts)]


def accuracy(vectors: Path, labels: Path) -> float:
    loaded = wv_cli.load(vectors)
    return node_accuracy((list(loaded.words), loaded.matrix), labels)


def random_graph(path: Path, edges: int) -> Path:
    """Degrees follow a power law, as in real graphs."""
    ends = np.random.default_rng(1).random((edges, 2)) ** 2 * (edges // EDGES_PER_NODE)
    np.savetxt(path, ends, "%d")
    return path


def scale(bench: Bench) -> None:
    small, large = (random_graph(bench.scratch / f"{n}.edges", n) for n in (EDGES, 10 * EDGES))
    quiet = ("--walks", 2, "--threads", bench.threads, "-o", "/dev/null")
    cases = {
        "`wv walks --walks 2`": lambda edges: ["wv", "walks", edges, *quiet],
        "the same, p = q = 0.25": lambda edges: [
            "wv",
            "walks",
            edges,
            *quiet,
            "--p=.25",
            "--q=.25",
        ],
        "the same, q = 1,000": lambda edges: ["wv", "walks", edges, *quiet, "--q=1000"],
        "`wv walks --walks 1`, piped to `wv train`": lambda edges: pipeline(
            bench, edges, bench.scratch / "scale.bin", "--walks", 1
        ),
    }
    timing_table("Beside a tenth of the edges")
    for case, command in cases.items():
        once, ten = (bench.measure(command(edges), runs=1) for edges in (small, large))
        timing_row(f"{case}, {EDGES:,} edges", once)
        growth = f"{ten.seconds / once.seconds:.1f}× time, {ten.mib / once.mib:.1f}× memory"
        timing_row(f"{case}, {10 * EDGES:,} edges", ten, growth)


def run(bench: Bench) -> None:
    edges, labels = data_file(bench, "wiki_edges.txt"), data_file(bench, "wiki_labels.txt")
    pecanpy = find("pecanpy", install="make peers")
    ours_at, theirs_at = bench.scratch / "nodes.txt", bench.scratch / "pecanpy.txt"
    table(*COSTS, "Accuracy", "Speed ÷ PecanPy's")
    for bias, mode in PECANPY_MODES.items():
        biases = ("--p", bias, "--q", bias)
        peer = [pecanpy, "--input", edges, "--delimiter", " ", "--output", theirs_at, *biases]
        theirs = bench.measure_peer([*peer, "--mode", mode, "--workers", bench.threads])
        case = f"PecanPy, {mode}, p = q = {bias}"
        row(*costs(case, theirs), f"{accuracy(theirs_at, labels):.3f}", "")
        ours = bench.measure(pipeline(bench, edges, ours_at, *biases))
        case = f"`wv walks`, piped to `wv train`, p = q = {bias}"
        row(*costs(case, ours), f"{accuracy(ours_at, labels):.3f}", speed_up(ours, theirs))
    note("A pipe's memory is that of its larger process. PecanPy compiles its walks on every run.")
    scale(bench)
