"""The parts of fastText's files: settings, a dictionary, and two matrices, plain or quantised."""

import re
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import MAX_SIZE, MAX_WORD_BYTES, VectorFile, write_float32
from wv_cli.formats.parsing.quantised import CENTROIDS, Quantised
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.text.ngrams import LONGEST_NGRAM
from wv_cli.vectors.rows import Floats, row_slices

VERSION = 12
TREE, NEGATIVES, SOFTMAX, ONE_VS_ALL = 1, 2, 3, 4  # losses
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3
MARK = struct.pack("<i", 793712314)
_ARGUMENTS = struct.Struct("<12id")
_ENTRY = re.compile(rb"([^\0]*+\0)(.{9})|.+", re.DOTALL)  # the second branch is an unfinished one
_COUNT_AND_KIND = np.dtype([("count", "<i8"), ("is_label", "i1")])
_WORDS_PER_WRITE = 1 << 17
_LONGEST_WORD = 1 << 26  # bytes; fastText takes a whole page without spaces for one word


class Arguments(NamedTuple):
    size: int
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negative: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVES
    model: int = SKIPGRAM
    buckets: int = 0
    min_n: int = 0
    max_n: int = 0
    rate_update: int = 100
    sample: float = 1e-4


class Coded(NamedTuple):
    """The quantised matrices, as the file has them."""

    inputs: Quantised
    order: NDArray[np.intp]  # the row here of each of `Stored.inputs`
    outputs: Quantised | None


class Stored(NamedTuple):
    """The matrices stay in the mapped file, unless they were quantised."""

    version: int  # 0 before 2017
    arguments: Arguments
    words: list[str]
    labels: list[str]
    counts: NDArray[np.int64]  # of the words, then of the labels
    kept: NDArray[np.int32] | None  # the buckets that pruning has left, ascending
    inputs: Floats  # the words' own rows, then the buckets'
    outputs: Floats
    tokens: int  # in the training text
    coded: Coded | None = None


def damaged(file: VectorFile, cause: str) -> DataError:
    return DataError(
        f"the fastText model {file.name} is damaged or cut short ({cause}); fetch it again"
    )


class _Reader:
    """Nothing is allocated for what the file cannot hold."""

    def __init__(self, file: VectorFile) -> None:
        self._file, self.at = file, 0
        self._buffer = file.whole(0)

    def require(self, holds: Any, cause: str) -> None:
        if not holds:
            raise damaged(self._file, cause)

    def _reach(self, end: int) -> int:
        if not self._file.can_map:
            self._buffer = self._file.whole(end)
        return len(self._buffer)

    def skip(self, size: int) -> int:
        start, self.at = self.at, self.at + size
        if self.at > (self._file.length or self.at) or self.at > self._reach(self.at):
            raise damaged(self._file, f"it ends before byte {self.at:,}")
        return start

    def numbers(self, layout: str) -> tuple[Any, ...]:
        start = self.skip(struct.calcsize(layout))
        return struct.unpack_from(layout, self._buffer, start)

    def array(self, kind: str, count: int) -> NDArray[Any]:
        """Return a copy, since a stream's buffer cannot grow while it has views."""
        start = self.skip(count * np.dtype(kind).itemsize)
        return np.frombuffer(self._buffer, kind, count, start).copy()

    def entries(self, count: int) -> tuple[list[str], NDArray[np.int64]]:
        has_room = self.at + 10 * count <= (self._file.length or 2**62)
        self.require(has_room, f"it is too short for {count:,} words")
        words: list[str] = []
        counts = []
        longest = MAX_WORD_BYTES
        while len(words) < count:
            end = self.at + longest + min(20 * (count - len(words)), 1 << 20)
            has_more = self._reach(end + 1) > end
            found = [each for each in _ENTRY.findall(self._buffer, self.at, end) if each[0]]
            if not found and has_more and longest < _LONGEST_WORD:
                longest *= 4
                continue
            self.require(found, f"word {len(words) + 1:,} has no end")
            spellings, numbers = map(b"".join, zip(*found[: count - len(words)], strict=True))
            words += word_text(spellings).split("\0")[:-1]
            counts.append(numbers)
            self.at += len(spellings) + len(numbers)
        return words, np.frombuffer(b"".join(counts), _COUNT_AND_KIND)["count"].copy()

    def _shape(self, rows: int, size: int) -> None:
        shape = self.numbers("<2q")
        self.require(
            shape == (rows, size), f"a matrix is {shape[0]} x {shape[1]}, not {rows} x {size}"
        )

    def plain(self, rows: int, size: int) -> Callable[[], Floats]:
        """Return a function that gives the matrix, once the whole file has been read."""
        self._shape(rows, size)
        start = self.skip(4 * rows * size)
        return lambda: np.frombuffer(self._buffer, "<f4", rows * size, start).reshape(rows, size)

    def _centroids(self, size: int) -> tuple[int, int, Floats]:
        own_size, parts, width, last = self.numbers("<4i")
        adds_up = own_size == size == (parts - 1) * width + last
        self.require(
            adds_up and parts > 0 and 0 < last <= width <= MAX_SIZE, "its parts do not add up"
        )
        self.require(
            np.isfinite(found := self.array("<f4", CENTROIDS * size)).all(), "it holds nan"
        )
        return parts, min(width, size), found

    def quantised(self, rows: int, size: int) -> Quantised:
        [has_lengths] = self.numbers("<?")
        self._shape(rows, size)
        codes = self.array("u1", self.numbers("<I")[0])
        parts, width, centroids = self._centroids(size)
        self.require(len(codes) == rows * parts, "its codes do not fit its rows")
        lengths = (self.array("u1", rows), self._centroids(1)[2]) if has_lengths else (None, None)
        require_memory(4 * rows * size, f"unpacking {self._file.name}", "prune it further")
        return Quantised(codes.reshape(-1, parts), width, centroids, *lengths)


def read_stored(file: VectorFile) -> Stored:
    reader, is_new = _Reader(file), file.head.startswith(MARK)
    version = reader.numbers("<2i")[1] if is_new else 0
    if version > VERSION:
        raise DataError(
            f"{file.name} is a fastText model of version {version}; wv reads up to {VERSION}"
        )
    given = Arguments(*reader.numbers(_ARGUMENTS.format))
    entries, count, labels, tokens = reader.numbers("<3iq")
    pruned_to = reader.numbers("<q")[0] if is_new else -1
    reader.require(
        0 < given.size <= MAX_SIZE
        and (given.model != SUPERVISED) <= count == entries - labels <= entries
        and entries > 0
        and given.buckets >= max(pruned_to, 0)
        and given.max_n <= LONGEST_NGRAM,
        "its settings are impossible",
    )
    words, counts = reader.entries(entries)
    buckets, places = reader.array("<i4", 2 * max(pruned_to, 0)).reshape(-1, 2).T
    rows = count + (given.buckets if pruned_to < 0 else pruned_to)
    outputs = labels if given.model == SUPERVISED else count
    coded = None
    if is_new and reader.numbers("<?")[0]:
        reader.require(given.model == SUPERVISED, "it is quantised, but no classifier")
        reader.require(rows <= (file.length or 2**31), f"it is too short for {rows:,} rows")
        reader.require(((places >= 0) & (places < pruned_to)).all(), "a bucket has no row")
        order = np.arange(rows)
        order[rows - len(places) :] = count + places[np.argsort(buckets)]
        coded = Coded(reader.quantised(rows, given.size), order, None)
        inputs: Callable[[], Floats] = partial(coded.inputs.rows, order)
    else:
        reader.require(pruned_to < 0, "it is pruned, but not quantised")
        inputs = reader.plain(rows, given.size)
    if is_new and reader.numbers("<?")[0] and coded:
        coded = coded._replace(outputs=(own := reader.quantised(outputs, given.size)))
        last: Callable[[], Floats] = partial(own.rows, np.arange(outputs))
    else:
        last = reader.plain(outputs, given.size)
    kept = None if pruned_to < 0 else np.sort(buckets)
    listed = words[:count], words[count:], counts
    return Stored(version, given, *listed, kept, inputs(), last(), tokens, coded)


def write_head(
    file: BinaryIO,
    arguments: Arguments,
    words: Sequence[str],
    counts: NDArray[np.int64],
    labels: int = 0,
    kept: NDArray[np.int32] | None = None,
    *,
    places: NDArray[np.intp] | None = None,
    tokens: int | None = None,
) -> None:
    """Write all that precedes the matrices. The last of `words` are `labels`.

    The rows of the `kept` buckets are in their order, unless they have other `places`.
    """
    tokens = int(counts.sum()) if tokens is None else tokens
    total, pruned_to = len(words), -1 if kept is None else len(kept)
    file.write(MARK + struct.pack("<i", VERSION) + _ARGUMENTS.pack(*arguments))
    file.write(struct.pack("<3i2q", total, total - labels, labels, tokens, pruned_to))
    for part in row_slices(total, 1, _WORDS_PER_WRITE):
        listed = enumerate(zip(words[part], counts[part].tolist(), strict=True), part.start)
        ends = ((word, struct.pack("<xq?", n, at >= total - labels)) for at, (word, n) in listed)
        file.write(b"".join(word_bytes(word) + end for word, end in ends))
    if kept is not None:
        places = np.arange(len(kept)) if places is None else places
        file.write(np.column_stack((kept, places)).astype("<i4").tobytes())


def start_plain(file: BinaryIO, rows: int, size: int) -> None:
    file.write(struct.pack("<x2q", rows, size))


def write_quantised(file: BinaryIO, matrix: Quantised) -> None:
    (rows, parts), size, width = (
        matrix.codes.shape,
        len(matrix.centroids) // CENTROIDS,
        matrix.width,
    )
    has_lengths = matrix.lengths is not None
    file.write(struct.pack("<2?2qi", True, has_lengths, rows, size, rows * parts))
    file.write(matrix.codes.tobytes())
    file.write(struct.pack("<4i", size, parts, width, size - (parts - 1) * width))
    file.write(matrix.centroids.tobytes())
    if matrix.length_codes is not None and matrix.lengths is not None:
        file.write(matrix.length_codes.tobytes())
        file.write(struct.pack("<4i", 1, 1, 1, 1) + matrix.lengths.tobytes())


def write_stored(stored: Stored, file: BinaryIO) -> None:
    """Write the file that `read_stored` would read this from."""
    coded, count = stored.coded, len(stored.words)
    write_head(
        file,
        stored.arguments,
        [*stored.words, *stored.labels],
        stored.counts,
        len(stored.labels),
        stored.kept,
        places=coded.order[count:] - count if coded else None,
        tokens=stored.tokens,
    )
    quantised = (coded.inputs, coded.outputs) if coded else (None, None)
    for matrix, rows in zip(quantised, (stored.inputs, stored.outputs), strict=True):
        if matrix:
            write_quantised(file, matrix)
        else:
            start_plain(file, *rows.shape)
            write_float32(file, rows)
