"""What CSV and TSV share: a word in the first column, and perhaps a row of column names."""

import re
from functools import partial
from itertools import takewhile
from typing import Any, BinaryIO

from wv_cli.formats.format import Batches, Format, VectorFile, name_text, streamed_format, word_file
from wv_cli.formats.parsing.decimals import is_number, write_lines
from wv_cli.formats.parsing.layout import (
    VectorLayout,
    check_dimensions,
    headed_layout,
    no_words,
    numbers_columns,
)
from wv_cli.formats.text import read_rows
from wv_cli.io.columns import Columns
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.io.dialect import Cells, Dialect
from wv_cli.io.header import digit_pattern
from wv_cli.io.opening import is_plain_file
from wv_cli.io.spreadsheets import guarded_cell, unguarded
from wv_cli.io.table import Table
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model

_SAMPLED_LINES = 20
_COLUMNS = Columns(number_place=1, raw_tokens=True)


def _numbers(cells: Cells) -> list[str]:
    return " ".join(cells[1:]).replace(",", ".").replace("−", "-").split()


def _is_vector(cells: Cells) -> bool:
    return len(cells) > 1 and all(is_number(word_bytes(cell)) for cell in _numbers(cells) or [""])


def _names_columns(cells: Cells) -> bool:
    """Return whether a row cannot be a vector: it has no number, or numbers the columns."""
    return numbers_columns(cells) or not any(is_number(word_bytes(n)) for n in _numbers(cells))


def _split(delimiter: bytes, is_ours: bool, quoted: bool, line: bytes) -> tuple[bytes, bytes]:
    word, _, numbers = line.partition(delimiter)
    if quoted and line.lstrip(b" ").startswith(b'"') and line.count(b'"') % 2 == 0:
        cells = Dialect(delimiter.decode()).cells(word_text(line))
        word, numbers = (
            word_bytes(cells[0]),
            delimiter.join(word_bytes(c).replace(b",", b".") for c in cells[1:]),
        )
    elif not is_ours:
        word = word.strip(b" ")
    if is_ours and word.startswith(b"'"):
        word = word_bytes(unguarded(word_text(word)))
    numbers = numbers.replace(b'"', b"").replace("−".encode(), b"-").rstrip(delimiter + b" ")
    if delimiter * 2 in numbers:
        numbers = numbers.replace(delimiter * 2, delimiter + b"(empty)" + delimiter)
    return word, b" ".join(numbers.replace(delimiter, b" ").replace(b",", b".").split())


def _is_spaced_row(line: bytes) -> bool:
    """Return whether wv could have written it as a text row, whatever its word holds."""
    row = re.fullmatch(rb"(.*?)((?: -?\d+\.\d{6})+)", line, re.DOTALL)
    return bool(row and not re.search(rb"[\s,;].*\d\.\d{6}[,;]?\Z", row[1]))


def _lacks_words(headings: Cells, rows: list[Cells]) -> bool:
    """Return whether the first column holds fractions, under no heading or one like the next."""
    if headings[1:]:
        stems = [digit_pattern(cell) for cell in headings[:2]]
        if len(headings) == len(rows[0]) and stems[0] != stems[1]:
            return False
    elif rows[0] in ([str(n + first) for n in range(len(rows[0]))] for first in (0, 1)):
        rows = rows[1:] or rows  # as pandas heads a matrix
    firsts = [word_bytes(cells[0].replace(",", ".")) for cells in rows]
    return all(map(is_number, firsts)) and 2 * sum(b"." in cell for cell in firsts) > len(firsts)


def _read(delimiters: str, file: VectorFile) -> Model | None:
    if ours := re.match(rb"(?:word|id)([%b])d1(?:\1d\d+)*\r?\n" % delimiters.encode(), file.head):
        layout = VectorLayout(True, ours.end(), ours[0].count(ours[1]))
        return read_rows(file, layout, partial(_split, ours[1], True, True))
    if re.match(rb"d1(?:,d\d+)*\r?\n-?\d", file.head):
        raise no_words(file.name)
    headed = headed_layout(file.head, file.name)
    start = headed.start if headed else 3 * file.head.startswith(b"\xef\xbb\xbf")
    raw = file.head[start:].split(b"\n", _SAMPLED_LINES)[:_SAMPLED_LINES]
    lines = [word_text(line).rstrip("\r") for line in raw]
    delimiter = max(delimiters, key=lambda each: sum(each in line for line in lines))
    if (
        (headed and not headed.is_text)
        or delimiter not in "".join(lines[:5])
        or _is_spaced_row(raw[0])
    ):
        return None
    options = TableOptions(delimiter=delimiter, header=False)
    found = Table(lines, file.name, _COLUMNS, options).opening_rows
    above = list(takewhile(lambda row: _names_columns(row.cells), found[:-1]))
    rows = [row.cells for row in found[len(above) :]]
    fitting = list(filter(_is_vector, rows))
    if not (rows and _is_vector(rows[0])) or 2 * len(fitting) < len(rows):
        return None
    first_line, headings = found[len(above)].number, above[-1].cells if above else []
    if len(headings) > 1 and len(headings) - len(rows[0]) not in (0, -1):  # R leaves out the first.
        return None
    size = len(_numbers(rows[0]))
    is_counts = size == 1 and all(cells[1].isdigit() for cells in fitting)
    if _lacks_words(headings, fitting):
        if delimiter == "\t" and first_line == 1 and is_plain_file(file.path):
            raise DataError(
                f"{no_words(file.name)}, or rename a file of its words, such as the projector's "
                f"meta.tsv, to {word_file(file.path)}"
            )
        raise no_words(file.name)
    spaces_inside = delimiter != "\t" and size != len(rows[0]) - 1
    if is_counts or spaces_inside or (headed and headed.size != size):
        return None
    check_dimensions(headings[1:], file.name)
    if first_line > 1:
        log.info(f"{file.name}: its vectors begin on line {first_line}, below a header")
    start += sum(len(line) + 1 for line in raw[: first_line - 1])
    quoted = (
        delimiter != "\t"
        or len(headings) > 1
        or all(line.startswith('"') for line in lines if line)
    )
    layout = VectorLayout(True, start, size, headed.declared if headed else None)
    return read_rows(file, layout, partial(_split, delimiter.encode(), False, quoted))


def _cell(name: Any) -> bytes:
    return word_bytes(str(name) if type(name) is int else guarded_cell(name_text(name)))


def _write(delimiter: bytes, rows: Batches, file: BinaryIO) -> None:
    def line(name: Any, numbers: bytes) -> bytes:
        return b"%b%b%b\n" % (_cell(name), delimiter, numbers) if rows.key else numbers + b"\n"

    file.write(line(rows.key, delimiter.join(b"d%d" % (n + 1) for n in range(rows.size))))
    write_lines(rows, file, delimiter, line)


def _format(delimiters: str) -> Format:
    """It writes with the last of them."""
    write = partial(_write, delimiters[-1].encode())
    return streamed_format(write, partial(_read, delimiters), unwritable="[\n\0]")


CSV = _format(";,")  # semicolons are read too
TSV = _format("\t")  # the numbers may also be one column, with spaces between them
