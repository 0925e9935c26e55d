"""Beside an earlier release, installed as `wv-earlier` in --peers: the median of five pairs."""

from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from benchmarks.bench import Bench, as_the_peers
from benchmarks.process import Command, Run, find, run_once, run_warm
from benchmarks.quality import score
from benchmarks.report import row, table

PAIRS = 5
JOBS = {
    "skip-gram": "",
    "size 300": "--size 300",
    "CBOW": "--model cbow",
    "hierarchical softmax": "--hs --negative 0",
    "subwords": "--subwords --format binary",
}


def compare(bench: Bench, job: str, flags: str, corpus: Path, *, compiling: bool = False) -> None:
    programs = find("wv-earlier", install="make peers"), "wv"
    outputs = [Path(mkdtemp(dir=bench.scratch)) / "vectors.bin" for _ in programs]
    commands = [
        [program, "train", *as_the_peers(*flags.split()), "--threads", bench.threads, "-o", output]
        for program, output in zip(programs, outputs, strict=True)
    ]

    def timed(command: Command) -> Run:
        if compiling:
            return run_once([*command, corpus], NUMBA_CACHE_DIR=mkdtemp(dir=bench.scratch))
        return run_warm([*command, corpus])

    for command in commands:
        run_once([*command, bench.tiny_corpus])
    pairs = [list(map(timed, commands)) for _ in range(PAIRS)]
    sides = list(zip(*pairs, strict=True))
    row(
        job,
        *(f"{median(run.seconds for run in side):.2f} s" for side in sides),
        f"{median(earlier.seconds / now.seconds for earlier, now in pairs):.2f}×",
        ", ".join(f"{max(run.mib for run in side):.0f}" for side in sides),
        ", ".join(f"{score(output).google:.3f}" for output in outputs),
        ", ".join(f"{score(output).q:.3f}" for output in outputs),
    )


def run(bench: Bench) -> None:
    find("wv-earlier", install="make peers")
    table("Job", "Earlier", "Now", "Speed ÷ the earlier's", "MiB of each", "Google", "Q")
    for job, flags in JOBS.items():
        compare(bench, job, flags, bench.corpus)
    compare(bench, "1.5 million tokens", "", bench.random_lines(1_500_000))
    compare(bench, "the first run ever", "", bench.corpus, compiling=True)
