"""Sessions from MovieLens, the Wiki graph, and how vectors of their items are scored."""

import csv
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from xopen import xopen

from benchmarks.bench import Bench
from benchmarks.process import Absent

SESSION, NEAREST, SPLITS = 20, 20, 10
Sessions = list[list[str]]
Items = tuple[list[str], NDArray[Any]]  # names, and a row for each


def data_file(bench: Bench, name: str) -> Path:
    if bench.data is None or not (bench.data / name).is_file():
        raise Absent(f"it needs {name}; name its folder with `--data`.")
    return bench.data / name


def movie_sessions(ratings: Path) -> Sessions:
    """Each user's films in time order, cut into sessions."""
    histories = defaultdict(list)
    with xopen(ratings, "rt", threads=0) as file:
        for rating in sorted(csv.DictReader(file), key=lambda row: int(row["timestamp"])):
            histories[rating["userId"]].append(rating["movieId"])
    return [
        films[first : first + SESSION]
        for films in histories.values()
        for first in range(0, len(films) - 1, SESSION)
    ]


def _steps_among(names: list[str], sessions: Sessions) -> NDArray[np.intp]:
    row = {name: place for place, name in enumerate(names)}
    steps = (step for session in sessions for step in pairwise(session))
    return np.array([(row[a], row[b]) for a, b in steps if a in row and b in row]).T


def hit_rate(items: Items, held_out: Sessions) -> float:
    """How often the next film is among the nearest to this one, where both have vectors."""
    names, matrix = items
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -2)
    to_beat = np.partition(cosines, -NEAREST)[:, -NEAREST]
    this, following = _steps_among(names, held_out)
    return float(np.mean(cosines[this, following] >= to_beat[this]))


def popularity_rate(sessions: Sessions, held_out: Sessions, min_count: int) -> float:
    counts = Counter(film for session in sessions for film in session)
    names = [film for film, count in counts.most_common() if count >= min_count]
    this, following = _steps_among(names, held_out)
    return float(np.mean(following < NEAREST + (this < NEAREST)))


def node_accuracy(items: Items, labels: Path) -> float:
    """Of logistic regression that is fitted to half of the nodes; the mean of several halvings."""
    row = {name: place for place, name in enumerate(items[0])}
    nodes, classes = np.loadtxt(labels, dtype=str).T
    features, scores = items[1][[row[node] for node in nodes]], []
    for split in range(SPLITS):
        seen, unseen = np.array_split(np.random.default_rng(split).permutation(len(nodes)), 2)
        model = LogisticRegression(max_iter=300).fit(features[seen], classes[seen])
        scores.append(model.score(features[unseen], classes[unseen]))
    return float(np.mean(scores))
