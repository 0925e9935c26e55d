"""A text as a bag of rows: for its words and, as in fastText, their n-grams and its runs of words.

Rows come in fastText's order, so that their sum rounds as it does there.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import count_ones
from wv_cli.kernels.tokens import LINE_END

_FNV_START, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
_NEXT_WORD = np.uint64(116049371)
_ONE = np.uint64(1)


class Buckets(NamedTuple):
    """Bucket b has the row `first_row` + b; or, if only some are kept, + its rank among those."""

    number: int
    first_row: int
    kept: NDArray[np.uint64]  # a bit for each bucket; empty if all are kept
    kept_before: NDArray[np.int32]  # each of those numbers


class TokenRows(NamedTuple):
    """Token i has rows[starts[i]:starts[i + 1]], and a spare row ends them all."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    hashes: NDArray[np.int32]  # of the whole tokens


@helper
def _hashed(code: Any, byte: Any) -> Any:
    """Each byte is sign-extended: fastText hashes C's signed chars."""
    return np.uint32((code ^ np.uint32(np.int8(byte))) * _FNV_PRIME)


@helper
def _remainder(code: Any, divisor: Any, inverse: Any) -> Any:
    """Return the remainder of a 32-bit number, without dividing (Lemire, Kaser and Kurz 2019).

    For a divisor of 31 bits, it is enough to round the fraction up to its high half.
    """
    half = np.uint64(32)
    return ((inverse * np.uint64(code) >> half) + _ONE) * divisor >> half


@helper
def _add_bucket(buckets: Buckets, bucket: Any, rows: Any, size: Any) -> Any:
    if len(buckets.kept) == 0:
        rows[np.uint64(size)] = buckets.first_row + np.int64(bucket)
        return size + 1
    at, bit = bucket >> np.uint64(6), bucket & np.uint64(63)
    rank = buckets.kept_before[at] + count_ones(buckets.kept[at] & ((_ONE << bit) - _ONE))
    rows[np.uint64(size)] = buckets.first_row + rank
    return size + np.int64(buckets.kept[at] >> bit & _ONE)


@helper
def add_ngrams(
    word: Any,
    edges: Any,
    length: Any,
    min_n: int,
    max_n: int,
    buckets: Buckets,
    rows: Any,
    size: Any,
) -> Any:
    """Add the n-grams of word[:edges[length]], whose characters begin at `edges`."""
    divisor = np.uint64(buckets.number)
    inverse = np.uint64(2**64 - 1) // divisor + _ONE
    for first in range(length - min_n + 1):
        code, at = _FNV_START, edges[np.uint64(first)]
        for n in range(1, min(max_n, length - first) + 1):
            code, at = _hashed(code, word[np.uint64(at)]), at + 1
            while at < edges[np.uint64(first + n)]:
                code, at = _hashed(code, word[np.uint64(at)]), at + 1
            if n >= min_n and (n > 1 or 0 < first < length - 1):  # not a bracket alone
                size = _add_bucket(buckets, _remainder(code, divisor, inverse), rows, size)
    return size


@helper
def token_hash(text: Any, start: int, stop: int) -> Any:
    code = _FNV_START
    for at in range(start, stop):
        code = _hashed(code, text[np.uint64(at)])
    return np.int32(code)


@helper
def bracketed(text: Any, start: int, stop: int, word: Any, edges: Any) -> Any:
    """Copy a token between < and >, and note where its characters begin. Returns how many."""
    word[0], edges[0] = ord("<"), 0
    length, end = np.int64(1), stop - start + 1
    for at in range(1, end):
        byte = word[np.uint64(at)] = text[np.uint64(start + at - 1)]
        edges[np.uint64(length)] = at
        length += byte & 0xC0 != 0x80
    word[np.uint64(end)] = ord(">")
    edges[np.uint64(length)], edges[np.uint64(length + 1)] = end, end + 1
    return length + 1


@helper
def add_word_ngrams(
    hashes: Any, first: int, words: int, word_ngrams: int, buckets: Buckets, rows: Any, size: Any
) -> Any:
    """Add the runs that begin with word `first`, of so many `words`."""
    code = np.uint64(np.int64(hashes[np.uint64(first)]))
    for last in range(first + 1, min(first + word_ngrams, words)):
        code = code * _NEXT_WORD + np.uint64(np.int64(hashes[np.uint64(last)]))
        size = _add_bucket(buckets, code % np.uint64(buckets.number), rows, size)
    return size


@kernel
def list_token_rows(
    spellings: NDArray[np.uint8],
    starts: NDArray[np.int64],
    tokens: NDArray[np.int32],
    own_rows: NDArray[np.int32],
    unsplit: int,
    min_n: int,
    max_n: int,
    buckets: Buckets,
    word: NDArray[np.uint8],
    edges: NDArray[np.int32],
    listed: TokenRows,
) -> None:
    """List for each of `tokens` its own row unless that is -1, then its character n-grams' rows.

    `word` and `edges` are scratch, with room for the longest token and three more.
    """
    size = listed.starts[0] = np.int64(0)
    for place in range(len(tokens)):
        token = np.uint64(tokens[place])
        start, stop = starts[token], starts[token + _ONE] - 1
        listed.hashes[place] = token_hash(spellings, start, stop)
        listed.rows[np.uint64(size)] = own_rows[place]
        size += own_rows[place] >= 0
        if max_n and tokens[place] != unsplit:
            length = bracketed(spellings, start, stop, word, edges)
            size = add_ngrams(word, edges, length, min_n, max_n, buckets, listed.rows, size)
        listed.starts[place + 1] = size


@kernel
def fill_bags(
    ids: NDArray[np.int32],
    listed: TokenRows,
    line_end: int,
    end_cuts: bool,
    word_ngrams: int,
    buckets: Buckets,
    hashes: NDArray[np.int32],
    starts: NDArray[np.int64],
    rows: NDArray[np.int32],
) -> tuple[int, int]:
    """Fill a bag up to each LINE_END, while there is room. Returns how many, and the ids taken.

    LINE_END stands for the token `line_end`, if any. With `end_cuts`, that token itself ends a
    line's text. Other negative ids are left out. `hashes` is scratch, as long as `rows`.
    """
    zero: Any = np.int64(0)  # a literal would have Numba compile the helpers twice
    bags = size = words = taken = starts[0] = zero
    is_cut, are_plain = False, buckets.number == 0 and line_end < 0
    for at in range(len(ids)):
        if are_plain and ids[at] >= 0 and size < len(rows):
            # A row is copied even if the word has none, since a branch would be mispredicted.
            first = listed.starts[np.uint64(ids[at])]
            rows[np.uint64(size)] = listed.rows[np.uint64(first)]
            size += listed.starts[np.uint64(ids[at] + 1)] - first
            continue
        token = line_end if ids[at] == LINE_END else ids[at]
        if token >= 0 and not is_cut:
            first, stop = listed.starts[np.uint64(token)], listed.starts[np.uint64(token + 1)]
            if size + stop - first + (words + 1) * word_ngrams >= len(rows):
                break
            for place in range(first, stop):
                rows[np.uint64(size + place - first)] = listed.rows[np.uint64(place)]
            hashes[np.uint64(words)] = listed.hashes[np.uint64(token)]
            size, words = size + stop - first, words + 1
            is_cut = end_cuts and token == line_end
        if ids[at] != LINE_END:
            continue
        for first in range(words if word_ngrams > 1 else 0):
            size = add_word_ngrams(hashes, first, words, word_ngrams, buckets, rows, size)
        bags, taken, words, is_cut = bags + 1, at + 1, zero, False
        starts[bags] = size
        if bags == len(starts) - 1:
            break
    return bags, taken


@kernel
def count_document_frequency(
    starts: NDArray[np.int64],
    rows: NDArray[np.int32],
    first_bag: int,
    document_frequency: NDArray[np.int32],
) -> None:
    """Count for each row the bags that hold it, and note beside that the last of them, from 1."""
    for bag in range(len(starts) - 1):
        for at in range(starts[bag], starts[bag + 1]):
            row = np.uint64(rows[np.uint64(at)])
            document_frequency[row, 0] += document_frequency[row, 1] != first_bag + bag + 1
            document_frequency[row, 1] = first_bag + bag + 1
