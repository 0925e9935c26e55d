"""What CSV and TSV share: a word in the first column, and perhaps a row of column names."""

import csv
import re
from functools import partial
from typing import BinaryIO

from wv_cli.base.delimited import Cells, Columns, Table, TableOptions
from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.base.words import word_bytes, word_text
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.formats.decimals import decimal_rows, is_number
from wv_cli.vectors.formats.format import Format, VectorFile
from wv_cli.vectors.formats.recognition import Layout, headed_layout, numbers_columns
from wv_cli.vectors.formats.text import read_rows
from wv_cli.vectors.rows import dense, row_slices

_SAMPLED_LINES = 20
_NO_DIMENSION = re.compile("counts?|freq|frequency|id|index|rank|label|cluster|norm", re.IGNORECASE)
# A spreadsheet would run or convert these. A ' in front keeps them text, and is taken off again.
_ACTIVE = re.compile(rb"'*[=+\-@\t\r]")


def _numbers(cells: Cells) -> list[str]:
    return " ".join(cells[1:]).replace(",", ".").replace("−", "-").split()


def _fit(cells: Cells) -> bool:
    return len(cells) > 1 and all(is_number(word_bytes(cell)) for cell in _numbers(cells) or [""])


def _are_headings(cells: Cells, below: list[Cells]) -> bool:
    names_all = bool(below) and _fit(below[0]) and len(cells) - len(below[0]) in (0, -1)
    return names_all and (
        not any(is_number(word_bytes(cell)) for cell in _numbers(cells)) or numbers_columns(cells)
    )


def _split(delimiter: bytes, is_ours: bool, quoted: bool, line: bytes) -> tuple[bytes, bytes]:
    word, _, numbers = line.partition(delimiter)
    if quoted and line.lstrip(b" ").startswith(b'"') and line.count(b'"') % 2 == 0:
        try:
            cells = next(
                csv.reader([word_text(line)], delimiter=delimiter.decode(), skipinitialspace=True)
            )
        except csv.Error as error:
            raise DataError(
                f"a row of the table is not CSV ({error}); mend or remove it"
            ) from error
        word, numbers = (
            word_bytes(cells[0]),
            delimiter.join(word_bytes(c).replace(b",", b".") for c in cells[1:]),
        )
    elif not is_ours:
        word = word.strip(b" ")
    if is_ours and word.startswith(b"'") and _ACTIVE.match(word):
        word = word[1:]
    numbers = numbers.replace(b'"', b"").replace("−".encode(), b"-").rstrip(delimiter + b" ")
    if delimiter * 2 in numbers:
        numbers = numbers.replace(delimiter * 2, delimiter + b"(empty)" + delimiter)
    return word, b" ".join(numbers.replace(delimiter, b" ").replace(b",", b".").split())


def _is_spaced_row(line: bytes) -> bool:
    """Whether wv could have written it as a text row, whatever its word holds."""
    row = re.fullmatch(rb"(.*?)((?: -?\d+\.\d{6})+)", line, re.DOTALL)
    return bool(row and not re.search(rb"[\s,;].*\d\.\d{6}[,;]?\Z", row[1]))


def _read(delimiters: str, file: VectorFile) -> Embedding | None:
    if ours := re.match(rb"word([%b])d1(?:\1d\d+)*\r?\n" % delimiters.encode(), file.head):
        layout = Layout(True, ours.end(), ours[0].count(ours[1]))
        return read_rows(file, layout, partial(_split, ours[1], True, True))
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
    columns = Columns(_fit, _are_headings, raw_tokens=True)
    table = Table(lines, file.name, columns, TableOptions(delimiter=delimiter))
    rows = [cells for cells in map(table.cells, lines[table.first_line - 1 :]) if cells]
    if not (rows and _fit(rows[0])) or 2 * len(fitting := list(filter(_fit, rows))) < len(rows):
        return None
    size = len(_numbers(rows[0]))
    is_counts = size == 1 and all(cells[1].isdigit() for cells in fitting)
    is_wordless = not table.headings and all(
        "." in cells[0] and is_number(word_bytes(cells[0])) for cells in fitting
    )
    spaces_inside = delimiter != "\t" and size != len(rows[0]) - 1
    if is_counts or is_wordless or spaces_inside or (headed and headed.size != size):
        return None
    if others := [name for name in table.headings[1:] if _NO_DIMENSION.fullmatch(name)]:
        raise DataError(f"{file.name}: the column '{others[0]}' is no part of a vector; remove it")
    if table.first_line > 1:
        log.info(f"{file.name}: its vectors begin on line {table.first_line}, below a header")
    start += sum(len(line) + 1 for line in raw[: table.first_line - 1])
    quoted = (
        delimiter != "\t"
        or bool(table.headings)
        or all(line.startswith('"') for line in lines if line)
    )
    layout = Layout(True, start, size, headed.declared if headed else None)
    return read_rows(file, layout, partial(_split, delimiter.encode(), False, quoted))


def _cell(word: bytes) -> bytes:
    word = b"'" + word if _ACTIVE.match(word) else word
    return (
        b'"%b"' % word.replace(b'"', b'""') if re.search(rb'[",;\t\r]|^ | $|^# |^$', word) else word
    )


def _write(delimiter: bytes, vectors: Embedding, file: BinaryIO) -> None:
    count, size = vectors.matrix.shape
    file.write(delimiter.join([b"word", *(b"d%d" % (n + 1) for n in range(size))]) + b"\n")
    for part in row_slices(count, size, 1 << 15):
        rows = zip(
            vectors.words[part], decimal_rows(dense(vectors.matrix[part]), delimiter), strict=True
        )
        file.write(
            b"".join(
                [b"%b%b%b\n" % (_cell(word_bytes(word)), delimiter, row) for word, row in rows]
            )
        )


def delimited_format(delimiters: str) -> Format:
    """It writes with the last of them."""
    write = partial(_write, delimiters[-1].encode())
    return Format(write, partial(_read, delimiters), unwritable="[\n\0]", six_decimals=True)
