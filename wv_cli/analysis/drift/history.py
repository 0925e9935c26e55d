"""One word across a series of models: its neighbours in each, and its path."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wv_cli.analysis.alignment import rotations
from wv_cli.analysis.plots.pictures import Picture
from wv_cli.analysis.plots.projection import project
from wv_cli.analysis.series import above_floor
from wv_cli.io.paths import input_name
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.search.index import Answer
from wv_cli.search.neighbours import answers
from wv_cli.search.queries import Query, units
from wv_cli.search.typed_words import name_of, term_of
from wv_cli.vectors.model import Model, Term


@dataclass(frozen=True)
class WordInPeriod:
    period: str
    model: Model
    name: str  # the word as this model spells it
    term: Term
    neighbours: Answer

    @property
    def nearest(self) -> list[tuple[str, float]]:
        return self.neighbours.named(self.model.words)


def _word_in(
    period: str, model: Model, word: str, k: int, top: int | None, min_count: int | None
) -> WordInPeriod:
    """Return the word's `k` nearest neighbours among the words above the floor."""
    among = np.flatnonzero(above_floor(model, period, top, min_count))
    try:
        term = term_of(model, word)
    except DataError as error:
        raise type(error)(f"{input_name(period)}: {error}") from error
    if not len(among):
        raise DataError(f"no word of {input_name(period)} is that frequent; lower `min_count`")
    [nearest] = answers(model, [Query((term,))], k, among=among)
    return WordInPeriod(period, model, name_of(model, word), term, nearest)


def history_of(
    word: str, models: Iterable[tuple[str, Model]], k: int, top: int | None, min_count: int | None
) -> list[WordInPeriod]:
    """Return the word's neighbours in each model that has it; the others are logged as errors."""
    history, errors = [], []
    for period, model in models:
        try:
            history.append(_word_in(period, model, word, k, top, min_count))
        except DataError as error:
            errors.append(error)
    for each in errors if history else errors[:-1]:
        log.error("%s", each)
    if not history:
        raise errors[-1]
    return history


def draw_path(periods: Sequence[WordInPeriod], names: Sequence[str], picture: Picture) -> None:
    """The word's aligned vectors, joined by arrows, among its neighbours of every period."""
    from wv_cli.analysis.plots.word_map import WordMap, draw_word_map

    path, landmarks = [], {}
    for period, name, turn in zip(
        periods, names, rotations([period.model for period in periods]), strict=True
    ):
        rows = period.neighbours.rows.tolist()
        own, *others = units(period.model, [period.term, *rows]) @ turn
        path.append((f"{period.name} ({name})", name, own))
        for row, vector in zip(rows, others, strict=True):
            word = period.model.words[row]
            landmarks[word] = (word, name, vector)  # where it stood when last a neighbour
    words, groups, vectors = zip(*path, *landmarks.values(), strict=True)
    steps = range(len(path))
    word_map = WordMap(words, groups, bold=steps, arrows=list(pairwise(steps)))
    with picture.figure() as figure:
        draw_word_map(figure, project(np.array(vectors)), word_map)
