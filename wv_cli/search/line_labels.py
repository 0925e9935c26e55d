"""`LineLabeller`: the labels of lines that a program holds, be it one or a million."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.mapping import release_pages
from wv_cli.kernels.jit import specialised
from wv_cli.kernels.labels import SOFTMAX, Scorer, score_labels
from wv_cli.kernels.lines import (
    LINES_AT_ONCE,
    NOT_FINITE,
    LineModel,
    LineScratch,
    Table,
    label_lines,
)
from wv_cli.kernels.simd import LANES
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.search.scoring import label_scratch, new_scores, not_finite
from wv_cli.vectors.line_reader import END_OF_TEXT, LineReader, Room, ScratchPool
from wv_cli.vectors.rows import Floats, row_slices

Text = TypeVar("Text", str, bytes)
Result = TypeVar("Result")
_CACHED_BYTES = 4 << 20  # a smaller table is summed quickly enough as it is
# fastText's running sum drifts over more rows than this, and only the same sum drifts alike.
_MOST_SCORED_ROWS = 1 << 16
_LENGTH_PER_THREAD, _LENGTH_PER_PART = 32 << 10, 96 << 10
_MOST_THREADS, _SAMPLED_TEXTS = 16, 1000


class Labelled(NamedTuple):
    """The first two are (lines, k), best first. A line with fewer labels has -1 for the rest."""

    labels: NDArray[np.int64]  # numbered from the rarest
    probabilities: Floats
    counts: NDArray[np.int64]  # negative for a line without any row


def _row_scores(inputs: Floats, scorer: Scorer) -> Floats | None:
    """Return each input row's scores, if summing those reads far less memory than the rows would.

    A text's scores are then right to a few last bits, which would matter to a stepped sigmoid.
    Rows of under LANES scores are read with those after them, so some spare ones follow.
    """
    labels = scorer.labels
    width = 1 << (labels - 1).bit_length() if labels < LANES else -(-labels // LANES) * LANES
    if scorer.link != SOFTMAX or 2 * width > inputs.shape[1] or inputs.nbytes < _CACHED_BYTES:
        return None
    table = aligned_zeros(len(inputs) + LANES, width)

    def fill(part: slice) -> None:
        rows = np.array(inputs[part])  # A mapped file's are not aligned.
        score_labels(rows, scorer.columns, scores := new_scores(scorer, len(rows)))
        table[part.start : part.start + len(rows)] = scores[:, :width]

    list(
        in_threads(
            fill, row_slices(len(inputs), inputs.shape[1], 1 << 17), min(Ranks.cores, _MOST_THREADS)
        )
    )
    release_pages(inputs)
    return table


def in_parts(work: Callable[[Sequence[Text]], Result], texts: Sequence[Text]) -> Iterator[Result]:
    """Yield what `work` makes of the texts, some at a time; on threads, if they are long enough."""
    sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    length = len(texts) + sum(map(len, sample)) * len(texts) // max(len(sample), 1)
    threads = min(Ranks.cores, _MOST_THREADS, max(length // _LENGTH_PER_THREAD, 1))
    count = min(threads * -(-length // (threads * _LENGTH_PER_PART)), len(texts))
    parts = (texts[n * len(texts) // count : (n + 1) * len(texts) // count] for n in range(count))
    return in_threads(work, parts, min(threads, max(count, 1)), in_order=True)


class LineLabeller:
    """Threads and forked processes may use one at once. `k` is from 1 to the number of labels."""

    def __init__(self, reader: LineReader, scorer: Scorer, name: str) -> None:
        self._reader, self._scorer, self._name = reader, scorer, name
        self._row_scores = scores = _row_scores(reader.inputs, scorer)
        table, longest_scored = reader.table, -1
        if scores is not None:
            table = Table(scores.ctypes.data, scores.strides[0], max(scores.shape[1], LANES))
            rows_per_byte = reader.ngram_sizes + reader.rule.word_ngrams / 2
            longest_scored = int(_MOST_SCORED_ROWS / rows_per_byte)
        self._model = LineModel(reader.dictionary, scorer, reader.table, table, longest_scored)
        # Only a line that is summed from the inputs themselves can read a mapped file.
        self._longest_unchecked = sys.maxsize if reader.file is None else longest_scored
        self._pool = ScratchPool(self._new_scratch)
        scratch, found = self._new_scratch(Room(0, 0))
        self._label_lines: Callable[..., int] = specialised(
            label_lines, self._model, scratch, b"", 1, 1, 0.0, *found
        )

    def _new_result(self, lines: int, k: int) -> Labelled:
        shape = lines, k
        return Labelled(
            np.empty(shape, np.int64), np.empty(shape, np.float32), np.empty(lines, np.int64)
        )

    def _new_scratch(self, room: Room) -> tuple[LineScratch, Labelled]:
        scratch = LineScratch(
            self._reader.new_scratch(room),
            label_scratch(self._scorer),
            np.zeros((LINES_AT_ONCE, self._reader.table.size), np.float32),
            new_scores(self._scorer, LINES_AT_ONCE),
        )
        return scratch, self._new_result(1, self._scorer.labels)

    def one(self, line: bytes, k: int, threshold: float) -> tuple[list[int], list[float]]:
        """Return the labels and the probabilities of the first line."""
        scratch, (labels, best, counts) = taken = self._pool.take(line)
        if len(line) > self._longest_unchecked:
            self._check_file()
        count = self._label_lines(
            self._model, scratch, line + END_OF_TEXT, 1, k, threshold, labels, best, counts
        )
        if count == 1:  # the usual case, for which slicing would add a fifth to a sentence's time
            result = [labels.item(0)], [best.item(0)]
        elif count == NOT_FINITE:
            raise not_finite(self._name)
        else:
            result = labels[0, : max(count, 0)].tolist(), best[0, : max(count, 0)].tolist()
        self._pool.give_back(taken, line)
        return result

    def _check_file(self) -> None:
        if self._reader.file is not None:
            self._reader.file.check()

    def many(self, text: bytes, lines: int, k: int, threshold: float) -> Labelled:
        """Label the first `lines` of the text, which must have so many, and at least one."""
        taken, result = self._pool.take(text), self._new_result(lines, k)
        if len(text) > self._longest_unchecked:
            self._check_file()
        arguments = taken[0], text + END_OF_TEXT, lines, k, threshold
        if self._label_lines(self._model, *arguments, *result) == NOT_FINITE:
            raise not_finite(self._name)
        self._pool.give_back(taken, text)
        return result
