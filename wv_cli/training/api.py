"""`wv_cli.train`, for Python programs."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from wv_cli.base.declarations import checked
from wv_cli.base.errors import OptionError
from wv_cli.base.inputs import StrPath, expand_paths
from wv_cli.corpus.sources.source import Source, source_of
from wv_cli.corpus.sources.token_lists import TokenLists
from wv_cli.models.settings import Settings
from wv_cli.training.parallel.mpi import join_ranks
from wv_cli.training.run import Run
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


def train(
    corpus: StrPath | Iterable[StrPath] | Iterable[Iterable[str]], **settings: Any
) -> Vectors:
    """Train vectors on a path, several paths, or an iterable of token lists, which is read once.

    Settings are named as the flags of `wv train`, with underscores: `min_count=1`.
    Bad data or settings raise ValueError.
    """
    with join_ranks(mpi=bool(settings.get("mpi"))) as ranks:
        run = Run(checked(Settings, settings), ranks)
        return as_vectors(run.train(run.read(_source(corpus, run.settings))))
