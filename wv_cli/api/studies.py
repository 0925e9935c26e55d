"""`wv_cli.drift` and `wv_cli.bias`: from a program's arguments to the commands' reports."""

import os
from collections import namedtuple
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from functools import cache
from keyword import iskeyword
from typing import Any, Literal, Unpack

from wv_cli.analysis.bias.lists import NamedWords
from wv_cli.analysis.bias.report import BiasOptions, Words, bias_report
from wv_cli.analysis.drift.report import DriftOptions, drift_report
from wv_cli.analysis.report import Report
from wv_cli.analysis.resampling import Resampling
from wv_cli.analysis.series import NamedModel, NamedTexts, Period
from wv_cli.api.arguments import (
    Word,
    count,
    is_missing,
    listed,
    streamed,
    text,
    word_from,
    wrong_kind,
)
from wv_cli.api.interrupts import interruptible
from wv_cli.api.training import Keywords, logging_to_stderr
from wv_cli.api.vectors import Vectors, model_of
from wv_cli.io.paths import STANDARD_STREAM, StrPath, file_of
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.machine import usable_cores
from wv_cli.settings.declarations import checked, declared
from wv_cli.settings.reading import TableOptions
from wv_cli.settings.studies import CONFIDENCE, RESAMPLES, STUDY_SETTINGS
from wv_cli.settings.training import Settings
from wv_cli.text.phrase_file import with_phrases

GivenPeriod = Vectors | StrPath | Iterable[str | None]
GivenPeriods = Iterable[GivenPeriod] | Mapping[Any, GivenPeriod] | Vectors | StrPath
GivenWords = StrPath | Iterable[Word]


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    """The options decide the columns, so each set of them gets a type when it is first needed."""
    fields = [f"{name}_" if iskeyword(name) else name for name in columns]

    class Row(namedtuple("Row", fields)):  # type: ignore[misc]
        __slots__ = ()

        def __reduce__(self) -> tuple[Any, ...]:
            return _row, (columns, tuple(self))

    return Row


def _row(columns: tuple[str, ...], cells: tuple[Any, ...]) -> Any:
    return _row_type(columns)(*cells)


def _rows_of(report: Callable[[], Report], progress: bool) -> list[Any]:
    with logging_to_stderr() if progress else nullcontext():
        columns, rows = interruptible(report)
    return [_row(columns, cells) for cells in rows]


def _path(given: StrPath, otherwise: str) -> str:
    path = os.fspath(given)
    if path != STANDARD_STREAM and not os.path.exists(file_of(path)):
        raise DataError(
            f"cannot read {path[:200]}: no such file or folder; check the path or, {otherwise}"
        )
    return path


def _period(name: str, given: Any, train: bool) -> Period:
    if isinstance(given, Vectors):
        if train:
            raise OptionError("`train` needs the text of each period, not its vectors")
        return NamedModel(name, model_of(given))
    if isinstance(given, str | os.PathLike):
        return _path(given, "if this is a text, give a list of texts for each period")
    if not train:
        raise wrong_kind(given, "Vectors or a path for each period, or texts with train=True")
    texts = streamed(given, "a path or a list of texts for each period")
    return NamedTexts(name, (None if is_missing(each) else text(each) for each in texts))


def _periods(given: Any, train: bool) -> list[Period]:
    """A path is its own name. Other periods are named by their keys, or by their places."""
    if isinstance(given, str | os.PathLike | Vectors):
        given = [given]
    if not isinstance(given, Mapping):
        places = enumerate(streamed(given, "a list of periods, or a dict of them by name"), 1)
        given = {f"period {place}": each for place, each in places}
    if not given:
        raise OptionError("there are no periods; give vectors, paths or lists of texts")
    return [_period(str(name), each, train) for name, each in given.items()]


def _optional_count(value: int | None, name: str) -> int | None:
    return None if value is None else count(value, name)


def _settings(function: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := sorted(settings.keys() - {*STUDY_SETTINGS, *declared(TableOptions)}):
        raise TypeError(f"{function}() has no option {unknown[0]!r}; they are named as the flags")
    return with_phrases(checked(Settings, settings))


def _study_options(
    given: dict[str, Any], replicates: int | None, cut_at: Any, plot: StrPath | None
) -> dict[str, Any]:
    if replicates is not None and count(replicates, "replicates") < 2:
        raise OptionError("replicates must be at least 2, not 1")
    is_one = isinstance(cut_at, str) or not isinstance(cut_at, Iterable | None)
    return {
        "by_file": given.pop("by_file", None),
        "given": given,
        "min_count": given.get("min_count"),
        "replicates": replicates,
        "cut_at": [str(cut) for cut in ([cut_at] if is_one else () if cut_at is None else cut_at)],
        "plot": None if plot is None else os.fspath(plot),
    }


def drift(
    periods: GivenPeriods,
    *,
    word: Word | None = None,
    method: Literal["procrustes", "overlap"] | None = None,
    k: int | None = None,
    all: bool = False,
    steps: bool = False,
    top: int | None = None,
    neighbours: int | None = None,
    train: bool = False,
    replicates: int | None = None,
    fdr: float | None = None,
    examples: int | None = None,
    period: str | None = None,
    cut_at: object = None,
    plot: StrPath | None = None,
    title: str | None = None,
    font: str | None = None,
    progress: bool = False,
    **settings: Unpack[Keywords],
) -> list[Any]:
    """Return the rows of `wv drift` as named tuples: the words whose use changed most.

    A period is `Vectors`, a path or, with `train=True`, a list of texts. Give a list of periods in
    order, or a dict of them by name. Options are named as the flags, with underscores.
    """
    if method not in (None, "procrustes", "overlap"):
        raise OptionError(f"there is no method '{method}'; choose procrustes or overlap")
    given = _settings("drift", settings)
    threads = (given.get if train else given.pop)("threads", usable_cores())
    options = DriftOptions(
        **_study_options(given, replicates, cut_at, plot),
        word=None if word is None else word_from(word),
        method=method,
        k=_optional_count(k, "k"),
        every=all,
        steps=steps,
        top=_optional_count(top, "top"),
        neighbours=_optional_count(neighbours, "neighbours"),
        train=train,
        fdr=fdr,
        examples=_optional_count(examples, "examples"),
        period=period,
        title=title,
        font=font,
        threads=threads,
    )
    return _rows_of(lambda: drift_report(_periods(periods, train), options), progress)


def _words(name: str, given: Any) -> Words:
    if isinstance(given, str | os.PathLike):
        return _path(given, f"if this is a word, give a list of words for {name}")
    words = listed(given, f"a list of words, or the path of one, for {name}")
    if not words:
        raise DataError(f"{name} is empty; give some words")
    return NamedWords(name, list(map(word_from, words)))


def bias(
    periods: GivenPeriods,
    group_a: GivenWords,
    group_b: GivenWords,
    words: GivenWords,
    words_b: GivenWords | None = None,
    *,
    summary: bool = False,
    top: int | None = None,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    train: bool = False,
    replicates: int | None = None,
    period: str | None = None,
    cut_at: object = None,
    plot: StrPath | None = None,
    title: str | None = None,
    font: str | None = None,
    progress: bool = False,
    **settings: Unpack[Keywords],
) -> list[Any]:
    """Return the rows of `wv bias` as named tuples: how words lean between two groups.

    Periods are given as to `drift`, and one will do. Groups and words are lists of words, or the
    paths of such lists. `words_b` runs WEAT. Options are named as the flags, with underscores.
    """
    given = _settings("bias", settings)
    named = {"group_a": group_a, "group_b": group_b, "words": words}
    named |= {} if words_b is None else {"words_b": words_b}
    lists = [_words(name, each) for name, each in named.items()]
    options = BiasOptions(
        **_study_options(given, replicates, cut_at, plot),
        resampling=Resampling(count(resamples, "resamples"), confidence, given.get("seed", 1)),
        tables=TableOptions.among(given),
        summary=summary,
        top=_optional_count(top, "top"),
        train=train,
        period=period,
        title=title,
        font=font,
    )
    return _rows_of(lambda: bias_report(_periods(periods, train), lists, options), progress)
