"""Reading a vector file of any format from a file, a pipe or a compressed stream."""

import codecs
import os
import re
from dataclasses import replace

from wv_cli.formats import FORMATS
from wv_cli.formats.format import VectorFile, format_named
from wv_cli.formats.parsing.layout import not_vectors
from wv_cli.io.decoding import word_bytes
from wv_cli.io.opening import is_archive_file, open_bytes
from wv_cli.io.paths import StrPath
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.vectors.model import Model


def _recoded(vectors: Model, encoding: str, name: str) -> Model:
    """The encoding may be meant for a word list only, so words that are mostly UTF-8 stay."""
    if codecs.lookup(encoding).name.startswith("utf"):
        return vectors
    others = {row: word for row, word in enumerate(vectors.words) if not word.isascii()}
    if 2 * sum(bool(re.search("[\udc80-\udcff]", word)) for word in others.values()) > len(others):
        log.info(f"{name}: reading its words as {encoding}")
        words = list(vectors.words)
        for row, word in others.items():
            words[row] = word_bytes(word).decode(encoding, "surrogateescape")
        return replace(vectors, **{"c_words" if vectors.shows_own_contexts else "w_words": words})  # type: ignore[arg-type]
    return vectors


def _read(file: VectorFile) -> tuple[Model, str]:
    for name in FORMATS:
        if (read := format_named(name).read) and (vectors := read(file)) is not None:
            return vectors, name
    raise not_vectors(file.head, file.name)


def read_vectors(
    path: StrPath,
    *,
    partial: bool = False,
    limit: int | None = None,
    for_queries: bool = False,
    encoding: str = "utf-8",
) -> tuple[Model, str]:
    """The vectors and their format's name. `VectorFile` explains the options."""
    with open_bytes(path) as stream:
        vectors, format = _read(file := VectorFile(path, stream, partial, limit, for_queries))
    return _recoded(vectors, encoding, file.name), format


def rewritable_format(path: StrPath) -> str:
    """The format of a file that is to be written onto itself, if it holds only what we write."""
    name = os.fspath(path)
    if is_archive_file(path):
        raise DataError(f"the output {name} is also an input, and an archive; choose another name")
    with open_bytes(path) as stream:
        format = _read(file := VectorFile(path, stream, True, 1, True))[1]
    if file.left_out:
        raise DataError(
            f"the output {name} is also an input, and would lose {file.left_out}; "
            "choose another name"
        )
    return format
