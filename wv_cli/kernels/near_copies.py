"""Signatures of texts, by which near copies are found: MinHash with one bit for each hash.

Two texts whose sets of words have the Jaccard similarity J differ in (1 - J) / 2 of their bits
(Li and König 2010).
"""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.scalars import count_ones, random_bits
from wv_cli.kernels.tokens import LINE_END

BITS = 128  # of a signature, which is two uint64
_FNV_PRIME = np.uint64(1099511628211)
_SCRAMBLE = np.uint32(0x9E3779B1)
_TOP_BIT = np.uint32(31)


@kernel
def hash_tokens(
    spellings: NDArray[np.uint8],
    starts: NDArray[np.int64],
    hashes: NDArray[np.uint32],
    is_filler: NDArray[np.bool_],
) -> None:
    """Hash each token's letters, without ASCII's case, digits and punctuation.

    A token of no letters, or of ASCII with a digit, is marked as filler, and is hashed whole.
    """
    for token in range(len(hashes)):
        letters = whole = np.uint64(0)
        has_digit = has_letter = is_wide = False
        for at in range(starts[token], starts[token + 1] - 1):
            byte = spellings[np.uint64(at)]
            whole = (whole ^ np.uint64(byte)) * _FNV_PRIME
            has_digit |= ord("0") <= byte <= ord("9")
            is_wide |= byte >= 0x80
            if byte >= 0x80 or ord("a") <= byte | 0x20 <= ord("z"):
                letters = (letters ^ np.uint64(byte if byte >= 0x80 else byte | 0x20)) * _FNV_PRIME
                has_letter = True
        is_filler[token] = not has_letter or (has_digit and not is_wide)
        hashes[token] = np.uint32(random_bits(whole if is_filler[token] else letters, 0))


@kernel
def sign_texts(
    ids: NDArray[np.int32],
    hashes: NDArray[np.uint32],
    is_filler: NDArray[np.bool_],
    is_unique: NDArray[np.bool_],
    multipliers: NDArray[np.uint32],
    lowest: NDArray[np.uint32],
    signatures: NDArray[np.uint64],
) -> None:
    """Write a signature for each text, which LINE_END ends. `lowest` is scratch, of BITS numbers.

    Filler counts only where it is most of a text, as in a list of ids. A token that occurs once
    counts only where the text has no other.
    """
    start = np.int64(0)
    for text in range(len(signatures)):
        stop, surplus, recurs = start, 0, False
        while ids[np.uint64(stop)] != LINE_END:
            if ids[np.uint64(stop)] >= 0:
                own = np.uint64(ids[np.uint64(stop)])
                surplus += 1 if is_filler[own] or is_unique[own] else -1
                recurs |= not is_unique[own]
            stop += 1
        for bit in range(BITS):
            lowest[bit] = 2**32 - 1
        for at in range(start, stop):
            token = ids[np.uint64(at)]
            if token < 0 or (recurs and is_unique[np.uint64(token)]):
                continue
            if surplus > 0 or not is_filler[np.uint64(token)]:
                code = hashes[np.uint64(token)]
                for bit in range(BITS):
                    lowest[bit] = min(lowest[bit], np.uint32(code * multipliers[bit]))
        for half in range(2):
            bits = np.uint64(0)
            for bit in range(64):
                scrambled = np.uint32(lowest[64 * half + bit] * _SCRAMBLE)
                bits |= np.uint64(scrambled >> _TOP_BIT) << np.uint64(bit)
            signatures[text, half] = bits
        start = stop + 1


@kernel
def find_leaders(
    signatures: NDArray[np.uint64],
    leaders: NDArray[np.uint64],
    count: int,
    reach: int,
    found: NDArray[np.int32],
) -> int:
    """Find for each text the nearest of `count` leaders within `reach` bits, or else -1.

    `leaders` is (2, room). While it has room, a text without a leader becomes one, and the work
    stops when that fills it. Returns the new count.
    """
    firsts, seconds, room = leaders[0], leaders[1], leaders.shape[1]
    for text in range(len(signatures)):
        first, second = signatures[text, 0], signatures[text, 1]
        nearest = np.int64(reach + 1) << 32
        for leader in range(count):
            distance = count_ones(first ^ firsts[leader]) + count_ones(second ^ seconds[leader])
            nearest = min(nearest, distance << 32 | leader)
        if nearest >> 32 <= reach:
            found[text] = nearest & 0xFFFFFFFF
        elif count == room:
            found[text] = -1
        else:
            firsts[count], seconds[count], found[text] = first, second, count
            count += 1
            if count == room:
                break
    return count
