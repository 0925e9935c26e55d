"""The loop over epochs: progress, the check for divergence, and when to save."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from wv_cli.base.errors import DataError
from wv_cli.base.progress import log, stage
from wv_cli.base.threads import in_threads
from wv_cli.text.sampling import stream_key
from wv_cli.training.checkpoint import Checkpoints, Position
from wv_cli.training.learner import Chunk, Learner, Tally
from wv_cli.training.schedule import Scheduler, chunk_count, part
from wv_cli.training.settings import Settings
from wv_cli.training.tables import Tables, row_blocks

_LARGEST_WEIGHT = 1e3  # trained vectors stay near 1; diverging ones grow exponentially
_MEASURED_TO_JUDGE = 20


def _diverged(settings: Settings) -> DataError:
    suggestion = min(settings.alpha / 2, Settings.alpha)
    return DataError(
        f"training diverged at --alpha {settings.alpha:g}, so no vectors were written; "
        f"try a lower rate, such as --alpha {suggestion:g}"
    )


def _check_loss(tally: Tally, learner: Learner, settings: Settings) -> None:
    # Written so that NaN fails too.
    if not tally.loss <= learner.diverged_loss * max(tally.measured, _MEASURED_TO_JUDGE):
        raise _diverged(settings)


def _check_weights(tables: Tables, settings: Settings) -> None:
    for name in tables.keys() & {"w", "c", "nodes"}:
        if not all(np.abs(block).max() < _LARGEST_WEIGHT for block in row_blocks(tables[name])):
            raise _diverged(settings)


def _held_out_text(
    learner: Learner, tables: Tables, settings: Settings, give_up: Callable[[], bool]
) -> str:
    """The loss at a rate of 0. One key serves every epoch, so all meet the same negatives."""
    count, key = chunk_count(learner), stream_key(settings.seed, "held out")
    indices = takewhile(lambda _: not give_up(), range(count))
    chunks = (Chunk(*part(0, learner.examples, i, count), key, 0.0, 0.0) for i in indices)
    tally = sum(in_threads(partial(learner.learn, tables), chunks, settings.threads), Tally())
    return f", held-out loss {_loss_text(tally)}" if tally.read == learner.examples else ""


def _loss_text(tally: Tally) -> str:
    return "none (no pairs)" if tally.mean_loss is None else f"{tally.mean_loss:.6f}"


def run_epochs(
    learner: Learner,
    scheduler: Scheduler,
    tables: Tables,
    settings: Settings,
    checkpoints: Checkpoints,
    held_out: Learner | None,
) -> None:
    """Train from where `checkpoints` stands to the end."""
    at = checkpoints.resumed_at
    total = settings.epochs * scheduler.examples
    done = at.epoch * scheduler.examples + at.tally.read
    saw_pairs = done > 0
    learner.learn(tables, Chunk(0, 0, 0, 0.0, 0.0))  # compiles here, where Ctrl-C is heard
    with stage("Training", total, learner.unit, done) as advance, checkpoints.deferring_signals():
        while at.epoch < settings.epochs:
            began, read_before = time.perf_counter(), at.tally.read
            while at.step < scheduler.steps:
                for tally in scheduler.run(at.epoch, at.step, checkpoints.is_due):
                    _check_loss(tally, learner, settings)
                    at = replace(at, step=at.step + 1, tally=at.tally + tally)
                    advance(tally.read, at.tally.mean_loss)
                if at.step < scheduler.steps:
                    _check_weights(tables, settings)
                    checkpoints.save(at)
            speed = (at.tally.read - read_before) / (time.perf_counter() - began)
            more = (
                _held_out_text(held_out, tables, settings, checkpoints.is_urgent)
                if held_out
                else ""
            )
            log.info(
                f"epoch {at.epoch + 1}/{settings.epochs}: loss {_loss_text(at.tally)}{more}, "
                f"{at.tally.read:,} {learner.unit}, {speed:,.0f} {learner.unit}/s"
            )
            saw_pairs |= at.tally.measured > 0
            at = Position(at.epoch + 1)
            if settings.checkpoint is not None or at.epoch == settings.epochs:
                _check_weights(tables, settings)
                checkpoints.save(at)
    if not saw_pairs:
        log.warning("subsampling left no pairs, so nothing was learned; try --sample 0")
