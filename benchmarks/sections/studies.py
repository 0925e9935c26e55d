"""Whether `drift --train` and `bias --train` find what is there, and nothing else."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.process import run_once
from benchmarks.report import note, row, table
from wv_cli.analysis.bias.scores import estimate_bias
from wv_cli.analysis.bias.study import difference_test
from wv_cli.analysis.replicates.study import Study
from wv_cli.analysis.resampling import Floats
from wv_cli.vectors.model import Model

SEEDS = range(1, 11)
PARTS = (300_000, 600_000)  # words
SIZE, REPLICATES = 48, 20
SWAPS, SWAPPED_RANKS = 10, slice(100, 500)
LIST_SETS, LISTED, LISTED_RANKS = 200, 8, slice(100, 1000)
LEVELS = (0.01, 0.05, 0.1)

Lines = list[list[str]]


def random_parts(lines: Lines, chance: random.Random) -> list[Lines]:
    shuffled = chance.sample(lines, len(lines))
    ends = np.cumsum([len(line) for line in shuffled])
    wanted = np.cumsum(PARTS) * min(1, ends[-1] / sum(PARTS))
    first, second = np.searchsorted(ends, wanted)
    return [shuffled[:first], shuffled[first:second]]


def written(bench: Bench, parts: Sequence[Lines]) -> list[str]:
    paths = [str(bench.scratch / f"part{number}.txt") for number in range(len(parts))]
    for path, lines in zip(paths, parts, strict=True):
        Path(path).write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")
    return paths


def by_frequency(lines: Iterable[list[str]]) -> list[str]:
    return [word for word, _ in Counter(word for line in lines for word in line).most_common()]


def flagged_words(bench: Bench, parts: Sequence[Lines], seed: int) -> tuple[set[str], int]:
    """And how many were ranked."""
    flags = ["--size", SIZE, "--replicates", REPLICATES, "--seed", seed, "--threads", bench.threads]
    out = run_once(["wv", "drift", *written(bench, parts), "--train", "--all", *flags]).out
    rows = [line.split("\t") for line in out.splitlines()]
    return {word for word, _, _, flagged in rows if flagged == "1"}, len(rows)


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
    with bench.corpus.open(encoding="utf-8") as file:
        lines = list(filter(None, map(str.split, file)))
    note(
        f"Each seed draws two parts of up to {PARTS[0]:,} and {PARTS[1]:,} words, by lines; "
        f"`--size {SIZE} --replicates {REPLICATES}`."
    )
    swaps = f"Of {SWAPS} swaps, with both words flagged"
    table("Seed", "Words ranked", "Flagged without a change", swaps, "Other words flagged then")
    p_values = []
    for seed in SEEDS:
        chance = random.Random(seed)
        first, second = random_parts(lines, chance)
        false_alarms, ranked = flagged_words(bench, [first, second], seed)
        chosen = chance.sample(by_frequency(first + second)[SWAPPED_RANKS], 2 * SWAPS)
        partners = dict(zip(chosen, reversed(chosen), strict=True))
        changed = [[partners.get(word, word) for word in line] for line in second]
        found, _ = flagged_words(bench, [first, changed], seed)
        both = sum({word, partners[word]} <= found for word in chosen[:SWAPS])
        row(seed, ranked, len(false_alarms), both, len(found - partners.keys()))
        p_values.append(bias_p_values(bench, [first, second], seed, chance))

    note(f"The test of a difference in bias, on {LIST_SETS} sets of random lists for each seed:")
    table("Measure", *(f"Rejected at {level} (lowest and highest seed)" for level in LEVELS))
    for name, own in zip(("relative norm distance", "WEAT"), np.stack(p_values, 1), strict=True):
        rates = [(own <= level).mean(axis=1) for level in LEVELS]
        row(name, *(f"{r.mean():.3f} ({r.min():.3f} to {r.max():.3f})" for r in rates))
