"""From the bytes of a line straight to its vector and its labels, for programs that wait for them.

The rows of recent tokens are remembered, which spares their hashing and changes no result.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.bags import add_rows, divide
from wv_cli.kernels.jit import brief_kernel, helper
from wv_cli.kernels.labels import (
    NOT_OFFERED,
    TREE,
    LabelScratch,
    Scorer,
    apply_link,
    choose_best,
    score_texts,
    walk_tree,
)
from wv_cli.kernels.scalars import address_of, load_uint64, store_uint64
from wv_cli.kernels.simd import VECTOR_BYTES, load, store
from wv_cli.kernels.text_bags import Buckets, add_ngrams, add_word_ngrams, bracketed, token_hash
from wv_cli.kernels.tokens import PADDING, HashTable, find_token, token_end

NO_ROW, IS_LABEL = -1, -2  # in place of a token's own row
NO_ROWS, NOT_FINITE = -1, -2  # in place of a line's number of labels
ROWS_AT_ONCE = 1 << 14
LINES_AT_ONCE = 4
RECENT_TOKENS, RECENT_SIZE = 1 << 14, 32

_LF, _CUTS = 10, -3
_RECENT_BYTES, _COUNT, _FIRST_ROW = 24, 6, 7
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_ALL_BITS, _SLOT_SHIFT = np.uint64(2**64 - 1), np.uint64(65 - RECENT_TOKENS.bit_length())
_RUN = 256  # rows of scores that are summed apart, so that a long sum keeps its digits


class Dictionary(NamedTuple):
    """How tokens find their rows."""

    tokens: HashTable
    own_rows: NDArray[np.int32]  # by id, and last for a token without one
    end: int  # the id of the token that a line's end stands for
    end_cuts: bool  # whether that token, written out, hides the rest of its line
    prefix: NDArray[np.uint8]  # of the labels that the dictionary lacks
    is_separator: NDArray[np.bool_]
    min_n: int
    max_n: int
    word_ngrams: int
    buckets: Buckets


class Table(NamedTuple):
    address: int
    row_bytes: int
    size: int  # of a row, in floats


class RowScratch(NamedTuple):
    """`LineReader` says how much room a text needs."""

    word: NDArray[np.uint8]
    edges: NDArray[np.int32]
    hashes: NDArray[np.int32]
    rows: NDArray[np.int32]
    run: NDArray[np.float32]
    recent: NDArray[np.int32]  # for each of RECENT_TOKENS its bytes, a count and its rows


class LineModel(NamedTuple):
    dictionary: Dictionary
    scorer: Scorer
    inputs: Table
    row_scores: Table  # each input row's product with the outputs, if that is far shorter
    longest_scored: int  # bytes of a line that may be summed from those; -1 if there are none


class LineScratch(NamedTuple):
    rows: RowScratch
    labels: LabelScratch
    means: NDArray[np.float32]  # for LINES_AT_ONCE
    scores: NDArray[np.float32]


@helper
def _has_prefix(prefix: Any, text: Any, start: Any, stop: Any) -> bool:
    if stop - start < len(prefix):
        return False
    at = 0
    while at < len(prefix) and text[np.uint64(start + at)] == prefix[np.uint64(at)]:
        at += 1
    return at == len(prefix)


@helper
def _add_token(
    dictionary: Dictionary, token: int, text: Any, start: Any, stop: Any, scratch: Any, size: Any
) -> Any:
    """List the rows of text[start:stop], whose id is `token`."""
    word, edges, rows = scratch.word, scratch.edges, scratch.rows
    rows[np.uint64(size)] = dictionary.own_rows[token]
    size += dictionary.own_rows[token] >= 0
    if dictionary.max_n and token != dictionary.end:
        length, buckets = bracketed(text, start, stop, word, edges), dictionary.buckets
        size = add_ngrams(
            word, edges, length, dictionary.min_n, dictionary.max_n, buckets, rows, size
        )
    return size


@helper
def _eight(token: Any, length: Any, skipped: int) -> Any:
    """Return eight of a token's bytes, with zeros past its end."""
    left = min(length - skipped, 8)
    mask = _ALL_BITS >> np.uint64(64 - 8 * max(left, 1)) if left > 0 else np.uint64(0)
    return load_uint64(token + min(skipped, length)) & mask


@helper
def _copy_rows(source: Any, count: Any, target: Any) -> None:
    """It copies whole vectors, and at least one."""
    store(target, load(source))
    at = VECTOR_BYTES
    while at < 4 * count:
        store(target + at, load(source + at))
        at += VECTOR_BYTES


@helper
def _add_word(
    dictionary: Dictionary, text: Any, start: Any, stop: Any, scratch: RowScratch, size: Any
) -> Any:
    """List a token's rows, and return the new size; or else IS_LABEL or _CUTS."""
    address, length = address_of(text) + start, stop - start
    is_kept = dictionary.max_n > 0 and length <= _RECENT_BYTES
    a = b = c = slot = np.uint64(0)
    if is_kept:
        a, b, c = (
            _eight(address, length, 0),
            _eight(address, length, 8),
            _eight(address, length, 16),
        )
        slot = ((a ^ c >> np.uint64(3)) * _MIXERS[0] ^ b) * _MIXERS[1] >> _SLOT_SHIFT
    entry = address_of(scratch.recent) + 4 * RECENT_SIZE * np.int64(slot)
    if (
        is_kept
        and not load_uint64(entry) ^ a | load_uint64(entry + 8) ^ b | load_uint64(entry + 16) ^ c
    ):
        count = scratch.recent[slot, _COUNT]
        _copy_rows(entry + 4 * _FIRST_ROW, count, address_of(scratch.rows) + 4 * size)
        return size + count
    token = find_token(dictionary.tokens, address, length)
    if token == dictionary.end and dictionary.end_cuts:
        return _CUTS
    if dictionary.own_rows[token] == IS_LABEL or (
        _has_prefix(dictionary.prefix, text, start, stop) and token < 0
    ):
        return IS_LABEL
    count = _add_token(dictionary, token, text, start, stop, scratch, size) - size
    if is_kept and count <= RECENT_SIZE - _FIRST_ROW:
        for offset, eight in enumerate((a, b, c)):
            store_uint64(entry + 8 * offset, eight)
        scratch.recent[slot, _COUNT] = count
        for place in range(count):
            scratch.recent[slot, np.uint64(_FIRST_ROW + place)] = scratch.rows[
                np.uint64(size + place)
            ]
    return size + count


@helper
def _add_listed(scratch: RowScratch, size: Any, table: Table, in_runs: Any, sums: Any) -> None:
    rows, run = scratch.rows[:size], scratch.run
    step, to = (_RUN, address_of(run)) if in_runs else (size + 1, address_of(sums))
    for first in range(0, size, step):
        add_rows(
            rows, first, min(first + step, size), table.address, table.row_bytes, table.size, to
        )
        for column in range(table.size if in_runs else 0):
            sums[np.uint64(column)] += run[np.uint64(column)]
            run[np.uint64(column)] = 0


@helper
def _line_mean(
    dictionary: Dictionary,
    text: Any,
    at: Any,
    end: Any,
    table: Table,
    in_runs: Any,
    scratch: RowScratch,
    mean: Any,
) -> Any:
    """Write the mean of the rows of text[at:end], and return their number.

    As in fastText, the line has the token for its end only if a line feed follows.
    """
    for column in range(table.size):
        mean[np.uint64(column)] = 0
    zero: Any = np.int64(0)  # a literal would have Numba compile the helpers twice
    size = added = words = first = zero
    hashes, is_cut, has_runs = scratch.hashes, False, dictionary.word_ngrams > 1
    # Each turn lists rows until there are enough to add: the tokens' first, then the runs'.
    while at <= end or first < words:
        while at < end and size < ROWS_AT_ONCE:
            if dictionary.is_separator[text[np.uint64(at)]]:
                at += 1
                continue
            start, stop = at, token_end(text, at, dictionary.is_separator)
            at, listed = min(stop + 1, end), _add_word(dictionary, text, start, stop, scratch, size)
            if listed == _CUTS:
                at, is_cut = end, True
            if listed < 0:
                continue
            size = listed
            if has_runs:
                hashes[np.uint64(words)], words = token_hash(text, start, stop), words + 1
        if at == end:
            at += 1
            if is_cut or text[np.uint64(end)] == _LF:
                spellings, starts = dictionary.tokens.spellings, dictionary.tokens.starts
                start, stop = starts[dictionary.end], starts[dictionary.end + 1] - 1
                scratch.rows[np.uint64(size)] = dictionary.own_rows[dictionary.end]
                size += dictionary.own_rows[dictionary.end] >= 0
                hashes[np.uint64(words)] = token_hash(spellings, start, stop)
                words += has_runs
        while at > end and first < words and size < ROWS_AT_ONCE:
            size = add_word_ngrams(
                hashes, first, words, dictionary.word_ngrams, dictionary.buckets, scratch.rows, size
            )
            first += 1
        _add_listed(scratch, size, table, in_runs, mean)
        added, size = added + size, zero
    divide(mean, table.size, added)
    return added


@helper
def _line_end(text: Any, at: Any) -> Any:
    """Return the place of the next line feed, or else of the padding."""
    stop, end = len(text) - PADDING, at
    while end + 32 <= stop:
        has_end = False
        for offset in range(32):
            has_end |= text[np.uint64(end + offset)] == _LF
        if has_end:
            break
        end += 32
    while end < stop and text[np.uint64(end)] != _LF:
        end += 1
    return end


@brief_kernel
def average_lines(
    dictionary: Dictionary,
    inputs: Table,
    scratch: RowScratch,
    text: bytes,
    means: NDArray[np.float32],
    sizes: NDArray[np.int64],
) -> None:
    """Write each line's mean row, and its number of rows. PADDING zeros end the text."""
    at, in_runs = np.int64(0), np.bool_(False)
    for line in range(len(means)):
        end = _line_end(text, at)
        sizes[line] = _line_mean(dictionary, text, at, end, inputs, in_runs, scratch, means[line])
        at = end + 1


@brief_kernel
def average_words(
    dictionary: Dictionary,
    inputs: Table,
    scratch: RowScratch,
    text: bytes,
    means: NDArray[np.float32],
) -> int:
    """Make each row of zeros the mean of a word's rows. A line feed ends each word but the last.

    Returns how many rows the last word has, which stay in the scratch.
    """
    zero: Any = np.int64(0)
    at = size = zero
    for word in range(len(means)):
        stop = _line_end(text, at) if word < len(means) - 1 else len(text) - PADDING
        token = find_token(dictionary.tokens, address_of(text) + at, stop - at) if stop > at else -1
        size = _add_token(dictionary, token, text, at, stop, scratch, zero)
        _add_listed(scratch, size, inputs, np.bool_(False), means[word])
        divide(means[word], inputs.size, size)
        at = stop + 1
    return int(size)


@brief_kernel
def label_lines(
    model: LineModel,
    scratch: LineScratch,
    text: bytes,
    lines: int,
    k: int,
    threshold: float,
    labels: NDArray[np.int64],
    best: NDArray[np.float32],
    counts: NDArray[np.int64],
) -> int:
    """Write each line's best labels, their probabilities and their count, which may be NO_ROWS.

    Returns the last count, or NOT_FINITE. PADDING zeros end the text.
    """
    dictionary, scorer, inputs, row_scores, longest_scored = model
    zero: Any = np.int64(0)
    means, scores, at, line = scratch.means, scratch.scores, zero, zero
    while line < lines:
        # Lines are multiplied with the outputs several at a time, unless their rows are scores.
        group, is_scored = 1 if longest_scored >= 0 else min(LINES_AT_ONCE, lines - line), False
        for own in range(group):
            end = _line_end(text, at)
            is_scored = end - at <= longest_scored
            table, mean = (row_scores, scores[own]) if is_scored else (inputs, means[own])
            size = _line_mean(dictionary, text, at, end, table, is_scored, scratch.rows, mean)
            counts[line + own], at = 0 if size else NO_ROWS, end + 1
        if not is_scored:
            score_texts(means, group, scorer.columns, scores)
        for own in range(group):
            found = scores[own]
            if scorer.link == TREE:
                is_finite = walk_tree(scorer, means[own], threshold, k == 1, scratch.labels, found)
            else:
                is_finite = apply_link(scorer.link, found, scorer.labels)
            if not is_finite:
                return NOT_FINITE
            if counts[line] != NO_ROWS:
                heap = scratch.labels.waiting
                counts[line] = choose_best(
                    scorer, found, k, threshold, heap, labels[line], best[line]
                )
            for rank in range(max(counts[line], 0), k):
                labels[line, rank], best[line, rank] = -1, NOT_OFFERED
            line += 1
    return int(counts[lines - 1])
