"""Reading back what `wv plot -o map.html` wrote."""

import json
import re
from base64 import b64decode
from pathlib import Path

import numpy as np


def page_data(path="map.html"):
    text = Path(path).read_text("utf-8")
    return json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', text, re.DOTALL)[1])


def numbers(text, dtype):
    return np.frombuffer(b64decode(text), dtype)


def points_of(data):
    return numbers(data["points"], "<f4").reshape(-1, 2)


def topics(words, size, count=6, seed=0):
    """Row i lies near the centre of topic i mod `count`."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(count, size))[np.arange(words) % count]
    return (rows + rng.normal(0, 0.4, (words, size))).astype(np.float32)
