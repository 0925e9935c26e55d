"""Joining collocations, by the score of word2phrase:

score(a, b) = (count(a b) - min_count) N / (count(a) count(b))
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import require_words
from wv_cli.io.spool import Spool, spooled
from wv_cli.kernels.tokens import LINE_END, OVERLONG, SENTENCE_END
from wv_cli.runtime.progress import stage
from wv_cli.runtime.workers import in_threads
from wv_cli.text.forms import is_punctuation
from wv_cli.text.joins import Keys, Phrases, pair_keys
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import Ids, by_id

_IDS_PER_TASK = 1 << 18


def _summed(runs: list[tuple[Keys, Keys]]) -> tuple[Keys, Keys]:
    keys, counts = map(np.concatenate, zip(*runs, strict=True))
    order = np.argsort(keys, kind="stable")  # merges the sorted runs
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[firsts]], np.add.reduceat(counts[order], firsts)


class PhraseCorpus:
    """A corpus on disk, with its lines and overlong tokens, whose pairs can be joined."""

    def __init__(self, source: Source, *, joins_punctuation: bool = False) -> None:
        options, self._joins_punctuation = source.options, joins_punctuation
        self._folder, self._threads = options.temp_dir, options.threads
        self._overlong = Spool(self._folder, np.uint8)
        self._overlong_ends: list[int] = []
        scanned = scan(source, keep_overlong=self._keep_overlong)
        self.words = scanned.lexicon.words
        if not self._overlong_ends:
            require_words(self.words)
        self._tokenizer, self._joins = source.tokenizer, list(options.joins or ())
        # Where no full stop is left, only a line end can tell the next command of it.
        self._shows_breaks = options.strip_punctuation or options.token_pattern or options.field
        self._ids = spooled(map(scanned.lexicon.word_ids, scanned.token_ids()), self._folder)

    @property
    def tokenizer(self) -> Tokenizer:
        """Return the text options, with the joins so far."""
        return replace(self._tokenizer, joins=self._joins)

    @property
    def has_spaced_words(self) -> bool:
        words = self.words.words
        return bool((words.spellings[: words.starts[-1]] == ord(" ")).any())

    def _keep_overlong(self, piece: bytes) -> None:
        self._overlong.append(np.frombuffer(piece.removesuffix(b"\n"), np.uint8))
        if piece.endswith(b"\n"):
            self._overlong_ends.append(len(self._overlong))

    def _count_pairs(self, min_count: int) -> tuple[Keys, Keys]:
        """Return exact counts of the adjacent pairs of frequent words.

        Memory follows their number.
        """
        is_frequent = by_id(self.words.counts >= min_count, False)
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
        """Make one pass of joins. Returns how many words and pairs reached `min_count`."""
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
        joined = Phrases(self._joins[-1:]).joined(self.words, self._ids.blocks())
        self._ids = spooled(joined, self._folder)
        return frequent

    def _with_line_ends(self, start: int) -> Ids:
        """Give each sentence that ends inside a line its own line, or let it go on."""
        ids = np.append(self._ids.read(start, start + _IDS_PER_TASK + 1), np.int32(LINE_END))
        ids, following = ids[:-1][:_IDS_PER_TASK], ids[1:][:_IDS_PER_TASK]
        if self._shows_breaks:
            is_last = (following == LINE_END) | (following == SENTENCE_END)
            ids = np.where((ids == SENTENCE_END) & ~is_last, LINE_END, ids)
        shown: Ids = ids[ids != SENTENCE_END]
        return shown

    def text(self, *, leading_space: bool = False) -> Iterator[bytes]:
        """Yield the corpus with spaces between tokens; `leading_space` puts one first too."""
        line_is_open, overlong = False, iter(self._overlong_ends)
        overlong_start = 0
        for start in range(0, len(self._ids), _IDS_PER_TASK):
            ids = self._with_line_ends(start)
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
