"""GloVe's text: word2vec's, without the header."""

from typing import BinaryIO

from wv_cli.base.errors import DataError
from wv_cli.base.words import word_bytes
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.formats import text
from wv_cli.vectors.formats.decimals import trailing_numbers
from wv_cli.vectors.formats.format import VectorFile
from wv_cli.vectors.formats.recognition import headless_layout


def _read(file: VectorFile) -> Embedding | None:
    layout = headless_layout(file.head, file.name)
    return text.read_rows(file, layout) if layout else None


def _write(vectors: Embedding, file: BinaryIO) -> None:
    first = vectors.words[0]
    if trailing_numbers(word_bytes(first)) or first.startswith("\ufeff"):  # it gives the size
        raise DataError(f"the glove format cannot hold '{first[:60]}' first; use --rename-spaced")
    text.write_rows(vectors, file, header=False)


FORMAT = text.FORMAT._replace(write=_write, read=_read)
