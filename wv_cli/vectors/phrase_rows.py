"""Finding a vocabulary's phrases, such as `new_york`, in text that has their words apart."""

from collections.abc import Sequence

import numpy as np

from wv_cli.kernels.tokens import NOTHING
from wv_cli.text.joins import Keys, pair_keys
from wv_cli.text.word_table import Ids, WordTable, by_id
from wv_cli.vectors.lookup import is_phrase


class PhraseRows:
    """A trie, with a level for each word after the first. Threads may share it."""

    def __init__(self, words: Sequence[str]) -> None:
        found = [row for row, word in enumerate(words) if "_" in word and is_phrase(word)]
        self._parts = WordTable()
        self._levels: list[tuple[Keys, Ids]] = []  # (node above, word), and a row or -1
        ids = self._parts.add([part for row in found for part in words[row].split("_")])
        rows = np.array(found, np.int32)
        left = np.array([words[row].count("_") for row in found], np.intp)
        places = np.cumsum(left + 1) - left - 1
        nodes = ids[places]
        while len(rows):
            places, left = places + 1, left - 1
            keys, below = np.unique(pair_keys(nodes, ids[places]), return_inverse=True)
            ending, more = np.full(len(keys), -1, np.int32), left > 0
            ending[below[~more]] = rows[~more]
            self._levels.append((keys, ending))
            rows, places, left = rows[more], places[more], left[more]
            nodes = below[more].astype(np.int32)

    def joined(self, words: WordTable, ids: Ids) -> tuple[Ids, Ids]:
        """Return the text with its longest phrases joined from the left, and the rows of those.

        The phrases get ids that follow those of `words`.
        """
        if not self._levels:
            return ids, np.zeros(0, np.int32)
        parts = np.append(by_id(self._parts.find(words), -1)[ids], np.int32(-1))
        rows, ends = np.full(len(ids), -1, np.int32), np.zeros(len(ids), np.intp)
        starts = np.flatnonzero((parts[:-1] >= 0) & (parts[1:] >= 0))
        nodes = parts[starts]
        for depth, (keys, ending) in enumerate(self._levels, 1):
            sought = pair_keys(nodes, parts[starts + depth])
            below = keys.searchsorted(sought)
            matched = keys.take(below, mode="clip") == sought
            starts, nodes = starts[matched], below[matched].astype(np.int32)
            whole = starts[(found := ending[nodes]) >= 0]
            rows[whole], ends[whole] = found[found >= 0], whole + depth + 1
        ids, taken, free = ids.copy(), [], 0
        for start, end in zip(np.flatnonzero(ends).tolist(), ends[ends > 0].tolist(), strict=True):
            if start >= free:
                ids[start + 1 : (free := end)] = NOTHING
                taken.append(start)
        distinct, numbers = np.unique(rows[taken], return_inverse=True)
        ids[taken] = len(words) + numbers
        return ids, distinct
