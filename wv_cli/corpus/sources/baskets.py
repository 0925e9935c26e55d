"""Baskets: each line is a sentence, and each of its fields one token."""

from collections.abc import Iterator
from io import BufferedReader

from wv_cli.base.progress import log
from wv_cli.corpus.blocks import WHOLE_TOKENS, token_lines
from wv_cli.corpus.records.delimited import row_batches
from wv_cli.corpus.records.reading import record_lines
from wv_cli.corpus.records.values import tokens_of
from wv_cli.corpus.sources.source import Source


class Baskets(Source):
    separators = WHOLE_TOKENS
    parses_in_python = True
    _has_warned = False

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        delimiter = self.options.separator
        assert delimiter is not None
        blocks, is_first = record_lines(stream, name, self.options), True
        for _, rows in row_batches(blocks, delimiter, name):
            if is_first:
                del rows[: rows[:1] == [["sep=", ""]]]  # Excel's hint
                del rows[: bool(self.options.header)]
                if not self._has_warned and rows and max(map(len, rows)) == 1 < len(rows):
                    self._has_warned = True
                    log.warning(
                        f"{name} has no {delimiter!r} in its first lines; check `delimiter`"
                    )
            is_first = False
            yield token_lines(tokens_of(list(map(str.strip, cells))) for cells in rows)
