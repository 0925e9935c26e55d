"""Items and graphs beside gensim at equal settings, on one thread: the mean of five seeds."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from gensim.models import Word2Vec

import wv_cli
from benchmarks.bench import EPOCHS, MIN_COUNT, SAMPLE, Bench
from benchmarks.items import (
    Items,
    Sessions,
    data_file,
    hit_rate,
    movie_sessions,
    node_accuracy,
    popularity_rate,
)
from benchmarks.process import run_once
from benchmarks.report import note, row, table

SEEDS = range(1, 6)
HELD_OUT, BASE, NIGHT, NIGHTS = 600, 3400, 250, 5
Trainer = Callable[..., list[Items]]


def train_wv(corpora: list[Sessions], scratch: Path, **settings: Any) -> list[Items]:
    """The vectors after the first corpus, and after each of the others as an update."""
    settings = {"epochs": EPOCHS, "sample": SAMPLE} | settings
    models, stored = [wv_cli.train(corpora[0], threads=1, **settings)], scratch / "m.safetensors"
    for corpus in corpora[1:]:
        models[-1].save(stored)
        models.append(wv_cli.train(corpus, threads=1, init=stored, sample=SAMPLE))
    return [(list(model.words), model.matrix) for model in models]


def train_gensim(
    corpora: list[Sessions], size: int, fixed_window: bool = False, **settings: Any
) -> list[Items]:
    model = Word2Vec(sg=1, vector_size=size, shrink_windows=not fixed_window, workers=1, **settings)
    results = []
    for number, corpus in enumerate(corpora):
        model.build_vocab(corpus, update=number > 0)
        model.train(corpus, total_examples=len(corpus), epochs=model.epochs)
        results.append((list(model.wv.index_to_key), model.wv.vectors.copy()))
    return results


def split(sessions: Sessions, seed: int) -> tuple[Sessions, Sessions]:
    mixed = random.Random(seed).sample(sessions, len(sessions))
    return mixed[HELD_OUT:], mixed[:HELD_OUT]


def run(bench: Bench) -> None:
    sessions = movie_sessions(data_file(bench, "ratings.csv.xz"))
    edges, labels = data_file(bench, "wiki_edges.txt"), data_file(bench, "wiki_labels.txt")
    trainers: list[Trainer] = [partial(train_wv, scratch=bench.scratch), train_gensim]

    def graph(train: Trainer, seed: int) -> list[float]:
        text = run_once(["wv", "walks", edges, "--length", 10, "--seed", seed]).out
        walks = [line.split() for line in text.splitlines()]
        (nodes,) = train([walks], size=64, epochs=1, min_count=1, seed=seed)
        return [node_accuracy(nodes, labels)]

    def films(train: Trainer, seed: int, **settings: Any) -> list[float]:
        seen, held_out = split(sessions, seed)
        return [hit_rate(train([seen], size=32, seed=seed, **settings)[0], held_out)]

    def unflagged(train: Trainer, seed: int) -> list[float]:
        fitted = {} if train is train_gensim else {"epochs": None, "sample": None}
        seen, held_out = split(sessions, seed)
        return [hit_rate(train([seen], size=100, seed=seed, **fitted)[0], held_out)]

    def updates(train: Trainer, seed: int, epochs: int) -> list[float]:
        seen, held_out = split(sessions, seed)
        nights = [seen[BASE + night * NIGHT :][:NIGHT] for night in range(NIGHTS)]
        base, *_, last = train([seen[:BASE], *nights], size=32, seed=seed, epochs=epochs)
        return [hit_rate(base, held_out), hit_rate(last, held_out)]

    def compare(measure: Callable[[Trainer, int], list[float]], *jobs: str) -> None:
        scores = [[measure(train, seed) for seed in SEEDS] for train in trainers]
        for place, job in enumerate(jobs):
            ours, theirs = ([each[place] for each in by_seed] for by_seed in scores)
            gaps = [a - b for a, b in zip(ours, theirs, strict=True)]
            gap = f"{fmean(gaps):+.4f} ± {stdev(gaps) / len(gaps) ** 0.5:.4f}"
            row(job, f"{fmean(ours):.3f}", f"{fmean(theirs):.3f}", gap)

    table("Job", "`wv`", "gensim", "Difference ± its standard error")
    compare(graph, "Wiki graph, 10 walks of 10 nodes, size 64, 1 epoch: accuracy")
    compare(films, "MovieLens, sessions of 20, size 32: hit@20")
    compare(unflagged, "the same, each with no options")
    whole = partial(films, window=20, fixed_window=True, sample=0, epochs=3)
    compare(whole, "the same, window 20, fixed, sample 0, 3 epochs")
    for epochs in (5, 20):
        base = f"a base of {BASE:,} sessions, {epochs} epochs"
        compare(partial(updates, epochs=epochs), base, f"after {NIGHTS} updates of {NIGHT}")
    popular = fmean(popularity_rate(*split(sessions, seed), MIN_COUNT) for seed in SEEDS)
    note(f"The 20 most popular films have a hit@20 of {popular:.3f}.")
