"""Beside an earlier release, at equal settings. The two programs take turns."""

import compileall
import sys
from statistics import fmean, median

from benchmarks.bench import Bench, as_the_peers
from benchmarks.large import FLAGS as LARGE
from benchmarks.large import large_corpus
from benchmarks.process import Absent, Command, Run, run_once, run_warm
from benchmarks.quality import score
from benchmarks.report import figure, mib, row, seconds, table

PAIRS, PAIRS_OF_THE_LARGE_JOB = 5, 3
JOBS: dict[str, list[object]] = {
    "skip-gram": [],
    "CBOW": ["--model", "cbow"],
    "hierarchical softmax": ["--hs", "--negative", 0],
    "subwords": ["--subwords", "--format", "binary"],
}


def compare(
    bench: Bench, job: str, command: str, corpus: object, flags: Command, pairs: int = PAIRS
) -> None:
    """Only vectors of the corpus are scored. Each pair of runs has a seed of its own."""
    programs = [["env", f"PYTHONPATH={bench.earlier}", sys.executable, "-Pm", "wv_cli"], ["wv"]]
    runs: list[list[Run]] = [[], []]
    scores: list[list[float]] = [[], []]
    is_scored = command == "train" and corpus == bench.corpus
    for seed in range(pairs):
        for program, own_runs, own_scores in zip(programs, runs, scores, strict=True):
            output = bench.scratch / ("release.bin" if command == "train" else "release.tsv")
            rest = [*flags, "--seed", seed, "--threads", bench.threads, "-o", output]
            if not own_runs:
                run_once([*program, command, bench.tiny_corpus, *rest])
            output.unlink(missing_ok=True)
            own_runs.append(run_warm([*program, command, corpus, *rest]))
            if is_scored:
                own_scores.append(score.__wrapped__(output).q)
    ratio = median(then.seconds / now.seconds for then, now in zip(*runs, strict=True))
    middle = [sorted(each, key=lambda run: run.seconds)[pairs // 2] for each in runs]
    peaks = (mib(max(each, key=lambda run: run.mib)) for each in runs)
    quality = ", ".join(figure(fmean(each)) for each in scores if each)
    row(job, pairs, *map(seconds, middle), f"{ratio:.2f}×", ", ".join(peaks), quality)
    output.unlink()


def run(bench: Bench) -> None:
    if bench.earlier is None:
        raise Absent("name the folder of that release's source by --earlier.")
    compileall.compile_dir(bench.earlier / "wv_cli", quiet=2)
    table("Job", "Pairs", "Then", "Now", "Speed-up", "MiB: then, now", "Q: then, now")
    for job, flags in JOBS.items():
        compare(bench, job, "train", bench.corpus, as_the_peers(*flags))
    compare(bench, "`wv pairs`", "pairs", bench.corpus, [])
    compare(
        bench, "the large job", "train", large_corpus(bench.scratch), LARGE, PAIRS_OF_THE_LARGE_JOB
    )
