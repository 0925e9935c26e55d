"""How release dc6c5c8 cut its epochs, which its checkpoints do not say. This never changes."""

import math

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.models.huffman import huffman_paths
from wv_cli.models.settings import Settings


def released_steps(data: Data, settings: Settings, examples: int, replicas: int) -> int:
    if replicas > 1:
        share = examples / replicas
        return math.ceil(share / min(max(share * settings.epochs / 400, 200), 100_000))
    size, window = settings.size, settings.window
    if settings.model == "glove":
        chunk = 10_000_000 // max(size, 100)
    elif settings.model == "softmax":
        chunk = max(10**9 // (max(len(data.contexts), 1000) * max(size, 32) * window), 16)
    else:
        depth = int(np.diff(huffman_paths(data.contexts.counts).starts).max()) if settings.hs else 0
        products = max(size, 64) * (1 + settings.negative + depth) * (window + 1)
        chunk = min(max(300_000_000 // products, 16), 100_000)
    return -(-examples // min(chunk, max(examples // 64, 2000)))
