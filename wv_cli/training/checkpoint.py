"""Checkpoints: model files that also say where their run stands."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.formats.reading import read_vectors
from wv_cli.formats.writing import save
from wv_cli.io.opening import is_archive_file
from wv_cli.io.paths import StrPath
from wv_cli.models.learner import LossStats, Tables
from wv_cli.runtime.errors import DataError, Stopped, stop_signals
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import brief
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.resolve import recorded
from wv_cli.settings.training import Settings
from wv_cli.training.parallel.schedule import Pause
from wv_cli.vectors.model import Model

CORPUS = "the corpus or its vocabulary"  # in a run's identity
_MOST_RECUT = 0.1  # of its words
_SECONDS_OF_PATIENCE = 0.6


@dataclass(frozen=True)
class Position:
    """Every random choice follows from the seed and the position, so this is the whole state."""

    epoch: int = 0
    step: int = 0
    stats: LossStats = field(default_factory=LossStats)  # of this epoch so far
    steps: int | None = None  # in an epoch, so that it is cut at the same places again


def _as_stored(at: Position) -> dict[str, Any]:
    return {"epoch": at.epoch, "step": at.step, "tally": asdict(at.stats), "steps": at.steps}


def _position(run: Mapping[str, Any]) -> Position:
    at = run["position"]
    found = Position(at["epoch"], at["step"], LossStats(**at["tally"]), at.get("steps"))
    counts = found.epoch, found.step, found.stats.read, found.stats.measured
    if not (
        all(type(count) is int and 0 <= count < 2**62 for count in counts)
        and (found.steps is None or (type(found.steps) is int and found.steps > found.step))
        and 0 <= found.stats.loss < math.inf
        and (found.step > 0) == (found.stats.read > 0)
    ):
        raise ValueError("position")
    return found


def _unfinished(path: Any) -> Model | None:
    if not os.path.exists(path):
        return None
    try:
        if is_archive_file(path):
            raise DataError(f"{path} is an archive")
        model = read_vectors(path)[0]
    except DataError as error:
        raise DataError(f"`checkpoint`: {error}; remove the file or name another") from error
    if not model.run:
        raise DataError(f"{path} holds vectors, not a checkpoint; name another `checkpoint` file")
    try:
        if type(model.run["finished"]) is not bool or not model.run["identity"].keys():
            raise ValueError("run")
        _position(model.run)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged(path) from error
    return None if model.run["finished"] else model


def damaged(path: Any) -> DataError:
    return DataError(
        f"the checkpoint {path} is damaged: its record of the run does not add up; remove it to "
        "start afresh, or keep its vectors by naming it as `init`"
    )


class UnfinishedRun:
    """What the checkpoint holds, if its run is unfinished. The file is read once, when needed."""

    def __init__(self, path: StrPath | None, *, resume: bool) -> None:
        self._path, self._resume = path, resume

    @cached_property
    def _found(self) -> Model | None:
        found = None if self._path is None else _unfinished(self._path)
        if found and self._resume and found.run.get("starts_again"):
            log.info(f"resuming {self._path} from its start, as an earlier release wrote it")
            return None
        return found

    def settings(self) -> dict[str, Any] | None:
        """Return the settings of the run that will be continued, if there is one."""
        if self._resume and os.path.isfile(self._path or "") and self._found:
            return dict(self._found.settings)
        return None

    def fitted(self) -> str:
        """Return the names of the settings that were fitted to that run's corpus."""
        return str(self._found.provenance.get("fitted", "")) if self._resume and self._found else ""

    def check(self, settings: Settings) -> None:
        """Refuse, before the corpus is read, to replace the run or resume it otherwise."""
        if self._found is None:
            return
        if not self._resume:
            raise DataError(
                f"{self._path} holds an unfinished run; add `resume` to continue it, or remove "
                "the file to start afresh"
            )
        before, now = self._found.settings, recorded(settings)
        changes = [
            f"`{name}` was {brief(name, before.get(name))} and is now {brief(name, now.get(name))}"
            for name in sorted({*before, *now})
            if (before.get(name) or None) != (now.get(name) or None)
            and not (name == "vectors" and settings.pairs)  # which follow the contexts
        ]
        if changes:
            raise _refusal(settings, "; ".join(changes))

    def vocabulary(self) -> Vocabulary | None:
        """Return the run's vocabulary, if today's reading of the text might choose another."""
        if not (self._resume and self._found and self._found.run.get("keeps_vocabulary")):
            return None
        assert self._found.w_counts is not None
        return Vocabulary(self._found.w_words, np.array(self._found.w_counts))

    def take(self) -> Model | None:
        """Return the model to continue from, and let it go, as its file will be replaced."""
        found, self._found = self._found if self._resume else None, None
        return found


def _refusal(settings: Settings, reason: str) -> DataError:
    return DataError(
        f"cannot resume {settings.checkpoint}: {reason}; "
        "run it as before, or remove the checkpoint to start afresh"
    )


class Checkpoints:
    """Saves and restores one run. Without --checkpoint it does nothing."""

    def __init__(
        self,
        settings: Settings,
        model: Callable[[], Model],
        identify: Callable[[], dict[str, Any]],
        corpus_crc32: str,
        ranks: Ranks,
    ) -> None:
        """`identify` names what a resumed run must match."""
        self._settings, self._model = settings, model
        self._ranks, self._corpus_crc32 = ranks, corpus_crc32
        self._path = settings.checkpoint
        self._identity = identify() if self._path is not None else {}
        self._saved_at = time.monotonic()
        self._signal: int | None = None
        self._signalled_at = 0.0
        self._marks: dict[str, bool] = {}
        self.resumed_at = Position()
        self.provenance: Mapping[str, Any] = {}  # of the run that is continued

    def restore(self, saved: Model | None, tables: Tables) -> None:
        if self._path is None:
            return
        if saved is not None:
            self._restore_from(saved, tables)
        if any(other != self.resumed_at for other in self._ranks.gather(self.resumed_at)):
            raise DataError(f"{self._path} differs between ranks; keep it on a shared file system")

    def _is_recut(self, saved: Model) -> bool:
        """Return whether the text is that of the checkpoint, only cut or shuffled otherwise."""
        if not saved.run.get("keeps_vocabulary"):
            return False
        before, now = (
            sum(rank[0] for rank in i[CORPUS]) for i in (saved.run["identity"], self._identity)
        )
        if saved.run.get("is_reordered") and self._settings.shuffle:
            return bool(now == before)
        if "corpus_crc32" in saved.provenance:
            return bool(saved.provenance["corpus_crc32"] == self._corpus_crc32)
        return bool(abs(now - before) <= _MOST_RECUT * before)

    def _restore_from(self, saved: Model, tables: Tables) -> None:
        for name, value in self._identity.items():
            if saved.run["identity"].get(name) != value and not (
                name == CORPUS and self._is_recut(saved)
            ):
                raise _refusal(self._settings, f"{name} is not the same")
        self.resumed_at = at = _position(saved.run)
        # Its later checkpoints go by the same vocabulary, which a fresh reading might not choose.
        self._marks = {name: True for name in ["keeps_vocabulary"] if saved.run.get(name)}
        self.provenance, stored = saved.provenance, saved.tables
        if "own" in stored:
            stored["w"] = stored.pop("own")
            stored |= {"ngrams": saved.subwords.rows} if saved.subwords else {}
        fits = {name: table.shape for name, table in stored.items()} == {
            name: table.shape for name, table in tables.items()
        }
        if not fits or (at.epoch, at.step) > (self._settings.epochs, 0):
            raise damaged(self._path)
        for name, table in tables.items():
            table[:] = stored[name]
        log.info(f"resuming {self._path} with {at.epoch} epochs and {at.step} steps done")

    def is_due(self) -> Pause:
        now = time.monotonic()
        if self._signal is not None:
            return Pause.NOW if now - self._signalled_at > _SECONDS_OF_PATIENCE else Pause.SOON
        overdue = now - self._saved_at >= 60 * self._settings.checkpoint_every
        return Pause.SOON if self._path is not None and overdue else Pause.NO

    def is_urgent(self) -> bool:
        return self.is_due() == Pause.NOW

    def save(self, at: Position, *, finished: bool = False) -> None:
        """Write the checkpoint, then obey any signal that was waiting for it."""
        if self._path is None:
            return
        if self._ranks.leads:
            run = {"finished": finished, "position": _as_stored(at), "identity": self._identity}
            run |= self._marks
            save(
                replace(self._model(), run=run, settings=recorded(self._settings)),
                self._path,
                "model",
            )
        self._saved_at = time.monotonic()
        for received in filter(None, self._ranks.gather(self._signal)):
            log.info(f"stopped; {self._path} holds the work so far, and `resume` continues it")
            raise Stopped(received)

    def finish(self) -> None:
        """Call this only when the result is stored: until then, --resume can still deliver it."""
        self.save(Position(self._settings.epochs), finished=True)

    @contextmanager
    def deferring_signals(self) -> Iterator[None]:
        """Let signals wait for a checkpoint."""
        if self._path is None or threading.current_thread() is not threading.main_thread():
            yield
            return

        def note(number: int, _: object) -> None:
            if self._signal is None:
                self._signal, self._signalled_at = number, time.monotonic()

        before = {number: signal.signal(number, note) for number in stop_signals()}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        if self._signal is not None:  # it came just after the last checkpoint
            raise Stopped(self._signal)
