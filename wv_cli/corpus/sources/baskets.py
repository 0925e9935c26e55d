"""Baskets: each line is a sentence, and each of its fields one token."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from wv_cli.corpus.blocks import WHOLE_TOKENS, token_lines
from wv_cli.corpus.sources.source import Source
from wv_cli.io.dialect import Cells, Dialect
from wv_cli.io.fields import DUMPED_NULLS
from wv_cli.io.header import has_header
from wv_cli.io.records.recognition import DELIMITERS, record_lines
from wv_cli.io.records.values import tokens_of
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of

_SAMPLED_ROWS = 1000
_NOTE = re.compile(r"#+ [^\W\d]|#\w+: |```\w*$")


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
        nulls, met = DUMPED_NULLS, set[str]()
        for number, batch in enumerate(batches):
            top = batch.cells[0] if number == 0 and self.options.header and batch.cells else []
            if top[1:] and ":" not in top[0]:  # NumPy writes its header as a comment
                top[0] = top[0].removeprefix("# ")
            rows = self._stripped(batch.cells, name)
            if number == 0:
                del rows[: rows[:1] == [["sep=", ""]]]  # Excel's hint
                first, *below = rows[:_SAMPLED_ROWS] or [[]]
                count = has_header(first, below, given=self.options.header, file_name=name)
                header = first if count else []
                if count and not self.options.header:
                    above = [delimiter.join(row) for row in rows[:count] if any(row)]
                    log.info(f"{name}: skipped {some_of(above, 3)} as a header; see `no_header`")
                del rows[:count]
                header = sorted(header)
                self._check_delimiter(rows, name)
            if header[1:]:  # it comes again where `cat` has joined files
                rows = [row for row in rows if len(row) != len(header) or sorted(row) != header]
            if found := nulls.intersection(chain.from_iterable(rows)):
                met |= found
                rows = [[cell for cell in row if cell not in found] for row in rows]
            yield token_lines(map(tokens_of, rows))
        if met:
            log.warning(f"{name}: {some_of(sorted(met))} is no item, unless you give `plain_text`")
