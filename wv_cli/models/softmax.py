"""Skip-gram with a full softmax: z = C w + b, loss = -ln softmax(z)[context]."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from wv_cli.corpus.encoded import Data
from wv_cli.models.learner import Chunk, Learner, LossStats, Shape, Tables, fill_uniform
from wv_cli.models.readers import reader_for
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.wording import human_duration
from wv_cli.settings.training import Settings
from wv_cli.vectors.rows import Floats

LARGEST_VOCABULARY = 20_000
_LARGEST_BATCH = 128  # pairs; their gradients are summed, so more would overshoot
_MULTIPLY_ADDS_PER_SECOND = 1e10  # a modest CPU, for the estimate
_SECONDS_WORTH_A_WARNING = 600


def softmax_step(
    w: Floats,
    c: Floats,
    bias: Floats,
    words: NDArray[np.int32],
    contexts: NDArray[np.int32],
    rate: float,
) -> float:
    """One step on a batch of pairs; returns their summed loss. `c` is `w` when tied."""
    distinct, row_of, repeats = np.unique(words, return_inverse=True, return_counts=True)
    hidden = w[distinct]
    scores = hidden @ c.T + bias
    scores -= scores.max(axis=1, keepdims=True)
    errors = np.exp(scores)
    sums = errors.sum(axis=1)
    loss = (np.log(sums)[row_of] - scores[row_of, contexts]).sum(dtype=np.float64)
    errors *= (rate * repeats / sums).astype(np.float32)[:, None]
    np.subtract.at(errors, (row_of, contexts), np.float32(rate))
    word_changes = errors @ c
    c -= errors.T @ hidden
    w[distinct] -= word_changes
    bias -= errors.sum(axis=0)
    return float(loss)


def _check_cost(outputs: int, examples: int, settings: Settings) -> None:
    multiply_adds = 3 * outputs * max(settings.size, 32) * examples * settings.epochs
    seconds = multiply_adds / _MULTIPLY_ADDS_PER_SECOND
    estimate = (
        f"a full softmax over {outputs:,} words would take an estimated {human_duration(seconds)}"
    )
    fix = "use `model` sgns, whose cost does not grow with the vocabulary, or lower `max_vocab`"
    if outputs > LARGEST_VOCABULARY:
        raise DataError(f"{estimate}, and its limit is {LARGEST_VOCABULARY:,} words; {fix}")
    if seconds > _SECONDS_WORTH_A_WARNING:
        log.warning(f"{estimate}; {fix}")


class Softmax(Learner):
    def __init__(self, data: Data, settings: Settings) -> None:
        self._settings = settings
        self._reader = reader_for(data, settings)
        self.examples, self.unit = self._reader.examples, self._reader.unit
        outputs = len(data.contexts)
        _check_cost(outputs, self.examples, settings)
        self._batch = min(max(outputs, 8), _LARGEST_BATCH)
        cost = max(outputs, 1000) * max(settings.size, 32) * settings.window
        self.chunk_size = max(10**9 // cost, 16)
        self.diverged_loss = 10 * math.log(outputs + 1)
        self.shapes = {
            "w": Shape(len(data.vocabulary), settings.size, "word"),
            "bias": Shape(1, outputs, holds_vectors=False),
        }
        if not settings.tied:
            self.shapes["c"] = Shape(outputs, settings.size, "context")

    def training(self) -> Any:
        """The products are small and already on our threads; BLAS's own would only compete."""
        return threadpool_limits(1, "blas")

    def initialise(self, tables: Tables) -> None:
        for name in tables.keys() - {"bias"}:
            fill_uniform(
                tables[name], 0.5 / self._settings.size, stream_key(self._settings.seed, name)
            )

    def learn(self, tables: Tables, chunk: Chunk) -> LossStats:
        words, contexts = self._reader.pairs(chunk.start, chunk.stop, chunk.key)
        w, c, bias = tables["w"], tables.get("c", tables["w"]), tables["bias"][0]
        starts = range(0, len(words), self._batch)
        rates = np.linspace(chunk.first_rate, chunk.last_rate, len(starts), endpoint=False)
        loss = 0.0
        with np.errstate(all="ignore"):  # divergence is reported from the loss
            for start, rate in zip(starts, rates.tolist(), strict=True):
                batch = slice(start, start + self._batch)
                loss += softmax_step(w, c, bias, words[batch], contexts[batch], rate)
        return LossStats(chunk.stop - chunk.start, loss, len(words))
