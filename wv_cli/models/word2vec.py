"""What skip-gram and CBOW share: predicting by negative sampling, hierarchical softmax or both."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import Sampler, kept_counts
from wv_cli.kernels.objectives import GROUP, Plan, set_group_labels
from wv_cli.kernels.rows import NONE_FROZEN, Rows, frozen_rows
from wv_cli.kernels.subwords import Ngrams
from wv_cli.kernels.tile import Tile, new_tile
from wv_cli.kernels.windows import Windows
from wv_cli.models.batching import Batching
from wv_cli.models.hot_rows import hot_words, own_hot_rows
from wv_cli.models.huffman import NO_PATHS, huffman_paths
from wv_cli.models.learner import Chunk, Learner, Shape, Tables, Tally, fill_uniform, padded
from wv_cli.models.ngram_rows import NgramRows
from wv_cli.models.readers import reader_for
from wv_cli.runtime.random_streams import stream_key
from wv_cli.settings.training import Settings
from wv_cli.vectors.subwords import Subwords

_PRODUCTS_PER_CHUNK = 300_000_000  # size x outputs x inputs, summed over a chunk
_LARGEST_CHUNK = 100_000
_MEASURED_PER_EPOCH = 20_000  # groups whose loss is taken: enough for three digits
_GROUPS_BETWEEN_USES = 64  # of a negative: its row is still cached, and the context is another
_CACHED_WORDS = 10_000  # so few rows stay in the cache anyway
_NO_NEGATIVES = np.zeros((0, 0), np.int32)

Kernel = Callable[[Plan, Tile], tuple[float, int]]


class Word2vec(Learner):
    def __init__(
        self,
        data: Data,
        settings: Settings,
        inputs_per_centre: int,
        centres_per_draw: int,
        uses_of_a_negative: int = 1,
    ) -> None:
        self._settings = settings
        self._frozen, self._frozen_tables = NONE_FROZEN, list[str]()
        self._batching = Batching(data.vocabulary.counts, settings, inputs_per_centre)
        counts = data.contexts.counts
        self._noise = Sampler(counts, settings.ns_exponent) if settings.negative else None
        self._uses_of_a_negative = uses_of_a_negative if len(counts) > _CACHED_WORDS else 1
        self.row_bytes = 4 * padded(settings.size)
        self._hot_words = hot_words(
            kept_counts(data.vocabulary.counts, settings.sample) * settings.epochs,
            1 if settings.deterministic else settings.threads,
        )
        self._paths = huffman_paths(counts) if settings.hs else NO_PATHS
        self._depth = int(np.diff(self._paths.starts).max(initial=0))
        self._reader = reader_for(data, settings, centres_per_draw)
        self.examples, self.unit = self._reader.examples, self._reader.unit
        outputs = 1 + settings.negative + self._depth
        products = max(settings.size, 64) * outputs * (settings.window + 1)
        self.chunk_size = min(max(_PRODUCTS_PER_CHUNK // products, 16), _LARGEST_CHUNK)
        self.diverged_loss = 10 * outputs * math.log(2)  # ten times that of untrained vectors
        self.shapes = {"w": Shape(len(data.vocabulary), settings.size, "word")}
        if settings.negative and not settings.tied:
            self.shapes["c"] = Shape(len(counts), settings.size, "context")
        if settings.hs:
            self.shapes["nodes"] = Shape(max(len(counts) - 1, 1), settings.size)
        self._ngrams = NgramRows(data.vocabulary, settings) if settings.subwords else None
        if self._ngrams:
            as_frequent = np.searchsorted(-self._ngrams.counts, -data.vocabulary.counts, "right")
            self.shapes["ngrams"] = Shape(
                len(self._ngrams.buckets), settings.size, rows_by_rank=as_frequent
            )

    def initialise(self, tables: Tables) -> None:
        limit = self._settings.start_range / self._settings.size
        for name in tables.keys() & {"w", "ngrams"}:
            fill_uniform(
                tables[name], limit, stream_key(self._settings.seed, name), self._settings.threads
            )

    def freeze(self, rows: Mapping[str, NDArray[np.bool_]]) -> None:
        self._frozen, self._frozen_tables = frozen_rows(list(rows.values())), list(rows)
        self._hot_words = 0  # their copies would not be frozen

    def subwords(self, tables: Tables) -> Subwords | None:
        rows = self._ngrams
        return Subwords(rows.rule, tables["ngrams"], rows.buckets) if rows else None

    def ring_limits(self, windows: Windows, chunk: Chunk) -> tuple[int, int]:
        """The longest reach, which short sentences keep below `window`, and when to restart."""
        centres = np.arange(windows.offset, windows.offset + len(windows.starts), dtype=np.int32)
        before, after = centres - windows.starts, windows.stops - centres - 1
        width = int((before + after).sum()) // max(len(centres), 1)
        reach = int(max(before.max(initial=1), after.max(initial=1)))
        return reach, self._batching.restart_every(chunk.first_rate, width)

    def learn(self, tables: Tables, chunk: Chunk) -> Tally:
        with own_hot_rows(tables, self.shapes, self._hot_words, self._settings.threads) as rows:
            return self.learn_on(rows, chunk)

    def learn_on(self, rows: Mapping[str, Rows], chunk: Chunk) -> Tally:
        settings = self._settings
        ngrams = Ngrams(rows["ngrams"], *self._ngrams.of_words) if self._ngrams else None
        kernel, targets = self.kernel_for(chunk, ngrams)
        group, most_inputs = self._batching.limits(chunk.first_rate)
        plan = Plan(
            inputs=rows["w"],
            outputs=rows["w"],
            group=1,
            most_inputs=most_inputs,
            negatives=_NO_NEGATIVES,
            path_starts=self._paths.starts,
            path_nodes=self._paths.nodes,
            first_rate=chunk.first_rate,
            last_rate=chunk.last_rate,
            measure_every=1 << (self.examples // (2 * GROUP * _MEASURED_PER_EPOCH)).bit_length(),
        )
        addresses = [rows[name].shared_at for name in self._frozen_tables]
        frozen = self._frozen._replace(tables_at=np.array(addresses, np.int64))
        results = []
        if settings.hs:
            tree_plan = plan._replace(outputs=rows["nodes"])
            results.append(
                kernel(tree_plan, new_tile(2, max(self._depth, 1), settings.size, frozen))
            )
        if self._noise is not None:
            key = stream_key(chunk.key, "negatives", chunk.start)
            negatives = self._noise.draw(
                key,
                (targets // group + 2) * settings.negative,
                self._uses_of_a_negative,
                _GROUPS_BETWEEN_USES * settings.negative,
            )
            plan = plan._replace(
                outputs=rows["w" if settings.tied else "c"],
                group=group,
                negatives=negatives.reshape(-1, settings.negative),
                path_starts=NO_PATHS.starts,
            )
            tile = new_tile(1 << GROUP, GROUP + settings.negative, settings.size, frozen)
            set_group_labels(tile, settings.negative)
            results.append(kernel(plan, tile))
        # The two objectives measure different samples, so their means are added.
        measured = results[-1][1]
        loss = sum(loss * measured / count for loss, count in results if count)
        return Tally(chunk.stop - chunk.start, loss, measured)

    @abstractmethod
    def kernel_for(self, chunk: Chunk, ngrams: Ngrams | None) -> tuple[Kernel, int]:
        """A kernel that is bound to the chunk's examples, and the number of their targets."""
