"""Finding texts that are copies of each other, but for a number, a name or a few words.

A copy in training would make a held-out text an easy test, and a secret that stands in five copies
of one ticket is still a secret. Memory does not grow with the number of texts.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.near_copies import BITS, find_leaders, hash_tokens, sign_texts
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.random_streams import stream_key
from wv_cli.text.word_table import Ids, WordTable

Signatures = NDArray[np.uint64]  # (texts, 2)
_REACH = 20  # bits in which near copies may differ: they share about 0.7 of their words
_SAMPLED_TEXTS = 50_000
_IDS_AT_ONCE = 1 << 14
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def _scrambled(codes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    codes = codes * _SCRAMBLE
    codes = (codes ^ codes >> np.uint64(29)) * _SCRAMBLE
    return codes ^ codes >> np.uint64(32)


class Signer(Protocol):
    def __call__(self, ids: Ids) -> Signatures:
        """Return a signature for each text. Negative ids are no part of it."""


def exact_signatures(ids: Ids) -> Signatures:
    """Return signatures that are near only for texts of the very same words, in any order."""
    codes = _scrambled(ids.astype(np.uint64) + np.uint64(1)) * (ids >= 0)
    keys = np.diff(codes.cumsum()[ids == LINE_END], prepend=np.uint64(0))
    return np.column_stack((keys, _scrambled(keys)))


class NearSignatures:
    """Numbers, ids, punctuation and tokens that occur once do not set texts apart."""

    def __init__(self, tokens: WordTable) -> None:
        self._hashes = np.empty(len(tokens), np.uint32)
        self._is_filler = np.empty(len(tokens), np.bool_)
        hash_tokens(tokens.words.spellings, tokens.words.starts, self._hashes, self._is_filler)
        places = np.unique(self._hashes, return_inverse=True)[1]  # Its other cases count too.
        self._is_unique = np.bincount(places, tokens.counts)[places] == 1
        odd = _scrambled(np.arange(1, BITS + 1, dtype=np.uint64)) | np.uint64(1)
        self._multipliers = odd.astype(np.uint32)

    def __call__(self, ids: Ids) -> Signatures:
        signatures = np.empty((np.count_nonzero(ids == LINE_END), 2), np.uint64)
        lowest = np.empty(BITS, np.uint32)
        tokens = self._hashes, self._is_filler, self._is_unique
        sign_texts(ids, *tokens, self._multipliers, lowest, signatures)
        return signatures


class SharedTokens:
    """Finds the tokens that stand in two texts which are not near copies."""

    def __init__(self, tokens: int) -> None:
        self.is_shared, self._is_seen = np.zeros((2, tokens), np.bool_)
        self._first = np.zeros((tokens, 2), np.uint64)  # the signature of one text that has it

    def add(self, ids: Ids, signatures: Signatures) -> None:
        ends = np.flatnonzero(ids == LINE_END)
        for start in range(0, len(ids), _IDS_AT_ONCE):  # the first few settle the frequent tokens
            part = ids[start : start + _IDS_AT_ONCE]
            places = np.flatnonzero((part >= 0) & ~self.is_shared.take(part, mode="clip"))
            tokens, own = part[places], signatures[ends.searchsorted(start + places)]
            is_new = ~self._is_seen[tokens]
            self._first[tokens[is_new]], self._is_seen[tokens] = own[is_new], True
            distances = np.bitwise_count(own ^ self._first[tokens])
            self.is_shared[tokens[distances[:, 0] + distances[:, 1] > _REACH]] = True


class SignatureSample:
    """Some distinct signatures, drawn evenly and in a random order."""

    def __init__(self, seed: int) -> None:
        self._key = np.uint64(stream_key(seed, "texts"))
        self.signatures: Signatures = np.zeros((0, 2), np.uint64)

    def add(self, signatures: Signatures) -> None:
        both = np.concatenate((self.signatures, signatures))
        keys = _scrambled(_scrambled(both[:, 0] + self._key) + both[:, 1])
        self.signatures = both[np.unique(keys, return_index=True)[1][:_SAMPLED_TEXTS]]


class Leaders:
    """Texts of which none is a near copy of another. Each leads a group of its own near copies."""

    def __init__(self, signatures: Signatures, most: int) -> None:
        """Take each of these texts in turn, unless it has a leader already."""
        leaders, found = np.empty((2, most), np.uint64), np.empty(len(signatures), np.int32)
        count = find_leaders(signatures, leaders, 0, _REACH, found)
        self._leaders = np.ascontiguousarray(leaders[:, :count])

    def __len__(self) -> int:
        return int(self._leaders.shape[1])

    def first(self, count: int) -> "Leaders":
        return Leaders(np.ascontiguousarray(self._leaders.T[:count]), count)

    def groups(self, signatures: Signatures, reach: int = _REACH) -> Ids:
        """Return the number of each text's leader, or -1."""
        found = np.empty(len(signatures), np.int32)
        find_leaders(signatures, self._leaders, len(self), reach, found)
        return found

    def places(self, signatures: Signatures) -> NDArray[np.intp]:
        """Return where each leader first stands among these texts."""
        groups, places = np.unique(self.groups(signatures, 0), return_index=True)
        return places[groups >= 0]
