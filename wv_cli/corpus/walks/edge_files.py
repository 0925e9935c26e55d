"""Reading files of edges into node ids and weights."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.delimited import Row, TableOptions, is_content
from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.inputs import BLOCK_CHARACTERS, decoded_blocks, input_name, open_files, whole_lines
from wv_cli.base.packed import PackedWords
from wv_cli.base.progress import log, stage
from wv_cli.base.words import some_of
from wv_cli.corpus.walks.edge_table import EdgeTable, without_markup
from wv_cli.corpus.walks.graph import Edges
from wv_cli.corpus.word_table import LONGEST_TOKEN, WordTable

_HEAVIEST = 1e100
_AN_EDGE = "two nodes and perhaps a weight"
_DECODING_FIX = "name its encoding with `encoding` (such as cp1252 or utf-16)"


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
