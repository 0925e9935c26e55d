"""How the lines of a delimited file split into cells. Only this file knows about quotes."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import SPACES

Cells = list[str]

LONGEST_RECORD = 1 << 27  # characters
_BETWEEN_SPACES = re.compile(r"[^ \t]+")
_QUOTED_OR_BETWEEN_SPACES = re.compile(r'"(?![ \t])((?:[^"]|"")*+)"(?![^ \t])|([^ \t]+)')


class RowBatch(NamedTuple):
    """Some rows of a stream. A blank line is a row of no cells."""

    numbers: list[int]  # of the lines on which they begin
    cells: list[Cells]
    lines: list[str]  # that hold them, from the first row's on

    def text(self, row: int) -> str:
        first, *following = (number - self.numbers[0] for number in self.numbers[row : row + 2])
        return "".join(self.lines[first : following[0] if following else None])


def _lines(blocks: Iterator[str], count: int = 1) -> list[str]:
    return io.StringIO("".join(islice(blocks, count))).readlines()


class Dialect(NamedTuple):
    delimiter: str  # SPACES, one character, or several, whose fields hold no line end
    quoted: bool = True

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)

    def cells(self, line: str) -> Cells:
        """Return the cells of one line. A lone quote is text."""
        if not (self.quoted and '"' in line):
            if self.delimiter == SPACES:
                return _BETWEEN_SPACES.findall(line)
            return line.split(self.delimiter) if line else []
        if self.delimiter == SPACES:
            found = _QUOTED_OR_BETWEEN_SPACES.findall(line)
            return [bare or enclosed.replace('""', '"') for enclosed, bare in found]
        if len(self.delimiter) > 1:
            between = re.escape(self.delimiter)
            found = re.findall(rf'(?:"((?:[^"]|"")*+)"|(.*?)){between}', line + self.delimiter)
            return [bare or enclosed.replace('""', '"') for enclosed, bare in found]
        if line.count('"') % 2:
            return line.split(self.delimiter)
        try:
            cells: Cells = next(self._reader([line], strict=False))
        except csv.Error as error:
            raise DataError(f"{some_of([line])} is no row of a table ({error})") from error
        return cells

    def _unenclosed(self, line: str, place: str) -> Cells:
        """Return the cells of a line whose quotes do not enclose its fields."""
        if self.delimiter == "\t":  # much TSV is written without any quoting
            return line.rstrip("\n").split("\t")
        if line.count('"') % 2 == 0:
            return self.cells(line.rstrip("\n"))
        raise DataError(
            f"{place}: a quote is not closed at the end of its field; inside quotes, write a "
            'quote as ""'
        )

    def _are_rows(self, lines: list[str], width: int) -> bool:
        """Return whether lines between stray quotes are rows, as in TSV with all the fields."""
        filled = [line for line in lines if line != "\n"]
        tabs = {line.count("\t") for line in filled}
        return self.delimiter == "\t" and width != 1 and min(tabs, default=0) >= max(width - 1, 1)

    def rows(
        self, blocks: Iterator[str], name: str, skipped: int = 0, width: int = 0
    ) -> Iterator[RowBatch]:
        """Yield the rows below the first `skipped` lines. A field may hold line ends."""
        lines, first, wanted = _lines(blocks), 1, 1
        at = skipped  # in `lines`, where the next row begins
        while lines:
            numbers, rows, more, begun = [], [], list[str](), at
            if len(self.delimiter) > 1:
                numbers, at = list(range(first + at, first + len(lines))), len(lines)
                rows = [self.cells(line.rstrip("\n")) for line in lines[begun:]]
            while at < len(lines) and not more:
                start = at
                reader = self._reader(map(lines.__getitem__, range(at, len(lines))), strict=True)
                try:
                    for cells in reader:
                        end = start + reader.line_num
                        if end > at + 1 and self._are_rows(lines[at:end], width):
                            raise csv.Error
                        numbers.append(first + at)
                        rows.append(cells)
                        at = end
                except csv.Error as error:
                    is_open = "end of data" in str(error) and not (
                        lines[at + 1 :] and self._are_rows(lines[at : at + 2], width)
                    )
                    if is_open and (more := _lines(blocks, wanted)):
                        wanted = 1 if at else 2 * wanted  # the open field is read again, but seldom
                    else:
                        numbers.append(first + at)
                        rows.append(self._unenclosed(lines[at], f"{name}, line {first + at}"))
                        at += 1
            yield RowBatch(numbers, rows, lines[begun:at])
            lines, first, at = lines[at:] + (more or _lines(blocks)), first + at, 0
