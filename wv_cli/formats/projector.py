"""Tab-separated numbers for TensorBoard's projector, with their labels in a second file."""

from itertools import chain
from typing import BinaryIO

from wv_cli.formats.format import Format, VectorFile, batches_of, word_file
from wv_cli.formats.parsing.decimals import is_number, write_lines
from wv_cli.formats.parsing.layout import VectorLayout
from wv_cli.formats.text import read_rows
from wv_cli.io.decoding import word_bytes
from wv_cli.io.header import heading_key
from wv_cli.io.numbers import holds_number
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.vectors.model import Model
from wv_cli.vectors.word_lists import WORD_HEADINGS


def _write(vectors: Model, file: BinaryIO) -> None:
    write_lines(batches_of(vectors), file, b"\t", lambda _, row: row + b"\n")


def _label(word: str) -> str:
    """The viewer skips a blank line, and every later label would then name the wrong point."""
    if not word.replace("\ufeff", "").strip():
        return ascii(word)[1:-1].replace(" ", "\\x20") or '""'
    return word.replace("\t", "\\t").replace("\r", "\\r")


def _is_matrix(head: bytes) -> bool:
    """Return whether a file opens with rows of numbers between tabs, and no column of ids."""
    rows = [line.rstrip(b"\r").split(b"\t") for line in head.split(b"\n", 20)[:20] if line.strip()]
    fractions = sum(not row[0].lstrip(b"-").isdigit() and bool(is_number(row[0])) for row in rows)
    return bool(rows) and all(map(is_number, rows[0])) and 2 * fractions > len(rows)


def _labels_in(lines: list[str]) -> list[str]:
    """By the projector's rule, labels in several columns have a header, and others have none."""
    if "\t" not in lines[0]:
        return lines
    header, *rows = (line.split("\t") for line in lines)
    keys = list(map(heading_key, header))
    named = (keys.index(heading) for heading in (*WORD_HEADINGS, "label") if heading in keys)
    texts = (n for n, cell in enumerate(rows[0] if rows else []) if not holds_number(cell))
    place = next(chain(named, texts), 0)
    return [row[place] if place < len(row) else "" for row in rows]


def _read(file: VectorFile) -> Model | None:
    if not _is_matrix(file.head) or (lines := file.listed_words()) is None:
        return None
    words = _labels_in(lines)
    labels = map(word_bytes, words)

    def mismatch(rows: str) -> DataError:
        return DataError(
            f"{file.name} has {rows} rows, but {word_file(file.path)} has {len(words)} words; it "
            "needs one for each row, so remove the header if it has only one column"
        )

    def split(line: bytes) -> tuple[bytes, bytes]:
        if (label := next(labels, None)) is None:
            raise mismatch("more")
        return label, line.replace(b"\t", b" ")

    # Only the number of rows shows a stray header, which would shift every word.
    file.limit = None
    size = file.head.partition(b"\n")[0].count(b"\t") + 1
    vectors = read_rows(file, VectorLayout(True, 0, size), split)
    unused = sum(1 for _ in labels)
    if unused == 1 or (unused and not file.partial):
        raise mismatch(str(len(words) - unused))
    if unused:
        log.warning(f"{file.name} has no rows for its last {unused:,} words")
    return vectors


FORMAT = Format(_write, _read, unwritable="\n", labels=_label)
