"""Telling from its first bytes, or from the names of its columns, how a file is laid out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wv_cli.formats.format import MAX_LINE_BYTES, MAX_SIZE, MAX_WORDS
from wv_cli.formats.parsing.decimals import NUMBER, trailing_numbers
from wv_cli.io.decoding import word_text
from wv_cli.io.signatures import known_kind
from wv_cli.runtime.errors import CorpusGiven, DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of

_HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
_NUMBER_FIELD = re.compile(rb"[ \t,;]" + NUMBER + rb"(?:[ \t,;\r]|\Z)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_UTF_16 = rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}"
_SAMPLED_LINES = 20
_BY_ID = "`wv embed` writes them with --id"
_MATRIX = f"a matrix without words; put its word at the start of each row ({_BY_ID})"
_SPARSE_CELL = re.compile(rb"\d+:" + NUMBER)
_USUAL = {
    "word": ("word", "token", "term", "key", "id", "name"),
    "vector": ("vector", "embedding"),
}
_NO_DIMENSION = re.compile("counts?|freq|frequency|id|index|rank|label|cluster|norm", re.IGNORECASE)


@dataclass(frozen=True)
class VectorLayout:
    is_text: bool
    start: int  # of the first row
    size: int
    declared: int | None = None


def _sample(body: bytes) -> list[bytes]:
    return [line for line in body.split(b"\n", _SAMPLED_LINES)[:_SAMPLED_LINES] if line.strip()]


def _rows_are_text(body: bytes) -> bool:
    """Float32 bytes almost never spell a number between spaces, or avoid control codes long."""
    lines = _sample(body)
    numeric = sum(_NUMBER_FIELD.search(line, line.find(b" ")) is not None for line in lines)
    if 2 * numeric > len(lines):
        return True
    plain = not _CONTROL.search(body) and body.decode(errors="replace").count("\ufffd") <= 1
    return plain and (numeric > 0 or len(body) > 1000)


def _rows_are_sparse(body: bytes) -> bool:
    """A row of zeros is its word alone."""
    rows = [line[:2000].split()[1:][:20] for line in _sample(body)]
    cells = [bool(_SPARSE_CELL.fullmatch(cell)) for row in rows for cell in row]
    return 2 * sum(cells) > len(cells)


def _guess(head: bytes) -> str | None:
    """Return what the file seems to be, unless that is plain text."""
    if kind := known_kind(head):
        return kind
    if re.match(_UTF_16, head):
        return "UTF-16 text; save it as UTF-8"
    if re.match(rb"\s*<(?i:!doctype html|html[ >])", head):
        return "a web page; check the download"
    if b"\0" in head:
        return "binary data of some other kind; give word2vec, GloVe or wv model vectors"
    if re.search(rb'\{\s*"[^"\n]*"\s*:', head[:1000]):
        return 'JSON of another layout; each line must be {"word": ..., "vector": [...]}'
    if _rows_are_sparse(head):
        return "sparse vectors, as INDEX:VALUE; write each row in full, with its zeros"
    lines = _sample(head)
    if any(re.search(rb'[\t,;]"?[-+]?\d*[.,]\d+"?\s*[\t,;]', line) for line in lines):
        return "a table of another layout; each row must be one word and then its numbers"
    if all(re.match(rb"\s*-?\d*\.\d+\S*\s", line) for line in lines):
        return _MATRIX
    if sum(trailing_numbers(line) > 1 for line in lines) > len(lines) // 2:
        return "vectors under a title or a damaged first row; mend or remove the first line"
    if all(re.fullmatch(rb"[^ ]+ \d+\r?", line) for line in lines):
        return "a vocabulary with counts; make vectors from its corpus with: wv train"
    return None


def check_shape(name: str, declared: int, size: int) -> None:
    if declared > MAX_WORDS or not 1 <= size <= MAX_SIZE:
        raise DataError(
            f"{name} declares {declared} words of size {size}, but a file holds at most "
            f"{MAX_WORDS:,} words of size 1 to {MAX_SIZE:,}; it is damaged, so fetch it again"
        )


def numbers_columns(cells: list[str]) -> bool:
    """Return whether the cells are 0 1 2 or 1 2 3 after a name or a gap, as from pandas and R."""
    count = len(cells) - 1
    is_named = cells[0].lower() in ("", "word", "token", "term", "id", "name", "key", "index")
    return (
        is_named
        and count > bool(cells[0])
        and cells[1:] in ([str(n + first) for n in range(count)] for first in (0, 1))
    )


def first_row_at(head: bytes) -> int:
    preamble = re.match(rb"(?:\xef\xbb\xbf)?(?:[ \t\r]*+\n)*+", head)
    return preamble.end() if preamble else 0


def headed_layout(head: bytes, name: str) -> VectorLayout | None:
    """Return the layout of a file that starts with `words size`."""
    if (header := _HEADER.match(head, first_row_at(head))) and not header[0].startswith(b" 0 1"):
        declared, size = map(int, header.groups())
        if _rows_are_sparse(head[header.end() :]):
            raise not_vectors(head[header.end() :], name)
        check_shape(name, declared, size)
        return VectorLayout(_rows_are_text(head[header.end() :]), header.end(), size, declared)
    return None


def headless_layout(head: bytes, name: str) -> VectorLayout | None:
    """Return the layout of a file that starts with a word and its numbers."""
    if not (lines := _sample(head[(start := first_row_at(head)) :])):
        return None
    if len(lines) > 1 and numbers_columns(word_text(lines[0]).rstrip().split(" ")):
        log.info(f"{name}: its first line numbers the columns, and is not a vector")
        start, lines = head.index(b"\n", start) + 1, lines[1:]
    size = trailing_numbers(lines[0]) if len(lines[0]) <= MAX_LINE_BYTES else 0
    # A sentence may end in a number too, and so does each line of a vocabulary.
    numeric = sum(trailing_numbers(line[-200:]) > 0 for line in lines)
    counted = size == 1 and all(line.split()[-1].isdigit() for line in lines)
    wordless = len(lines) > 1 and all(re.match(rb"\s*-?\d*\.\d{3}\S* ", line) for line in lines)
    if size and 2 * numeric > len(lines) and not counted and not wordless and b"\0" not in lines[0]:
        check_shape(name, 0, size)
        return VectorLayout(True, start, size)
    return None


def not_vectors(head: bytes, name: str) -> DataError:
    if not (head := head[first_row_at(head) :]).strip():
        return DataError(f"{name} is empty; check the step that wrote it")
    cause = f"{name} is not a vector file: it seems to be"
    if guess := _guess(head):
        return DataError(f"{cause} {guess}")
    return CorpusGiven.of(
        f"{cause} plain text, such as a corpus", "make vectors from it with: wv train"
    )


def no_words(name: str) -> DataError:
    return DataError(f"{name} is not a vector file: it seems to be {_MATRIX}")


def column_for(role: str, candidates: Sequence[str], name: str) -> str:
    """Return the only candidate, or else the one with the most usual name."""
    by_name = {candidate.lower(): candidate for candidate in candidates}
    usual = [by_name[each] for each in _USUAL[role] if each in by_name]
    if usual or len(candidates) == 1:
        return (usual or candidates)[0]
    if candidates:
        raise DataError(
            f"{name}: the {role} may be any of {some_of(candidates)}; name its column '{role}'"
        )
    cause = f"{name} is not a vector file: its records hold no {role}"
    if role == "word":
        raise DataError(f"{cause}; add a column 'word' ({_BY_ID})")
    raise CorpusGiven.of(cause, "for text, use: wv train", " --field NAME")


def check_dimensions(columns: Sequence[str], name: str) -> None:
    if others := list(filter(_NO_DIMENSION.fullmatch, columns)):
        raise DataError(f"{name}: the column '{others[0]}' is no part of a vector; remove it")
