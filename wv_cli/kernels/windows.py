"""Which words are paired: subsampling and window bounds. Every model reads them from here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.scalars import below, random_bits

ALWAYS_KEPT = 2**31


class Windows(NamedTuple):
    """Centre i is words[offset + i]; its contexts are words[starts[i]:stops[i]], less itself."""

    words: NDArray[np.int32]
    offset: int
    starts: NDArray[np.int32]
    stops: NDArray[np.int32]


@kernel
def subsample(
    encoded: NDArray[np.int32],
    position: int,
    keep: NDArray[np.uint32],
    key: int,
    words: NDArray[np.int32],
    sentences: NDArray[np.int32],
    kept: int,
    sentence: int,
) -> tuple[int, int]:
    """Append each surviving word and the number of its sentence. Returns `kept` and `sentence`.

    A word's fate depends only on its position in the corpus, so neighbouring chunks agree
    about the words at their edges. The last chance in `keep` serves all later words.
    """
    for index in range(len(encoded)):
        first = encoded[index] >> 31  # all ones where a sentence begins; no branch to mispredict
        word = encoded[index] ^ first
        sentence -= first
        words[np.uint64(kept)], sentences[np.uint64(kept)] = word, sentence
        chance = keep[np.uint64(min(word, len(keep) - 1))]
        kept += random_bits(key, position + index) >> np.uint64(33) < chance
    return kept, sentence


@kernel
def bound_windows(
    sentences: NDArray[np.int32], window: int, fixed: bool, key: int, windows: Windows
) -> None:
    """Fill the bounds. Unless it is `fixed`, each centre's reach is drawn from 1..window."""
    sentence_start = sentence_stop = 0
    for index in range(len(windows.starts)):
        centre = windows.offset + index
        while centre >= sentence_stop:
            sentence_start = sentence_stop
            sentence = sentences[sentence_start]
            while sentence_stop < len(sentences) and sentences[sentence_stop] == sentence:
                sentence_stop += 1
        reach = window if fixed else 1 + below(random_bits(key, index), window)
        windows.starts[index] = max(centre - reach, sentence_start)
        windows.stops[index] = min(centre + reach + 1, sentence_stop)


@kernel
def fill_pairs(windows: Windows, centres: NDArray[np.int32], contexts: NDArray[np.int32]) -> None:
    """Fill in the two words of every pair, in corpus order."""
    words, offset, starts, stops = windows
    pair = np.uint64(0)
    for index in range(len(starts)):
        centre = offset + index
        for place in range(starts[index], stops[index] - 1):
            centres[pair], contexts[pair] = (
                words[centre],
                words[np.uint64(place + (place >= centre))],
            )
            pair += np.uint64(1)
