"""Tab-separated numbers for TensorBoard's projector, with their labels in a second file."""

from typing import BinaryIO

from wv_cli.formats.format import Format, VectorFile, batches_of
from wv_cli.formats.parsing.decimals import is_number, write_lines
from wv_cli.formats.parsing.layout import Layout
from wv_cli.formats.text import read_rows
from wv_cli.io.decoding import word_bytes
from wv_cli.vectors.model import Model


def _write(vectors: Model, file: BinaryIO) -> None:
    write_lines(batches_of(vectors), file, b"\t", lambda _, row: row + b"\n")


def _label(word: str) -> str:
    """The viewer skips a blank line, and every later label would then name the wrong point."""
    if not word.replace("\ufeff", "").strip():
        return ascii(word)[1:-1].replace(" ", "\\x20") or '""'
    return word.replace("\t", "\\t").replace("\r", "\\r")


def _read(file: VectorFile) -> Model | None:
    first = file.head.partition(b"\n")[0].split(b"\t")
    if (
        not all(b"." in cell and is_number(cell) for cell in first)
        or (words := file.listed_words()) is None
    ):
        return None
    labels = map(word_bytes, words)
    layout = Layout(True, 0, len(first), len(words))
    return read_rows(file, layout, lambda line: (next(labels, b""), line.replace(b"\t", b" ")))


FORMAT = Format(_write, _read, unwritable="\n", labels=_label)
