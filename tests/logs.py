"""Logs of sessions, in which an item is followed by the next."""

import random
from pathlib import Path


def chains(count, seed, items=40):
    starts = random.Random(seed).choices(range(items), k=count)
    return [[f"item {(start + step) % items}" for step in range(4)] for start in starts]


def noise(count, seed, items=40):
    draw = random.Random(seed)
    return [[f"item {each}" for each in draw.sample(range(items), 4)] for _ in range(count)]


def write_log(path, sessions):
    """With the latest session first."""
    rows = [f"s{n},{item},{n}.{at}\n" for n, s in enumerate(sessions) for at, item in enumerate(s)]
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("session,item,time\n" + "".join(reversed(rows)))
    return path
