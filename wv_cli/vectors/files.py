"""Loading and saving vectors, whatever the format."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO, get_args

import numpy as np

from wv_cli.base.choices import Format
from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.output import check_output, content_suffix, is_stream, open_output
from wv_cli.base.progress import log
from wv_cli.base.sources import StrPath
from wv_cli.base.words import word_bytes
from wv_cli.vectors.binary_format import write_binary
from wv_cli.vectors.decimals import decimal_rows
from wv_cli.vectors.limits import MAX_SIZE, MAX_WORD_BYTES
from wv_cli.vectors.matrices import check_densifiable, dense, row_lengths, row_slices
from wv_cli.vectors.model_format import write_model
from wv_cli.vectors.reading import read_vectors
from wv_cli.vectors.text_format import trailing_numbers, write_text
from wv_cli.vectors.vectors import Vectors

FORMATS = get_args(Format)
_BY_SUFFIX = {".bin": "binary", ".safetensors": "model", ".npy": "npy"}
_WITH_WORD_FILE = ("npy", "projector")
# What a word cannot hold in each format, because it would be read back as another word.
_UNWRITABLE = {"binary": "[ \n\0]", "text": "\n|(?<=[^ ]) +$", "npy": "\n"}
_UNWRITABLE |= {"glove": _UNWRITABLE["text"], "projector": _UNWRITABLE["npy"]}


def load(path: StrPath, *, partial: bool = False) -> Vectors:
    """Read word2vec text or binary, GloVe, fastText text or a model file, compressed or not.

    With `partial`, a file that was cut short gives its whole rows instead of an error.
    """
    return read_vectors(path, partial=partial)[0]


def format_for(path: StrPath, format: str | None = None) -> str:
    """The format to write: the one asked for, else the one that the name implies."""
    if format is None:
        return _BY_SUFFIX.get(content_suffix(path), "text")
    if format not in FORMATS:
        raise OptionError(f"there is no format '{format}'; choose from {', '.join(FORMATS)}")
    return format


def _word_file(path: StrPath) -> str:
    return f"{os.fspath(path)}.words"


def check_vector_output(
    path: StrPath, format: str | None = None, inputs: Iterable[StrPath] = ()
) -> None:
    """Refuse, before any work, if a file that `save` writes is unwritable or among `inputs`."""
    format, inputs = format_for(path, format), list(inputs)
    check_output(path, inputs)
    if format in _WITH_WORD_FILE:
        if is_stream(path):
            raise OptionError(f"the {format} format is two files, OUT and OUT.words; name a file")
        check_output(_word_file(path), inputs)


def check_words(words: Sequence[str], format: str, fix: str) -> None:
    if format == "model":
        return
    unwritable = list(filter(re.compile(_UNWRITABLE[format]).search, words))
    if format == "glove" and trailing_numbers(word_bytes(words[0])):
        unwritable.insert(0, words[0])  # the first row gives the size
    if unwritable:
        raise DataError(
            f"the {format} format cannot hold the space or line break in '{unwritable[0][:60]}' "
            f"(words like it: {len(unwritable)}); {fix}"
        )
    if any(len(w) > MAX_WORD_BYTES // 4 and len(word_bytes(w)) > MAX_WORD_BYTES for w in words):
        raise DataError(f"a word is over {MAX_WORD_BYTES:,} bytes long; write a .safetensors file")


def _check_numbers(vectors: Vectors, format: str) -> None:
    found = row_lengths(vectors.matrix)  # not the cached ones: a trainer may have gone on since
    if not (finite := np.isfinite(found)).all():
        row = int(finite.argmin())
        raise DataError(f"cannot save row {row + 1} ('{vectors.words[row]}'): it holds nan or inf")
    if format == "model":
        return
    check_densifiable(vectors.matrix, f"the {format} format")
    if vectors.matrix.shape[1] > MAX_SIZE:
        raise DataError(f"the {format} format holds sizes up to {MAX_SIZE:,}; use .safetensors")
    if format not in ("binary", "npy") and (tiny := int(((found > 0) & (found < 1e-5)).sum())):
        log.warning("%d vectors are too short for six decimals; a .bin file keeps them", tiny)


def _write_matrix(vectors: Vectors, file: BinaryIO, format: str) -> None:
    shape = tuple(map(int, vectors.matrix.shape))
    if format == "npy":
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    for part in row_slices(shape[0], shape[1], 1 << 15):
        rows = dense(vectors.matrix[part])
        if format == "npy":
            file.write(rows.astype("<f4", copy=False).tobytes())
        else:
            file.write(b"\n".join(decimal_rows(rows, b"\t")) + b"\n")


def save(
    vectors: Vectors, path: StrPath, format: str | None = None, *, trailing_space: bool = False
) -> None:
    """Write the whole file or nothing. `trailing_space` ends text rows as the C program does."""
    format = format_for(path, format)
    check_vector_output(path, format)
    if not len(vectors):
        raise DataError("there are no vectors to save")
    _check_numbers(vectors, format)
    fix = "export with --rename-spaced or --drop-spaced, or write a .safetensors file"
    check_words(vectors.words, format, fix)
    with open_output(path) as file:
        if format == "model":
            write_model(vectors, file)
        elif format == "binary":
            write_binary(vectors, file)
        elif format in _WITH_WORD_FILE:
            _write_matrix(vectors, file, format)
            file.flush()  # a full disk must show before the old word file is replaced
            lines = word_bytes("\n".join(vectors.words) + "\n")
            with open_output(_word_file(path)) as word_file:
                word_file.write(lines.replace(b"\t", b"\\t") if format == "projector" else lines)
        else:
            row_end = b" \n" if trailing_space else b"\n"
            write_text(vectors, file, header=format == "text", row_end=row_end)
