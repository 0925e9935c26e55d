"""numpy_recommend.py MODEL AT_ONCE REQUESTS: requests a second, by h·c + bias and argpartition."""

import sys
import time

import numpy as np
from safetensors import safe_open

with safe_open(sys.argv[1], "numpy") as file:
    w, c, counts = map(file.get_tensor, ("w", "c", "counts"))
bias, at_once = 0.75 * np.log(counts, dtype=np.float32), int(sys.argv[2])
batches = np.random.default_rng(1).integers(len(w), size=(int(sys.argv[3]) // at_once, at_once, 10))
began = time.perf_counter()
for histories in batches:
    scores = w[histories].mean(axis=1) @ c.T
    scores += bias
    for own, history in zip(scores, histories, strict=True):
        own[history] = -np.inf
        best = np.argpartition(own, -10)[-10:]
        best[np.argsort(-own[best])]
print(len(batches) * at_once / (time.perf_counter() - began))
