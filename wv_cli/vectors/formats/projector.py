"""Tab-separated numbers for TensorBoard's projector, with their labels in a second file."""

from typing import BinaryIO

from wv_cli.base.words import word_bytes
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.formats.batches import batches_of, write_lines
from wv_cli.vectors.formats.decimals import is_number
from wv_cli.vectors.formats.format import Format, VectorFile
from wv_cli.vectors.formats.recognition import Layout
from wv_cli.vectors.formats.text import read_rows


def _write(vectors: Embedding, file: BinaryIO) -> None:
    write_lines(batches_of(vectors), file, b"\t", lambda _, row: row + b"\n")


def _label(word: str) -> str:
    """The viewer skips a blank line, and every later label would then name the wrong point."""
    if not word.replace("\ufeff", "").strip():
        return ascii(word)[1:-1].replace(" ", "\\x20") or '""'
    return word.replace("\t", "\\t").replace("\r", "\\r")


def _read(file: VectorFile) -> Embedding | None:
    first = file.head.partition(b"\n")[0].split(b"\t")
    if (
        not all(b"." in cell and is_number(cell) for cell in first)
        or (words := file.listed_words()) is None
    ):
        return None
    labels = map(word_bytes, words)
    layout = Layout(True, 0, len(first), len(words))
    return read_rows(file, layout, lambda line: (next(labels, b""), line.replace(b"\t", b" ")))


FORMAT = Format(_write, _read, unwritable="\n", six_decimals=True, labels=_label)
