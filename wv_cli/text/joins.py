"""Joining neighbours in a stream of word ids, by pairs that are given."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.tokens import NOTHING
from wv_cli.settings.reading import Joins
from wv_cli.text.lexicon import Lexicon
from wv_cli.text.word_table import Ids, WordTable, by_id

Keys = NDArray[np.int64]  # a pair of ids as one number


def pair_keys(firsts: Ids, seconds: Ids) -> Keys:
    keys: Keys = firsts.astype(np.int64) << 32 | seconds.view(np.uint32)
    return keys


def _leftmost(places: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return those that a scan from the left joins: every other one in each run."""
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    return places.compress((places - run_starts) % 2 == 0)


def _one_pass(
    blocks: Iterable[Ids], words: WordTable, firsts: Ids, seconds: Ids, phrases: Ids
) -> Iterator[Ids]:
    keys, order = np.unique(pair_keys(firsts, seconds), return_index=True)
    is_first, is_second = np.zeros((2, len(words) - NOTHING), np.bool_)  # negative ids too
    is_first[firsts] = is_second[seconds] = True
    held, phrases = np.zeros(0, np.int32), phrases[order]
    for block in blocks:
        ids = np.concatenate((held, block))
        places = np.flatnonzero(is_first[ids[:-1]] & is_second[ids[1:]])
        pairs = pair_keys(ids[places], ids[places + 1])
        places = _leftmost(places[keys.take(keys.searchsorted(pairs), mode="clip") == pairs])
        np.subtract.at(words.counts, np.concatenate((ids[places], ids[places + 1])), 1)
        found = keys.searchsorted(pair_keys(ids[places], ids[places + 1]))
        ids[places], ids[places + 1] = phrases[found], NOTHING
        np.add.at(words.counts, ids[places], 1)
        # The last word may yet join the first of the next block.
        ids, held = ids[:-1], ids[-1:][ids[-1:] != NOTHING]
        yield ids[ids != NOTHING]
    yield held


class Phrases:
    """Each pass's pairs, as ids of a table of their own. Threads may share it."""

    def __init__(self, joins: Joins) -> None:
        self._table = table = WordTable()
        self._passes = [
            [table.add(list(side)) for side in (*zip(*pairs, strict=True), map("_".join, pairs))]
            for pairs in joins
            if pairs
        ]

    def joined(self, words: WordTable, blocks: Iterable[Ids]) -> Iterator[Ids]:
        """The phrases are added to `words`, and take over their parts' counts as blocks pass."""
        for firsts, seconds, phrases in self._passes:
            ids = words.find(self._table)
            if (occur := (ids[firsts] >= 0) & (ids[seconds] >= 0)).any():
                added = words.add(self._table.words.at(phrases[occur]))
                blocks = _one_pass(blocks, words, ids[firsts[occur]], ids[seconds[occur]], added)
        return iter(blocks)


def in_first_seen_order(words: WordTable, blocks: Iterable[Ids]) -> Lexicon:
    """Return the table that the joined text would have had, had it been read as it now stands."""
    is_seen, found = by_id(words.counts == 0, True), [np.zeros(0, np.int32)]
    for block in blocks:
        new, places = np.unique(block[~is_seen[block]], return_index=True)
        is_seen[new] = True
        found.append(new[places.argsort()])
    kept, order = WordTable(), np.concatenate(found)
    word_of = np.full(len(words), NOTHING, np.int32)
    word_of[order] = kept.add(words.words.at(order), words.counts[order])
    return Lexicon.unchanged(words)._replace(words=kept, word_of=by_id(word_of))
