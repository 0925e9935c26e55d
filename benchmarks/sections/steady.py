"""Random lines of the corpus, with no options. "Shared" is how many of ten neighbours two seeds
have in common, for the 2,000 most frequent words. Q is the mean of the two seeds."""

import random
from pathlib import Path
from statistics import fmean

from benchmarks.bench import Bench
from benchmarks.changes import drift, lines_of, random_parts, with_swaps
from benchmarks.process import Failed, peer_script, run_once, run_warm
from benchmarks.quality import score, shared_neighbours
from benchmarks.report import figure, note, row, seconds, table

TOKENS, SEEDS, GENSIM_EPOCHS = (300_000, 1_500_000), (1, 2), 15
CASES: dict[str, list[object]] = {"`wv`": [], "`--weight-decay 0`": ["--weight-decay", 0]}
LEAST_GAIN = 1  # shared neighbours, over no weight decay

PERIODS, SWAPS = (150_000, 1_300_000), 5
FEWEST_FOUND, MOST_FALSE = 9, 0.01  # in the longest periods; and as a share of the ranked words


def seeded(bench: Bench, corpus: Path, case: str, seed: int) -> Path:
    output = corpus.with_suffix(f".{seed}.{case.strip('`')}.bin")
    if case in CASES:
        flags = [*CASES[case], "--seed", seed, "--threads", bench.threads]
        run_warm(["wv", "train", corpus, *flags, "-o", output])
    else:
        settings = ["sg=1", f"epochs={GENSIM_EPOCHS}", f"seed={seed}", f"workers={bench.threads}"]
        run_once([*peer_script("gensim_train"), corpus, output, *settings])
    return output


def agreement(bench: Bench) -> list[str]:
    """Print its table, and return what fell short."""
    cases, faults = [*CASES, f"gensim, {GENSIM_EPOCHS} epochs"], []
    table("Tokens", *(f"{case}: shared, Q" for case in cases))
    for tokens in TOKENS:
        corpus = bench.random_lines(tokens)
        files = [[seeded(bench, corpus, case, seed) for seed in SEEDS] for case in cases]
        ours, plain, gensim = shared = [shared_neighbours(*both) for both in files]
        scores = [fmean(score(file).q for file in both) for both in files]
        row(f"{tokens:,}", *(f"{a:.1f}, {figure(b)}" for a, b in zip(shared, scores, strict=True)))
        if ours < max(plain + LEAST_GAIN, gensim):
            faults.append(f"seeds share only {ours:.1f} neighbours on {tokens:,} tokens")
    return faults


def planted_changes(bench: Bench) -> list[str]:
    """Print its table, and return what fell short."""
    note(f"`wv drift --train` on two periods, with {2 * SWAPS} frequent words swapped in one.")
    table("Words in each", "Ranked", "Swapped words flagged", "Others flagged", "Time")
    lines, faults = lines_of(bench.corpus), []
    for words in PERIODS:
        chance = random.Random(1)
        parts, swapped = with_swaps(random_parts(lines, (words, words), chance), SWAPS, chance)
        flagged, ranked, run = drift(bench, parts)
        found, others = len(flagged & swapped.keys()), len(flagged - swapped.keys())
        row(f"{words:,}", f"{ranked:,}", found, others, seconds(run))
        if others >= MOST_FALSE * ranked or (words == max(PERIODS) and found < FEWEST_FOUND):
            faults.append(f"drift flags {found} swapped words and {others} others in {words:,}")
    return faults


def run(bench: Bench) -> None:
    if faults := agreement(bench) + planted_changes(bench):
        raise Failed("; ".join(faults))
