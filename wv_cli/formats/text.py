"""Text rows, as word2vec, fastText and GloVe write them: a word, then numbers, separated by spaces.

Lines end only at line feeds and fields only at spaces, since real words hold every other kind
of whitespace. A row's last fields are its numbers; all that precedes them is its word.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import MAX_LINE_BYTES, MAX_WORD_BYTES, Format, VectorFile, batches_of
from wv_cli.formats.parsing.collector import Collector
from wv_cli.formats.parsing.decimals import (
    NUMBER,
    is_number,
    parse_decimals,
    trailing_numbers,
    write_lines,
)
from wv_cli.formats.parsing.layout import VectorLayout, headed_layout, headless_layout
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import row_slices

_ends_in_number = re.compile(rb"[ \t]" + NUMBER + rb"\Z").search
_six_decimals = re.compile(rb"(?: -?\d+\.\d{6})+").fullmatch
_PADDING = b" \t\r"


def _numbers(lines: list[bytes]) -> NDArray[np.float32]:
    return np.loadtxt(lines, np.float32, comments=None, delimiter=" ", ndmin=2, encoding="ascii")


def _split_row(line: bytes, size: int, place: str) -> tuple[bytes, bytes]:
    """Return the word and numbers of a row that is not plain, or say what is wrong with it."""
    word, *fields = line.rsplit(b" ", size)
    if b"" in fields:  # columns aligned with runs of spaces
        word, *fields = re.sub(b" +", b" ", line).rsplit(b" ", size)
    wrong = next((field for field in reversed(fields) if not is_number(field)), None)
    shown = word_text(line.partition(b" ")[0][:60])
    if len(fields) < size:
        raise DataError(
            f"{place} ('{shown}') has {len(fields)} numbers, not {size}; mend or remove the row, "
            "and separate its fields with spaces"
        )
    if wrong is not None:
        fix = "write decimal points, not commas" if b"," in wrong else "mend or remove the row"
        raise DataError(
            f"{place} ('{shown}') has '{word_text(wrong[:40])}' where one of its {size} numbers "
            f"should be; {fix}"
        )
    return word.rstrip(b" ") or word, b" ".join(fields)


def _parse(lines: list[bytes], rows: Collector) -> tuple[list[bytes], NDArray[np.float32]]:
    words, _, numbers = map(list, zip(*(line.partition(b" ") for line in lines), strict=True))
    parts = [
        parse_decimals(numbers[p], rows.size) for p in row_slices(len(lines), rows.size, 1 << 14)
    ]
    if len(plain := [part for part in parts if part is not None]) == len(parts):
        return words, np.concatenate(plain)
    with suppress(ValueError):
        if all(numbers) and (matrix := _numbers(numbers)).shape == (len(lines), rows.size):
            return words, matrix
    for ahead, line in enumerate(lines):
        words[ahead], numbers[ahead] = _split_row(line, rows.size, rows.place(ahead))
    return words, _numbers(numbers)


def row_lines(blocks: Iterable[bytes], rows: Collector) -> Iterator[tuple[list[bytes], bool]]:
    """Runs of lines that are not blank, and whether a line feed ended them."""
    rest = b""
    for block in blocks:
        *lines, rest = (rest + block).split(b"\n")
        filled = list(filter(None, [line.rstrip(_PADDING) for line in lines]))
        if len(filled) < len(lines):
            rows.first_line = None
        if filled:
            yield filled, True
        if len(rest) > MAX_LINE_BYTES:
            raise DataError(f"{rows.place()} is over {MAX_LINE_BYTES:,} bytes long; check the file")
    if rest := rest.rstrip(_PADDING + b"\x1a"):  # DOS tools end a file with Ctrl-Z
        yield [rest], False


def _is_ours(word: bytes, line: bytes) -> bool:
    """In a row of numbers with six decimals, as wv writes them, "phone 12" is surely a word."""
    return bool(_six_decimals(line, len(word))) and not re.search(rb"\.\d{6}\Z", word)


def _check_words_with_numbers(doubtful: list[tuple[str, bytes]], rows: Collector) -> None:
    """A word such as "route 66" is possible; many of them mean that the size is wrong."""
    place, word = doubtful[0]
    shown = word_text(word[:60])
    if 2 * len(doubtful) >= rows.found:
        origin = "first row has" if rows.declared is None else "header declares"
        raise DataError(
            f"{place} ('{shown}') has more than the {rows.size} numbers that the {origin}; "
            "correct that, and separate words from numbers with a space, not a tab"
        )
    for row, word in doubtful:
        if re.search(rb"\d\.\d{3,}(?:[eE][-+]?\d+)?\Z", word):  # no name ends so
            raise DataError(
                f"{row} ('{word_text(word[:60])}') has more than {rows.size} numbers; mend or "
                "remove the row"
            )
    log.warning(
        "%s: took '%s' for a word, though it may be a row with too many numbers (%d like it)",
        *(place, shown, len(doubtful)),
    )


def read_rows(
    file: VectorFile,
    layout: VectorLayout,
    split: Callable[[bytes], tuple[bytes, bytes]] | None = None,
) -> Model:
    """`split` turns a row of another layout into its word and its numbers between spaces."""
    rows, cut = Collector(file, layout), False
    if layout.declared is not None:
        rows.first_line = file.head.count(b"\n", 0, layout.start) + 1
    doubtful: list[tuple[str, bytes]] = []
    for lines, ended in row_lines(file.blocks(layout.start), rows):
        if not ended and rows.found:
            # With rows missing after it, even a full row may have lost its last digits.
            missing = rows.declared is not None and rows.found + 1 < rows.declared
            if cut := missing or (
                file.partial
                and trailing_numbers(b"_ " + split(lines[0])[1] if split else lines[0]) < rows.size
            ):
                break
        if split:
            if not (lines := [line for line in lines if line.strip(b" \t,;")]):
                continue
            words, fields = map(list, zip(*map(split, lines), strict=True))
            lines = [
                b"%b %b" % (re.sub(rb"\s", b"_", w[:60]) or b"_", f)
                for w, f in zip(words, fields, strict=True)
            ]
        found, numbers = _parse(lines, rows)
        if not split:
            words = found
        elif (
            ahead := next((at for at, word in enumerate(found) if b" " in word), None)
        ) is not None:
            raise DataError(
                f"{rows.place(ahead)} has more than {rows.size} numbers; mend or remove the row"
            )
        for ahead, word in enumerate(words):
            if len(word) > MAX_WORD_BYTES:
                raise DataError(
                    f"{rows.place(ahead)} has a word of over {MAX_WORD_BYTES:,} bytes; remove it"
                )
            if not split and _ends_in_number(word) and not _is_ours(word, lines[ahead]):
                doubtful.append((rows.place(ahead), word))
        rows.add(word_text(b"\n".join(words)).split("\n"), numbers)
        if rows.satisfied or len(doubtful) > 1000 + rows.found // 2:
            break
    if doubtful:
        _check_words_with_numbers(doubtful, rows)
    return rows.finish(cut=cut)


def _read(file: VectorFile) -> Model | None:
    layout = headed_layout(file.head, file.name)
    return read_rows(file, layout) if layout and layout.is_text else None


def write_rows(
    vectors: Model, file: BinaryIO, *, header: bool = True, row_end: bytes = b"\n"
) -> None:
    count, size = vectors.matrix.shape
    if header:
        file.write(b"%d %d\n" % (count, size))
    write_lines(
        batches_of(vectors),
        file,
        b" ",
        lambda word, row: b"%b %b%b" % (word_bytes(word), row, row_end),
    )


TEXT = Format(
    write_rows,
    _read,
    unwritable=r"\n|(?<=[^ ]) +$|[\s,;].*\d\.\d{6}[,;]?$",
    splits_at_spaces=True,
)


def _read_glove(file: VectorFile) -> Model | None:
    layout = headless_layout(file.head, file.name)
    return read_rows(file, layout) if layout else None


def _write_glove(vectors: Model, file: BinaryIO) -> None:
    first = vectors.words[0]
    if trailing_numbers(word_bytes(first)) or first.startswith("\ufeff"):  # it gives the size
        raise DataError(f"the glove format cannot hold '{first[:60]}' first; use --rename-spaced")
    write_rows(vectors, file, header=False)


GLOVE = TEXT._replace(write=_write_glove, read=_read_glove)  # no header
