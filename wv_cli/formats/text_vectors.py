"""Writing the vectors of texts as they come, in the formats that can be streamed."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import Source
from wv_cli.formats.format import Batches, NamedRows, format_named, name_text, word_file
from wv_cli.formats.parsing.decimals import write_lines
from wv_cli.formats.writing import check_vector_output, check_words, open_with_words
from wv_cli.io.decoding import word_bytes
from wv_cli.io.guard import refuse_input
from wv_cli.io.output import check_output, content_suffix, open_output, open_seekable_output
from wv_cli.io.paths import StrPath
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.wording import as_cell
from wv_cli.vectors.features import Features
from wv_cli.vectors.rows import at_length_1

_NAMED = ("npy", "csv", "tsv", "jsonl", "parquet")


def check_text_output(
    path: StrPath, as_json: bool, has_ids: bool, inputs: Iterable[StrPath]
) -> str | None:
    """Return the format that the name chooses, or None for the rows of a pipe."""
    suffix = content_suffix(path)[1:]
    if suffix not in (*_NAMED, "txt", ""):
        endings = ", ".join(f".{name}" for name in _NAMED)
        raise OptionError(f"the name {os.fspath(path)} chooses no format; end it in {endings}")
    format = suffix if suffix in _NAMED else "jsonl" if as_json else None
    if as_json and format != "jsonl":
        raise OptionError(f"`json` and the name {os.fspath(path)} ask for different formats")
    if format is None or (format in ("npy", "tsv") and not has_ids):
        check_output(path, inputs := list(inputs))
        refuse_input(word_file(path), inputs)
    else:
        check_vector_output(path, format, inputs)
    return None if format == "tsv" and not has_ids else format


def _write_pipe_rows(rows: Batches, file: BinaryIO) -> None:
    def line(name: Any, numbers: bytes) -> bytes:
        if not rows.key:
            return numbers + b"\n"
        return b"%b\t%b\n" % (word_bytes(as_cell(name_text(name))), numbers)

    write_lines(rows, file, b"\t", line)


def _batches(
    features: Features, documents: Documents, normalize: bool
) -> Generator[NamedRows, None, None]:
    done = zeros = first_zero = 0
    with stage("Embedding", unit="texts") as advance:
        for rows, counts, keys in features.embed(documents):
            first_zero = first_zero if zeros else done + int(counts.argmin()) + 1
            done, zeros = done + len(rows), zeros + int(np.count_nonzero(counts == 0))
            yield NamedRows(keys, at_length_1(rows) if normalize else rows)
            advance(len(rows))
    if zeros:
        log.warning(
            f"{zeros:,} of {done:,} {documents.kind} had no known word and got zeros; the first "
            f"is number {first_zero:,}"
        )


def _with_names_checked(
    batches: Iterable[NamedRows], format: str, labels: BinaryIO | None
) -> Iterator[NamedRows]:
    for batch in batches:
        names = list(map(name_text, batch.names))
        check_words(names, format, "write a .jsonl file, which holds any id")
        if labels:
            labels.write(word_bytes("\n".join(names) + "\n"))
        yield batch


def save_texts(
    features: Features,
    source: Source,
    path: StrPath,
    format: str | None,
    *,
    normalize: bool,
) -> None:
    """`format` is from `check_text_output`. A matrix has its ids in a second file."""
    documents, options = Documents(source), source.options
    has_ids = source.needs.key is not None or documents.by_file
    with ExitStack() as stack:
        batches: Iterator[NamedRows] = stack.enter_context(
            closing(_batches(features, documents, normalize))
        )
        opener = (
            partial(open_seekable_output, temp_dir=options.temp_dir)
            if format == "npy"
            else open_output
        )
        labels = None
        if format == "npy" and has_ids:
            file, labels = stack.enter_context(open_with_words(path, opener))
        else:  # bare rows would be read as those of any words that lie beside them
            stale = word_file(path) if format in ("npy", None) and not has_ids else None
            file = stack.enter_context(opener(path, outdates=stale))
        if format and has_ids:
            batches = _with_names_checked(batches, format, labels)
        write = (format and format_named(format).write_batches) or _write_pipe_rows
        write(
            Batches("id" if has_ids else None, features.size, batches, options.threads),
            file,
        )
