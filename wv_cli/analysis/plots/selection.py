"""Choosing the words of a plot, their groups, and what is drawn with them."""

from collections.abc import Iterable, Mapping

from wv_cli.analysis.plots.pictures import Picture
from wv_cli.analysis.plots.projection import project
from wv_cli.io.decoding import read_lines
from wv_cli.io.paths import input_name
from wv_cli.io.table import Columns, Table
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import reported
from wv_cli.search.neighbours import answers
from wv_cli.search.queries import Query, stacked, units
from wv_cli.search.typed_words import encode, name_of, term_of
from wv_cli.settings.reading import SPACES, TableOptions
from wv_cli.vectors.model import Model, Term
from wv_cli.vectors.word_lists import find_entry, report_missing

_FIX = "put a word and its group on each line, separated by a tab, a comma or a semicolon"


_COLUMNS = Columns(
    lambda cells: sum(map(bool, cells)) > 1,
    usual=("words?|term|token", "groups?|category|class|cluster|label"),
)
_MOST_WORDS = 2000


def read_groups(path: str, options: TableOptions) -> dict[str, str]:
    """Each word's group, in the file's order."""
    groups: dict[str, str] = {}
    table = Table(read_lines(path, options.encoding), input_name(path), _COLUMNS, options)
    for row in table:
        cells = row.cells
        if table.delimiter == SPACES and len(table.headings) < 3:  # a group's name may hold some
            cells = [cells[0], " ".join(cells[1:])]
        if len(filled := list(filter(None, cells))) != 2:
            raise table.error(
                row,
                f"'{' '.join(filled)[:60]}' is not one word and one group; {_FIX}, "
                "or choose the two with `columns`",
            )
        word, group = filled
        if groups.setdefault(word, group) != group:
            raise table.error(
                row,
                f"'{word}' is in the groups '{groups[word]}' and '{group}'; "
                "give each word one group, with the word first on its line",
            )
    if not groups:
        raise DataError(f"{table.name} holds no groups; {_FIX}")
    return groups


def _check_count(words: int) -> None:
    if words > _MOST_WORDS:
        raise DataError(f"a plot holds at most {_MOST_WORDS:,} words, not {words:,}; name fewer")


class Selection:
    """Words to plot, in the order asked for. One that cannot be had is reported and skipped."""

    def __init__(self, vectors: Model) -> None:
        self._vectors = vectors
        self._terms: dict[str, Term] = {}
        self._groups: dict[str, str] = {}
        self._bold: list[str] = []
        self._arrows: list[tuple[str, str]] = []

    def add_rows(self, rows: Iterable[int]) -> None:
        self._terms |= {self._vectors.words[row]: row for row in map(int, rows)}

    def add_words(self, words: Iterable[str]) -> None:
        distinct = dict.fromkeys(words)
        _check_count(len(distinct))  # before any slow search for close spellings
        for word in distinct:
            self._add_word(word)

    def _add_word(self, word: str) -> str | None:
        with reported():
            self._terms[name := name_of(self._vectors, word)] = encode(self._vectors, word)
            return name
        return None

    def add_near(self, word: str, k: int) -> None:
        term, name = term_of(self._vectors, word), name_of(self._vectors, word)
        [nearest] = answers(self._vectors, [Query((term,))], k)
        terms = {name: term} | {self._vectors.words[row]: row for row in nearest.rows.tolist()}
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
        return self._vectors.lookup.row(word) is not None

    def add_listed(
        self, words: Iterable[tuple[str, str]], source: str, *, plot: bool = True
    ) -> dict[str, str]:
        """Of each entry of a file, as written and tidied, that has a vector: its name."""
        names, missing = {}, []
        for written, word in words:
            row = find_entry(self._vectors, written, word)
            if row is None and self._vectors.term(word) is None:
                missing.append(word)
                continue
            names[word] = word if row is None else self._vectors.words[row]
            if plot:
                self._terms[names[word]] = encode(self._vectors, names[word])
                _check_count(len(self._terms))
        report_missing(source, missing, len(names))
        return names

    def colour(self, groups: Mapping[str, str], source: str, *, add: bool) -> None:
        """Give words their groups, in place of any from `add_near`; with `add`, plot them too."""
        names = self.add_listed(zip(groups, groups, strict=True), source, plot=add)
        self._groups = {name: groups[word] for word, name in names.items()}

    def draw(self, picture: Picture, *, normalize: bool) -> None:
        from wv_cli.analysis.plots.word_map import WordMap, draw_word_map

        if not self._terms:
            raise DataError("none of the words can be plotted; name words of the vocabulary")
        _check_count(len(names := list(self._terms)))
        word_map = WordMap(
            words=names,
            groups=[self._groups.get(name) for name in names],
            bold=list(map(names.index, self._bold)),
            arrows=[(names.index(tail), names.index(head)) for tail, head in self._arrows],
            parallelograms=True,
        )
        matrix = (units if normalize else stacked)(self._vectors, list(self._terms.values()))
        with picture.figure() as figure:
            draw_word_map(figure, project(matrix), word_map)
