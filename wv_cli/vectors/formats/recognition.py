"""Telling from its first bytes what a file is."""

import re
from dataclasses import dataclass

from wv_cli.base.errors import DataError
from wv_cli.vectors.formats.decimals import NUMBER, trailing_numbers
from wv_cli.vectors.limits import MAX_LINE_BYTES, MAX_SIZE, MAX_WORDS

_HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
_NUMBER_FIELD = re.compile(rb"[ \t,;]" + NUMBER + rb"(?:[ \t,;\r]|\Z)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_SAMPLED_LINES = 20

_OTHER_FILES = {
    rb"\xba\x16\x4f\x2f": "a fastText model; use the .vec file that comes with it",
    rb"(?s:[^\0].\0\0)(?s:..\0\0){7}": "an old fastText model; use its .vec file",
    rb"\x80[\x02-\x05]": (
        "a Python pickle, such as a model saved by gensim; pickles are never opened, so "
        "convert it with gensim's save_word2vec_format"
    ),
    rb"\x93NUMPY": "a NumPy matrix, which has no words; use the file that it was exported from",
    rb"PK\x03\x04": "a zip archive or a spreadsheet; unpack the vector file from it",
    rb"(?s:.{257})ustar[\0 ]": "a tar archive; unpack the vector file from it",
    rb"\x89HDF": "an HDF5 file; save its vectors in word2vec format",
    rb"PAR1\x15": "a Parquet file; save its vectors in word2vec format",
    rb"SQLite format 3\0": "an SQLite database; save its vectors in word2vec format",
    rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}": "UTF-16 text; save it as UTF-8",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the real file with: git lfs pull",
    rb"\s*<(?i:!doctype html|html[ >])": "a web page; check the download",
}


@dataclass(frozen=True)
class Layout:
    is_text: bool
    start: int  # of the first row
    size: int
    declared: int | None = None


def _sample(body: bytes) -> list[bytes]:
    return [line for line in body.split(b"\n", _SAMPLED_LINES)[:_SAMPLED_LINES] if line.strip()]


def _rows_are_text(body: bytes) -> bool:
    """Float32 bytes almost never spell a number between spaces, or avoid control codes long."""
    lines = _sample(body)
    numeric = sum(_NUMBER_FIELD.search(line) is not None for line in lines)
    if 2 * numeric > len(lines):
        return True
    plain = not _CONTROL.search(body) and body.decode(errors="replace").count("\ufffd") <= 1
    return plain and (numeric > 0 or len(body) > 1000)


def _guess(head: bytes) -> str:
    for pattern, description in _OTHER_FILES.items():
        if re.match(pattern, head):
            return description
    if b"\0" in head:
        return "binary data of some other kind; give word2vec, GloVe or wv model vectors"
    lines = _sample(head)
    if any(re.search(rb'[\t,;]"?[-+]?\d*[.,]\d+"?\s*[\t,;]', line) for line in lines):
        return (
            "a table with tabs, commas or semicolons; a vector file has a word and its numbers "
            "on each line, separated by spaces, with decimal points and no column names"
        )
    if sum(trailing_numbers(line) > 1 for line in lines) > len(lines) // 2:
        return "vectors under a title or a damaged first row; mend or remove the first line"
    if all(re.fullmatch(rb"[^ ]+ \d+\r?", line) for line in lines):
        return "a vocabulary with counts; make vectors from its corpus with: wv train"
    return "plain text, such as a corpus; make vectors from it with: wv train"


def _check_shape(name: str, declared: int, size: int) -> None:
    if declared > MAX_WORDS or not 1 <= size <= MAX_SIZE:
        raise DataError(
            f"{name} declares {declared} words of size {size}, but a file holds at most "
            f"{MAX_WORDS:,} words of size 1 to {MAX_SIZE:,}; it is damaged, so fetch it again"
        )


def _start(head: bytes) -> int:
    preamble = re.match(rb"(?:\xef\xbb\xbf)?(?:[ \t\r]*+\n)*+", head)
    return preamble.end() if preamble else 0


def headed_layout(head: bytes, name: str) -> Layout | None:
    """Of a file that starts with `words size`."""
    if header := _HEADER.match(head, _start(head)):
        declared, size = map(int, header.groups())
        _check_shape(name, declared, size)
        return Layout(_rows_are_text(head[header.end() :]), header.end(), size, declared)
    return None


def headless_layout(head: bytes, name: str) -> Layout | None:
    """Of a file that starts with a word and its numbers."""
    if not (lines := _sample(head[(start := _start(head)) :])):
        return None
    size = trailing_numbers(lines[0]) if len(lines[0]) <= MAX_LINE_BYTES else 0
    # A sentence may end in a number too, and so does each line of a vocabulary.
    numeric = sum(trailing_numbers(line[-200:]) > 0 for line in lines)
    counted = size == 1 and all(line.split()[-1].isdigit() for line in lines)
    if size and 2 * numeric > len(lines) and not counted and b"\0" not in lines[0]:
        _check_shape(name, 0, size)
        return Layout(True, start, size)
    return None


def not_vectors(head: bytes, name: str) -> DataError:
    if not (head := head[_start(head) :]).strip():
        return DataError(f"{name} is empty; check the step that wrote it")
    return DataError(f"{name} is not a vector file: it seems to be {_guess(head)}")
