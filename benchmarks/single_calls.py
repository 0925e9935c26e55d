"""single_calls.py VECTORS BINARY CORPUS: microseconds for one call from Python, as JSON.

gensim and wv take turns in one process, so both meet the same state of the machine.
"""

import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors

from wv_cli import Vectors, load

ROUNDS = 7  # the first warms up
PAUSE = 0.15  # seconds; BLAS threads spin on after a query, and would slow whoever comes next
LOOKUPS, QUERIES, LINES = 20_000, 100, 500  # in a round


class Case(NamedTuple):
    ours: Callable[[Any], Any]
    theirs: Callable[[Any], Any]
    arguments: Sequence[Any]  # for all rounds, so that none is asked twice
    agree: Callable[[Any, Any], bool]


def close(ours: Any, theirs: Any) -> bool:
    return bool(np.allclose(ours, theirs, atol=1e-4))


def same_scores(ours: Any, theirs: Any) -> bool:
    return close([score for _, score in ours], [score for _, score in theirs])


def same_best(ours: Any, theirs: Any) -> bool:
    """gensim's scores of analogies have another scale."""
    return bool({word for word, _ in ours[:3]} & {theirs[0][0]})


def cases(v: Vectors, kv: KeyedVectors, lines: list[str]) -> dict[str, Case]:
    # New strings, as a program has. gensim would know its own by their address.
    chance, known = random.Random(1), "\n".join(kv.index_to_key).split("\n")

    def words(count: int) -> list[str]:
        return chance.choices(known, k=ROUNDS * count)

    def groups(size: int, count: int) -> list[list[str]]:
        return [chance.sample(known, size) for _ in range(ROUNDS * count)]

    def mean(line: str) -> Any:
        return kv.get_mean_vector(line.split(), pre_normalize=False)

    top, unknown = len(kv) // 2, [f"{word}qz" for word in words(LOOKUPS)]
    return {
        "`v[word]`": Case(lambda w: v[w], lambda w: kv[w], words(LOOKUPS), close),
        "`word in v`": Case(lambda w: w in v, lambda w: w in kv, words(LOOKUPS), close),
        "`word in v`, unknown": Case(lambda w: w in v, lambda w: w in kv, unknown, close),
        "`index`": Case(v.index, kv.get_index, words(LOOKUPS), close),
        "`v[words]`, ten": Case(lambda w: v[w], lambda w: kv[w], groups(10, LINES), close),
        "`similarity`": Case(
            lambda w: v.similarity(*w), lambda w: kv.similarity(*w), groups(2, LOOKUPS), close
        ),
        "`similar`": Case(v.similar, kv.most_similar, words(QUERIES), same_scores),
        "`similar`, with `top`": Case(
            lambda w: v.similar(w, top=top),
            lambda w: kv.most_similar(w, restrict_vocab=top),
            words(QUERIES),
            same_scores,
        ),
        "`analogy`": Case(
            lambda w: v.analogy(*w),
            lambda w: kv.most_similar(w[1:], w[:1]),
            groups(3, QUERIES),
            same_best,
        ),
        "`analogy`, by `mul`": Case(
            lambda w: v.analogy(*w, method="mul"),
            lambda w: kv.most_similar_cosmul(w[1:], w[:1]),
            groups(3, QUERIES // 4),
            same_best,
        ),
        "`odd_one_out`, of four": Case(
            v.odd_one_out, kv.doesnt_match, groups(4, LINES), str.__eq__
        ),
        "`embed` of one line": Case(v.embed, mean, lines, close),
    }


def microseconds(call: Callable[[Any], Any], arguments: Sequence[Any]) -> float:
    time.sleep(PAUSE)
    start = time.perf_counter()
    for argument in arguments:
        call(argument)
    return (time.perf_counter() - start) / len(arguments) * 1e6


def measure(name: str, case: Case) -> list[float]:
    """Return gensim's time and ours."""
    rounds = [
        [microseconds(call, case.arguments[n::ROUNDS]) for call in (case.theirs, case.ours)]
        for n in range(ROUNDS)
    ]
    if not all(case.agree(case.ours(each), case.theirs(each)) for each in case.arguments[:20]):
        sys.exit(f"wv and gensim disagree on {name}")
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def main(vectors: str, binary: str, corpus: str) -> None:
    with open(corpus, encoding="utf-8", errors="replace") as file:
        lines = list(islice(filter(str.strip, file), 100 * ROUNDS * LINES))
    lines = random.Random(1).sample(lines, min(len(lines), ROUNDS * LINES))
    kv = KeyedVectors.load_word2vec_format(binary, binary=True)
    found = cases(load(vectors), kv, lines)
    print(json.dumps({name: measure(name, case) for name, case in found.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
