"""The rows of a file of edges, or of an adjacency list, as names and weights."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.columns import Columns
from wv_cli.io.dialect import Cells
from wv_cli.io.header import digit_pattern
from wv_cli.io.table import Table
from wv_cli.io.table_sample import TableRow
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions

AN_EDGE = "two nodes and perhaps a weight"
COMMENT_MARKS = ("#", "%", "//")
# Under these headers, both columns hold one kind of node. `wv pairs` writes the last.
HEADERS_OF_ONE_KIND = [
    ("source", "target"),
    ("src", "dst"),
    ("from", "to"),
    ("FromNodeId", "ToNodeId"),
    ("node", "neighbours"),
    ("node", "neighbors"),
    ("target", "context"),
]
_ENDS = [*HEADERS_OF_ONE_KIND, ("user", "item"), ("user_id", "item_id")]
_EDGES = Columns(
    headers=[*((*ends, "weight") for ends in _ENDS), *_ENDS],
    most=3,
    number_place=2,
    comment_marks=COMMENT_MARKS,
)
_ADJACENCY_LIST = Columns(headers=_ENDS, fewest=1, comment_marks=COMMENT_MARKS)

_OR_NEIGHBOURS = "if a row is a node and its neighbours, give `adjacency`"
_HEAVIEST = 1e100
_NUMBERED_NEIGHBOURS = re.compile(r"\d+(?::\s+|\t)\[?\d+(?:[, ]+\d+)*\]?")  # 1: 2, 3


class EdgeBlock(NamedTuple):
    nodes: list[str]  # two for each edge
    weights: NDArray[np.float64] | None = None  # nan where a row has none
    lone: tuple[str, ...] = ()  # nodes that are listed without an edge


def _node_and_neighbours(line: str, cells: Cells) -> Cells:
    if _NUMBERED_NEIGHBOURS.fullmatch(line.strip()):
        return re.findall(r"\d+", line)
    return [cells[0].removesuffix(":"), *filter(None, cells[1:])]


class EdgeTable(Table):
    def __init__(
        self, lines: list[str], name: str, options: TableOptions, *, adjacency: bool
    ) -> None:
        super().__init__(lines, name, _ADJACENCY_LIST if adjacency else _EDGES, options)

    def may_list_neighbours(self) -> bool:
        """Return whether each node has one row, and its supposed weights look like nodes."""
        lines = [self._lines[row.number - 1] for row in self.opening_rows]
        rows = list(map(_node_and_neighbours, lines, (row.cells for row in self.opening_rows)))
        rows = [row for row in rows if row[0]]
        if self.chooses_columns or len({row[0] for row in rows}) < max(len(rows), 2):
            return False
        if all(re.match(r"\S+:(\s|$)", line) for line in lines):
            return True
        patterns = {digit_pattern(cell) for row in rows for cell in row[:2]}
        further = [digit_pattern(cell) in patterns for row in rows for cell in row[2:]]
        if len(self.headings) > 2 or not further or 2 * sum(further) < len(further):
            return False
        arcs = {(node, other) for node, *others in rows for other in others}
        return len(set(map(len, rows))) > 1 or all(a != b and (b, a) in arcs for a, b in arcs)

    def may_be_a_matrix(self) -> bool:
        """Return whether it is a square of zeros and ones, or one with zeros on its diagonal."""
        count = len(self.opening_rows)
        if count < 3 or self.layout.places or len(self.opening_rows[0].cells) != count:
            return False
        rows = [list(map(self.number, row.cells)) for row in self.opening_rows]
        if any(len(row) != count or any(map(math.isnan, row)) for row in rows):
            return False
        if all(sorted(row) == list(range(count)) for row in rows):
            return False  # It is the adjacency list of a complete graph.
        is_binary = all({*row} <= {0, 1} for row in rows)
        return is_binary or (not any(row[at] for at, row in enumerate(rows)))

    def neighbours(self, text: str, first_number: int) -> EdgeBlock:
        """Return the edges in these lines of an adjacency list."""
        nodes, lone, lines = [], [], text.split("\n")
        for row in self.rows(lines, first_number):
            cells = _node_and_neighbours(lines[row.number - first_number], row.cells)
            node, *others = cells
            if not node or any("\t" in cell for cell in cells):
                raise self.error(row, "expected a node and its neighbours; see `delimiter`")
            nodes += [name for other in others for name in (node, other)]
            lone += [] if others else [node]
        return EdgeBlock(nodes, lone=tuple(lone))

    def edges(self, text: str, first_number: int) -> EdgeBlock:
        if (plain := self._plain_edges(text)) is not None:
            return plain
        nodes, weights = [], []
        for row in self.rows(text.split("\n"), first_number):
            weights.append(self._checked_weight(row))
            nodes += row.cells[:2]
        return EdgeBlock(nodes, None if all(map(math.isnan, weights)) else np.array(weights))

    def _checked_weight(self, row: TableRow) -> float:
        """Return the weight, or nan if the row has none. A row that is no edge is refused."""
        cells = row.cells
        if len(cells) > 3:
            raise self.error(
                row,
                f"found {some_of(cells, 20)}; choose {AN_EDGE} with `columns`; {_OR_NEIGHBOURS}",
            )
        if len(cells) < 2 or "" in cells:
            raise self.error(
                row,
                f"expected {AN_EDGE}, and found {some_of(cells)}; see `delimiter`; "
                f"{_OR_NEIGHBOURS}",
            )
        if "\t" in cells[0] or "\t" in cells[1]:
            raise self.error(row, "the name of a node holds a tab; replace it, or see `delimiter`")
        if len(cells) == 2:
            return math.nan
        if not 0 <= (weight := self.number(cells[2])) <= _HEAVIEST:
            raise self.error(
                row,
                f"expected a weight from 0 to {_HEAVIEST:g}, written as 1670 or "
                f"0{self.decimal_mark or '.'}5, and found {some_of(cells[2:])}; `columns` 1,2 "
                "leaves it out, and `header` skips a row of names",
            )
        return weight

    def _plain_edges(self, text: str) -> EdgeBlock | None:
        """Return the edges without a step for each, or None if any row may need care."""
        columns = self.plain_columns(text)
        if columns is None or len(columns) not in (2, 3):
            return None
        nodes = [""] * (2 * len(columns[0]))
        nodes[::2], nodes[1::2] = columns[:2]
        if len(columns) == 2:
            return EdgeBlock(nodes)
        written = " ".join(columns[2])
        if re.search(f"[^0-9eE+ {self.decimal_mark}-]", written):
            return None
        cells = [cell.replace(",", ".") for cell in columns[2]] if "," in written else columns[2]
        try:
            weights = np.array(cells, np.float64)
        except ValueError:
            return None
        return (
            EdgeBlock(nodes, weights) if ((weights >= 0) & (weights <= _HEAVIEST)).all() else None
        )
