"""`wv_cli.train`, for Python programs."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any, Unpack

import numpy as np

from wv_cli.api.arguments import is_missing, streamed, text, tokens, wrong_kind
from wv_cli.api.interrupts import interruptible
from wv_cli.api.keywords import ReadingKeywords
from wv_cli.api.vectors import Vectors, as_vectors, model_of
from wv_cli.corpus.sources.source import Source, source_of
from wv_cli.corpus.sources.strings import Strings
from wv_cli.corpus.sources.token_lists import TokenLists
from wv_cli.io.paths import STANDARD_STREAM, StrPath, expand_paths, file_of
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.declarations import checked
from wv_cli.settings.models import MODELS
from wv_cli.settings.training import Settings
from wv_cli.text.phrase_file import with_phrases
from wv_cli.training.parallel.mpi import join_ranks
from wv_cli.training.run import Run
from wv_cli.vectors.model import Model


class Keywords(ReadingKeywords, total=False):
    """For editors and type checkers; a test holds them to `Settings`. None is the default."""

    model: str | None
    preset: str | None
    size: int | None
    window: int | None
    epochs: int | None
    seed: int | None
    min_count: int | None
    max_vocab: int | None
    vocab: StrPath | None
    sample: float | None
    fixed_window: bool | None
    negative: int | None
    ns_exponent: float | None
    hs: bool | None
    alpha: float | None
    min_alpha: float | None
    weight_decay: float | None
    as_original: bool | None
    tied: bool | None
    vectors: str | None
    cbow_gradient: str | None
    label: str | None
    by_file: bool | None
    folder_labels: bool | None
    word_ngrams: int | None
    subwords: bool | None
    min_n: int | None
    max_n: int | None
    buckets: int | None
    distance: str | None
    memory: int | str | None
    x_max: float | None
    smoothing: float | None
    shift: float | None
    power: float | None
    checkpoint: StrPath | None
    checkpoint_every: float | None
    resume: bool | None
    init: StrPath | Vectors | None
    keep_rows: bool | None
    freeze: bool | None
    validate: StrPath | None
    deterministic: bool | None
    mpi: bool | None


def _files(paths: Iterable[Any], settings: Settings) -> Source:
    paths = list(paths)
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise wrong_kind(path, "only paths, or only lists of tokens")
        if isinstance(path, str) and path != STANDARD_STREAM and not os.path.exists(file_of(path)):
            raise DataError(
                f"cannot read {path[:200]}: no such file or folder; check the path or, if this is "
                "the text itself, give it as train(texts=[...])"
            )
    return source_of(expand_paths(paths, without=settings.checkpoint), settings)


def _refuse_paths(texts: Any) -> None:
    """Among other texts, one that happens to name a file is still a text."""
    given = texts if isinstance(texts, list | tuple) else [texts]
    if given and all(isinstance(one, str | os.PathLike) and os.path.exists(one) for one in given):
        raise DataError(
            f"`texts` takes the text itself, not a path such as {os.fspath(given[0])}; "
            "to read files, give them as the corpus: train(PATH)"
        )


def _source(corpus: Any, texts: Any, settings: Settings) -> Source:
    if texts is None:
        corpus = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
        items = streamed(corpus, "paths, or lists of tokens")
        first: Any = next(items, [])
        items = chain([first], items)
        if isinstance(first, str | os.PathLike):
            return _files(items, settings)
        wanted = "a list of tokens for each sentence (or strings as texts=)"
        source: Source = TokenLists((tokens(each, wanted) for each in items), settings)
    else:
        _refuse_paths(texts)
        items = streamed([texts] if isinstance(texts, str) else texts, "strings for texts")
        source = Strings.of((None if is_missing(each) else text(each) for each in items), settings)
    for name in ("pairs", "mpi", "field", "delimiter"):
        if getattr(settings, name):
            raise OptionError(f"`{name}` is for reading files; give their paths")
    return source


@contextmanager
def logging_to_stderr() -> Iterator[None]:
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
    corpus: StrPath | Iterable[StrPath] | Iterable[Iterable[str | int]] | None = None,
    *,
    texts: Iterable[str | None] | None = None,
    on_epoch: Callable[[int, float, Vectors], object] | None = None,
    progress: bool = False,
    **settings: Unpack[Keywords],
) -> Vectors:
    """Train vectors on a path, several paths, or an iterable of token lists, which is read once.

    Or give `texts`: raw strings, one for each document, which the text options cut into words.
    Missing values, as in a column of pandas, are left out with a warning.
    Settings are named as the flags of `wv train`, with underscores: `min_count=1`.
    After each epoch, `on_epoch` gets its number (from 1), its mean loss and a copy of the vectors;
    returning False stops training. `progress` prints a line for each epoch to stderr.
    Bad data or settings raise ValueError. Ctrl-C ends the run, after any `checkpoint` is saved.
    """
    if (corpus is None) == (texts is None):
        raise TypeError("give either a corpus (paths, or lists of tokens) or texts= (raw strings)")
    if not (on_epoch is None or callable(on_epoch)):
        raise wrong_kind(on_epoch, "a function of (epoch, loss, vectors) for on_epoch")
    if not isinstance(init := settings.get("init"), str | os.PathLike | Vectors | None):
        raise wrong_kind(init, "a path or Vectors for init")

    def goes_on(epoch: int, loss: float, so_far: Model) -> bool:
        assert on_epoch is not None
        answer = on_epoch(epoch, loss, as_vectors(so_far))
        return answer is not False and answer is not np.False_

    def trained(ranks: Ranks) -> Model:
        given = with_phrases(checked(Settings, settings))
        run = Run(given | {"init": model_of(init)} if isinstance(init, Vectors) else given, ranks)
        if on_epoch and "epochs" not in MODELS[run.settings.model].options:
            raise OptionError(f"`model` {run.settings.model} has no epochs for `on_epoch`")
        data = run.read(_source(corpus, texts, run.settings))
        return run.train(data, on_epoch=goes_on if on_epoch else None)

    with (
        logging_to_stderr() if progress else nullcontext(),
        join_ranks(mpi=bool(settings.get("mpi"))) as ranks,
    ):
        return as_vectors(interruptible(lambda: trained(ranks)))
