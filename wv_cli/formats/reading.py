"""Reading a vector file of any format from a file, a pipe or a compressed stream."""

import codecs
import re
from dataclasses import replace

from wv_cli.formats import FORMATS
from wv_cli.formats.format import VectorFile, format_named
from wv_cli.formats.parsing.layout import not_vectors
from wv_cli.io.decoding import word_bytes
from wv_cli.io.opening import open_bytes
from wv_cli.io.paths import StrPath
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
        file = VectorFile(path, stream, partial, limit, for_queries)
        for name in FORMATS:
            if (read := format_named(name).read) and (vectors := read(file)) is not None:
                return _recoded(vectors, encoding, file.name), name
    raise not_vectors(file.head, file.name)
