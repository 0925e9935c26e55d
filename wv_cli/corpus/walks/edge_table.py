"""The table in a file of edges: its columns, its header, and the habits of graph programs."""

import csv
import math
import re

from wv_cli.base.delimited import SPACES, Cells, Columns, Table, TableOptions, is_content
from wv_cli.base.errors import DataError
from wv_cli.base.words import some_of

_ROLE = "source|target|src|dst|dest|destination|from|to|start|end|head|tail|node|vertex|id"
_ROLE += "|user|item|product|parent|child"
_NODE_HEADING = re.compile(rf"[#%]?(?:(?:{_ROLE})[ _.:]?)+(?:name|[12ab])?", re.IGNORECASE)
_TARGET_HEADING = re.compile("(target|dst|dest|destination|to)[ _]?(node)?(id)?", re.IGNORECASE)
_WEIGHT_HEADING = re.compile("(weight|count|freq|frequency)s?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\.?\d[\d.,]*(e[-+]?\d+)?|nan|-?inf", re.IGNORECASE)
_CLEAR_DECIMAL = re.compile(r"(?<!\S)(?![1-9]\d{0,2}[.,]\d{3}(?!\S))\d*([.,])[\de+-]+(?!\S)")
_OTHER_COMMENT = re.compile(r"^(?=% |[%#]$)", re.MULTILINE)
_MATRIX_PREAMBLE = re.compile(r"\A%%?MatrixMarket.*\n(?:%.*\n|[ \t]*\n)*.*")  # ends in the sizes
_ATTRIBUTES = re.compile(r"([ \t,;])\{('.*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,)]+)")


def _weight_among(attributes: re.Match[str]) -> str:
    found = _WEIGHT_ATTRIBUTE.search(attributes[2] or "")
    return attributes[1] + found[1] if found else ""


def without_markup(block: str) -> str:
    """NetworkX's attributes become a weight; `%` lines and Matrix Market's sizes, comments."""
    if "}\n" in block:
        block = _ATTRIBUTES.sub(_weight_among, block)
    if "%" in block or "#" in block:
        block = _MATRIX_PREAMBLE.sub(lambda found: "% " + found[0].replace("\n", "\n% "), block)
        block = _OTHER_COMMENT.sub("# %", block)
    return block


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _are_headings(cells: Cells, below: list[Cells]) -> bool:
    """Usual names, or names above numbers; never what a row below could hold, as `node1`."""
    below = [row for row in below if row != cells]  # joined files repeat their header
    shapes = {_shape(cell) for row in below for cell in row}
    if len(cells) < 2 or any(_shape(cell) in shapes or _NUMBER.fullmatch(cell) for cell in cells):
        return False
    above_numbers = bool(below) and all(row and _NUMBER.fullmatch(row[-1]) for row in below)
    return (
        sum(bool(_NODE_HEADING.fullmatch(cell)) for cell in cells) >= 2
        or (above_numbers and len(cells) > 2)
        or (above_numbers and all(_NUMBER.fullmatch(row[0]) for row in below))
    )


def _mixes_tabs_and_spaces(lines: list[str]) -> bool:
    """Whether lines without a tab are edges too, and not titles: they hold the same nodes."""
    tabbed = {_shape(cell.strip()) for line in lines if "\t" in line for cell in line.split("\t")}
    others = (line.split() for line in lines if "\t" not in line and is_content(line))
    return any(_shape(cell) in tabbed for cells in others for cell in cells[:2])


class EdgeTable(Table):
    def __init__(self, lines: list[str], name: str, options: TableOptions) -> None:
        mixed = "\t" if _mixes_tabs_and_spaces(lines[:1000]) else ""
        columns = Columns(lambda cells: len(cells) > 1, _are_headings, mixed=mixed)
        super().__init__(lines, name, columns, options)
        names = self.headings
        if (
            not options.columns
            and (
                "" in names[:1]  # pandas' row numbers
                or any(map(_TARGET_HEADING.fullmatch, names[:1]))
                or any(map(_WEIGHT_HEADING.fullmatch, names[:2]))
                or any(map(_NODE_HEADING.fullmatch, names[2:]))
                or len(names) > 3
            )
        ):
            raise DataError(
                f"{name} has the columns {some_of(names, 20)}; "
                "choose a source, a target and perhaps a weight with `columns`"
            )
        weights = " ".join(cell for line in self.sample for cell in self.cells(line)[2:3])
        clear = _CLEAR_DECIMAL.search(weights)
        # Spreadsheets that separate by semicolons write a thousand as 1.000.
        self.decimal_mark = clear[1] if clear else None if self.delimiter == ";" else "."

    def number(self, cell: str) -> float:
        """nan, unless it is one that cannot be misread."""
        if any(mark in cell for mark in ".," if mark != self.decimal_mark):
            return math.nan
        try:
            return float(cell.replace(",", "."))
        except ValueError:
            return math.nan

    def split(self, line: str, delimiter: str) -> Cells:
        """Between spaces, R and igraph quote names."""
        if delimiter == SPACES and line.count('"') in (2, 4, 6):
            try:
                return next(csv.reader([line.strip()], delimiter=" ", skipinitialspace=True))
            except csv.Error as error:
                raise DataError(f"{self.name} is not a table ({error})") from error
        return super().split(line, delimiter)
