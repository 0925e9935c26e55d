"""Cutting a delimited file between its rows, and spelling them as a strict parser wants them.

In the result a quote only ever encloses a whole cell, or is doubled within one. So a delimiter or
a line feed is part of a cell just where an odd number of quotes stands before it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.chunks import byte_table, count_bytes
from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.records.column import Places
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import SPACES

_QUOTE, _LF, _CR = b'"\n\r'
_UNIT_SEPARATOR = b"\x1f"  # stands for a delimiter that is not one byte
_ENCLOSED_IN_A_LINE = re.compile(rb'"(?<![^\t\n]")((?:[^"\t\n]++|"")*+)"(?=[\t\r\n])')
_ENCLOSED = rb'"(?:[^"]++|"")*+'


def places_of(text: bytes, byte: int) -> Places:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == byte)


class DelimitedRows(NamedTuple):
    text: bytes  # LF or CRLF follows each row
    first_line: int
    delimiter: bytes  # one byte
    quoted: bool  # whether the text has quotes that enclose cells

    def outside_quotes(self, byte: int) -> Places:
        places = places_of(self.text, byte)
        if self.quoted:
            places = places[places_of(self.text, _QUOTE).searchsorted(places) % 2 == 0]
        return places

    def edges_and_lines(self) -> tuple[Places, Places]:
        """Return where each row begins and the last one ends, and the line of each."""
        line_feeds = places_of(self.text, _LF)
        ending = np.arange(len(line_feeds))
        if self.quoted:
            ending = ending[places_of(self.text, _QUOTE).searchsorted(line_feeds) % 2 == 0]
        lines = np.append(0, ending + 1)[:-1] + self.first_line
        return np.append(0, line_feeds[ending] + 1), lines

    def with_line_feeds(self) -> "DelimitedRows":
        """Turn CR and CRLF outside quotes into LF."""
        if b"\r" not in self.text:
            return self
        data, returns = np.frombuffer(self.text, np.uint8).copy(), self.outside_quotes(_CR)
        doubled, data[returns] = returns[data[returns + 1] == _LF], _LF
        return self._replace(text=np.delete(data, doubled).tobytes())

    def only(self, edges: Places, is_kept: NDArray[np.bool_]) -> "DelimitedRows":
        text = np.frombuffer(self.text, np.uint8)[is_kept.repeat(np.diff(edges))]
        return self._replace(text=text.tobytes())

    def parsed(self, width: int, places: Sequence[int], nulls: Sequence[str], **more: Any) -> Any:
        """Return an Arrow table of strings. Every option is set, since the defaults guess."""
        import pyarrow
        from pyarrow import csv

        names = list(map(str, range(width)))
        wanted = [names[place] for place in dict.fromkeys(places)]
        if not self.text:
            return pyarrow.table({name: pyarrow.nulls(0, pyarrow.string()) for name in wanted})
        return csv.read_csv(
            pyarrow.BufferReader(self.text),
            csv.ReadOptions(use_threads=False, block_size=len(self.text) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=self.delimiter.decode(),
                quote_char=self.quoted and '"',
                double_quote=True,
                escape_char=False,
                newlines_in_values=self.quoted,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(wanted, pyarrow.string()),
                include_columns=wanted,
                null_values=[pad + each for each in nulls for pad in ("", " ")],
                strings_can_be_null=True,
                **more,
            ),
        )


class RowCutter:
    """For one file. `width` is None for baskets, and `quotes` is the user's option."""

    def __init__(self, name: str, delimiter: str, width: int | None, quotes: bool | None) -> None:
        self._name, self._width, self._quotes = name, width, quotes
        self._written = delimiter.encode()
        is_one_byte = len(self._written) == 1 and delimiter != SPACES
        self.delimiter = self._written if is_one_byte else _UNIT_SEPARATOR
        self._has_stray_quotes = False  # Then no field of this TSV holds a tab or a line end.
        self._beside_quotes = byte_table(self.delimiter + b'"\r\n')

    @property
    def _may_be_unquoted(self) -> bool:
        """Much TSV is written without any quoting."""
        return self._quotes is None and self.delimiter == b"\t" and self._width != 1

    def _lines_are_rows(self, text: bytes) -> bool:
        if self._width is None:
            return True
        tabs = {line.count(b"\t") for line in text.splitlines() if line.strip()}
        return tabs == {self._width - 1}

    def _with_one_byte_delimiter(self, text: bytes) -> bytes:
        between = rb"[ \t]+" if self._written == SPACES.encode() else re.escape(self._written)
        if self._written == SPACES.encode():
            text = re.sub(rb"(?m)^[ \t]+", b"", text)
        if self._quotes is False or b'"' not in text:
            return re.sub(between, self.delimiter, text)
        enclosed = rb'%b(?:"(?=%b|[\r\n\x1f])|\Z)' % (_ENCLOSED, between)
        pattern = rb"(?m)(?:(%b)|^)(%b)?" % (between, enclosed)
        return re.sub(pattern, lambda m: self.delimiter * bool(m[1]) + (m[2] or b""), text)

    def _is_strict(self, text: bytes) -> bool:
        data, quotes = np.frombuffer(text, np.uint8), places_of(text, _QUOTE)
        beside = np.append(data[quotes[::2] - 1], data[quotes[1::2] + 1])
        return bool(self._beside_quotes[beside].all())

    def _strictly(self, text: bytes, first_line: int, may_go_on: bool) -> bytes:
        """Take the padding off enclosed cells, and enclose those in which a quote is text."""
        ends = re.escape(self.delimiter) + rb"\r\n"
        unfinished = rb"|\Z" * may_go_on
        pattern = rb'(?<![^%b])(?: *+(%b(?:"(?= *+[%b])%b)) *|[^%b"]*+"[^%b]*+)' % (
            (ends, _ENCLOSED, ends, unfinished, ends, ends)
        )
        opened: list[re.Match[bytes]] = []

        def respelled(cell: re.Match[bytes]) -> bytes:
            if cell[1] is None and cell[0].lstrip(b" ").startswith(b'"'):
                opened.append(cell)
            return cell[1] or b'"%b"' % cell[0].replace(b'"', b'""')

        strict = re.sub(pattern, respelled, text)
        if opened and self._may_be_unquoted and self._lines_are_rows(text):
            self._has_stray_quotes = True
            return text
        unclosed = next(
            (cell for cell in opened if cell[0].count(b'"') % 2 or rb"\"" in cell[0]), None
        )
        if unclosed and (self.delimiter != b"\t" or self._quotes):
            line = first_line + text.count(b"\n", 0, unclosed.start())
            raise self._unclosed(line)
        return strict

    def _unclosed(self, line: int) -> DataError:
        return DataError(
            f"{self._name}, line {line}: a quote is not closed at the end of its field; inside "
            'quotes, write a quote as "", or give `no_quotes` if quotes are only text'
        )

    def _settle_line_ends_in_quotes(self, rows: DelimitedRows) -> None:
        edges, lines = rows.edges_and_lines()
        spans = np.diff(lines, append=rows.first_line + rows.text.count(b"\n", 0, edges[-1]))
        if not (spans > 1).any():
            return
        if self._lines_are_rows(rows.text):
            raise DataError(
                f"{self._name}, line {lines[(spans > 1).argmax()]}: a field in quotes runs over "
                "lines that could be rows too; say by `quotes` or `no_quotes` whether quotes "
                "enclose fields"
            )
        self._quotes = True

    def _cut(self, text: bytes, first_line: int, may_go_on: bool) -> tuple[DelimitedRows, bytes]:
        """Return the whole rows, and the start of one whose quote is still open."""
        if self.delimiter != self._written:
            text = self._with_one_byte_delimiter(text)
        if self._quotes is False or b'"' not in text:
            return DelimitedRows(text, first_line, self.delimiter, quoted=False), b""
        is_closed = count_bytes(text, b'"') % 2 == 0
        if not (self._has_stray_quotes or (self._is_strict(text) and (is_closed or may_go_on))):
            text = self._strictly(text, first_line, may_go_on)
            is_closed = count_bytes(text, b'"') % 2 == 0
        if self._has_stray_quotes:
            text = _ENCLOSED_IN_A_LINE.sub(lambda cell: cell[1].replace(b'""', b'"'), text)
            return DelimitedRows(text, first_line, self.delimiter, quoted=False), b""
        rows = DelimitedRows(text, first_line, self.delimiter, quoted=True)
        if self._may_be_unquoted:
            self._settle_line_ends_in_quotes(rows)
        if is_closed:
            return rows, b""
        end = int(rows.outside_quotes(_LF).max(initial=-1)) + 1
        return rows._replace(text=text[:end]), text[end:]

    def rows(self, texts: Iterable[bytes], first_line: int) -> Iterator[DelimitedRows]:
        """`texts` are whole lines of UTF-8."""
        rest = b""
        for text in chain(texts, [None]):
            # Among rows, a quote that stays open for a whole chunk has opened nothing.
            is_stray = self._may_be_unquoted and rest.count(b"\n") > 1000
            may_go_on = text is not None and not (is_stray and self._lines_are_rows(rest))
            if len(rest) > LONGEST_RECORD:
                raise self._unclosed(first_line)
            rows, rest = self._cut(rest + (text or b""), first_line, may_go_on)
            first_line += count_bytes(rows.text, b"\n")
            if rows.text:
                yield rows

    def as_written(self, row: bytes) -> bytes:
        return row.replace(self.delimiter, self._written)
