"""`wv_cli.train`, for Python programs."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any, Unpack

import numpy as np

from wv_cli.base.declarations import checked
from wv_cli.base.errors import OptionError
from wv_cli.base.inputs import StrPath, expand_paths
from wv_cli.base.progress import log
from wv_cli.corpus.sources.source import Source, source_of
from wv_cli.corpus.sources.token_lists import TokenLists
from wv_cli.models import MODELS
from wv_cli.models.settings import Settings
from wv_cli.training.keywords import Keywords
from wv_cli.training.parallel.mpi import join_ranks
from wv_cli.training.run import Run
from wv_cli.vectors.arguments import wrong_kind
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.vectors import Vectors, as_vectors


def _source(corpus: Any, settings: Settings) -> Source:
    items: Iterator[Any] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    first: Any = next(items, [])
    everything: Iterator[Any] = chain([first], items)
    if isinstance(first, str | os.PathLike):
        return source_of(expand_paths(everything, without=settings.checkpoint), settings)
    if settings.pairs or settings.mpi:
        raise OptionError("`pairs` and `mpi` read files; give their paths")
    return TokenLists(everything, settings)


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    handler, level, propagates = logging.StreamHandler(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # or a program's own handlers would show each line again
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagates


def train(
    corpus: StrPath | Iterable[StrPath] | Iterable[Iterable[str | int]],
    *,
    on_epoch: Callable[[int, float, Vectors], object] | None = None,
    progress: bool = False,
    **settings: Unpack[Keywords],
) -> Vectors:
    """Train vectors on a path, several paths, or an iterable of token lists, which is read once.

    Settings are named as the flags of `wv train`, with underscores: `min_count=1`.
    After each epoch, `on_epoch` gets its number (from 1), its mean loss and a copy of the vectors;
    returning False stops training. `progress` prints a line for each epoch to stderr.
    Bad data or settings raise ValueError.
    """
    if not (on_epoch is None or callable(on_epoch)):
        raise wrong_kind(on_epoch, "a function of (epoch, loss, vectors) for on_epoch")
    if not isinstance(init := settings.get("init"), str | os.PathLike | Vectors | None):
        raise wrong_kind(init, "a path or Vectors for init")

    def goes_on(epoch: int, loss: float, so_far: Embedding) -> bool:
        assert on_epoch is not None
        answer = on_epoch(epoch, loss, as_vectors(so_far))
        return answer is not False and answer is not np.False_

    with (
        _logging_to_stderr() if progress else nullcontext(),
        join_ranks(mpi=bool(settings.get("mpi"))) as ranks,
    ):
        run = Run(checked(Settings, settings), ranks)
        if on_epoch and "epochs" not in MODELS[run.settings.model].options:
            raise OptionError(f"`model` {run.settings.model} has no epochs for `on_epoch`")
        data = run.read(_source(corpus, run.settings))
        return as_vectors(run.train(data, on_epoch=goes_on if on_epoch else None))
