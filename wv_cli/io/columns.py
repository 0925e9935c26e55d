"""What a kind of table declares about its columns. Its reader is told nothing else."""

from collections.abc import Sequence
from typing import NamedTuple

from wv_cli.io.dialect import Cells
from wv_cli.io.header import header_among
from wv_cli.io.numbers import holds_number


class Columns(NamedTuple):
    # The columns of a file of records, by name or by number from 1. Its rows have no comments.
    fields: Sequence[str] = ()
    # The documented headers. The first whose names all stand in a row picks those columns.
    headers: Sequence[Sequence[str]] = ()
    fewest: int = 2  # cells in a row
    most: int | None = None
    number_place: int | None = None  # of the column that holds a number, from 0
    delimiters: str = "\t;, "  # of equally good ones, the first is taken
    comment_marks: tuple[str, ...] = ("# ",)
    # Programs write the rows without quoting, so any word may be `#` or `"quoted"`.
    raw_tokens: bool = False
    # Without the option `header` nobody could answer a question about the first row.
    has_header_option: bool = True

    def fit(self, cells: Cells) -> bool:
        """Return whether the cells could be a row of such a table."""
        if self.number_place == len(cells) - 1 and not self.has_number(cells):
            return False
        return self.fewest <= len(cells) <= (self.most or len(cells))

    def header_in(self, cells: Cells) -> Sequence[str]:
        """Return the documented header that the cells spell, or nothing.

        The row `source target 5` spells none, as it has a number where the number belongs.
        """
        is_row = self.number_place == len(cells) - 1 and self.has_number(cells)
        return () if is_row else header_among(cells, self.headers)

    def has_number(self, cells: Cells) -> bool:
        place = self.number_place
        return place is not None and place < len(cells) and holds_number(cells[place])
