"""predict_calls.py PEER_FOLDER MODEL SENTENCES DOCUMENTS: microseconds for a text, as JSON.

The libraries take turns in one process, and none is given a text twice.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from wv_cli import Classifier
from wv_cli.dropin import fasttext

ROUNDS = 4  # the first warms up


def microseconds(predict: Callable[[Any], Any], texts: list[str], as_batch: bool) -> float:
    start = time.perf_counter()
    if as_batch:
        predict(texts)
    else:
        for text in texts:
            predict(text)
    return (time.perf_counter() - start) / len(texts) * 1e6


def check_agreement(peer: Any, ours: Any, texts: list[str]) -> None:
    (labels, probabilities), wanted = ours.predict(texts), peer.predict(texts)
    if labels != wanted[0] or not np.allclose(probabilities, wanted[1], rtol=0, atol=1e-4):
        sys.exit("wv and fasttext-new disagree")


def main(peer_folder: str, path: str, *text_files: str) -> None:
    sys.path.append(peer_folder)
    peer, ours = import_module("fasttext_new").load_model(path), fasttext.load_model(path)
    calls, found = (peer.predict, ours.predict, Classifier.load(path).predict), []
    for file in map(Path, text_files):
        for as_batch in (False, True):
            rounds = []
            for first in range(as_batch, 2 * ROUNDS, 2):
                # Each gets new strings, since one that has been encoded may keep its bytes.
                own = (file.read_text("utf-8").split("\n")[:-1][first :: 2 * ROUNDS] for _ in calls)
                rounds.append(list(map(microseconds, calls, own, [as_batch] * len(calls))))
            found.append([median(times) for times in zip(*rounds[1:], strict=True)])
        check_agreement(peer, ours, file.read_text("utf-8").split("\n")[:-1])
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
