"""Choosing the words of a plot, and what is drawn with them."""

from collections.abc import Iterable, Mapping

from wv_cli.analysis.plots.pictures import Picture
from wv_cli.analysis.plots.projection import project
from wv_cli.base.errors import DataError
from wv_cli.base.progress import log, reported
from wv_cli.base.words import some_of
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.encoder import term_of
from wv_cli.vectors.lookup import find, require_row
from wv_cli.vectors.matrices import unit_rows
from wv_cli.vectors.search.answers import answers
from wv_cli.vectors.search.queries import Query
from wv_cli.vectors.word_lists import find_listed

_MOST_WORDS = 2000


def _check_count(words: int) -> None:
    if words > _MOST_WORDS:
        raise DataError(f"a plot holds at most {_MOST_WORDS:,} words, not {words:,}; name fewer")


class Selection:
    """Rows to plot, in the order asked for. A word that cannot be had is reported and skipped."""

    def __init__(self, vectors: Embedding) -> None:
        self._vectors = vectors
        self._rows: dict[int, None] = {}
        self._groups: dict[int, str] = {}
        self._bold: list[int] = []
        self._arrows: list[tuple[int, int]] = []

    def add_rows(self, rows: Iterable[int]) -> None:
        self._rows |= dict.fromkeys(map(int, rows))

    def add_words(self, words: Iterable[str]) -> None:
        distinct = dict.fromkeys(words)
        _check_count(len(distinct))  # before any slow search for close spellings
        for word in distinct:
            self._add_word(word)

    def _add_word(self, word: str) -> int | None:
        with reported():
            self._rows[row := require_row(self._vectors, word)] = None
            return row
        return None

    def add_near(self, word: str, k: int) -> None:
        row, term = require_row(self._vectors, word), term_of(self._vectors, word)
        [nearest] = answers(self._vectors, [Query((term,))], k)
        rows = [row, *(other for other, _ in nearest)]
        self._rows |= dict.fromkeys(rows)
        self._bold.append(row)
        name = f"near {self._vectors.words[row]}"
        self._groups = dict.fromkeys(rows, name) | self._groups | {row: name}

    def add_arrow(self, arrow: str) -> None:
        """`arrow` is FROM:TO. Words may hold colons, so each is tried as the divider."""
        splits = [(arrow[:at], arrow[at + 1 :]) for at, mark in enumerate(arrow) if mark == ":"]
        ends = max(splits, key=lambda pair: sum(self._knows(word) for word in pair))
        tail, head = (self._add_word(w if self._knows(w) else w.strip()) for w in ends)
        if tail is not None and head is not None:
            self._arrows.append((tail, head))

    def _knows(self, word: str) -> bool:
        return find(self._vectors, word) is not None

    def colour(self, groups: Mapping[str, str], source: str, *, add: bool) -> None:
        """Give words their groups, in place of any from `add_near`; with `add`, plot them too."""
        rows = {word: find_listed(self._vectors, word) for word in groups}
        missing = [word for word, row in rows.items() if row is None]
        if len(missing) == len(rows):
            raise DataError(
                f"no word of {source} is in the vocabulary ({some_of(missing)}); "
                "put the word first on each line, and then its group"
            )
        if missing:
            log.warning(
                "%s: %d of %d words are not in the vocabulary: %s",
                *(source, len(missing), len(rows), some_of(missing)),
            )
        self._groups = {row: groups[word] for word, row in rows.items() if row is not None}
        if add:
            self.add_rows(self._groups)

    def draw(self, picture: Picture, *, normalize: bool) -> None:
        from wv_cli.analysis.plots.word_map import WordMap, draw_word_map

        if not self._rows:
            raise DataError("none of the words can be plotted; name words of the vocabulary")
        _check_count(len(rows := list(self._rows)))
        place = {row: index for index, row in enumerate(rows)}
        word_map = WordMap(
            words=[self._vectors.words[row] for row in rows],
            groups=[self._groups.get(row) for row in rows],
            bold=[place[row] for row in self._bold],
            arrows=[(place[tail], place[head]) for tail, head in self._arrows],
            parallelograms=True,
        )
        matrix = unit_rows(self._vectors, rows) if normalize else self._vectors.matrix[rows]
        with picture.figure() as figure:
            draw_word_map(figure, project(matrix), word_map)
