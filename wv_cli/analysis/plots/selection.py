"""Choosing the words of a plot, their groups, and what is drawn with them."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from wv_cli.analysis.plots.pictures import Picture
from wv_cli.analysis.plots.projection import project
from wv_cli.analysis.series import above_floor
from wv_cli.io.columns import Columns
from wv_cli.io.decoding import read_lines
from wv_cli.io.paths import input_name
from wv_cli.io.table import Table
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import reported
from wv_cli.search.neighbours import answers
from wv_cli.search.queries import Query, stacked, units
from wv_cli.search.typed_words import encode, name_of, term_of
from wv_cli.settings.reading import SPACES, TableOptions
from wv_cli.vectors.model import Model, Term
from wv_cli.vectors.word_lists import WORD_HEADINGS, find_entry, report_missing

_FIX = "put a word and its group on each line, separated by a tab, a comma or a semicolon"
_COLUMNS = Columns(
    headers=[
        (word, group)
        for word in WORD_HEADINGS
        for group in ("group", "category", "class", "cluster", "label")
    ]
)
_MOST_IN_PICTURE, _MOST_IN_PAGE = 2000, 50_000


def read_groups(path: str, options: TableOptions) -> dict[str, str]:
    """Return each word's group, in the file's order."""
    groups: dict[str, str] = {}
    table = Table(read_lines(path, options.encoding), input_name(path), _COLUMNS, options)
    for row in table:
        cells = row.cells
        if table.delimiter == SPACES and not table.chooses_columns:  # a group's name may hold some
            cells = [cells[0], " ".join(cells[1:])]
        if len(filled := list(filter(None, cells))) != 2:
            raise table.error(
                row,
                f"'{' '.join(filled)[:60]}' is not one word and one group; {_FIX}, "
                "or choose the two with `columns`",
            )
        word, group = filled[0], unicodedata.normalize("NFC", filled[1])
        if groups.setdefault(word, group) != group:
            raise table.error(
                row,
                f"'{word}' is in the groups '{groups[word]}' and '{group}'; "
                "give each word one group, with the word first on its line",
            )
    if not groups:
        raise DataError(f"{table.name} holds no groups; {_FIX}")
    return groups


class Selection:
    """Words to plot, in the order asked for. One that cannot be had is reported and skipped.

    A page can show several models. A word is then taken from the first that has it.
    """

    def __init__(self, models: Sequence[Model], picture: Picture) -> None:
        self.models, self._picture = models, picture
        self._terms: dict[str, Term] = {}
        self._groups: dict[str, str] = {}
        self._bold: list[str] = []
        self._arrows: list[tuple[str, str]] = []

    def _check_count(self, words: int) -> None:
        if self._picture.format == "html" and words > _MOST_IN_PAGE:
            raise DataError(
                f"a page holds at most {_MOST_IN_PAGE:,} words, not {words:,}; "
                "lower `top`, or name fewer"
            )
        if self._picture.format != "html" and words > _MOST_IN_PICTURE:
            raise DataError(
                f"a picture holds at most {_MOST_IN_PICTURE:,} words, not {words:,}; name fewer, "
                "or write a page with -o map.html"
            )

    def _holder(self, word: str) -> Model:
        with_word = (model for model in self.models if model.lookup.row(word) is not None)
        return next(with_word, self.models[0])

    def add_frequent(self, top: int, paths: Sequence[str]) -> None:
        """Add the `top` words, by the best rank that each has in any model."""
        self._check_count(min(top, max(map(len, self.models))))
        ranked = []
        for model, path in zip(self.models, paths, strict=True):
            rows = np.flatnonzero(above_floor(model, path, top, None))
            if model.counts is not None and model.counts.all():
                rows = rows[np.argsort(-model.counts[rows], kind="stable")]
            ranked += [(rank, model.words[row], row) for rank, row in enumerate(rows.tolist())]
        frequent: dict[str, int] = {}
        for _, word, row in sorted(ranked, key=lambda each: each[0]):
            if len(frequent) < top:
                frequent.setdefault(word, row)
        self._terms |= frequent

    def add_words(self, words: Iterable[str]) -> None:
        distinct = dict.fromkeys(words)
        self._check_count(len(distinct))  # before any slow search for close spellings
        for word in distinct:
            self._add_word(word)

    def _add_word(self, word: str) -> str | None:
        vectors = self._holder(word)
        with reported():
            self._terms[name := name_of(vectors, word)] = encode(vectors, word)
            return name
        return None

    def add_near(self, word: str, k: int) -> None:
        vectors = self._holder(word)
        term, name = term_of(vectors, word), name_of(vectors, word)
        terms = {name: term}
        for model in self.models:
            if (own := term if model is vectors else model.lookup.row(word)) is not None:
                [nearest] = answers(model, [Query((own,))], k)
                terms |= {model.words[row]: row for row in nearest.rows.tolist()}
        self._terms |= terms
        self._bold.append(name)
        self._groups = dict.fromkeys(terms, f"near {name}") | self._groups | {name: f"near {name}"}

    def add_arrow(self, arrow: str) -> None:
        """`arrow` is FROM:TO. Words may hold colons, so each is tried as the divider."""
        splits = [(arrow[:at], arrow[at + 1 :]) for at, mark in enumerate(arrow) if mark == ":"]
        ends = max(splits, key=lambda pair: sum(self._knows(word) for word in pair))
        tail, head = (self._add_word(w if self._knows(w) else w.strip()) for w in ends)
        if tail is not None and head is not None:
            self._arrows.append((tail, head))

    def _knows(self, word: str) -> bool:
        return self._holder(word).lookup.row(word) is not None

    def add_listed(
        self, words: Iterable[tuple[str, str]], source: str, *, plot: bool = True
    ) -> dict[str, str]:
        """Add a file's entries that have a vector, as written or tidied, and return their names."""
        names, missing = {}, []
        for written, word in words:
            with_word = (
                each for each in self.models if find_entry(each, written, word) is not None
            )
            vectors = next(with_word, self.models[0])
            row = find_entry(vectors, written, word)
            if row is None and vectors.term(word) is None:
                missing.append(word)
                continue
            names[word] = word if row is None else vectors.words[row]
            if plot:
                self._terms[names[word]] = encode(vectors, names[word])
                self._check_count(len(self._terms))
        report_missing(source, missing, len(names))
        return names

    def colour(self, groups: Mapping[str, str], source: str, *, add: bool) -> None:
        """Give words their groups, in place of any from `add_near`; with `add`, plot them too."""
        names = self.add_listed(zip(groups, groups, strict=True), source, plot=add)
        self._groups = {name: groups[word] for word, name in names.items()}

    def check(self) -> None:
        if not self._terms:
            raise DataError("none of the words can be plotted; name words of the vocabulary")
        self._check_count(len(self._terms))

    @property
    def words(self) -> list[str]:
        return list(self._terms)

    @property
    def groups(self) -> list[str | None]:
        return [self._groups.get(word) for word in self._terms]

    @property
    def bold(self) -> list[int]:
        return list(map(self.words.index, self._bold))

    @property
    def arrows(self) -> list[tuple[int, int]]:
        words = self.words
        return [(words.index(tail), words.index(head)) for tail, head in self._arrows]

    def terms_in(self, model: Model) -> dict[int, Term]:
        """Return the vectors that a model has, by their places in `words`, in its rows' order.

        Where `King` and `king` are one row there, the word that is spelled as the row gets it.
        """
        places: dict[int, int] = {}
        composed: dict[int, Term] = {}
        for place, (word, term) in enumerate(self._terms.items()):
            found = model.lookup.row(word) if isinstance(term, int) else model.term(word)
            if isinstance(found, int):
                if found not in places or model.words[found] == word:
                    places[found] = place
            elif found is not None:
                composed[place] = found
        return {places[row]: row for row in sorted(places)} | composed

    def draw(self, *, normalize: bool) -> None:
        from wv_cli.analysis.plots.word_map import WordMap, draw_word_map

        word_map = WordMap(self.words, self.groups, self.bold, self.arrows, parallelograms=True)
        matrix = (units if normalize else stacked)(self.models[0], list(self._terms.values()))
        with self._picture.figure() as figure:
            draw_word_map(figure, project(matrix), word_map)
