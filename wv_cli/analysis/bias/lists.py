"""The words of the bias lists that every model of a series has, and their vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.resampling import Floats
from wv_cli.analysis.series import above_floor
from wv_cli.io.paths import input_name
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import dense, inverse, is_sparse
from wv_cli.vectors.word_lists import WordList

_MISSING_SHOWN = 50
_OTHER_WORDS = 1000


@dataclass(frozen=True)
class NamedWords:
    """A list that a program holds. It answers as a `WordList` does."""

    name: str
    listed: Sequence[str]

    def words(self, vectors: Model) -> list[str]:
        return list(dict.fromkeys(self.listed))


@dataclass(frozen=True)
class BiasList:
    name: str
    words: list[str]
    rows: list[Floats]  # for each model, the words' unit vectors
    with_others: list[Floats]  # for each model, their cosines with words that no list has


@dataclass(frozen=True)
class _Excerpt:
    """The listed words of one model, so that a long series needs one model in memory at a time."""

    path: str
    places: dict[str, int]  # each usable word as listed, and its place in the next three
    spellings: list[str]
    units: Floats
    with_others: Floats


def _other_rows(usable: NDArray[np.bool_], listed: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return unlisted rows, evenly spread over the words that are no rarer than the listed ones."""
    rows = np.setdiff1d(np.flatnonzero(usable), listed)
    rows = rows[: max(rows.searchsorted(listed.max(initial=0)), _OTHER_WORDS)]
    return rows[:: max(len(rows) // _OTHER_WORDS, 1)]


def _excerpt(
    vectors: Model, path: str, words: Iterable[str], top: int | None, min_count: int | None
) -> _Excerpt:
    usable = above_floor(vectors, path, top, min_count) & (vectors.lengths > 0)
    found = ((word, vectors.lookup.row(word, listed=True)) for word in words)
    rows = {word: row for word, row in found if row is not None and usable[row]}
    chosen = np.array(list(rows.values()), np.intp)
    matrix = vectors.matrix[chosen]
    if is_sparse(matrix):  # columns that are zero for all these words change no distance
        matrix = matrix[:, np.unique(matrix.indices)]
    units = dense(matrix).astype(np.float64)
    units *= inverse(np.linalg.norm(units, axis=1))[:, None]
    places = {word: place for place, word in enumerate(rows)}
    cosines = dense(vectors.unit_rows(chosen) @ vectors.unit_rows(_other_rows(usable, chosen)).T)
    spellings = [vectors.words[row] for row in chosen]
    return _Excerpt(path, places, spellings, units, cosines.astype(np.float64))


def _shared(name: str, listed: list[str], excerpts: Sequence[_Excerpt], floor: bool) -> BiasList:
    first = excerpts[0]
    for excerpt in excerpts:
        if missing := [word for word in listed if word not in excerpt.places]:
            log.warning(
                "%s: left out %d of %d words, missing from %s%s: %s",
                *(name, len(missing), len(listed), input_name(excerpt.path)),
                " or too rare there" if floor else "",
                some_of(missing, _MISSING_SHOWN),
            )
    shared = {  # by the vocabulary's spelling, so that "He" and "he" count once
        first.spellings[first.places[word]]: word
        for word in listed
        if all(word in excerpt.places for excerpt in excerpts)
    }
    if not shared:
        raise DataError(
            f"no word of {name} is in {'every' if excerpts[1:] else 'the'} model; "
            "list words of the vocabulary, one on each line"
        )
    own = [(each, [each.places[word] for word in shared.values()]) for each in excerpts]
    rows = [each.units[places] for each, places in own]
    return BiasList(name, list(shared), rows, [each.with_others[places] for each, places in own])


def shared_lists(
    models: Iterable[tuple[str, Model]],
    files: Sequence[WordList | NamedWords],
    *,
    top: int | None,
    min_count: int | None,
) -> list[BiasList]:
    """Keep the listed words that all the named models share; the rest is reported."""
    listed: dict[str, list[str]] = {}
    excerpts = []
    for path, vectors in models:
        listed = listed or {file.name: file.words(vectors) for file in files}
        wanted = dict.fromkeys(word for words in listed.values() for word in words)
        excerpts.append(_excerpt(vectors, path, wanted, top, min_count))
        del vectors  # before the next is read
    floor = top is not None or min_count is not None
    by_name = {name: _shared(name, words, excerpts, floor) for name, words in listed.items()}
    lists = [by_name[file.name] for file in files]
    for one, other in combinations(lists, 2):
        others = set(other.words)
        if both := [word for word in one.words if word in others]:
            log.warning(
                "%s and %s both list %s, which skews the scores",
                *(one.name, other.name, some_of(both)),
            )
    return lists
