"""Baskets: each line is a sentence, and each of its fields one token."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from wv_cli.corpus.blocks import WHOLE_TOKENS, token_lines
from wv_cli.corpus.sources.source import Source
from wv_cli.io.dialect import Cells, Dialect
from wv_cli.io.fields import DUMPED_NULLS, NULLS
from wv_cli.io.records.delimited import NUMBER
from wv_cli.io.records.recognition import DELIMITERS, record_lines
from wv_cli.io.records.values import tokens_of
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of

_SAMPLED_ROWS, _MOST_TITLES = 1000, 10
_NOTE = re.compile(r"#+ [^\W\d]|#\w+: |```\w*$")
_HEADING = re.compile(
    r"((user|customer|session|order|basket|transaction|invoice|item|product|movie|time|date)s?"
    r"[ _]?(id|no|name|stamp)?|id|sku)",
    re.IGNORECASE,
)


def _numbered(top: Cells, below: list[Cells]) -> int:
    """How many last cells count the columns, as in `Item 1,Item 2`, unlike any item below."""
    stem = top[-1].rstrip("0123456789")
    numbers = [cell[len(stem) :] for cell in top if re.fullmatch(rf"{re.escape(stem)}\d+", cell)]
    counts = any(numbers == [str(n + first) for n in range(len(numbers))] for first in (0, 1))
    if not (counts and numbers[1:] and below) or max(map(len, below)) > len(top):
        return 0
    items = (cell for row in below for cell in row[-len(numbers) + len(top) :] if cell)
    return 0 if any(cell.rstrip("0123456789") == stem for cell in items) else len(numbers)


def _are_headings(top: Cells, below: list[Cells]) -> bool:
    """Words that never recur, above full rows: usual ones, or with numbers under one of them."""
    if {len(row) for row in below} != {len(top)} or re.search(r"\d", "".join(top)):
        return False
    if not set(filter(None, top)).isdisjoint(chain.from_iterable(below)):
        return False
    columns = zip(*below, strict=True)
    return all(map(_HEADING.fullmatch, top)) or any(all(map(NUMBER.fullmatch, c)) for c in columns)


class Baskets(Source):
    separators = WHOLE_TOKENS
    parses_in_python = True
    _is_checked = False

    def _check_delimiter(self, rows: list[Cells], name: str) -> None:
        """Most lines of the first file are one item, in which another usual delimiter stands."""
        if self._is_checked or self.options.plain_text:
            return
        self._is_checked = True
        whole = [cells[0].strip() for cells in rows if len(cells) == 1]
        for other in DELIMITERS.replace(self.options.separator or "", ""):
            if 2 * sum(other in item for item in whole) > len(rows) > 1:
                raise DataError(
                    f"{name} seems to be separated by {other!r}; give that `delimiter`, or take "
                    "each such line for one item with `plain_text`"
                )

    def _top(self, rows: list[Cells], name: str) -> tuple[int, Cells]:
        """How many rows stand above the baskets, and the header among them."""
        header = self.options.header
        if header is False or self.options.plain_text:
            return (1, rows[0]) if header and rows else (0, [])
        filled = [(at, cells) for at, row in enumerate(rows) if (cells := list(filter(None, row)))]
        wide = next((n for n, (_, cells) in enumerate(filled[:_MOST_TITLES]) if cells[1:]), None)
        if wide is not None:
            at = filled[wide][0]
            below = [rows[each] for each, _ in filled[wide + 1 :] if rows[each] != rows[at]]
            numbered = _numbered(rows[at], below)
            is_header = numbered == len(rows[at])
            if is_header or numbered or _are_headings(rows[at], below):
                if is_header or header:
                    return at + 1, rows[at]
                raise DataError(
                    f"{name} seems to be a table with the columns {some_of(rows[at])}; name that "
                    "of the items by `field` and that of the basket by `group_by`, or take each "
                    "row for a basket with `header` or `no_header`"
                )
        if header:
            return 1, rows[0] if rows else []
        # A lone name is a basket too, unless the file's only blank line sets it apart.
        is_apart = wide is not None and wide > 0 and not any(rows[1]) and any(rows[0])
        is_title = is_apart and filled[-1][0] == len(filled) and " " in rows[0][0]
        return 2 * (is_title and not any(rows[0][0] in row for row in rows[1:])), []

    def _stripped(self, rows: list[Cells], name: str) -> list[Cells]:
        """Without padding, comments and Markdown's fences."""
        rows = [list(map(str.strip, row)) for row in rows]
        if self.options.plain_text:
            return rows
        if notes := [row for row in rows if row and _NOTE.match(row[0])]:
            log.info(f"{name}: skipped {some_of([row[0] for row in notes], 3)} as comments")
            return [row for row in rows if not (row and _NOTE.match(row[0]))]
        return rows

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        delimiter = self.options.separator
        assert delimiter is not None
        batches = Dialect(delimiter).rows(record_lines(stream, name, self.options), name)
        header: Cells = []
        nulls, met = frozenset[str](), set[str]()
        for number, batch in enumerate(batches):
            top = batch.cells[0] if number == 0 and self.options.header and batch.cells else []
            if top[1:] and ":" not in top[0]:  # NumPy writes its header as a comment
                top[0] = top[0].removeprefix("# ")
            rows = self._stripped(batch.cells, name)
            if number == 0:
                del rows[: rows[:1] == [["sep=", ""]]]  # Excel's hint
                count, header = self._top(rows[:_SAMPLED_ROWS], name)
                if count and not self.options.header:
                    above = [delimiter.join(row) for row in rows[:count] if any(row)]
                    log.info(f"{name}: skipped {some_of(above, 3)} as a header; see `no_header`")
                del rows[:count]
                header = sorted(header)
                self._check_delimiter(rows, name)
                if not self.options.plain_text:  # the likes of NA are items, unless they pad rows
                    twice = {row[-1] for row in rows if row[1:] and row[-1] == row[-2]}
                    nulls = DUMPED_NULLS | (NULLS & twice)
            if header[1:]:  # it comes again where `cat` has joined files
                rows = [row for row in rows if len(row) != len(header) or sorted(row) != header]
            if found := nulls.intersection(chain.from_iterable(rows)):
                met |= found
                rows = [[cell for cell in row if cell not in found] for row in rows]
            yield token_lines(map(tokens_of, rows))
        if met:
            log.warning(f"{name}: {some_of(sorted(met))} is no item, unless you give `plain_text`")
