"""Periods cut from the corpus at random, with changes planted in them for `wv drift` to find."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.process import Run, run_warm

SWAPPED_RANKS = slice(100, 500)

Lines = list[list[str]]


def lines_of(corpus: Path) -> Lines:
    with corpus.open(encoding="utf-8") as file:
        return list(filter(None, map(str.split, file)))


def random_parts(lines: Lines, sizes: tuple[int, int], chance: random.Random) -> list[Lines]:
    """Return two parts of so many words, or in that proportion if the lines have fewer."""
    shuffled = chance.sample(lines, len(lines))
    ends = np.cumsum([len(line) for line in shuffled])
    wanted = np.cumsum(sizes) * min(1, ends[-1] / sum(sizes))
    first, second = np.searchsorted(ends, wanted)
    return [shuffled[:first], shuffled[first:second]]


def by_frequency(lines: Iterable[list[str]]) -> list[str]:
    return [word for word, _ in Counter(word for line in lines for word in line).most_common()]


def with_swaps(
    parts: Sequence[Lines], swaps: int, chance: random.Random
) -> tuple[list[Lines], dict[str, str]]:
    """Swap pairs of frequent words in the second part. Returns each such word's partner too."""
    first, second = parts
    chosen = chance.sample(by_frequency(first + second)[SWAPPED_RANKS], 2 * swaps)
    partners = dict(zip(chosen, reversed(chosen), strict=True))
    return [first, [[partners.get(word, word) for word in line] for line in second]], partners


def written(bench: Bench, parts: Sequence[Lines]) -> list[str]:
    paths = [str(bench.scratch / f"part{number}.txt") for number in range(len(parts))]
    for path, lines in zip(paths, parts, strict=True):
        Path(path).write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")
    return paths


def drift(bench: Bench, parts: Sequence[Lines], *flags: object) -> tuple[set[str], int, Run]:
    """Return the words that `wv drift --train` flags, how many it ranked, and its run."""
    command = ["wv", "drift", *written(bench, parts), "--train", "--all", *flags]
    run = run_warm([*command, "--threads", bench.threads])
    rows = [line.split("\t") for line in run.out.splitlines()]
    return {word for word, _, _, flagged in rows if flagged == "1"}, len(rows), run
