"""A bilingual dictionary: a word and one of its translations on each line."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.delimited import Cells, Columns, Row, Table, TableOptions
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import StrPath, input_name, read_lines
from wv_cli.base.progress import log
from wv_cli.base.words import some_of
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.matrices import lengths
from wv_cli.vectors.word_lists import find_listed

Pairs = Sequence[tuple[str, str]]

_FIRST_HEADINGS = {"source", "src", "from", "word", "term", "word1"}
_SECOND_HEADINGS = {"target", "tgt", "trg", "to", "translation", "word2"}
_LAYOUT = "put a word and its translation on each line, or choose the two with `columns`"


def _is_pair(cells: Cells) -> bool:
    return len(cells) == 2 and all(cells)


def _headed(cells: Cells) -> list[int]:
    """The places of the word and its translation, if these cells head both."""
    first, second = (
        [place for place, cell in enumerate(cells) if cell.lower() in headings]
        for headings in (_FIRST_HEADINGS, _SECOND_HEADINGS)
    )
    return [first[0], second[0]] if first and second else []


_COLUMNS = Columns(_is_pair, lambda cells, _: bool(_headed(cells)), mixed="\t")


def _usable_row(vectors: Embedding, word: str) -> int | None:
    row = find_listed(vectors, word)
    return row if row is not None and lengths(vectors)[row] else None


def _rows(pairs: Pairs, source: Embedding, target: Embedding) -> dict[int, tuple[int, int]]:
    """By the place of each pair whose words both have a vector."""
    found = {}
    for place, (word, translation) in enumerate(pairs):
        first, second = _usable_row(source, word), _usable_row(target, translation)
        if first is not None and second is not None:
            found[place] = first, second
    return found


class Dictionary:
    def __init__(self, path: StrPath, options: TableOptions) -> None:
        self._name = input_name(path)
        lines = read_lines(path, options.encoding)
        table = Table(lines, self._name, _COLUMNS, options)
        rows = list(table)
        if (places := _headed(table.headings)) and not options.columns:
            rows = [Row(n, [cells[at] for at in places if at < len(cells)]) for n, cells in rows]
        self._pairs = [(cells[0], cells[1]) for _, cells in rows if _is_pair(cells)]
        if not rows:
            raise DataError(f"{self._name} holds no pairs of words; {_LAYOUT}")
        if others := [row for row in rows if not _is_pair(row.cells)]:
            shown = f"'{' '.join(others[0].cells)[:60]}'"
            if len(others) > len(self._pairs):
                raise table.error(others[0], f"{shown} is not two words; {_LAYOUT}")
            log.warning(
                f"{self._name}: skipped {len(others):,} lines that are not two words; the first "
                f"is line {others[0].number}: {shown}"
            )

    def rows(self, source: Embedding, target: Embedding) -> NDArray[np.intp]:
        """(2, pairs): the distinct pairs' rows in the source, and in the target."""
        name, pairs = self._name, self._pairs
        found = _rows(pairs, source, target)
        missing = [" ".join(pair) for place, pair in enumerate(pairs) if place not in found]
        if len(missing) > len(found):
            backwards = len(_rows([(b, a) for a, b in pairs], source, target))
            if backwards > 2 * len(found):
                raise DataError(
                    f"{name} seems to translate the other way: the models have {len(found):,} of "
                    f"its pairs, and {backwards:,} in reverse; swap them with `columns` 2,1"
                )
        if not found:
            raise DataError(
                f"the models have no pair of {name} ({some_of(missing, 3)}); the first word of "
                "each must be in the vectors, and the second in the model of `align_to`"
            )
        if missing:
            log.warning(
                f"{name}: {len(missing):,} of {len(pairs):,} pairs have a word without a vector: "
                f"{some_of(missing, 3)}"
            )
        return np.array(list(dict.fromkeys(found.values())), np.intp).T
