"""A linear classifier of texts, in fastText's shape. `kernels/hinge.py` has its step."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.examples import FIRST_LABEL, Examples
from wv_cli.kernels.hinge import LabelledBags, Layer, Loss, Scratch, learn_labels
from wv_cli.kernels.simd import LANES, PANEL
from wv_cli.kernels.text_bags import count_document_frequency
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.kernels.tokens import LINE_END
from wv_cli.models.learner import Chunk, Learner, LossStats, Shape, Tables, padded
from wv_cli.runtime.random_streams import stream_key
from wv_cli.settings.training import Settings
from wv_cli.text.word_table import Ids
from wv_cli.vectors.classifier import END_OF_LINE, TextRule
from wv_cli.vectors.row_map import RowMap, Tokens
from wv_cli.vectors.rows import Floats, row_slices

_OUTPUT_RATE = 0.3  # as a share of the inputs'
_FIRST_OUTPUT_LENGTH = 0.75
_FIRST_SQUARES = {"w_squares": 0.1, "output_squares": 0.01}
_SLACK = 0.05
_IDS_PER_CHUNK, _FEWEST_CHUNKS = 8192, 16
_IDS_FOR_IDF, _IDS_FOR_USES = 1 << 21, 1 << 17
_BUSY_SHARE, _TEXTS_OF_A_BUSY_ROW = 0.05, 20_000  # it must reach both


def text_rule(settings: Settings) -> TextRule:
    min_n = settings.min_n if settings.max_n else 0
    buckets = settings.buckets if settings.max_n or settings.word_ngrams > 1 else 0
    return TextRule(min_n, settings.max_n, settings.word_ngrams, buckets)


def _distinct(ids: Ids) -> tuple[Ids, Ids]:
    """Return the distinct ids, and each one's place among them. `np.unique` sorts far slower."""
    keys = np.sort(ids.astype(np.int64) << 32 | np.arange(len(ids)))
    ordered, places = (keys >> 32).astype(np.int32), np.empty(len(ids), np.int32)
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    places[keys & 0xFFFFFFFF] = is_first.cumsum(dtype=np.int32) - 1
    return ordered[is_first], places


class ThreadRamp:
    """Lets more threads in as more texts are learned.

    Threads score texts without each other's steps, and at first all would correct the same error,
    and so overshoot. Adagrad's steps shrink as the square root of the texts, and leave room.
    """

    def __init__(self) -> None:
        self._changed, self._inside, self.learned = threading.Condition(), 0, 0

    def _has_room(self) -> bool:
        return self._inside < max(math.isqrt(self.learned) // (2 * PANEL), 2)

    @contextmanager
    def learning(self, texts: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(self._has_room)
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside, self.learned = self._inside - 1, self.learned + texts
                self._changed.notify_all()


class ExampleBags:
    """The rows of the examples' texts."""

    def __init__(self, data: Examples, rule: TextRule) -> None:
        self._data, self._map = data, RowMap(len(data.vocabulary), rule, data.buckets)
        self._end = data.tokens.add([END_OF_LINE])
        self._own_rows = data.vocabulary.ids_of(data.tokens)
        self.end_row = int(self._own_rows[self._end[0]])
        buckets = rule.buckets if data.buckets is None else len(data.buckets)
        self.rows = len(data.vocabulary) + buckets

    def texts(self, first: int, stop: int) -> Iterator[LabelledBags]:
        """Yield these texts, some at a time. Each batch is valid until the next is taken."""
        ids = self._data.read(first, stop)
        places = np.flatnonzero(ids <= FIRST_LABEL)
        labels = FIRST_LABEL - ids[places]
        label_starts = np.append(0, places.searchsorted(np.flatnonzero(ids == LINE_END)))
        chosen, own = _distinct(np.append(ids[ids >= 0], self._end))
        ids[ids >= 0] = own[:-1]
        tokens = Tokens(self._own_rows[chosen], int(own[-1]), (self._data.tokens.words, chosen))
        for starts, rows, _ in self._map.bags(tokens, ids, stop - first):
            yield LabelledBags(starts, rows, label_starts[: len(starts)], labels)
            label_starts = label_starts[len(starts) - 1 :]

    def uses(self) -> NDArray[np.int64]:
        """Return how often each row occurs in all the texts."""
        data, uses = self._data, np.zeros(self.rows, np.int64)
        for part in row_slices(data.count, len(data) // data.count, _IDS_FOR_USES):
            for texts in self.texts(part.start, part.stop):
                np.add.at(uses, texts.rows, 1)
        return uses


class LabelLearner(Learner):
    """Its table "w" has the words' rows and then the buckets'."""

    unit, diverged_loss = "texts", 1e6

    def __init__(self, data: Examples, settings: Settings) -> None:
        self.data, self.rule, self._seed = data, text_rule(settings), settings.seed
        bags = ExampleBags(data, self.rule)
        self.texts, self.end_row = bags.texts, bags.end_row
        # Labels that each have their own probability need an offset, which the last column holds.
        self.has_offset = data.is_multi_label and settings.size > 1
        texts = min(_IDS_PER_CHUNK * data.count // len(data), data.count // _FEWEST_CHUNKS)
        self.chunk_size = max(texts // PANEL, 1) * PANEL
        rows, labels = bags.rows, len(data.labels)
        self.shapes = {
            "w": Shape(rows, settings.size),
            "outputs": Shape(labels, settings.size),
            "w_squares": Shape(1, rows, holds_vectors=False),
            "output_squares": Shape(1, labels, holds_vectors=False),
        }
        self.idf, self.loss = self._idf(rows), Loss(_SLACK)
        busy_share = max(_BUSY_SHARE, _TEXTS_OF_A_BUSY_ROW / data.count)
        self._busy_idf = 1 - math.log(busy_share) if busy_share < 1 else 0.0
        self._busy_outputs = float(1 / labels > busy_share)
        self._local, self._ramp = threading.local(), ThreadRamp()
        self.hold_out([])

    def hold_out(self, stretches: Sequence[range]) -> None:
        """From now on, an epoch has all texts but these, which are in order."""
        edges = [0, *(at for each in stretches for at in (each.start, each.stop)), self.data.count]
        self._stretches = list(map(range, edges[::2], edges[1::2]))
        self.examples = sum(map(len, self._stretches))

    def _idf(self, rows: int) -> Floats:
        """Return each row's idf in the first texts, which are a random sample."""
        count = min(self.data.count, -(-_IDS_FOR_IDF * self.data.count // len(self.data)))
        document_frequency, done = np.zeros((rows, 2), np.int32), 0
        for part in row_slices(count, 1, 8 * self.chunk_size):
            for texts in self.texts(part.start, part.stop):
                count_document_frequency(texts.starts, texts.rows, done, document_frequency)
                done += len(texts.starts) - 1
        idf: Floats = (1 + np.log((1 + count) / (1 + document_frequency[:, 0]))).astype(np.float32)
        idf[self.end_row] = 0  # a text has it once, so repeating the text would thin it out
        return idf

    def initialise(self, tables: Tables) -> None:
        """Inputs stay zero, so that a row which no text had adds nothing.

        Outputs are orthogonal, as far as there is room, so that no label starts out like another.
        """
        outputs = tables["outputs"][:, :-1] if self.has_offset else tables["outputs"]
        labels, size = outputs.shape
        random = np.random.default_rng(stream_key(self._seed, "outputs"))
        orthogonal = np.linalg.qr(random.normal(size=(max(labels, size), min(labels, size))))[0]
        rows = orthogonal if labels >= size else orthogonal.T
        outputs[:] = rows / np.linalg.norm(rows, axis=1)[:, None] * _FIRST_OUTPUT_LENGTH
        if size == 1:  # Rows of one length would be equal, or opposite.
            outputs[:, 0] = np.linspace(1, -1, labels) * _FIRST_OUTPUT_LENGTH
        for name, value in _FIRST_SQUARES.items():
            tables[name][:] = value
        self._ramp.learned = 0

    def _scratch(self) -> Scratch:
        if not hasattr(self._local, "scratch"):
            (rows, size, *_), labels = self.shapes["w"], len(self.data.labels)
            vectors = aligned_zeros(PANEL + 1, padded(size))
            addresses = vectors.ctypes.data + vectors.strides[0] * np.arange(PANEL + 1)
            places, stops = np.zeros(rows, np.int32), np.zeros(PANEL, np.int64)
            scores = aligned_zeros(labels + 1, LANES)
            self._local.scratch = Scratch(places, vectors, addresses, stops, scores)
        scratch: Scratch = self._local.scratch
        return scratch

    def learn(self, tables: Tables, chunk: Chunk) -> LossStats:
        with self._ramp.learning(count := chunk.stop - chunk.start):
            return LossStats(count, self._learn(tables, chunk), count)

    def _learn(self, tables: Tables, chunk: Chunk) -> float:
        """Returns the loss."""
        inputs = Layer(self.address(tables, "w"), tables["w_squares"][0], 1.0, self._busy_idf)
        outputs = Layer(
            self.address(tables, "outputs"),
            tables["output_squares"][0],
            _OUTPUT_RATE,
            self._busy_outputs,
        )
        rate, loss, before = (chunk.first_rate + chunk.last_rate) / 2, 0.0, 0
        if chunk.start == chunk.stop:  # only to compile
            starts, rows = np.zeros(1, np.int64), np.zeros(0, np.int32)
            none = LabelledBags(starts, rows, starts, rows)
            learn_labels(
                none, self.idf, self.idf, inputs, outputs, rate, self.loss, self._scratch()
            )
        for stretch in self._stretches:
            own = stretch[max(chunk.start - before, 0) : max(chunk.stop - before, 0)]
            before += len(stretch)
            for texts in self.texts(own.start, own.stop) if own else ():
                weights, layers = np.empty(len(texts.rows), np.float32), (inputs, outputs)
                loss += learn_labels(
                    texts, weights, self.idf, *layers, rate, self.loss, self._scratch()
                )
        return loss
