"""What skip-gram and CBOW share: predicting by negative sampling, hierarchical softmax or both."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.windows import Sampler, kept_counts
from wv_cli.kernels.objectives import Negatives, RateSchedule, Tree, new_notes
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.subwords import Ngrams
from wv_cli.kernels.tile import INPUTS, Tile, new_tiles
from wv_cli.models.hot_rows import HotRows, boosted_rates, hot_boost, hot_words
from wv_cli.models.huffman import huffman_paths
from wv_cli.models.learner import Chunk, Learner, LossStats, Shape, Tables, fill_uniform
from wv_cli.models.ngram_rows import NgramRows
from wv_cli.models.prepared import Prepared
from wv_cli.models.readers import reader_for
from wv_cli.models.rests import NO_RESTS, rests
from wv_cli.models.row_rates import (
    MOST_BOOST,
    ONE_RATE,
    context_rates,
    for_all_rows,
    row_rates,
    weight_decays,
)
from wv_cli.runtime.random_streams import stream_key
from wv_cli.settings.training import Settings
from wv_cli.vectors.subwords import Subwords

_PRODUCTS_PER_CHUNK = 300_000_000  # size x outputs x inputs, summed over a chunk
_LARGEST_CHUNK = 100_000
# Longer chunks spare Python's work, but cost quality unless an epoch still has many.
_MANY_CHUNKS, _MOST_LENGTHENING = 256, 3
_SUBWORD_RATE = np.full(1, 0.6, np.float32)  # leaves more to the n-grams that words share
_MEASURED_PER_EPOCH = 60_000  # examples whose loss is taken: enough for three digits

Kernel = Callable[
    [Negatives | None, Tree | None, RateSchedule, tuple[Tile, Tile]], tuple[float, float]
]


class Draws(NamedTuple):
    """The negatives that the inputs of a tile share."""

    total: int
    moved: int  # how many of their rows take a step
    repeated: int  # how many were drawn for an earlier tile too, and so are in the cache


class Writer(NamedTuple):
    """What one thread needs to train on a chunk."""

    hot_rows: HotRows
    ngrams: Ngrams | None
    tree: Tree | None
    tiles: tuple[Tile, Tile]
    memory: object  # of the tiles


class Word2vec(Learner):
    def __init__(self, data: Data, settings: Settings, draws: Draws) -> None:
        self._settings, self._draws = settings, draws
        self._idle_writers: dict[tuple[int, ...], list[Writer]] = {}  # by the tables' ids
        self._writers_rates: Tables | None = None
        counts = data.contexts.counts
        self._noise = (
            Sampler(counts, settings.ns_exponent, in_runs=True) if settings.negative else None
        )
        given = data if isinstance(data, Prepared) else None
        self._paths = None
        if settings.hs:
            self._paths = huffman_paths(counts) if given is None else given.paths
        self._depth = int(np.diff(self._paths.starts).max()) if self._paths else 0
        self._ngrams = NgramRows(data, settings) if settings.subwords else None
        self._reader = reader_for(data, settings)
        self.examples, self.unit = self._reader.examples, self._reader.unit
        sampled = 0 if given and given.sums_loss else self.examples // (2 * _MEASURED_PER_EPOCH)
        self._measure_every = 1 << sampled.bit_length()
        outputs = 1 + settings.negative + self._depth
        products = max(settings.size, 64) * outputs * (settings.window + 1)
        usual = min(max(_PRODUCTS_PER_CHUNK // products, 16), _LARGEST_CHUNK)
        self.chunk_size = min(max(self.examples // _MANY_CHUNKS, usual), _MOST_LENGTHENING * usual)
        self.diverged_loss = 10 * outputs * math.log(2)  # ten times that of untrained vectors

        as_word, as_context = (
            kept_counts(each.counts, settings.sample) * settings.epochs
            for each in (data.vocabulary, data.contexts)
        )
        writers = 1 if settings.deterministic else settings.threads
        # Where inputs are means of rows, more hot rows cost analogies at any rate.
        self._boost = 1.0 if settings.subwords or settings.model == "cbow" else hot_boost(writers)
        self._hot_words = hot_words(as_word, writers, self._boost)
        self.shapes, steps = {"w": Shape(len(as_word), settings.size, "word")}, {"w": as_word}
        if settings.negative and not settings.tied:
            self.shapes["c"], steps["c"] = Shape(len(counts), settings.size, "context"), as_context
        if self._paths:
            steps["nodes"] = self._paths.passing(as_context)
            self.shapes["nodes"] = Shape(len(steps["nodes"]), settings.size)
        if self._ngrams:
            as_frequent = np.searchsorted(-self._ngrams.counts, -data.vocabulary.counts, "right")
            self.shapes["ngrams"] = Shape(
                len(self._ngrams.buckets), settings.size, rows_by_rank=as_frequent
            )
        self.rates = self._rates(steps)
        self._rests = (
            rests(steps["nodes"]) if self._paths and not settings.as_original else NO_RESTS
        )
        self._decays = {
            name: weight_decays(each / settings.epochs, settings.weight_decay)
            for name, each in steps.items()
            if settings.weight_decay
        }

    def _rates(self, steps: Mapping[str, NDArray[np.float64]]) -> Tables:
        settings = self._settings
        if settings.as_original:
            return dict.fromkeys(self.shapes, ONE_RATE)
        # In an update, a word that is rare in the new text may be well trained already.
        most = MOST_BOOST if settings.init is None else 1
        rates = {name: row_rates(each, most) for name, each in steps.items()}
        # Inputs that learn as one mean keep in step: there, faster rare rows cost analogies.
        if self._ngrams:
            rates |= {"w": _SUBWORD_RATE, "ngrams": ONE_RATE}
        if settings.model == "cbow":
            width = 2 * settings.window if settings.fixed_window else settings.window + 1
            rates["w"] = context_rates(steps["w"], width) * (_SUBWORD_RATE if self._ngrams else 1)
        return rates

    def initialise(self, tables: Tables) -> None:
        limit = (0.5 if self._settings.as_original else 1) / self._settings.size
        for name in tables.keys() & {"w", "ngrams"}:
            fill_uniform(
                tables[name], limit, stream_key(self._settings.seed, name), self._settings.threads
            )

    def freeze(self, rows: Mapping[str, NDArray[np.bool_]]) -> None:
        self.scale_rates({name: (~frozen).astype(np.float32) for name, frozen in rows.items()})

    def scale_rates(self, factors: Tables) -> None:
        """Multiply the rate of each row of these tables by its factor."""
        for name, each in factors.items():
            self.rates[name] = for_all_rows(self.rates[name], len(each)) * each
        self._idle_writers, self._writers_rates = {}, None

    def row_decays(self) -> Tables:
        return {
            name: decays * for_all_rows(self.rates[name], len(decays))
            for name, decays in self._decays.items()
        }

    def scale_decay(self, factors: Mapping[str, NDArray[np.float64] | float]) -> None:
        for name in self._decays.keys() & factors.keys():
            self._decays[name] *= factors[name]

    def subwords(self, tables: Tables) -> Subwords | None:
        rows = self._ngrams
        return Subwords(rows.rule, tables["ngrams"], rows.buckets) if rows else None

    def learn(self, tables: Tables, chunk: Chunk) -> LossStats:
        # Making a writer holds the GIL, so each serves many chunks.
        idle = self._idle_writers.setdefault(tuple(map(id, tables.values())), [])
        try:
            writer = idle.pop()
        except IndexError:
            writer = self.new_writer(tables, self._hot_words, self._settings.threads)
        writer.hot_rows.take()
        stats = self.learn_on(writer, chunk)
        writer.hot_rows.give_back()
        idle.append(writer)
        return stats

    def new_writer(self, tables: Tables, hot_words: int, writers: int) -> Writer:
        if self._writers_rates is None:
            self._writers_rates = {
                name: boosted_rates(rates, hot_words, self._boost)
                for name, rates in self.rates.items()
            }
        hot_rows = HotRows(tables, self.shapes, self._writers_rates, hot_words, writers)
        rows, ngrams, tree = hot_rows.rows, None, None
        if self._ngrams:
            ngrams = Ngrams(rows["ngrams"], *self._ngrams.of_words)
        if self._paths:
            tree = Tree(rows["nodes"], *self._paths, self._rests, new_notes())
        tiles, memory = new_tiles(
            self._draws.total + INPUTS * (3 + self._depth), self._settings.size
        )
        return Writer(hot_rows, ngrams, tree, tiles, memory)

    def learn_on(self, writer: Writer, chunk: Chunk) -> LossStats:
        rows, negatives = writer.hot_rows.rows, None
        kernel, turns = self.kernel_for(chunk, rows["w"], writer.ngrams)
        if self._noise is not None:
            count, moved, repeated = self._draws
            key = stream_key(chunk.key, "negatives", chunk.start)
            drawn = self._noise.draw_rows(key, turns, count, repeated)
            weight = self._settings.negative / count
            negatives = Negatives(rows.get("c", rows["w"]), drawn, weight, moved)
        schedule = RateSchedule(chunk.first_rate, chunk.last_rate, self._measure_every)
        loss, weight = kernel(negatives, writer.tree, schedule, writer.tiles)
        measured = math.ceil(weight)
        return LossStats(chunk.stop - chunk.start, loss * measured / (weight or 1), measured)

    @abstractmethod
    def kernel_for(
        self, chunk: Chunk, inputs: TableRows, ngrams: Ngrams | None
    ) -> tuple[Kernel, int]:
        """A kernel that is bound to the chunk's examples, and the number of its tiles."""
