"""Saving vectors, whatever the format."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import BinaryIO

import numpy as np

from wv_cli.formats import BY_SUFFIX, FOREIGN, FORMATS
from wv_cli.formats.format import MAX_SIZE, MAX_WORD_BYTES, format_named, word_file
from wv_cli.formats.model import write_model
from wv_cli.formats.reading import rewritable_format
from wv_cli.io.decoding import word_bytes
from wv_cli.io.guard import allow_rewriting, holds_input, refuse_input
from wv_cli.io.mapping import check_unchanged
from wv_cli.io.output import check_output, content_suffix, is_stream, open_output
from wv_cli.io.paths import StrPath
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.vectors.model import Model, word_vectors
from wv_cli.vectors.rows import check_densifiable, inverse, is_sparse, row_lengths, row_slices

_has_stray_bytes = re.compile("[\ud800-\udfff]").search


def format_for(path: StrPath, format: str | None = None) -> str:
    """Return the format to write: the one asked for, else the one that the name implies."""
    if format is None:
        if (suffix := content_suffix(path)) in FOREIGN and suffix not in BY_SUFFIX:
            refuse_input(path)  # the graver mistake
            raise DataError(
                f"cannot write {os.fspath(path)}: wv has no {suffix} format; end the name in "
                f"{', '.join(BY_SUFFIX)} or .txt, or choose a `format`"
            )
        return BY_SUFFIX.get(suffix, "text")
    if format not in FORMATS:
        raise OptionError(f"there is no format '{format}'; choose from {', '.join(FORMATS)}")
    return format


def classifier_format(path: StrPath, format: str | None = None) -> str:
    """Return the format in which to write a classifier.

    A classifier's `.bin` is fastText's, and no name drops its labels.
    """
    if format is not None:
        return format_for(path, format)
    format = "fasttext" if content_suffix(path) == ".bin" else format_for(path)
    if not format_named(format).holds_labels:
        raise OptionError(
            f"the {format} format would drop the labels; end the name in .safetensors, or for "
            f"fastText in .bin or .ftz (or choose `format` {format}, for the words' vectors alone)"
        )
    return format


def format_after(source: StrPath | None, path: StrPath, format: str | None = None) -> str:
    """Return the format for the next version of `source`. Written onto it, it keeps its format."""
    if source is None or is_stream(path) or not holds_input(path, source):
        return format_for(path, format)
    allow_rewriting(path)
    if format_named(own := rewritable_format(path)).labels:
        allow_rewriting(word_file(path))
    old, new = format_named(own), format_named(format := format_for(path, format or own))
    if old.holds_everything > new.holds_everything or old.holds_subwords > new.holds_subwords:
        raise DataError(
            f"the output {os.fspath(path)} is also an input, and the {format} format holds less; "
            "choose another name"
        )
    return format


def check_vector_output(
    path: StrPath,
    format: str | None = None,
    inputs: Iterable[StrPath] = (),
    *,
    is_checkpoint: bool = False,
) -> None:
    """Refuse, before any work, if a file that `save` writes is unwritable or among `inputs`."""
    format, inputs = format_for(path, format), list(inputs)
    check_output(path, inputs, is_checkpoint=is_checkpoint)
    format_named(format).check_installed()
    if format_named(format).labels:
        if is_stream(path):
            raise OptionError(f"the {format} format is two files, OUT and OUT.words; name a file")
        check_output(word_file(path), inputs)


def check_keeps_ngrams(format: str) -> None:
    """Refuse a format that only a name has chosen, if it drops n-grams that no other file holds."""
    if not format_named(format).holds_subwords:
        raise OptionError(
            f"the {format} format would drop the n-grams; name a .safetensors file, or choose "
            f"`format` fasttext (or `format` {format}, for the known words alone)"
        )


@contextmanager
def open_with_words(
    path: StrPath, opener: Callable[..., AbstractContextManager[BinaryIO]] = open_output
) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Open a matrix and its word file. At no moment do the old words stand beside the new rows."""
    with (
        open_output(word_file(path)) as words,
        opener(path, outdates=os.path.realpath(word_file(path))) as file,
    ):
        yield file, words
        words.flush()  # a full disk must show before either old file is gone


def check_words(words: Sequence[str], format: str, fix: str) -> None:
    if format_named(format).only_utf8 and (stray := list(filter(_has_stray_bytes, words))):
        raise DataError(
            f"the {format} format cannot hold words that are not UTF-8 ({some_of(stray, 3)}); "
            "name their `encoding`, or write another format"
        )
    if (pattern := format_named(format).unwritable) is None:
        return
    if unwritable := list(filter(re.compile(pattern).search, words)):
        raise DataError(
            f"the {format} format cannot hold the spacing in '{unwritable[0][:60]}' "
            f"(words like it: {len(unwritable)}); {fix}"
        )
    if format_named(format).holds_labels:  # fastText's words may have any length
        return
    may_be_long = max(map(len, words), default=0) > MAX_WORD_BYTES // 4
    if may_be_long and any(len(word_bytes(word)) > MAX_WORD_BYTES for word in words):
        raise DataError(f"a word is over {MAX_WORD_BYTES:,} bytes long; write a .safetensors file")


def _check_numbers(vectors: Model, format: str) -> None:
    found = row_lengths(vectors.matrix)  # not the cached ones: a trainer may have gone on since
    if not (finite := np.isfinite(found)).all():
        row = int(finite.argmin())
        raise DataError(f"cannot save row {row + 1} ('{vectors.words[row]}'): it holds nan or inf")
    if format_named(format).holds_everything:
        return
    check_densifiable(vectors.matrix, f"the {format} format")
    if vectors.matrix.shape[1] > MAX_SIZE:
        raise DataError(f"the {format} format holds sizes up to {MAX_SIZE:,}; use .safetensors")


def _say_what_float16_costs(vectors: Model) -> None:
    worst = 0.0
    for part in row_slices(*vectors.matrix.shape):
        error = (rows := vectors.matrix[part]).copy()
        numbers = error.data if is_sparse(error) else error
        with np.errstate(over="ignore"):  # the file holds W and C, whose sum may be too large
            numbers -= numbers.astype(np.float16)
        worst = max(worst, (row_lengths(error) * inverse(row_lengths(rows))).max())
    level = logging.WARNING if worst > 0.01 else logging.INFO
    log.log(level, f"float16 moves a vector by up to {worst:.3%} of its length")


def save(
    vectors: Model, path: StrPath, format: str | None = None, *, float16: bool = False
) -> None:
    """Write the whole file or nothing. `float16` is for the model format."""
    format = format_for(path, format)
    check_vector_output(path, format, is_checkpoint=bool(vectors.run))
    if not format_named(format).holds_labels:
        vectors = word_vectors(vectors)
    elif format == "ftz" and not vectors.classifier:
        raise DataError("a .ftz file holds a whole classifier, not word vectors; name another file")
    if not (len(vectors) or vectors.classifier):
        raise DataError("there are no vectors to save")
    vectors.check()
    check_unchanged(vectors.matrix)
    _check_numbers(vectors, format)
    fix = "export with --rename-spaced or --drop-spaced, or write a .safetensors file"
    check_words(vectors.words, format, fix)
    unseen = [f"`{name}`" for name in ("lemmatize", "token_pattern") if vectors.settings.get(name)]
    if unseen and not format_named(format).holds_everything:  # the words show the other options
        log.info(
            f"only a .safetensors file records {' and '.join(unseen)}, for `wv embed` to apply"
        )
    if format_named(format).splits_at_spaces and (spaced := [w for w in vectors.words if " " in w]):
        log.warning(
            f"other programs cannot read {format} files whose words hold spaces "
            f"({some_of(spaced, 3)}); "
            "`wv export --rename-spaced` puts _ for them"
        )
    with ExitStack() as stack:
        if label := format_named(format).labels:
            file, words = stack.enter_context(open_with_words(path))
            words.writelines(word_bytes(label(word) + "\n") for word in vectors.words)
        else:
            file = stack.enter_context(open_output(path))
        if float16:
            write_model(vectors, file, float16=True)
            _say_what_float16_costs(vectors)
        else:
            format_named(format).write(vectors, file)
        check_unchanged(vectors.matrix)
