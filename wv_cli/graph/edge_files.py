"""Reading files of edges into node ids and weights, with the habits of graph programs."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.graph.adjacency import Edges
from wv_cli.io.decoding import decoded_blocks, whole_lines
from wv_cli.io.dialect import Cells
from wv_cli.io.opening import BLOCK_CHARACTERS, open_files
from wv_cli.io.paths import input_name
from wv_cli.io.table import Columns, Row, Table, is_content
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions
from wv_cli.text.packed import PackedWords
from wv_cli.text.tokenizer import LONGEST_TOKEN
from wv_cli.text.word_table import WordTable

_ROLE = "source|target|src|dst|dest|destination|from|to|start|end|head|tail|node|vertex|id"
_HEAVIEST = 1e100
_AN_EDGE = "two nodes and perhaps a weight"
_DECODING_FIX = "name its encoding with `encoding` (such as cp1252 or utf-16)"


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
        columns = Columns(
            lambda cells: len(cells) > 1, _are_headings, mixed=mixed, quotes_between_spaces=True
        )  # as R does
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


class _Block(NamedTuple):
    nodes: list[str]  # two for each edge
    weights: NDArray[np.float64] | None  # nan where a row has none


def _plain_block(text: str, table: EdgeTable) -> _Block | None:
    """Rows as programs write them, read without a step for each. None if any may need care."""
    delimiter = table.delimiter
    width = text.count(delimiter, 0, text.find("\n")) + 1
    letter = rf'[^\s"#{re.escape(delimiter)}]'
    cell = rf"{letter}++" if delimiter == " " else rf"{letter}++(?: {letter}++)*+"
    rows = rf"(?:{re.escape(delimiter).join([cell] * min(width, 3))}\n)*+"
    repeats_header = table.headings and delimiter.join(table.headings) in text
    if width not in (2, 3) or repeats_header or not re.fullmatch(rows, text):
        return None
    cells = text[:-1].replace(delimiter, "\n").split("\n")
    if width == 2:
        return _Block(cells, None)
    if table.decimal_mark != "." and "." in text:
        return None
    try:
        weights = np.array(cells[2::3], np.float64)
    except ValueError:
        return None
    del cells[2::3]
    return _Block(cells, weights) if ((weights >= 0) & (weights <= _HEAVIEST)).all() else None


def _weight(row: Row, table: EdgeTable) -> float:
    cell = row.cells[2]
    if not 0 <= (weight := table.number(cell)) <= _HEAVIEST:
        raise table.error(
            row,
            f"expected a weight from 0 to {_HEAVIEST:g}, written as 1670 or "
            f"0{table.decimal_mark or '.'}5, and found {some_of([cell])}; `columns` 1,2 leaves "
            "it out, and `header` skips a row of names",
        )
    return weight


def _check_row(row: Row, table: EdgeTable) -> None:
    cells = row.cells
    if len(cells) > 3:
        raise table.error(row, f"found {some_of(cells, 20)}; choose {_AN_EDGE} with `columns`")
    if len(cells) < 2 or "" in cells:
        raise table.error(row, f"expected {_AN_EDGE}, and found {some_of(cells)}; see `delimiter`")
    if "\t" in cells[0] or "\t" in cells[1]:
        raise table.error(row, "the name of a node holds a tab; replace it, or see `delimiter`")


def _any_block(text: str, table: EdgeTable, first_line: int) -> _Block:
    nodes, weights = [], []
    for number, line in enumerate(text.split("\n"), first_line):
        if is_content(line) and (cells := table.cells(line)) and cells != table.headings:
            _check_row(row := Row(number, cells), table)
            nodes += cells[:2]
            weights.append(_weight(row, table) if len(cells) == 3 else math.nan)
    return _Block(nodes, None if all(map(math.isnan, weights)) else np.array(weights))


def _blocks(name: str, stream: BufferedReader, options: TableOptions) -> Iterator[_Block]:
    decoded = decoded_blocks(stream, name, options.encoding, "strict", _DECODING_FIX)
    texts = (  # in the form that training gives words, so that a name is one node
        without_markup(unicodedata.normalize("NFC", text))
        for text in whole_lines(decoded, name, BLOCK_CHARACTERS, _AN_EDGE)
    )
    lines = "".join(islice(texts, 2)).split("\n")  # a last line without LF comes apart
    table = EdgeTable(lines, name, options)
    table.announce()
    number = table.first_line
    for text in chain(["\n".join(lines[number - 1 :])], texts):
        plain = None if options.columns else _plain_block(text, table)
        yield plain or _any_block(text, table, number)
        number += text.count("\n")


def _all_weights(blocks: list[Edges]) -> NDArray[np.float64] | None:
    if all(block.weights is None for block in blocks):
        return None
    weights = np.concatenate(
        [np.full(len(b.sources), np.nan) if b.weights is None else b.weights for b in blocks]
    )
    if missing := np.count_nonzero(np.isnan(weights)):
        log.warning(f"{missing:,} of {len(weights):,} rows have no weight, and get 1")
    return np.nan_to_num(weights, copy=False, nan=1.0)


def read_edges(paths: Sequence[str], options: TableOptions) -> tuple[PackedWords, Edges]:
    """The names of the nodes in first-seen order, and the edges between their numbers."""
    if len(options.chosen_columns) not in (0, 2, 3):
        raise OptionError(f"`columns` must name {_AN_EDGE}")
    names, blocks = WordTable(), []
    files = chain.from_iterable(map(open_files, paths))
    with stage("Reading", unit="edges") as advance:
        for nodes, weights in chain.from_iterable(_blocks(*file, options) for file in files):
            ids = names.add(nodes)
            blocks.append(Edges(ids[::2], ids[1::2], weights))
            advance(len(ids) // 2)
    if not len(names):
        raise DataError(f"{input_name(paths[0])} holds no edges; expected rows of {_AN_EDGE}")
    sizes = np.diff(names.words.starts) - 1
    if sizes.max() > LONGEST_TOKEN:
        raise DataError(
            f"the name of the node {some_of([names.words[int(sizes.argmax())]])} has over "
            f"{LONGEST_TOKEN:,} bytes, so training would skip it; shorten it"
        )
    sources, targets, _ = zip(*blocks, strict=True)
    return names.words, Edges(
        np.concatenate(sources), np.concatenate(targets), _all_weights(blocks)
    )
