"""The loop over epochs: progress, the check for divergence, and when to save."""

import math
import time
import weakref
import zlib
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.io.decoding import word_bytes
from wv_cli.models.learner import Chunk, Learner, LossStats, Tables, new_tables, row_blocks
from wv_cli.runtime.errors import DataError, Diverged, NoPairs
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.settings.training import Settings
from wv_cli.training.checkpoint import CORPUS, Checkpoints, Position, damaged
from wv_cli.training.parallel.hogwild import Hogwild
from wv_cli.training.parallel.replicas import Replicas
from wv_cli.training.parallel.schedule import Scheduler, chunk_count, part
from wv_cli.training.warm_start import EarlierModel
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Floats

_LARGEST_WEIGHT = 1e3  # trained vectors stay near 1; diverging ones grow exponentially
_LEAST_OF_THE_START = 0.01  # weights start at up to 1 / size
_MEASURED_TO_JUDGE = 20
_LOGGED_EPOCHS = 5


def _diverged(settings: Settings) -> DataError:
    suggestion = min(settings.alpha / 2, Settings.alpha)
    return Diverged(
        f"training diverged at `alpha` {settings.alpha:g}, so no vectors were written; "
        f"try a lower rate, such as `alpha` {suggestion:g}"
    )


def _check_loss(stats: LossStats, learner: Learner, settings: Settings) -> None:
    # Written so that NaN fails too.
    if not stats.loss <= learner.diverged_loss * max(stats.measured, _MEASURED_TO_JUDGE):
        raise _diverged(settings)


def _check_weights(tables: Tables, learner: Learner, settings: Settings) -> None:
    def is_sound(block: Floats) -> bool:
        return bool(np.abs(block).max() < _LARGEST_WEIGHT)

    names = (name for name, shape in learner.shapes.items() if shape.holds_vectors)
    blocks = [block for name in names for block in row_blocks(tables[name])]
    if not all(in_threads(is_sound, blocks, min(settings.threads, len(blocks)))):
        raise _diverged(settings)


def _check_not_decayed_away(tables: Tables, settings: Settings) -> None:
    least = _LEAST_OF_THE_START / settings.size
    if settings.weight_decay and all(np.abs(b).max() < least for b in row_blocks(tables["w"])):
        raise DataError(
            f"`weight_decay` {settings.weight_decay:g} shrank the vectors to nothing, so none "
            "were written; lower it, or leave it out"
        )


def _held_out_loss(
    learner: Learner, tables: Tables, settings: Settings, give_up: Callable[[], bool]
) -> LossStats | None:
    """The loss at a rate of 0. One key serves every epoch, so all meet the same negatives."""
    count, key = chunk_count(learner), stream_key(settings.seed, "held out")
    indices = takewhile(lambda _: not give_up(), range(count))
    chunks = (Chunk(*part(0, learner.examples, i, count), key, 0.0, 0.0) for i in indices)
    stats = sum(in_threads(partial(learner.learn, tables), chunks, settings.threads), LossStats())
    return stats if stats.read == learner.examples else None


def _loss_text(stats: LossStats) -> str:
    return "none (no pairs)" if stats.mean_loss is None else f"{stats.mean_loss:.6f}"


def _is_logged(epoch: int, epochs: int) -> bool:
    """The first and the last epoch are logged, and a few between. Epochs count from 0."""
    return any(epoch == n * (epochs - 1) // (_LOGGED_EPOCHS - 1) for n in range(_LOGGED_EPOCHS))


def _checksum(data: Data) -> list[int]:
    words, checksum = chain(data.vocabulary.words, data.contexts.words), None
    while batch := list(islice(words, 10_000)):
        text = word_bytes("\n".join(batch))
        checksum = zlib.crc32(text) if checksum is None else zlib.crc32(b"\n" + text, checksum)
    return [
        len(data),
        data.spool.checksum(),
        zlib.crc32(data.vocabulary.counts.tobytes(), checksum or 0),
    ]


class Epochs:
    """A learner's tables, its scheduler and its checkpoints."""

    def __init__(
        self,
        learner: Learner,
        data: Data,
        settings: Settings,
        ranks: Ranks,
        earlier: EarlierModel | None,
        resumed: Model | None,
        provenance: Mapping[str, Any],
        is_watched: bool = False,
    ) -> None:
        """A run `is_watched` if it will be given a `goes_on`."""
        self.learner, self._data, self._settings = learner, data, settings
        self._provenance = provenance
        local_replicas = settings.threads if settings.deterministic else 1
        replicas = local_replicas * ranks.size
        self.tables = tables = new_tables(learner.shapes, copies=local_replicas + (replicas > 1))
        learner.initialise(tables)
        absent = None if settings.vocab is None else data.absent
        self._untrained = np.flatnonzero(() if absent is None else absent)
        if earlier is not None:
            self._untrained = earlier.lacking(data.vocabulary.words, self._untrained)
            earlier.copy_into(tables, learner, data, freeze=settings.freeze)

        def identify() -> dict[str, Any]:  # checkpoints hold these names
            return {
                "the number of --mpi ranks or --deterministic --threads": replicas,
                CORPUS: ranks.gather(_checksum(data)),
                "--epochs": settings.epochs,
                "the --init model": earlier and earlier.checksum(),
            }

        # Weakly, or the tables and the spool would outlive the run until a garbage collection.
        to_save = partial(Epochs.model, weakref.proxy(self), to_resume=True)
        self.checkpoints = Checkpoints(
            settings, to_save, identify, provenance["corpus_crc32"], ranks
        )
        self.checkpoints.restore(resumed, tables)
        at, examples = self.checkpoints.resumed_at, sum(ranks.gather(learner.examples))
        # By name, then by epoch from 0.
        self._losses: dict[str, dict[int, float | None]] = {
            name: dict(enumerate(self.checkpoints.provenance.get(name, ())))
            for name in ("losses", "held_out_losses")
        }
        if (steps := at.steps) and max(steps, at.stats.read / 2) > examples:
            raise damaged(settings.checkpoint)
        self._scheduler: Scheduler = (
            Replicas(learner, tables, settings, ranks, steps)
            if replicas > 1
            else Hogwild(learner, tables, settings, steps, is_watched)
        )

    def model(self, *, to_resume: bool = False) -> Model:
        """Return a model whose arrays are views of the tables that are being trained."""
        extra, words = dict(self.tables), self._data.vocabulary
        w, c = extra.pop("w"), extra.pop("c", None)
        if subwords := self.learner.subwords(self.tables):
            del extra["ngrams"]
            if to_resume:  # composing rounds, so it cannot be undone to the bit
                extra["own"] = w
            w = subwords.composed(words.words, w)
        elif len(w) > len(words):  # a classifier's buckets follow its words
            extra["own"], w = w, w[: len(words)]
        if not to_resume:  # their random start would pass for an answer
            w[self._untrained] = 0
            if c is not None and self._settings.vectors != "w" and not self._data.context_words:
                c[self._untrained] = 0
        losses = {
            name: [by_epoch.get(epoch) for epoch in range(max(by_epoch) + 1)]
            for name, by_epoch in self._losses.items()
            if by_epoch
        }
        return Model(
            words.words,
            w,
            words.counts,
            w if self._settings.tied else c,
            self._data.context_words,
            extra=extra,
            subwords=subwords,
            provenance={**self._provenance, **losses},
        )

    def run(
        self, held_out: Learner | None, goes_on: Callable[[int, float], bool] | None = None
    ) -> bool:
        """Train from where the checkpoint stands. Returns whether that reached the end.

        After each epoch, `goes_on` gets its number and its loss, and may end the run.
        """
        learner, scheduler, tables = self.learner, self._scheduler, self.tables
        settings, checkpoints = self._settings, self.checkpoints
        at = replace(checkpoints.resumed_at, steps=scheduler.steps)
        total = settings.epochs * scheduler.examples
        done = at.epoch * scheduler.examples + at.stats.read
        saw_pairs = done > 0
        # Epochs are fitted to be many only where each is over in a moment.
        log_all = held_out or "epochs" not in self._provenance.get("fitted", "").split(", ")
        learner.learn(tables, Chunk(0, 0, 0, 0.0, 0.0))  # compiles here, where Ctrl-C is heard
        with (
            stage("Training", total, learner.unit, done) as advance,
            checkpoints.deferring_signals(),
            learner.training(),
            closing(scheduler),
        ):
            while at.epoch < settings.epochs:
                began, read_before = time.perf_counter(), at.stats.read
                while at.step < scheduler.steps:
                    for stats in scheduler.run(at.epoch, at.step, checkpoints.is_due):
                        _check_loss(stats, learner, settings)
                        at = replace(at, step=at.step + 1, stats=at.stats + stats)
                        advance(stats.read, at.stats.mean_loss)
                    if at.step < scheduler.steps:
                        _check_weights(tables, learner, settings)
                        checkpoints.save(at)
                speed = (at.stats.read - read_before) / (time.perf_counter() - began)
                self._losses["losses"][at.epoch] = loss = at.stats.mean_loss
                more = ""
                if held_out and (
                    held := _held_out_loss(held_out, tables, settings, checkpoints.is_urgent)
                ):
                    self._losses["held_out_losses"][at.epoch] = held.mean_loss
                    more = f", held-out loss {_loss_text(held)}"
                if log_all or _is_logged(at.epoch, settings.epochs):
                    log.info(
                        f"epoch {at.epoch + 1}/{settings.epochs}: loss {_loss_text(at.stats)}"
                        f"{more}, {at.stats.read:,} {learner.unit}, {speed:,.0f} {learner.unit}/s"
                    )
                saw_pairs |= at.stats.measured > 0
                at = Position(at.epoch + 1, steps=at.steps)
                if settings.checkpoint is not None or at.epoch == settings.epochs or goes_on:
                    _check_weights(tables, learner, settings)
                    checkpoints.save(at)
                if goes_on and not goes_on(at.epoch, math.nan if loss is None else loss):
                    break
        if not saw_pairs:
            raise NoPairs("subsampling left no pairs, so nothing was learned; try `sample` 0")
        _check_not_decayed_away(tables, settings)
        return at.epoch == settings.epochs
