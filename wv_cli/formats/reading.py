"""Reading a vector file of any format from a file, a pipe or a compressed stream."""

import codecs
import os
from dataclasses import replace
from typing import Any

from wv_cli.formats import FORMATS
from wv_cli.formats.format import VectorFile, format_named
from wv_cli.formats.parsing.layout import not_vectors
from wv_cli.io.decoding import word_bytes
from wv_cli.io.opening import HEAD_BYTES, is_archive_file, open_bytes
from wv_cli.io.paths import STANDARD_STREAM, StrPath, input_name
from wv_cli.io.signatures import MODEL2VEC, known_kind
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.vectors.model import Model, are_mostly_undecoded, word_vectors


def _recoded(vectors: Model, encoding: str, name: str) -> Model:
    """The encoding may be meant for a word list only, so words that are mostly UTF-8 stay."""
    if codecs.lookup(encoding).name.startswith("utf") or not are_mostly_undecoded(vectors.words):
        return vectors
    log.info(f"{name}: reading its words as {encoding}")
    words = [word_bytes(word).decode(encoding, "surrogateescape") for word in vectors.words]
    if vectors.shows_own_contexts:
        return replace(vectors, c_words=words)
    subwords = vectors.subwords and replace(vectors.subwords, encoding=encoding)
    return replace(vectors, w_words=words, subwords=subwords)


def _read(file: VectorFile) -> tuple[Model, str]:
    for name in FORMATS:
        if (read := format_named(name).read) and (vectors := read(file)) is not None:
            return vectors, name
    raise not_vectors(file.head, file.name)


def _folder_given(path: StrPath) -> DataError:
    name, weights = os.fspath(path), os.path.join(path, "model.safetensors")
    if os.path.isfile(weights):
        with open_bytes(weights) as stream:
            if known_kind(stream.read(HEAD_BYTES)) == MODEL2VEC:
                return DataError(f"{name} is not a vector file: it is the folder of {MODEL2VEC}")
    return DataError(f"{name} is a folder; name a file of vectors")


def read_model(
    path: StrPath,
    *,
    partial: bool = False,
    limit: int | None = None,
    for_queries: bool = False,
    encoding: str = "utf-8",
) -> tuple[Model, str]:
    """Return what the file holds, and its format's name. `VectorFile` explains the options."""
    if path != STANDARD_STREAM and os.path.isdir(path):
        raise _folder_given(path)
    with open_bytes(path) as stream:
        model, format = _read(file := VectorFile(path, stream, partial, limit, for_queries))
    return model if model.classifier else _recoded(model, encoding, file.name), format


def read_vectors(path: StrPath, *, encoding: str = "utf-8", **options: Any) -> tuple[Model, str]:
    """As `read_model`, but a classifier gives the vectors of its words."""
    model, format = read_model(path, encoding=encoding, **options)
    if model.classifier:
        model = _recoded(word_vectors(model).finite(), encoding, input_name(path))
    return model, format


def rewritable_format(path: StrPath) -> str:
    """Return the format of a file to be written onto itself, if it holds only what we write."""
    name = os.fspath(path)
    if is_archive_file(path):
        raise DataError(f"the output {name} is also an input, and an archive; choose another name")
    with open_bytes(path) as stream:
        model, format = _read(file := VectorFile(path, stream, True, 1, True))
    if left_out := "its labels" if model.classifier else file.left_out:
        raise DataError(
            f"the output {name} is also an input, and would lose {left_out}; choose another name"
        )
    return format
