"""The rows of a file of edges, or of an adjacency list, as names and weights."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.graph.headings import are_headings, are_out_of_order
from wv_cli.io.dialect import Cells
from wv_cli.io.first_row import shape
from wv_cli.io.table import Columns, Row, Table, is_content
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions

AN_EDGE = "two nodes and perhaps a weight"
_OR_NEIGHBOURS = "if a row is a node and its neighbours, give `adjacency`"
_HEAVIEST = 1e100
_CLEAR_DECIMAL = re.compile(r"(?<!\S)(?![1-9]\d{0,2}[.,]\d{3}(?!\S))\d*([.,])[\de+-]+(?!\S)")
_NUMBERED_NEIGHBOURS = re.compile(r"\d+(?::\s+|\t)\[?\d+(?:[, ]+\d+)*\]?")  # 1: 2, 3


class Block(NamedTuple):
    nodes: list[str]  # two for each edge
    weights: NDArray[np.float64] | None = None  # nan where a row has none
    lone: tuple[str, ...] = ()  # nodes that are listed without an edge


def _mixes_tabs_and_spaces(lines: list[str]) -> bool:
    """Whether lines without a tab are edges too, and not titles: they hold the same nodes."""
    tabbed = {shape(cell.strip()) for line in lines if "\t" in line for cell in line.split("\t")}
    others = (line.split() for line in lines if "\t" not in line and is_content(line))
    return any(shape(cell) in tabbed for cells in others for cell in cells[:2])


class EdgeTable(Table):
    def __init__(
        self, lines: list[str], name: str, options: TableOptions, commented_header: str = ""
    ) -> None:
        mixed = "\t" if _mixes_tabs_and_spaces(lines[:1000]) else ""
        columns = Columns(
            lambda cells: len(cells) > 1, are_headings, mixed=mixed, quotes_between_spaces=True
        )  # as R does
        super().__init__(lines, name, columns, options)
        self._has_all_columns = not options.columns
        self._opening = list(filter(is_content, lines[self.first_line - 1 : 1000]))
        self.column_names = self.headings
        widths = {len(self.split(line, self.delimiter)) for line in self._opening}
        if not self.headings and len(self.split(commented_header, self.delimiter)) in widths:
            self.column_names = self.cells(commented_header)
        weights = " ".join(cell for line in self.sample for cell in self.cells(line)[2:3])
        clear = _CLEAR_DECIMAL.search(weights)
        # Spreadsheets that separate by semicolons write a thousand as 1.000.
        self.decimal_mark = clear[1] if clear else None if self.delimiter == ";" else "."

    def check_columns(self) -> None:
        if self._has_all_columns and are_out_of_order(self.column_names):
            raise DataError(
                f"{self.name} has the columns {some_of(self.column_names, 20)}; "
                "choose a source, a target and perhaps a weight with `columns`"
            )

    def _node_and_neighbours(self, line: str) -> Cells:
        if _NUMBERED_NEIGHBOURS.fullmatch(line.strip()):
            return re.findall(r"\d+", line)
        node, *neighbours = self.cells(line) or [""]
        return [node.removesuffix(":"), *filter(None, neighbours)]

    def may_list_neighbours(self) -> bool:
        """Whether each node has one row, and what would be weights are rather further nodes."""
        rows = [row for row in map(self._node_and_neighbours, self._opening) if row[0]]
        if not self._has_all_columns or len({row[0] for row in rows}) < max(len(rows), 2):
            return False
        if all(re.match(r"\S+:(\s|$)", line) for line in self._opening):
            return True
        shapes = {shape(cell) for row in rows for cell in row[:2]}
        further = [shape(cell) in shapes for row in rows for cell in row[2:]]
        if len(self.column_names) > 2 or not further or 2 * sum(further) < len(further):
            return False
        arcs = {(node, other) for node, *others in rows for other in others}
        return len(set(map(len, rows))) > 1 or all(a != b and (b, a) in arcs for a, b in arcs)

    def may_be_a_matrix(self) -> bool:
        """Whether it is a square of zeros and ones, or of weights with zeros on its diagonal."""
        count = len(self._opening)
        if count < 3 or not self._has_all_columns or len(self.cells(self._opening[0])) != count:
            return False
        rows = [list(map(self._number, self.cells(line))) for line in self._opening]
        if any(len(row) != count or any(map(math.isnan, row)) for row in rows):
            return False
        if all(sorted(row) == list(range(count)) for row in rows):
            return False  # the adjacency list of a complete graph
        is_binary = all({*row} <= {0, 1} for row in rows)
        return is_binary or (not any(row[at] for at, row in enumerate(rows)))

    def neighbours(self, text: str, first_line: int) -> Block:
        """Of an adjacency list."""
        nodes, lone = [], []
        for number, line in enumerate(text.split("\n"), first_line):
            if is_content(line) and self.cells(line) not in ([], self.headings):
                node, *others = cells = self._node_and_neighbours(line)
                if not node or any("\t" in cell for cell in cells):
                    raise self.error(
                        Row(number, cells), "expected a node and its neighbours; see `delimiter`"
                    )
                nodes += [name for other in others for name in (node, other)]
                lone += [] if others else [node]
        return Block(nodes, lone=tuple(lone))

    def edges(self, text: str, first_line: int) -> Block:
        if self._has_all_columns and (plain := self._plain_edges(text)):
            return plain
        nodes, weights = [], []
        for number, line in enumerate(text.split("\n"), first_line):
            if is_content(line) and not self.heads_again(line) and (cells := self.cells(line)):
                if problem := self.problem(cells):
                    raise self.error(Row(number, cells), problem)
                nodes += cells[:2]
                weights.append(self._number(cells[2]) if len(cells) == 3 else math.nan)
        return Block(nodes, None if all(map(math.isnan, weights)) else np.array(weights))

    def problem(self, cells: Cells) -> str | None:
        """Why these are no edge."""
        if len(cells) > 3:
            return f"found {some_of(cells, 20)}; choose {AN_EDGE} with `columns`; {_OR_NEIGHBOURS}"
        if len(cells) < 2 or "" in cells:
            return (
                f"expected {AN_EDGE}, and found {some_of(cells)}; see `delimiter`; {_OR_NEIGHBOURS}"
            )
        if "\t" in cells[0] or "\t" in cells[1]:
            return "the name of a node holds a tab; replace it, or see `delimiter`"
        if len(cells) == 3 and not 0 <= self._number(cells[2]) <= _HEAVIEST:
            return (
                f"expected a weight from 0 to {_HEAVIEST:g}, written as 1670 or "
                f"0{self.decimal_mark or '.'}5, and found {some_of(cells[2:])}; `columns` 1,2 "
                "leaves it out, and `header` skips a row of names"
            )
        return None

    def _number(self, cell: str) -> float:
        """nan, unless it is one that cannot be misread."""
        if any(mark in cell for mark in ".," if mark != self.decimal_mark):
            return math.nan
        try:
            return float(cell.replace(",", "."))
        except ValueError:
            return math.nan

    def _plain_edges(self, text: str) -> Block | None:
        """Rows as programs write them, without a step for each. None if any may need care."""
        delimiter = self.delimiter
        width = text.count(delimiter, 0, text.find("\n")) + 1
        letter = rf'[^\s"#{re.escape(delimiter)}]'
        cell = rf"{letter}++" if delimiter == " " else rf"{letter}++(?: {letter}++)*+"
        rows = rf"(?:{re.escape(delimiter).join([cell] * min(width, 3))}\n)*+"
        repeats_header = self._places or self.may_head_again(text)
        if width not in (2, 3) or repeats_header or not re.fullmatch(rows, text):
            return None
        cells = text[:-1].replace(delimiter, "\n").split("\n")
        if width == 2:
            return Block(cells)
        if self.decimal_mark != "." and "." in text:
            return None
        try:
            weights = np.array(cells[2::3], np.float64)
        except ValueError:
            return None
        del cells[2::3]
        return Block(cells, weights) if ((weights >= 0) & (weights <= _HEAVIEST)).all() else None
