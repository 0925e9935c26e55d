"""`wv_cli.train`, for Python programs."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from wv_cli.base.sources import StrPath, expand_sources
from wv_cli.training.job import Job
from wv_cli.training.reading import Input, TokenLists
from wv_cli.training.team import join_team
from wv_cli.vectors.vectors import Vectors


def _as_input(corpus: Any) -> Input:
    items: Iterator[Any] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    first: Any = next(items, [])
    everything: Iterator[Any] = chain([first], items)
    if isinstance(first, str | os.PathLike):
        return expand_sources(everything)
    return TokenLists(everything)


def train(
    corpus: StrPath | Iterable[StrPath] | Iterable[Iterable[str]], **settings: Any
) -> Vectors:
    """Train vectors on a path, several paths, or an iterable of token lists, which is read once.

    Settings are named as the flags of `wv train`, with underscores: `min_count=1`.
    Bad data or settings raise ValueError.
    """
    with join_team(mpi=bool(settings.get("mpi"))) as team:
        return Job.from_options(settings, team).run(_as_input(corpus), team)
