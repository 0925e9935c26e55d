"""Rows of a word, a context and perhaps a count, reduced to tabs between their fields."""

import re
from collections.abc import Iterator
from itertools import chain

from wv_cli.base.delimited import SPACES, Cells, Columns, Table
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import BLOCK_CHARACTERS, input_name, open_bytes
from wv_cli.corpus.blocks import decoded
from wv_cli.corpus.sources.source import Source

ROW_FORMAT = (
    "a word, a context and perhaps a count, separated by tabs; leave out `pairs` for running text"
)
_ROLE = r"(word|context|target|source|src|dst|from|to|user|item|product|basket|order|node)"
_NAME = rf"{_ROLE}[ _]?(node)?(id|[12])?"
_HEADER = re.compile(
    rf"\w[\w ]*\t\w[\w ]*\t(count|weight|freq|frequency|value|label|n)s?|{_NAME}\t{_NAME}",
    re.IGNORECASE,
)
_OTHER_SPACE = re.compile(r"[^\S\t\n]")
_COLUMNS = Columns(
    fit=lambda cells: len(cells) in (2, 3),
    are_headings=lambda cells, _: bool(_HEADER.fullmatch("\t".join(cells))),
    raw_tokens=True,
)


def _fields(line: str, table: Table) -> Cells:
    if table.delimiter not in (SPACES, "\t"):
        return table.split(line, table.delimiter)
    return table.split(line, "\t") if "\t" in line.strip() else line.split()


def _with_tabs(block: str, table: Table, lines_before: int) -> str:
    has_gaps = "\t\t" in block or "\n\t" in block or block.startswith("\t")
    if table.is_plain and not has_gaps:  # as programs write it: no step for each line
        if "\t" not in block:
            return block.replace(" ", "\t") if block.isascii() else _OTHER_SPACE.sub("\t", block)
        if " " not in block and (block.isascii() or not _OTHER_SPACE.search(block)):
            return block
    rows = [_fields(line, table) for line in block.split("\n")]
    for number, row in enumerate(rows, lines_before + 1):
        if "" in row:
            raise DataError(f"{table.name}, line {number}: a field is empty; expected {ROW_FORMAT}")
    return "\n".join(map("\t".join, rows))


class Pairs(Source):
    separators = b"\t\n"
    lists_pairs = True

    def _whole_lines(self, path: str) -> Iterator[str]:
        unfinished = ""
        with open_bytes(path) as stream:
            for block in decoded(stream, path, self.options):
                lines, end, unfinished = (unfinished + block).rpartition("\n")
                if len(unfinished) > BLOCK_CHARACTERS:
                    raise DataError(
                        f"{input_name(path)} has a very long line; expected {ROW_FORMAT}"
                    )
                if end:
                    yield lines + end
        if unfinished:
            yield unfinished + "\n"

    def blocks(self, path: str) -> Iterator[bytes]:
        """What stands above the first row is left blank, so that line numbers hold."""
        blocks = self._whole_lines(path)
        lines = next(blocks, "").split("\n")
        table = Table(lines, input_name(path), _COLUMNS)
        lines_before, skipped = 0, table.first_line - 1
        for block in chain(["\n" * skipped + "\n".join(lines[skipped:])], blocks):
            yield _with_tabs(block, table, lines_before).encode("utf-8", "replace")
            lines_before += block.count("\n")
