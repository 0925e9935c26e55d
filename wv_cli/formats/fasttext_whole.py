"""fastText's files with all that they hold, for its stand-in. A `Model` keeps only a part."""

import io
from typing import Any

from wv_cli.formats.fasttext_classifier import classifier_from, upgraded
from wv_cli.formats.format import VectorFile
from wv_cli.formats.parsing.fasttext_layout import (
    CBOW,
    MARK,
    NEGATIVES,
    ONE_VS_ALL,
    SKIPGRAM,
    SOFTMAX,
    SUPERVISED,
    TREE,
    Stored,
    damaged,
    read_stored,
    write_stored,
)
from wv_cli.io.mapping import check_unchanged
from wv_cli.io.opening import open_bytes
from wv_cli.io.output import open_output
from wv_cli.io.paths import STANDARD_STREAM, StrPath
from wv_cli.runtime.errors import DataError


def _checked(file: VectorFile) -> Stored:
    if not file.head.startswith(MARK):
        raise DataError(f"{file.name} has wrong file format! It is no fastText model")
    stored = upgraded(read_stored(file))
    given = stored.arguments
    if given.model == SUPERVISED:
        classifier_from(stored, file)
    elif (
        given.model not in (CBOW, SKIPGRAM)
        or given.loss not in (TREE, NEGATIVES, SOFTMAX, ONE_VS_ALL)
        or len(stored.inputs) >= 2**31
        or "\n" in "".join(stored.words + stored.labels)
    ):
        raise damaged(file, "its settings or its dictionary are impossible")
    return stored


def read_whole(path: StrPath) -> Stored:
    with open_bytes(path) as stream:
        return _checked(VectorFile(path, stream, False, None, True))


def save_whole(stored: Stored, path: StrPath) -> None:
    """Write the whole file or nothing. fastText reads no compressed one, whatever its name."""
    check_unchanged(stored.inputs)
    with open_output(path, plain=True) as file:
        write_stored(stored, file)
        check_unchanged(stored.inputs)


def whole_as_bytes(stored: Stored) -> bytes:
    check_unchanged(stored.inputs)
    write_stored(stored, file := io.BytesIO())
    return file.getvalue()


def whole_from_bytes(data: bytes) -> Stored:
    stream: Any = io.BufferedReader(io.BytesIO(data))
    return _checked(VectorFile(STANDARD_STREAM, stream, False, None, True))
