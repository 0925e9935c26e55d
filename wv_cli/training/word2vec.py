"""Skip-gram and CBOW, by negative sampling, hierarchical softmax or both."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from wv_cli.kernels.cbow import learn_cbow
from wv_cli.kernels.objectives import GROUP, Step, set_group_labels
from wv_cli.kernels.pairs import learn_pairs
from wv_cli.kernels.skipgram import learn_skipgram
from wv_cli.kernels.tile import Tile, aligned_zeros, new_tile
from wv_cli.text.sampling import Sampler, stream_key
from wv_cli.training.batching import batch_limits
from wv_cli.training.examples import Data, PairReader, contexts_of, reader_for
from wv_cli.training.huffman import NO_PATHS, huffman_paths
from wv_cli.training.learner import Chunk, Tally
from wv_cli.training.settings import Settings
from wv_cli.training.tables import Tables, fill_uniform

_PRODUCTS_PER_CHUNK = 300_000_000  # size x outputs x inputs, summed over a chunk
_LARGEST_CHUNK = 100_000
_MEASURED_PER_EPOCH = 20_000  # groups whose loss is taken: enough for three digits
_NO_NEGATIVES = np.zeros((0, 0), np.int32)

Kernel = Callable[[Step, Tile], tuple[float, int]]


class Word2vec:
    def __init__(self, data: Data, settings: Settings) -> None:
        self._settings = settings
        counts = contexts_of(data).counts
        self._noise = Sampler(counts, settings.ns_exponent) if settings.negative else None
        self._paths = huffman_paths(counts) if settings.hs else NO_PATHS
        self._depth = int(np.diff(self._paths.starts).max(initial=0))
        sharing_a_reach = GROUP if settings.model == "sgns" and settings.negative else 1
        self._reader = reader_for(data, settings, sharing_a_reach)
        self.examples, self.unit = self._reader.examples, self._reader.unit
        outputs = 1 + settings.negative + self._depth
        products = max(settings.size, 64) * outputs * (settings.window + 1)
        self.chunk_size = min(max(_PRODUCTS_PER_CHUNK // products, 16), _LARGEST_CHUNK)
        self.diverged_loss = 10 * outputs * math.log(2)  # ten times that of untrained vectors
        self.shapes = {"w": (len(data.vocabulary), settings.size)}
        if settings.negative and not settings.tied:
            self.shapes["c"] = (len(counts), settings.size)
        if settings.hs:
            self.shapes["nodes"] = (max(len(counts) - 1, 1), settings.size)

    def initialise(self, tables: Tables) -> None:
        fill_uniform(tables["w"], 0.5 / self._settings.size, stream_key(self._settings.seed, "w"))

    def learn(self, tables: Tables, chunk: Chunk) -> Tally:
        settings, row_bytes = self._settings, tables["w"].strides[0]
        kernel, targets = self._kernel_for(chunk, row_bytes)
        group, most_inputs = batch_limits(settings, len(tables["w"]), chunk.first_rate)
        step = Step(
            inputs_at=tables["w"].ctypes.data,
            outputs_at=0,
            group=1,
            most_inputs=most_inputs,
            negatives=_NO_NEGATIVES,
            path_starts=self._paths.starts,
            path_nodes=self._paths.nodes,
            first_rate=chunk.first_rate,
            last_rate=chunk.last_rate,
            measure_every=1 << (self.examples // (2 * GROUP * _MEASURED_PER_EPOCH)).bit_length(),
        )
        results = []
        if settings.hs:
            tree_step = step._replace(outputs_at=tables["nodes"].ctypes.data)
            results.append(kernel(tree_step, new_tile(2, max(self._depth, 1), row_bytes)))
        if self._noise is not None:
            key = stream_key(chunk.key, "negatives", chunk.start)
            negatives = self._noise.draw(key, (targets // group + 2) * settings.negative)
            step = step._replace(
                outputs_at=tables.get("c", tables["w"]).ctypes.data,
                group=group,
                negatives=negatives.reshape(-1, settings.negative),
                path_starts=NO_PATHS.starts,
            )
            tile = new_tile(1 << GROUP, GROUP + settings.negative, row_bytes)
            set_group_labels(tile, settings.negative)
            results.append(kernel(step, tile))
        # The two objectives measure different samples, so their means are added.
        measured = results[-1][1]
        loss = sum(loss * measured / count for loss, count in results if count)
        return Tally(chunk.stop - chunk.start, loss, measured)

    def _kernel_for(self, chunk: Chunk, row_bytes: int) -> tuple[Kernel, int]:
        """A kernel that is bound to the chunk's examples, and the number of their targets."""
        if isinstance(self._reader, PairReader):
            words, contexts = self._reader.read(chunk)
            return partial(learn_pairs, words, contexts), len(words)
        windows = self._reader.read(chunk.start, chunk.stop, chunk.key)
        targets, window = len(windows.starts), self._settings.window
        if self._settings.model == "sgns":
            return partial(learn_skipgram, windows, window), targets
        divide = self._settings.cbow_gradient == "corrected"
        means = aligned_zeros(2 * GROUP, row_bytes // 4)
        rows = np.zeros((GROUP, min(2 * window + 1, len(windows.words))), np.int64)
        return partial(learn_cbow, windows, window, divide, means, rows), targets
