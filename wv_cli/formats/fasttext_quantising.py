"""fastText's `quantize`: pruning, and product quantisation by k-means, with all of its options."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.fasttext_classifier import tables_of
from wv_cli.formats.parsing.fasttext_layout import Coded, Stored
from wv_cli.formats.parsing.quantised import CENTROIDS, Quantised
from wv_cli.io.decoding import word_bytes
from wv_cli.kernels.centroids import find_centroids
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.workers import in_threads
from wv_cli.vectors.classifier import END_OF_LINE
from wv_cli.vectors.pruning import estimated_uses, ranked_rows
from wv_cli.vectors.rows import Floats, inverse, row_lengths

_SAMPLED_ROWS, _ROUNDS = 1 << 14, 12
_BYTES_PER_ENTRY, _BYTES_PER_BUCKET, _FIXED_BYTES = 10, 8, 256 + 4 * CENTROIDS


def require_rows(count: int, what: str) -> None:
    if count < CENTROIDS:
        raise DataError(
            f"Matrix too small for quantization, must have at least {CENTROIDS} rows; "
            f"{what} has {count}"
        )


def rows_by_worth(stored: Stored, uses: NDArray[Any] | None = None) -> NDArray[np.intp]:
    """Return all input rows, best first. Without their `uses`, the words' counts give those."""
    tables, words = tables_of(stored), stored.words
    if uses is None:
        uses = estimated_uses(tables, words, stored.counts[: len(words)])
    is_listed = np.zeros(len(stored.inputs), np.bool_)
    end = np.array([words.index(END_OF_LINE)] if END_OF_LINE in words else [], np.intp)
    is_listed[end] = True
    trained = (rows := ranked_rows(tables, uses))[~is_listed[rows]]
    is_listed[trained] = True
    return np.concatenate((end, trained, np.flatnonzero(~is_listed)))


def rows_that_fit(stored: Stored, rows: NDArray[np.intp], width: int, file_bytes: int) -> int:
    """Return how many of these rows a file of that size holds, with lengths and plain outputs."""
    size, count = stored.arguments.size, len(stored.words)
    entries = [len(word_bytes(each)) + _BYTES_PER_ENTRY for each in stored.words + stored.labels]
    fixed = _FIXED_BYTES + sum(entries[count:]) + 4 * size * (CENTROIDS + len(stored.labels))
    own = np.append(entries[:count], _BYTES_PER_BUCKET)[np.minimum(rows, count)]
    return int((own + -(-size // width) + 1).cumsum().searchsorted(file_bytes - fixed, "right"))


def pruned(stored: Stored, rows: NDArray[np.intp]) -> Stored:
    """Keep only these input rows. A file can say so only once it is quantised."""
    rows, count = np.sort(rows), len(stored.words)
    own = rows[rows < count]
    return stored._replace(
        words=[stored.words[row] for row in own.tolist()],
        counts=np.append(stored.counts[own], stored.counts[count:]),
        kept=(rows[len(own) :] - count).astype(np.int32),
        inputs=stored.inputs[rows],
    )


def _nearest(points: Floats, centroids: Floats) -> NDArray[np.uint8]:
    codes, scratch = np.empty(len(points), np.uint8), np.empty(CENTROIDS, np.float32)
    find_centroids(np.ascontiguousarray(points), np.ascontiguousarray(centroids.T), scratch, codes)
    return codes


def _k_means(points: Floats, first: Floats, seed: int) -> Floats:
    """Return centroids, of which the `first` is given."""
    random = np.random.default_rng(seed)
    points = points[random.permutation(len(points))[:_SAMPLED_ROWS]]
    if len(points) < CENTROIDS:
        return np.vstack((np.tile(first, (CENTROIDS - len(points), 1)), points))
    # Far points are likelier starts, or a few long rows would share one centroid.
    spread = np.sqrt(((points - first) ** 2).sum(axis=1, dtype=float)) + 1e-30
    centroids: Floats = points[random.choice(len(points), CENTROIDS, False, spread / spread.sum())]
    centroids[0] = first
    for _ in range(_ROUNDS):
        codes = _nearest(points, centroids)
        sizes = np.bincount(codes, minlength=CENTROIDS)
        sums = np.column_stack([np.bincount(codes, column, CENTROIDS) for column in points.T])
        moved = np.flatnonzero(sizes[1:]) + 1
        centroids[moved] = sums[moved] / sizes[moved, None]
    return centroids


def _coded(rows: Floats, blank: Floats, width: int, with_lengths: bool, threads: int) -> Quantised:
    """Rows that are `blank`, as those of unused buckets are, stay exactly so and cost no time."""
    size = rows.shape[1]
    lengths = row_lengths(rows[:, :-1] if blank.any() else rows)
    if not np.isfinite(lengths).all():
        raise DataError("the model holds nan or inf, so it cannot be quantised")
    used, width = np.flatnonzero(lengths), min(width, size)
    scales = inverse(lengths[used, None]).astype(np.float32) if with_lengths else np.float32(1)
    parts = [slice(*edges) for edges in pairwise([*range(0, size, width), size])]
    codes = np.zeros((len(rows), len(parts)), np.uint8)

    def code(number: int) -> Floats:
        points = rows[used, parts[number]] * scales
        centroids = _k_means(points, blank[parts[number]], number)
        codes[used, number] = _nearest(points, centroids)
        return centroids

    found = list(in_threads(code, range(len(parts)), threads, in_order=True))
    centroids = np.concatenate(found, axis=None, dtype="<f4")
    if not with_lengths:
        return Quantised(codes, width, centroids, None, None)
    # Levels are even in the logarithm, as it is a row's relative error that counts.
    known = lengths[used] if len(used) else np.ones(1)
    levels = np.append(0, np.geomspace(max(known.min(), known.max() / 1e5), known.max(), 255))
    length_codes = ((levels[1:] + levels[:-1]) / 2).searchsorted(lengths).astype(np.uint8)
    return Quantised(codes, width, centroids, length_codes, levels.astype("<f4"))


def quantised(
    stored: Stored, width: int, *, with_lengths: bool, with_outputs: bool, threads: int
) -> Stored:
    """Code each `width` numbers of a row in a byte; `with_lengths`, at a length of 1.

    A model whose rows end in a constant cannot have that for its inputs.
    """
    blank = np.zeros(stored.arguments.size, np.float32)
    coded_outputs = None
    if with_outputs:
        coded_outputs = _coded(stored.outputs, blank, width, with_lengths, threads)
    blank[-1] = tables_of(stored).constant
    assert not (with_lengths and blank.any())
    inputs = _coded(stored.inputs, blank, width, with_lengths, threads)
    order = np.arange(len(stored.inputs))
    return stored._replace(
        inputs=inputs.rows(order),
        outputs=coded_outputs.rows(np.arange(len(stored.labels)))
        if coded_outputs
        else stored.outputs,
        coded=Coded(inputs, order, coded_outputs),
    )
