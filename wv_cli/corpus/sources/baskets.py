"""Baskets: each line is a sentence, and each of its fields one token."""

from collections.abc import Iterator
from io import BufferedReader

from wv_cli.corpus.blocks import WHOLE_TOKENS, token_lines
from wv_cli.corpus.sources.source import Source
from wv_cli.io.dialect import Cells, Dialect
from wv_cli.io.records.recognition import DELIMITERS, record_lines
from wv_cli.io.records.values import tokens_of
from wv_cli.runtime.errors import DataError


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

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        delimiter = self.options.separator
        assert delimiter is not None
        batches = Dialect(delimiter).rows(record_lines(stream, name, self.options), name)
        header: Cells = []
        for number, (_, rows, _) in enumerate(batches):
            if number == 0:
                is_hint = rows[:1] == [["sep=", ""]]  # Excel's
                del rows[:is_hint]
                header = sorted(rows.pop(0)) if self.options.header and rows else []
                self._check_delimiter(rows, name)
            if header:  # it comes again where `cat` has joined files
                rows = [row for row in rows if len(row) != len(header) or sorted(row) != header]
            yield token_lines(tokens_of(list(map(str.strip, cells))) for cells in rows)
