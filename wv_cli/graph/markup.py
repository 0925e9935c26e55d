"""What graph programs and people write around the edges: preambles, attributes and comments."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wv_cli.graph.headings import NUMBER, names_columns
from wv_cli.io.table import Row, is_content
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions

_ATTRIBUTES = re.compile(r"([ \t,;])\{('.*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,)]+)")
_MATRIX = re.compile(r"\s*%%?MatrixMarket(.*)\n(?:[ \t]*(?:%.*)?\n)*(.*)", re.IGNORECASE)
_KONECT = re.compile(
    r"(?:[ \t]*(?:[%#].*)?\n)*?%[ \t]*(bip|sym|asym)\b.*\n(?:%[ \t]*\d+\s(\d+)\s(\d+)[ \t]*\n)?"
)
_MARKS = "#%/"
_MARKED_LINE = re.compile(r"^ *(?:[#%]|//).*", re.MULTILINE)
_PLAIN_COMMENT = re.compile(r" *[#%/]+(?: |$)")
_MARKED_NAME = re.compile(r"[#%/]+\w")
_TWO_MARKED_NAMES = re.compile(r".*[\s,;][#%/]+\w")
_COMMENTED = "#  "  # what a `Table` takes for a comment, whatever follows


def _weight_among(attributes: re.Match[str]) -> str:
    found = _WEIGHT_ATTRIBUTE.search(attributes[2] or "")
    return attributes[1] + (found[1] if found else "1")


def without_attributes(block: str) -> str:
    """NetworkX's attributes become a weight, which it takes to be 1 where there is none."""
    if "}\n" not in block:
        return block
    return _ATTRIBUTES.sub(_weight_among if "'weight': " in block else "", block)


class Preamble(NamedTuple):
    """What a file of Matrix Market or KONECT declares."""

    sides: tuple[str, str] = ("left", "right")
    is_bipartite: bool = False
    is_symmetric: bool = False  # an edge is listed one way, and stands for both
    sizes: tuple[int, int] = (0, 0)  # the nodes of each column count from 1 to this
    entries: int | None = None


def take_preamble(text: str, name: str) -> tuple[Preamble, str]:
    """Of the start of a file; and the text, with a matrix's line of sizes as a comment."""
    if found := _MATRIX.match(text):
        banner, sizes = found[1].lower(), found[2].split()
        if len(sizes) != 3 or not all(each.isdecimal() and len(each) < 19 for each in sizes):
            raise DataError(
                f"{name} is no sparse Matrix Market file, whose first line below the comments "
                "counts its rows, columns and entries; save it in the coordinate format"
            )
        rows, columns, entries = map(int, sizes)
        symmetric = "symmetric" in banner
        preamble = Preamble(("row", "column"), rows != columns, symmetric, (rows, columns), entries)
        return preamble, text[: found.start(2)] + "% " + text[found.start(2) :]
    if found := _KONECT.match(text):
        return Preamble(
            is_bipartite=found[1] == "bip",
            is_symmetric=found[1] == "sym",
            sizes=(int(found[2] or 0), int(found[3] or 0)),
        ), text
    return Preamble(), text


class Comments:
    """Lines that start with #, % or //. With a space after the mark, they are plainly comments.

    Others may be edges, as hashtags are. Those are set aside until all the nodes are known.
    """

    def __init__(self, lines: list[str], options: TableOptions) -> None:
        """`lines` are the first of the file."""
        self.set_aside: list[tuple[int, str]] = []
        filled = [
            (number, line)
            for number, line in enumerate(lines, 1)
            if is_content(line) and not _PLAIN_COMMENT.match(line)
        ]
        self._first_row = next((n for n, line in filled if not _MARKED_LINE.match(line)), 0)
        self._kept = range(0)
        if not self._first_row and filled:  # every source has a mark
            both = [number for number, line in filled if _TWO_MARKED_NAMES.match(line)]
            self._first_row = both[0] if 2 * len(both) >= len(filled) else filled[0][0]
            self._kept = range(self._first_row, 2**63)
        above = [each for each in enumerate(lines[: max(self._first_row - 1, 0)], 1) if each[1]]
        number, last = above[-1] if above else (0, "")
        self.header = last.lstrip(_MARKS + " ").strip()
        if not names_columns(self.header):
            self.header = ""
        elif not self._kept and (
            options.header or not all(map(str.isdecimal, options.chosen_columns))
        ):
            self._kept = range(number, number + 1)  # for the `Table` to find

    def hidden(self, text: str, first_line: int) -> str:
        """The text, with each marked line in the form that a `Table` skips."""
        number, done = first_line, 0

        def hide(line: re.Match[str]) -> str:
            nonlocal number, done
            number, done = number + text.count("\n", done, line.start()), line.start()
            if not _PLAIN_COMMENT.match(line[0]):
                if number in self._kept:
                    return line[0]
                self.set_aside.append((number, line[0]))
            return _COMMENTED + line[0] if is_content(line[0]) else line[0]

        return _MARKED_LINE.sub(hide, text) if any(mark in text for mark in _MARKS) else text

    def edges_among(self, rows: list[Row], nodes: Sequence[str], spaced: bool) -> list[Row]:
        """Of the lines set aside that have the form of an edge, those that the graph bears out."""
        if not rows:
            return rows
        named = {name for _, (a, b, *_) in rows for name in (a, a.lstrip(_MARKS), b)}
        known, are_numbers = named.intersection(nodes), all(map(NUMBER.fullmatch, nodes))
        header = re.split(r"[\s,;]+", self.header)

        def has_marked_node(row: Row) -> bool:
            return row.cells[0] in known or bool(_MARKED_NAME.match(row.cells[1]))

        def is_commented_out(row: Row) -> bool:
            bare = row.cells[0].lstrip(_MARKS)
            is_header = [bare, *row.cells[1:]] == header and row.cells[1] not in known
            return are_numbers or is_header or bare in known or bool(NUMBER.fullmatch(bare))

        rows = [row for row in rows if has_marked_node(row) or not is_commented_out(row)]
        evident = [row.number for row in rows if has_marked_node(row) or row.cells[1] in known]
        # Any two words pass for an edge between spaces, but prose seldom has the other delimiters.
        first = min(evident, default=2**63) if spaced else 0 if evident else self._first_row
        return [row for row in rows if row.number >= first]
