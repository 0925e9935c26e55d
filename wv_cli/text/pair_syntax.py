"""The ways in which people separate the fields of pair rows, reduced to tabs."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

from wv_cli.base.errors import DataError
from wv_cli.base.sources import BLOCK_CHARACTERS, open_bytes, source_name
from wv_cli.text.blocks import decoded
from wv_cli.text.options import TextOptions

ROW_FORMAT = (
    "a word, a context and perhaps a count, separated by tabs; leave out --pairs for running text"
)
_ROLE = r"(word|context|target|source|src|dst|from|to|user|item|product|basket|order|node)"
_NAME = rf"{_ROLE}[ _]?(node)?(id|[12])?"
_HEADER = re.compile(
    rf"(\w[\w ]*\t\w[\w ]*\t(count|weight|freq|frequency|value|label|n)s?|{_NAME}\t{_NAME})\n",
    re.IGNORECASE,
)
_LEADING_COMMENTS = re.compile(r"(# .*\n)*")  # as edge lists have; `#tag` is a word
_OTHER_SPACE = re.compile(r"[^\S\t\n]")
_LINES_TO_JUDGE_BY = 50


def _whole_lines(source: str, options: TextOptions) -> Iterator[str]:
    unfinished = ""
    with open_bytes(source) as stream:
        for block in decoded(stream, source, options):
            lines, end, unfinished = (unfinished + block).rpartition("\n")
            if len(unfinished) > BLOCK_CHARACTERS:
                raise DataError(
                    f"{source_name(source)} has a very long line; expected {ROW_FORMAT}"
                )
            if end:
                yield lines + end
    if unfinished:
        yield unfinished + "\n"


def _fields(line: str, delimiter: str | None) -> list[str]:
    if delimiter and '"' in line and len(line) < csv.field_size_limit():
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = line.split(delimiter or ("\t" if "\t" in line.strip() else None))
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _spreadsheet_delimiter(block: str) -> str | None:
    lines = [
        line for line in block.lstrip().split("\n", _LINES_TO_JUDGE_BY)[:-1] if line.strip(" ,;")
    ]
    if not lines:
        return None
    if all(line.startswith('"') and '"\t' in line[1:] and line[1] != "\t" for line in lines):
        return "\t"
    for delimiter in ";,":
        if all("\t" not in line and len(_fields(line, delimiter)) in (2, 3) for line in lines):
            return delimiter
    return None


def _with_tabs(block: str, delimiter: str | None, source: str, lines_before: int) -> str:
    has_gaps = "\t\t" in block or "\n\t" in block or block.startswith("\t")
    if delimiter is None and not has_gaps:
        if "\t" not in block:
            return block.replace(" ", "\t") if block.isascii() else _OTHER_SPACE.sub("\t", block)
        if " " not in block and (block.isascii() or not _OTHER_SPACE.search(block)):
            return block
    rows = [_fields(line, delimiter) for line in block.split("\n")]
    for number, row in enumerate(rows, lines_before + 1):
        if "" in row:
            raise DataError(
                f"{source_name(source)}, line {number}: a field is empty; expected {ROW_FORMAT}"
            )
    return "\n".join(map("\t".join, rows))


def tab_separated_blocks(source: str, options: TextOptions) -> Iterator[bytes]:
    """Whole lines with tabs between fields. A header is left blank, so line numbers hold."""
    blocks = _whole_lines(source, options)
    first = _LEADING_COMMENTS.sub(lambda found: "\n" * found[0].count("\n"), next(blocks, ""), 1)
    delimiter, lines_before = _spreadsheet_delimiter(first), 0
    for block in chain([first], blocks):
        rows = _with_tabs(block, delimiter, source, lines_before)
        if lines_before == 0 and (header := _HEADER.match(rows, len(rows) - len(rows.lstrip()))):
            rows = rows[: header.start()] + rows[header.end() - 1 :]
        lines_before += block.count("\n")
        yield rows.encode("utf-8", "replace")
