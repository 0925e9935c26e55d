"""Rows of a word, a context and perhaps a count, reduced to tabs between their fields."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from wv_cli.corpus.sources.source import Source
from wv_cli.io.decoding import decoded, whole_lines
from wv_cli.io.dialect import Cells
from wv_cli.io.first_row import check_first_pair, unclear_header
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.spreadsheets import unguarded
from wv_cli.io.table import Columns, Table, is_content
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of

ROW_FORMAT = (
    "a word, a context and perhaps a count, separated by tabs; leave out `pairs` for running text"
)
_ROLE = r"(word|context|target|source|src|dst|from|to|user|item|product|basket|order|node)"
_NAME = rf"{_ROLE}[ _]?(node)?(id|[12])?"
_HEADER = re.compile(
    rf"\w[\w ]*\t\w[\w ]*\t(count|weight|freq|frequency|value|label|n)s?|{_NAME}\t{_NAME}",
    re.IGNORECASE,
)
_COUNT_NAME = re.compile("(count|weight|freq|frequency)s?", re.IGNORECASE)
_LIKE_A_NAME = re.compile(r"(?i:[ _](id|name))\d?$|[a-z]I[dD]$")
_OTHER_SPACE = re.compile(r"[^\S\t\n]")
_SPACED_ROW = re.compile(r"\s*([^\s,;]+)[\s,;]+([^\s,;]+)(?:[\s,;]+[\d.e+-]+)?\s*")
_COLUMNS = Columns(
    fit=lambda cells: len(cells) in (2, 3),
    are_headings=lambda cells, _: bool(_HEADER.fullmatch("\t".join(cells))),
    raw_tokens=True,
    mixed="\t",
)


def _fields(line: str, table: Table) -> Cells:
    if table.is_plain:
        return table.split(line, "\t") if "\t" in line.strip() else line.split()
    return table.cells(line) if line.strip(" \t;,") else []


def _check_not_wider(table: Table) -> None:
    """Spaces may split the rows of a wide table in two by chance, as in a date and its time."""
    for delimiter in "\t;,":
        rows = [table.split(line, delimiter) for line in table.sample[-50:]]
        if (
            len({len(row) for row in rows}) == 1
            and len(rows[0]) > 3
            and (delimiter == table.delimiter or (table.is_plain and "\t" not in table.sample[-1]))
        ):
            raise DataError(
                f"{table.name} has {len(rows[0])} columns ({some_of(rows[0], 20)}); "
                "choose the word, "
                "the context and perhaps the count with `columns`, or name another `delimiter`"
            )


def _check_headings(table: Table) -> None:
    """A first column without a name is pandas' row number."""
    names = table.headings or table.cells(table.sample[0] if table.sample else "")
    if len(names) == 3 and (
        not names[0]
        or (table.headings and _COUNT_NAME.fullmatch(names[0]))
        or (table.headings and re.fullmatch(_NAME, names[2], re.IGNORECASE))
    ):
        raise DataError(
            f"{table.name}: its columns ({some_of(names)}) are not a word, a context and a count; "
            "choose them with `columns`"
        )


def _check_first_row(table: Table) -> None:
    first, *rest = [table.cells(line) for line in table.sample] or [[]]
    for place, cell in enumerate(first[:2]):
        column = [row[place] for row in rest if place < len(row)]
        unlike = len(column) > 1 and any(
            all(map(re.compile(shape).search, column)) and not re.search(shape, cell)
            for shape in (r"^[\d.]+$", r"\d")
        )
        if column and cell not in column and (unlike or _LIKE_A_NAME.search(cell)):
            raise unclear_header(table, first)


def _without_titles(lines: list[str], name: str) -> list[str]:
    """Above rows that all have tabs, lines without one are titles, if their words are no row's."""
    top = next((at for at, line in enumerate(lines[:10]) if "\t" in line.strip()), 0)
    titles = list(filter(is_content, lines[:top]))
    rows = [line for line in lines[top:1000] if line.strip()]
    if not titles or len(rows) < 2 or not all("\t" in row for row in rows):
        return lines
    names = {cell.strip() for row in rows for cell in row.split("\t")[:2]}
    is_set_off = len(titles) == 1 and not lines[top - 1].strip()
    pairs = filter(None, map(_SPACED_ROW.fullmatch, titles))
    if not is_set_off and any(names.intersection(pair.groups()) for pair in pairs):
        return lines
    log.info(f"{name}: skipped {some_of(titles, 3)} as a title; `no_header` keeps it")
    return [""] * top + lines[top:]


def _with_tabs(block: str, table: Table, lines_before: int) -> str:
    has_gaps = "\t\t" in block or "\n\t" in block or block.startswith("\t")
    if table.is_plain and not (
        has_gaps or table.may_head_again(block)
    ):  # as programs write it: no step for each line
        if "\t" not in block:
            return block.replace(" ", "\t") if block.isascii() else _OTHER_SPACE.sub("\t", block)
        if " " not in block and (block.isascii() or not _OTHER_SPACE.search(block)):
            return block
    rows = [[] if table.heads_again(line) else _fields(line, table) for line in block.split("\n")]
    for number, row in enumerate(rows, lines_before + 1):
        if "" in row:
            raise DataError(f"{table.name}, line {number}: a field is empty; expected {ROW_FORMAT}")
    if table.delimiter == "," and table.headings[:2] == ["target", "context"] and "'" in block:
        rows = [list(map(unguarded, row)) for row in rows]  # as `wv pairs` writes CSV
    return "\n".join(map("\t".join, rows))


class Pairs(Source):
    separators = b"\t\n"
    lists_pairs = True

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        """What stands above the first row is left blank, so that line numbers hold."""
        blocks = whole_lines(
            decoded(stream, name, self.options), name, BLOCK_CHARACTERS, ROW_FORMAT
        )
        lines = next(blocks, "").split("\n")
        if (options := self.options).header is not False and not options.delimiter:
            lines = _without_titles(lines, name)
        table = Table(lines, name, _COLUMNS, options)
        if not (options.columns or options.delimiter == "space"):
            _check_not_wider(table)
            _check_headings(table)
        if options.header is None and not table.headings:
            _check_first_row(table)
            check_first_pair(table, lines)
        table.announce()
        lines_before, skipped = 0, table.first_line - 1
        for block in chain(["\n" * skipped + "\n".join(lines[skipped:])], blocks):
            yield _with_tabs(block, table, lines_before).encode("utf-8", "replace")
            lines_before += block.count("\n")
