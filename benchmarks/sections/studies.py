"""Whether `drift --train` and `bias --train` find what is there, and nothing else."""

import random
from collections.abc import Sequence

import numpy as np

from benchmarks.bench import Bench
from benchmarks.changes import (
    Lines,
    by_frequency,
    drift,
    lines_of,
    random_parts,
    with_swaps,
    written,
)
from benchmarks.report import note, row, table
from wv_cli.analysis.bias.scores import estimate_bias
from wv_cli.analysis.bias.study import difference_test
from wv_cli.analysis.replicates.study import Study
from wv_cli.analysis.resampling import Floats
from wv_cli.vectors.model import Model

SEEDS = range(1, 11)
PARTS = (300_000, 600_000)  # words
SIZE, REPLICATES = 48, 20
SWAPS = 10
LIST_SETS, LISTED, LISTED_RANKS = 200, 8, slice(100, 1000)
LEVELS = (0.01, 0.05, 0.1)


def bias_p_values(bench: Bench, parts: Sequence[Lines], seed: int, chance: random.Random) -> Floats:
    """(measures, sets of lists). One study serves many lists, which the command cannot do."""
    study = Study(written(bench, parts), {"size": SIZE, "seed": seed, "threads": bench.threads})
    models = study.models()
    shared = set.intersection(*(set(model.words) for model in models))
    words = [w for w in by_frequency(parts[0] + parts[1])[LISTED_RANKS] if w in shared]
    drawn = [chance.sample(range(len(words)), 4 * LISTED) for _ in range(LIST_SETS)]
    list_sets = np.reshape(drawn, (LIST_SETS, 4, LISTED))

    def estimates(series: Sequence[Model]) -> Floats:
        units = [m.unit_rows([m.words.index(w) for w in words]).astype(float) for m in series]
        return np.array(
            [[[estimate_bias(u[s[:n]]) for s in list_sets] for n in (3, 4)] for u in units]
        )

    controls = np.array(study.replicates("shuffled", REPLICATES, words, estimates))
    _, p_values = difference_test(estimates(models), controls)
    return p_values.squeeze(0)


def run(bench: Bench) -> None:
    lines = lines_of(bench.corpus)
    note(
        f"Each seed draws two parts of up to {PARTS[0]:,} and {PARTS[1]:,} words, by lines; "
        f"`--size {SIZE} --replicates {REPLICATES}`."
    )
    swaps = f"Of {SWAPS} swaps, with both words flagged"
    table("Seed", "Words ranked", "Flagged without a change", swaps, "Other words flagged then")
    p_values = []
    for seed in SEEDS:
        chance = random.Random(seed)
        parts = random_parts(lines, PARTS, chance)
        flags = ["--size", SIZE, "--replicates", REPLICATES, "--seed", seed]
        false_alarms, ranked, _ = drift(bench, parts, *flags)
        changed, partners = with_swaps(parts, SWAPS, chance)
        found = drift(bench, changed, *flags)[0]
        both = sum({*pair} <= found for pair in partners.items()) // 2
        row(seed, ranked, len(false_alarms), both, len(found - partners.keys()))
        p_values.append(bias_p_values(bench, parts, seed, chance))

    note(f"The test of a difference in bias, on {LIST_SETS} sets of random lists for each seed:")
    table("Measure", *(f"Rejected at {level} (lowest and highest seed)" for level in LEVELS))
    for name, own in zip(("relative norm distance", "WEAT"), np.stack(p_values, 1), strict=True):
        rates = [(own <= level).mean(axis=1) for level in LEVELS]
        row(name, *(f"{r.mean():.3f} ({r.min():.3f} to {r.max():.3f})" for r in rates))
