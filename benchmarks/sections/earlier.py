"""Beside an earlier release, installed as `wv-earlier` in --peers: the median of five pairs."""

from statistics import median

from benchmarks.bench import Bench
from benchmarks.process import find, run_once, run_warm
from benchmarks.quality import score
from benchmarks.report import row, table

PAIRS = 5


def run(bench: Bench) -> None:
    programs = find("wv-earlier", install="make peers"), "wv"
    table(
        "Job",
        "Earlier",
        "Now",
        "Speed ÷ the earlier's",
        "MiB, earlier and now",
        "Q, earlier and now",
    )
    for model in ("sgns", "cbow"):
        outputs = [bench.scratch / f"{model}-{side}.bin" for side in ("earlier", "now")]
        commands = [
            [program, "train", "--model", model, "--threads", bench.threads, "-o", output]
            for program, output in zip(programs, outputs, strict=True)
        ]
        for command in commands:
            run_once([*command, bench.tiny_corpus])
        pairs = [[run_warm([*command, bench.corpus]) for command in commands] for _ in range(PAIRS)]
        sides = list(zip(*pairs, strict=True))
        row(
            model,
            *(f"{median(run.seconds for run in side):.2f} s" for side in sides),
            f"{median(earlier.seconds / now.seconds for earlier, now in pairs):.2f}×",
            ", ".join(f"{max(run.mib for run in side):.0f}" for side in sides),
            ", ".join(f"{score(output).q:.3f}" for output in outputs),
        )
