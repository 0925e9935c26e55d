"""The epochs of one call of `train`. gensim's own loop around them checks, logs and calls back."""

import math
import time
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gensim.models.word2vec import logger

from wv_cli.dropin.gensim.tables import Tables
from wv_cli.dropin.gensim.texts import Encoded, Sentences, Text, encode, file_of, read, watch

_ROWS_COPIED_AT_NO_COST = 2000


class Tally(NamedTuple):
    """What gensim expects from an epoch."""

    kept_words: int
    words: int
    jobs: int


class Run:
    """It reads the corpus and the model again only when either may have changed."""

    def __init__(self, model: Any, corpus: Sentences, scanned: Text | None, calls_back: bool):
        """`scanned` is what `build_vocab` has just read, perhaps of this corpus."""
        self._model, self._corpus, self._calls_back = model, corpus, calls_back
        self._is_unchanged = watch(corpus, may_change=calls_back)
        self._scanned = scanned if scanned and scanned.is_of(corpus) else None
        self._text: Encoded | None = None
        self._tables: Tables | None = None

    def _read(self) -> list[Sequence[Hashable]] | None:
        """Bring the text up to date, or else return the sentences of one that is too short.

        To copy a model takes longer than gensim needs for fewer words than it has rows.
        """
        corpus, indices = self._corpus, self._model.wv.key_to_index
        is_unchanged, scanned, self._scanned = self._is_unchanged(), self._scanned, None
        if is_unchanged and self._text and len(self._text.indices) == len(self._model.wv):
            return None
        self.close()
        self._text = None
        if is_unchanged and scanned:
            self._text = encode(scanned, indices)
            return None
        if not is_unchanged:
            self._is_unchanged = watch(corpus, may_change=self._calls_back)
        first: list[Sequence[Hashable]] = []
        rest, missing = iter(corpus), len(indices) - _ROWS_COPIED_AT_NO_COST
        while missing > 0:
            if (sentence := next(rest, rest)) is rest:
                return first
            first.append(list(sentence))
            missing -= len(first[-1])
        self._text = read(corpus if file_of(corpus) else chain(first, rest), indices)
        return None

    def epoch(
        self, number: int, total_examples: int | None, total_words: int | None, from_file: bool
    ) -> Tally | list[Sequence[Hashable]]:
        """Train an epoch, or return its sentences if gensim would train them sooner."""
        model, began = self._model, time.perf_counter() - 1e-5
        if (sentences := self._read()) is not None:
            return sentences
        assert self._text is not None
        totals, kept = self._text.totals, 0
        jobs = min(math.ceil(totals.words / max(model.batch_words, 1)), totals.sentences)
        if not totals.sentences and not model.train_count:
            logger.warning(
                "train() called with an empty iterator (if not intended, be sure to provide a "
                "corpus that offers restartable iteration = an iterable)."
            )
        if len(self._text.spool):
            share = totals.sentences / total_examples if total_examples else None
            share = share or totals.words / (total_words or totals.words)
            # gensim lowers the rate after each job, so a text of one job has it all at the first.
            first, last = (model._get_next_alpha(at, number) for at in (0, share * (1 - 1 / jobs)))
            self._tables = tables = self._tables or Tables(model, self._text)
            loss, kept = tables.train_epoch(first, last, _seed(model)), tables.kept_words
            if model.compute_loss:
                model.running_training_loss += loss
        if self._calls_back or number + 1 == model.epochs:
            self.close()
        seconds = time.perf_counter() - began
        model.total_train_time += seconds
        counts = totals.sentences, total_examples, totals.words, total_words, kept
        model._log_epoch_end(number, *counts, seconds, from_file)
        return Tally(kept, totals.words, jobs)

    def close(self) -> None:
        """Give the model what has been learned."""
        tables, self._tables = self._tables, None
        if tables:
            tables.write_back()


def _seed(model: Any) -> int:
    """The model's own generator is saved with it, so each epoch of its life has other choices."""
    return int.from_bytes(model.random.bytes(7))
