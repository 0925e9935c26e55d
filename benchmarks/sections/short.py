"""Random lines of the corpus, with fitted defaults and without: means of three samples."""

from statistics import fmean

from benchmarks.bench import Bench, as_the_peers
from benchmarks.process import run_warm
from benchmarks.quality import score
from benchmarks.report import row, table

CASES: dict[str, list[object]] = {
    "word2vec's": as_the_peers(),
    "fitted": [],
    "preset": ["--preset", "quality"],
}
SEEDS = (1, 2, 3)


def run(bench: Bench) -> None:
    table("Tokens", "Settings", "Time", "Q", "Q of each sample")
    for tokens in (300_000, 1_500_000):
        corpora = [bench.random_lines(tokens, seed) for seed in SEEDS]
        for case, flags in CASES.items():
            outputs = [corpus.with_suffix(f".{case}.bin") for corpus in corpora]
            command = ["wv", "train", *flags, "--threads", bench.threads]
            runs = [run_warm([*command, a, "-o", b]) for a, b in zip(corpora, outputs, strict=True)]
            scores = [score(output).q for output in outputs]
            seconds, each = fmean(run.seconds for run in runs), " ".join(f"{q:.3f}" for q in scores)
            row(f"{tokens:,}", case, f"{seconds:.1f} s", f"{fmean(scores):.3f}", each)
