"""Character n-grams and their buckets, exactly as fastText finds them.

A word's n-grams are the runs of `min_n` to `max_n` characters of `<word>`, where a character is a
UTF-8 lead byte with its continuation bytes. A bucket is a 32-bit FNV-1a hash, modulo `buckets`.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_bytes

LONGEST_NGRAM = 100
_FNV_START, _FNV_PRIME = 2166136261, np.uint32(16777619)
_WORDS_PER_BLOCK = 4096
_STEPS_BEFORE_ARRAYS = 500
_LEAST_LEAD = -64  # as a signed byte; those below it continue a character


def hash_of(ngram: bytes) -> int:
    code = _FNV_START
    for byte in memoryview(ngram).cast("b"):
        code = (code ^ byte) * int(_FNV_PRIME) & 0xFFFFFFFF
    return code


@lru_cache(1024)
def _spans(length: int, min_n: int, max_n: int) -> list[tuple[int, int]]:
    return [
        (first, first + n)
        for first in range(length)
        for n in range(max(min_n, 1), min(max_n, length - first) + 1)
        if n > 1 or 0 < first < length - 1
    ]


def ngrams_of(word: bytes, min_n: int, max_n: int) -> list[bytes]:
    """Spell out one word's n-grams, in the order of their buckets."""
    word = b"<%b>" % word
    edges = [at for at, byte in enumerate(word) if byte & 0xC0 != 0x80]
    spans = (_spans if len(edges) <= LONGEST_NGRAM else _spans.__wrapped__)(
        len(edges), min_n, max_n
    )
    edges.append(len(word))
    return [word[edges[first] : edges[stop]] for first, stop in spans]


class Listing(NamedTuple):
    """Word i has items[starts[i]:starts[i + 1]]. A repeated n-gram is listed each time."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]


class NgramRule(NamedTuple):
    min_n: int
    max_n: int
    buckets: int

    def buckets_of(self, words: Sequence[str], unsplit: str | None = "</s>") -> Listing:
        bracketed = [b"<%b>" % word_bytes(word) if word != unsplit else b"<" for word in words]
        if sum(map(len, bracketed)) * self.max_n <= _STEPS_BEFORE_ARRAYS:
            each = list(map(self._buckets_of_one, bracketed))
            starts = np.array([0, *accumulate(map(len, each))], np.int64)
            return Listing(starts, np.array([*chain.from_iterable(each)], np.int32))
        # Each byte is sign-extended: fastText hashes C's signed chars.
        data = np.frombuffer(b"".join(bracketed), np.int8).astype(np.int32).view(np.uint32)
        firsts = np.flatnonzero(data & 0xC0 != 0x80)  # of each character
        widths = np.diff(firsts, append=len(data))
        ends = np.searchsorted(firsts, np.cumsum([len(word) for word in bracketed]))
        lengths = np.diff(ends, prepend=0)
        left = ends.repeat(lengths) - np.arange(len(firsts))  # characters from each to its end
        sizes = np.arange(1, min(self.max_n, lengths.max(initial=0)) + 1)
        hashes = np.empty((len(firsts), len(sizes)), np.uint32)
        running, leads = np.full(len(firsts), _FNV_START, np.uint32), data[firsts]
        for skip in range(len(sizes)):  # add the next character to the run from every character
            running = (running[: len(firsts) - skip] ^ leads[skip:]) * _FNV_PRIME
            wide, byte = np.flatnonzero(widths[skip:] > 1), 1
            while len(wide):
                running[wide] = (running[wide] ^ data[firsts[wide + skip] + byte]) * _FNV_PRIME
                byte += 1
                wide = wide[widths[wide + skip] > byte]
            hashes[: len(running), skip] = running
        wanted = (sizes >= self.min_n) & (sizes <= left[:, None])
        wanted[ends - lengths, :1] = wanted[ends - 1, :1] = False  # a bracket alone
        before = np.concatenate(([0], np.cumsum(wanted.sum(axis=1))))
        buckets = hashes[wanted] % np.uint32(self.buckets)
        return Listing(before[np.concatenate(([0], ends))], buckets.view(np.int32))

    def _buckets_of_one(self, bracketed: bytes) -> list[int]:
        """Do as `buckets_of` does, byte by byte. Its arrays take longer to set up than a word."""
        min_n, max_n, buckets = self
        data, prime, found = [*memoryview(bracketed).cast("b"), 0], int(_FNV_PRIME), []
        last = len(bracketed) - 1
        for first in range(len(bracketed)):
            if data[first] < _LEAST_LEAD:
                continue
            code, length = _FNV_START, 0
            for at in range(first, last + 1):
                code = (code ^ data[at]) * prime & 0xFFFFFFFF
                if data[at + 1] < _LEAST_LEAD:
                    continue
                length += 1
                if length > max_n:
                    break
                if length >= min_n and (length > 1 or 0 < first < last):  # not a bracket alone
                    found.append(code % buckets)
        return found

    def blocks(self, count: int) -> Iterator[slice]:
        """Runs of words whose n-grams take little memory."""
        return (
            slice(start, min(start + _WORDS_PER_BLOCK, count))
            for start in range(0, count, _WORDS_PER_BLOCK)
        )
