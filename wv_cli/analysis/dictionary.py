"""A bilingual dictionary: a word and one of its translations on each line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.columns import Columns
from wv_cli.io.decoding import read_lines
from wv_cli.io.dialect import Cells
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.table import Table
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model

Pairs = Sequence[tuple[str, str]]

_LAYOUT = "put a word and its translation on each line, or choose the two with `columns`"


def _is_pair(cells: Cells) -> bool:
    return len(cells) == 2 and all(cells)


_COLUMNS = Columns(
    headers=[("source", "target"), ("src", "tgt"), ("word", "translation"), ("word1", "word2")],
    most=2,
)


def _usable_row(vectors: Model, word: str) -> int | None:
    row = vectors.lookup.row(word, listed=True)
    return row if row is not None and vectors.lengths[row] else None


def _rows(pairs: Pairs, source: Model, target: Model) -> dict[int, tuple[int, int]]:
    """Return the rows of each pair whose words both have a vector, by the pair's place."""
    found = {}
    for place, (word, translation) in enumerate(pairs):
        first, second = _usable_row(source, word), _usable_row(target, translation)
        if first is not None and second is not None:
            found[place] = first, second
    return found


def _read_pairs(path: StrPath, options: TableOptions) -> Pairs:
    name = input_name(path)
    table = Table(read_lines(path, options.encoding), name, _COLUMNS, options)
    rows = list(table)
    pairs = [(cells[0], cells[1]) for _, cells in rows if _is_pair(cells)]
    if not rows:
        raise DataError(f"{name} holds no pairs of words; {_LAYOUT}")
    if others := [row for row in rows if not _is_pair(row.cells)]:
        shown = f"'{' '.join(others[0].cells)[:60]}'"
        if len(others) > len(pairs):
            raise table.error(others[0], f"{shown} is not two words; {_LAYOUT}")
        log.warning(
            f"{name}: skipped {len(others):,} lines that are not two words; the first "
            f"is line {others[0].number}: {shown}"
        )
    return pairs


@dataclass(frozen=True)
class Dictionary:
    pairs: Pairs
    name: str = "the dictionary"
    how_to_swap: str = "swap the words of each pair"

    @classmethod
    def read(cls, path: StrPath, options: TableOptions) -> Self:
        return cls(_read_pairs(path, options), input_name(path), "swap them with `columns` 2,1")

    def check_direction(self, count_known: Callable[[Pairs], int]) -> None:
        if 2 * (known := count_known(self.pairs)) < len(self.pairs):
            backwards = count_known([(b, a) for a, b in self.pairs])
            if backwards > 2 * known:
                raise DataError(
                    f"{self.name} seems to translate the other way: the models have {known:,} of "
                    f"its pairs, and {backwards:,} in reverse; {self.how_to_swap}"
                )

    def known_rows(self, source: Model, target: Model) -> dict[int, tuple[int, int]]:
        return _rows(self.pairs, source, target)

    def rows(self, source: Model, target: Model) -> NDArray[np.intp]:
        """Return the distinct pairs' rows in the source and in the target, as (2, pairs)."""
        self.check_direction(lambda pairs: len(_rows(pairs, source, target)))
        name, pairs = self.name, self.pairs
        found = _rows(pairs, source, target)
        missing = [" ".join(pair) for place, pair in enumerate(pairs) if place not in found]
        if not found:
            raise DataError(
                f"the models have no pair of {name} ({some_of(missing, 3)}); the first word of "
                "each must be in the vectors, and the second in the model that they are aligned to"
            )
        if missing:
            log.warning(
                f"{name}: {len(missing):,} of {len(pairs):,} pairs have a word without a vector: "
                f"{some_of(missing, 3)}"
            )
        return np.array(list(dict.fromkeys(found.values())), np.intp).T
