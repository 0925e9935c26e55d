"""Joining collocations, by the score of word2phrase:

score(a, b) = (count(a b) - min_count) N / (count(a) count(b))
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wv_cli.base.progress import stage
from wv_cli.base.spool import Spool
from wv_cli.base.threads import in_threads
from wv_cli.base.words import WordForm, is_punctuation
from wv_cli.corpus.joining import Keys, joined, pair_keys, word_ids
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import require_words
from wv_cli.kernels.tokens import LINE_END, OVERLONG

_SENTENCE_END = -3  # separates a pair like LINE_END, but is not written
_IDS_PER_TASK = 1 << 18


def _summed(runs: list[tuple[Keys, Keys]]) -> tuple[Keys, Keys]:
    keys, counts = map(np.concatenate, zip(*runs, strict=True))
    order = np.argsort(keys, kind="stable")  # merges the sorted runs
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[firsts]], np.add.reduceat(counts[order], firsts)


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
        options = source.options
        self._form, self._joins = options.form, list(options.joins or ())
        # Where no full stop is left, only a line end can tell the next command of it.
        is_unmarked = options.strip_punctuation or options.token_pattern or source.sentence_mark
        mark = LINE_END if is_unmarked else _SENTENCE_END
        self._ids = (
            word_ids(tokens, lexicon, mark, nothing=LINE_END)  # there, `</s>` is a line end
            if source.original_tokens
            else word_ids(tokens, lexicon, mark)
        )

    @property
    def form(self) -> WordForm:
        """The text options, with the joins so far."""
        return replace(self._form, joins=self._joins)

    @property
    def has_spaced_words(self) -> bool:
        words = self.words.words
        return bool((words.spellings[: words.starts[-1]] == ord(" ")).any())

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
            keys = pair_keys(ids[:-1], ids[1:])
            return np.unique(keys[frequent[:-1] & frequent[1:]], return_counts=True)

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
        first, second = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        scores = (together - min_count) / counts[first] / counts[second] * counts.sum()
        best = np.flatnonzero(scores > threshold)
        best = best[np.argsort(-scores[best], kind="stable")]
        halves = self.words.words.at(first[best]), self.words.words.at(second[best])
        self._joins.append(list(zip(*halves, strict=True)))
        self._ids = joined(self._ids, self.words, first[best], second[best])
        return frequent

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
