"""Joining collocations, by the score of word2phrase:

score(a, b) = (count(a b) - min_count) N / (count(a) count(b))
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.progress import stage
from wv_cli.base.spool import Spool
from wv_cli.base.threads import in_threads
from wv_cli.base.words import is_punctuation
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import require_words
from wv_cli.kernels.tokens import LINE_END, OVERLONG

Ids = NDArray[np.int32]
Keys = NDArray[np.int64]  # a pair of ids as one number
_SENTENCE_END = -3  # separates a pair like LINE_END, but is not written
_REMOVED = -4
_IDS_PER_TASK = 1 << 18


def _pair_keys(ids: Ids) -> Keys:
    keys: Keys = ids[:-1].astype(np.int64) << 32 | ids[1:].view(np.uint32)
    return keys


def _summed(runs: list[tuple[Keys, Keys]]) -> tuple[Keys, Keys]:
    keys, counts = map(np.concatenate, zip(*runs, strict=True))
    order = np.argsort(keys, kind="stable")  # merges the sorted runs
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[firsts]], np.add.reduceat(counts[order], firsts)


def _leftmost(joinable: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The places that a scan from the left joins: every other one in each run."""
    places = np.flatnonzero(joinable)
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    return places.compress((places - run_starts) % 2 == 0)


class PhraseCorpus:
    """A corpus on disk, with its lines and overlong tokens, whose pairs can be joined."""

    def __init__(self, source: Source) -> None:
        self._folder, self._joins_punctuation = source.options.temp_dir, source.original_tokens
        self._overlong = Spool(self._folder, np.uint8)
        self._overlong_ends: list[int] = []
        scanned = scan(source, keep_overlong=self._keep_overlong)
        tokens, lexicon, self._threads = scanned.token_ids(), scanned.lexicon, scanned.threads
        self.words = lexicon.words
        if not self._overlong_ends:
            require_words(self.words)
        nothing = LINE_END if source.original_tokens else _REMOVED  # there, `</s>` is a line end
        words = np.where(lexicon.word_of < 0, nothing, lexicon.word_of)
        word_of = np.append(words, [OVERLONG, LINE_END]).astype(np.int32)  # for ids -2 and -1
        ends_sentence = np.append(lexicon.ends_sentence & (words != LINE_END), [False, False])
        self._ids = Spool(self._folder)
        # Where the full stop is stripped, only a line end can tell the next command of it.
        mark = LINE_END if source.options.strip_punctuation else _SENTENCE_END
        done = 0
        for block in tokens.blocks():
            done += len(block)
            following = np.concatenate((block[1:], tokens.read(done, done + 1), [LINE_END]))
            ends = ends_sentence[block] & (following[: len(block)] != LINE_END)
            ids = np.insert(word_of[block], np.flatnonzero(ends) + 1, mark)
            self._ids.append(ids[ids != _REMOVED])

    def _keep_overlong(self, piece: bytes) -> None:
        self._overlong.append(np.frombuffer(piece.removesuffix(b"\n"), np.uint8))
        if piece.endswith(b"\n"):
            self._overlong_ends.append(len(self._overlong))

    def _count_pairs(self, min_count: int) -> tuple[Keys, Keys]:
        """Exact counts of the adjacent pairs of frequent words. Memory follows their number."""
        is_frequent = np.append(self.words.counts >= min_count, [False] * 3)
        if not self._joins_punctuation:
            found = np.flatnonzero(is_frequent)
            is_frequent[found] = [not is_punctuation(word) for word in self.words.words.at(found)]
        runs: list[tuple[Keys, Keys]] = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]

        def count(start: int) -> tuple[Keys, Keys]:
            ids = self._ids.read(start, start + _IDS_PER_TASK + 1)
            frequent = is_frequent[ids]
            return np.unique(_pair_keys(ids)[frequent[:-1] & frequent[1:]], return_counts=True)

        with stage("Counting pairs", len(self._ids)) as advance:
            for run in in_threads(count, range(0, len(self._ids), _IDS_PER_TASK), self._threads):
                runs.append(run)
                if sum(len(run[0]) for run in runs[1:]) > max(len(runs[0][0]), 1 << 20):
                    runs = [_summed(runs)]
                advance(_IDS_PER_TASK)
        return _summed(runs)

    def join_pairs(self, min_count: int, threshold: float) -> int:
        """One pass. Returns how many words and pairs reached `min_count`."""
        keys, together = self._count_pairs(min_count)
        keys, together = keys[together >= min_count], together[together >= min_count]
        counts = self.words.counts
        frequent = len(keys) + int(np.count_nonzero(counts >= max(min_count, 1)))
        first, second = keys >> 32, keys & 0xFFFFFFFF
        scores = (together - min_count) / counts[first] / counts[second] * counts.sum()
        joined = scores > threshold
        if joined.any():
            halves = self.words.words.at(first[joined]), self.words.words.at(second[joined])
            self._replace(keys[joined], self.words.add(list(map("{}_{}".format, *halves))))
        return frequent

    def _replace(self, keys: Keys, phrase_ids: Ids) -> None:
        result, held = Spool(self._folder), np.zeros(0, np.int32)
        counts = self.words.counts
        for block in self._ids.blocks():
            ids = np.concatenate((held, block))
            pairs = _pair_keys(ids)
            found = np.searchsorted(keys, pairs).clip(max=len(keys) - 1)
            places = _leftmost(keys[found] == pairs)
            np.subtract.at(counts, np.concatenate((ids[places], ids[places + 1])), 1)
            ids[places], ids[places + 1] = phrase_ids[found[places]], _REMOVED
            np.add.at(counts, ids[places], 1)
            # The last word may yet join the first of the next block.
            ids, held = ids[:-1], ids[-1:][ids[-1:] != _REMOVED]
            result.append(ids[ids != _REMOVED])
        result.append(held)
        self._ids = result

    def text(self, *, leading_space: bool = False) -> Iterator[bytes]:
        """The corpus, with a space between tokens; with `leading_space`, before the first too."""
        line_is_open, overlong = False, iter(self._overlong_ends)
        overlong_start = 0
        for block in self._ids.blocks():
            ids = block[block != _SENTENCE_END]
            is_token = np.concatenate(([line_is_open], ids != LINE_END))
            spaced = is_token[1:] & (is_token[:-1] | leading_space)
            line_is_open, done = bool(is_token[-1]), 0
            for place in np.flatnonzero(ids == OVERLONG).tolist():
                yield self.words.spelled(ids[done:place], spaced[done:place])
                yield b" " * bool(spaced[place])
                end = next(overlong)
                for start in range(overlong_start, end, 1 << 20):
                    yield self._overlong.read(start, min(start + (1 << 20), end)).tobytes()
                overlong_start, done = end, place + 1
            yield self.words.spelled(ids[done:], spaced[done:])
