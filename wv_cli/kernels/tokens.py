"""Tokenising and counting: UTF-8 bytes in, word ids out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import address_of, load_uint64, prefetch_to_read, trailing_zeros

LINE_END, OVERLONG, SENTENCE_END, NOTHING = -1, -2, -3, -4  # ids that are not words
ENDED, UNTOUCHED = -1, -2  # in place of the last word of a sentence
SEEN, PAIRED = 0, 1
PADDING = 8  # readable bytes needed past the end of text, since it is read eight at a time

_LF, _SPACE = 10, 32
_AHEAD = 16  # words
_EACH_BYTE = np.uint64(0x0101010101010101)
_ALL_BITS = np.uint64(2**64 - 1)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class HashTable(NamedTuple):
    """Open addressing. A word of up to eight bytes is its own key, so one probe settles it."""

    slots: NDArray[np.uint64]  # rows of (key, length << 32 | id); a second 0 marks a free row
    spellings: NDArray[np.uint8]  # the words in id order, each followed by LF
    starts: NDArray[np.int64]  # where each word begins in `spellings`
    counts: NDArray[np.int64]


@helper
def wide_space_length(text: Any, at: int, end: int) -> int:
    """Return the length of a non-ASCII character at which `str.split` splits, or else 0."""
    lead = text[at]
    if lead == 0xC2 and at + 1 < end:
        return 2 if text[at + 1] == 0x85 or text[at + 1] == 0xA0 else 0
    if 0xE1 <= lead <= 0xE3 and at + 2 < end:
        code = (lead & 15) << 12 | (text[at + 1] & 63) << 6 | text[at + 2] & 63
        if 0x2000 <= code <= 0x200A or code in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000):
            return 3
    return 0


@kernel
def blank_unicode_spaces(text: NDArray[np.uint8], size: int) -> None:
    """Overwrite the non-ASCII spaces with plain ones."""
    for at in range(size):
        if text[at] >= 0xC2:
            for blanked in range(at, at + wide_space_length(text, at, size)):
                text[blanked] = _SPACE


@helper
def token_end(text: Any, at: int, is_separator: Any) -> int:
    while True:
        eight = load_uint64(address_of(text) + at)
        below_33 = (eight - _EACH_BYTE * np.uint64(33)) & ~eight & (_EACH_BYTE << np.uint64(7))
        if below_33 == 0:
            at += 8
            continue
        at += trailing_zeros(below_33) >> 3
        if is_separator[text[np.uint64(at)]]:
            return at
        at += 1


@helper
def _leading_bytes(address: int, length: int) -> Any:
    return load_uint64(address) & (_ALL_BITS >> np.uint64(64 - 8 * min(length, 8)))


@helper
def _key(address: int, length: int) -> Any:
    key = _leading_bytes(address, length)
    for done in range(8, length, 8):
        key *= _SCRAMBLE
        key ^= (key >> np.uint64(29)) ^ _leading_bytes(address + done, length - done)
    return key


@helper
def _same_bytes(first: int, second: int, length: int) -> bool:
    for done in range(0, length, 8):
        left = length - done
        if _leading_bytes(first + done, left) != _leading_bytes(second + done, left):
            return False
    return True


@helper
def _home_slot(key: Any, slots: Any) -> Any:
    scrambled = (key ^ (key >> np.uint64(31))) * _SCRAMBLE
    return scrambled >> np.uint64(64 - trailing_zeros(np.uint64(len(slots))))


@helper
def _next_slot(slot: Any, slots: Any) -> Any:
    return (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@helper
def _probe(table: HashTable, token: int, length: int, key: Any, words: int) -> tuple[Any, Any]:
    """Return the token's slot and id, if it is among the first `words`; or a free slot and -1."""
    slots, spellings, starts, _ = table
    slot = _home_slot(key, slots)
    while True:
        entry = np.int64(slots[slot, 1])
        word = entry & 0xFFFFFFFF
        if (
            slots[slot, 0] == key
            and entry >> 32 == length
            and word < words
            and (length <= 8 or _same_bytes(token, address_of(spellings) + starts[word], length))
        ):
            return slot, word
        if entry == 0:
            return slot, np.int64(-1)
        slot = _next_slot(slot, slots)


@helper
def find_token(table: HashTable, token: int, length: int) -> Any:
    """Return the id of the token at this address, or -1."""
    return _probe(table, token, length, _key(token, length), len(table.counts))[1]


@helper
def _token_of(table: HashTable, word: int) -> tuple[int, int, Any]:
    token = address_of(table.spellings) + table.starts[word]
    length = table.starts[word + 1] - table.starts[word] - 1
    return token, length, _key(token, length)


@kernel
def find_words(
    table: HashTable, words: int, other: HashTable, first: int, ids: NDArray[np.int32]
) -> None:
    """Find the other table's words from `first` on among the first `words` of this one, or -1.

    Another thread may be adding later ones.
    """
    for index in range(len(ids)):
        key = _token_of(other, first + min(index + _AHEAD, len(ids) - 1))[2]
        prefetch_to_read(address_of(table.slots) + 16 * np.int64(_home_slot(key, table.slots)))
        token, length, key = _token_of(other, first + index)
        ids[index] = _probe(table, token, length, key, words)[1]


@kernel
def move_slots(old: NDArray[np.uint64], new: NDArray[np.uint64]) -> None:
    for row in range(len(old)):
        if old[row, 1]:
            slot = _home_slot(old[row, 0], new)
            while new[slot, 1]:
                slot = _next_slot(slot, new)
            new[slot, 0], new[slot, 1] = old[row, 0], old[row, 1]


@kernel
def count_tokens(
    text: NDArray[np.uint8],
    at: int,
    size: int,
    is_separator: NDArray[np.bool_],
    longest: int,
    table: HashTable,
    words: int,
    ids: NDArray[np.int32],
    written: int,
) -> tuple[int, int, int, int]:
    """Count the tokens of text[at:size], which ends in a separator, and append their ids.

    Stops early when the table is full, or after an overlong token. Returns the position,
    the length of that token (else 0), and the new values of `words` and `written`.
    """
    slots, spellings, starts, counts = table
    while at < size:
        first = text[np.uint64(at)]
        if is_separator[first]:
            ids[np.uint64(written)] = LINE_END
            written += first == _LF
            at += 1
            continue
        end = token_end(text, at, is_separator)
        length, token = end - at, address_of(text) + at
        if length > longest:
            ids[written] = OVERLONG
            return end, length, words, written + 1
        key = _key(token, length)
        slot, word = _probe(table, token, length, key, words)
        if word < 0:
            if words == len(counts):
                return at, 0, words, written
            word, words = np.int64(words), words + 1
            for offset in range(length):
                spellings[starts[word] + offset] = text[at + offset]
            spellings[starts[word] + length] = _LF
            starts[words] = starts[word] + length + 1
            slots[slot, 0], slots[slot, 1] = key, length << 32 | word
        counts[np.uint64(word)] += 1
        ids[np.uint64(written)] = word
        # The separator is taken here, which saves a badly predicted turn of the loop.
        ids[np.uint64(written + 1)] = LINE_END
        written += 1 + (text[np.uint64(end)] == _LF)
        at = end + 1
    return at, 0, words, written


@kernel
def encode_tokens(
    ids: NDArray[np.int32], codes: NDArray[np.int32], company: NDArray[np.bool_]
) -> tuple[int, int, bool]:
    """Rewrite token ids in place as vocabulary ids, dropping line ends and unknown words.

    A token's code is twice its word's id (-1 if unknown), plus 1 if it ends a sentence. The first
    word of a sentence is stored as ~id, and so is the first of all. `company` marks for each
    word whether it was seen, and whether beside another. Returns the number of words, the last
    one if its sentence goes on (else ENDED or UNTOUCHED), and whether the first may go on one.
    """
    written, previous, goes_on = 0, UNTOUCHED, False
    for token in ids:
        if token < 0:
            previous = previous if token == OVERLONG else ENDED
            continue
        code = codes[np.uint64(token)]
        word = code >> 1
        if word >= 0:
            ids[np.uint64(written)] = ~word if previous < 0 else word
            written += 1
            goes_on |= previous == UNTOUCHED
            # Written only when it is news, or threads would fight over these lines.
            if previous < 0:
                if not company[np.uint64(word), SEEN]:
                    company[word, SEEN] = True
            elif not (company[np.uint64(word), PAIRED] & company[np.uint64(previous), PAIRED]):
                company[word, PAIRED] = company[previous, PAIRED] = True
            previous = word
        if code & 1:
            previous = ENDED
    return written, previous, goes_on
