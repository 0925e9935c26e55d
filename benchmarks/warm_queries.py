"""warm_queries.py BINARY MODEL: seconds for one call on loaded vectors, as JSON.

gensim and wv take turns in one process, so both meet the same state of the machine.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import median
from typing import Any

from gensim.models import KeyedVectors

from wv_cli import load

ROUNDS = 41
PAUSE = 0.2  # seconds; BLAS threads spin on after a query, and would slow whoever comes next


def seconds(call: Callable[[str], object], word: str, pause: float) -> float:
    if pause:
        time.sleep(pause)
    start = time.perf_counter()
    call(word)
    return time.perf_counter() - start


def miss(vectors: Any, word: str) -> None:
    with suppress(KeyError):
        vectors[word + "?"]


def median_seconds(
    calls: dict[str, Callable[[str], object]], words: list[str], pause: float = 0
) -> dict[str, float]:
    rounds = [{name: seconds(call, word, pause) for name, call in calls.items()} for word in words]
    return {name: median(times[name] for times in rounds[1:]) for name in calls}


def main(binary: str, model: str) -> None:
    keyed = KeyedVectors.load_word2vec_format(binary, binary=True)
    ours = {"wv, `.bin`": load(binary), "wv, `.safetensors`": load(model)}
    words = keyed.index_to_key[:: max(len(keyed) // ROUNDS, 1)]
    queries = {"gensim": keyed.most_similar} | {name: v.similar for name, v in ours.items()}
    misses: dict[str, Callable[[str], object]] = {
        name: partial(miss, vectors) for name, vectors in ({"gensim": keyed} | ours).items()
    }
    found = {
        "one query": median_seconds(queries, words, PAUSE),
        "a miss": median_seconds(misses, words),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
