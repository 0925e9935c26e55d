"""Baskets: delimited rows of any width, each of which is one list of items."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np

from wv_cli.io.chunks import LineChunk
from wv_cli.io.dialect import Dialect
from wv_cli.io.header import has_header, is_like_the_rest
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.records.batch import ParseJob, RecordBatch
from wv_cli.io.records.column import Column
from wv_cli.io.records.delimited import DELIMITERS, cells_of, later_headers
from wv_cli.io.records.rows import DelimitedRows, RowCutter
from wv_cli.io.table_sample import EXCEL_HINT, MOST_TITLES, trimmed
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import NULLS_IN_DOUBT, TextOptions

ITEMS = "items"  # the one field of a basket
NO_HEADER_MARK = b"# no header\n"  # a first line that leaves no doubt about the next ones
_COMMENT = re.compile(rb"^(?:#+ .*|```\w*\r?)\n", re.MULTILINE)  # or a fence of Markdown
_SAMPLED_ROWS = 1000
_NUMBERED_HEADER = ("Item 1", "Item 2")
_QUOTED = re.compile(rb'"[^"]*"')


def _check_delimiter(rows: DelimitedRows, name: str) -> None:
    """Refuse a file that lacks the given delimiter, and has another in most of its lines."""
    if rows.delimiter in rows.text:
        return
    lines = _QUOTED.sub(b"", rows.text).split(b"\n", _SAMPLED_ROWS)[:-1]
    for other in DELIMITERS:
        if 2 * sum(other.encode() in line for line in lines) > len(lines) > 1:
            raise DataError(
                f"{name} seems to be separated by {other!r}; give that `delimiter`, or put quotes "
                "around each item"
            )


def _find_header(rows: DelimitedRows, name: str, given: bool | None) -> tuple[int, list[str]]:
    """Return the number of the first line of baskets, and the header above it."""
    if rows.text.startswith(NO_HEADER_MARK):
        return rows.first_line, []
    _check_delimiter(rows, name)
    if given is False:
        return rows.first_line, []
    edges, lines = rows.edges_and_lines()
    texts = [rows.text[start:stop] for start, stop in pairwise(edges[:_SAMPLED_ROWS].tolist())]
    filled = [
        (int(line), cells)
        for line, text in zip(lines, texts, strict=False)
        if not _COMMENT.match(text) and (cells := trimmed(cells_of(rows, text)))
    ]
    if not filled:
        return rows.first_line, []
    top = next((n for n, (_, cells) in enumerate(filled[:MOST_TITLES]) if cells[1:]), 0)
    (line, first), below = filled[top], [cells for _, cells in filled[top + 1 :]]
    titles = [cells for _, cells in filled[:top]]
    if any(is_like_the_rest(title, [first, *below]) for title in titles):  # They are baskets.
        return (filled[0][0] + 1, filled[0][1]) if given else (rows.first_line, [])
    if given and texts[0].startswith(b"# ") and is_like_the_rest(first, below):
        return rows.first_line, []  # NumPy writes its header as a comment.
    # A header names every column, so a row that is narrower than others is a basket.
    may_be_header = given or len(first) >= max(map(len, below), default=0)
    names = [] if is_like_the_rest(first, below) else [_NUMBERED_HEADER]
    if may_be_header and has_header(first, below, names=names, given=given, file_name=name):
        return line + 1, first
    is_set_off = line > filled[top - 1][0] + 1 and filled[-1][0] - line == len(below)
    return (line if titles and is_set_off else rows.first_line), []


def opens_in_doubt(text: bytes) -> bool:
    """Return whether baskets with tabs that begin so need NO_HEADER_MARK to be read back whole."""
    rows = DelimitedRows(text[: text.rfind(b"\n", 0, BLOCK_CHARACTERS) + 1], 1, b"\t", quoted=True)
    if EXCEL_HINT.fullmatch(text.partition(b"\n")[0].decode("utf-8", "replace")):
        return True
    try:
        return _find_header(rows, "", None)[0] > 1
    except DataError:
        return True


def is_no_basket(line: str, delimiter: str, may_be_header: bool) -> bool:
    """Judge a line of a stream, which is answered before the next has come."""
    cells = [cell.strip() for cell in Dialect(delimiter).cells(line)]
    is_header = may_be_header and cells[:2] == list(_NUMBERED_HEADER)
    return is_header or bool(_COMMENT.match(f"{line}\n".encode("utf-8", "replace")))


def _has_only_quoted_doubts(rows: DelimitedRows) -> bool:
    """Quotes say that a basket's NA is a name, so only a bare one is in doubt."""
    words, ends = [word.encode() for word in NULLS_IN_DOUBT], re.escape(rows.delimiter) + b"\n"
    bare = rb"(?<![^%b]) *(%b) *[%b]" % (ends, b"|".join(words), ends)
    return any(b'"%b"' % word in rows.text for word in words) and not re.search(bare, rows.text)


def _batch(
    rows: DelimitedRows, name: str, first_line: int, header: list[str], options: TextOptions
) -> RecordBatch:
    edges, lines = rows.edges_and_lines()
    is_kept, data = lines >= first_line, np.frombuffer(rows.text, np.uint8)
    is_kept[list(later_headers(rows, edges, header))] = False
    for row in np.flatnonzero(np.isin(data[edges[:-1]], list(b"#`"))).tolist():
        is_kept[row] &= not _COMMENT.match(rows.text, edges[row])
    if not is_kept.all():
        rows, lines = rows.only(edges, is_kept), lines[is_kept]
        edges = np.append(0, np.diff(edges)[is_kept].cumsum())
    # With each cell on a line of its own, ragged rows are a table of one column.
    cuts, data = rows.outside_quotes(ord(rows.delimiter)), np.frombuffer(rows.text, np.uint8).copy()
    data[cuts] = ord("\n")
    cells = rows._replace(text=data.tobytes())
    items = cells.parsed(1, [0], options.null_spellings, quoted_strings_can_be_null=False)
    records = np.arange(len(lines)).repeat(np.diff(cuts.searchsorted(edges)) + 1)
    column = Column(
        items[0].chunk(0), records, np.zeros(len(records), np.bool_), np.ones(len(lines), np.bool_)
    )
    is_sure = rows.quoted and _has_only_quoted_doubts(rows)
    return RecordBatch({ITEMS: column}, lines.data, f"{name}, line", has_real_nulls=is_sure)


def _report_comments(rows: DelimitedRows, name: str) -> None:
    marked = b"# " in rows.text and _COMMENT.findall(rows.text)
    if found := [each.decode().strip() for each in marked or () if rows.delimiter in each]:
        log.warning(f"{name}: skipped {some_of(found, 3)} as comments; quotes keep such an item")


def basket_jobs(chunks: Iterator[LineChunk], name: str, options: TextOptions) -> Iterator[ParseJob]:
    assert options.separator
    cutter = RowCutter(name, options.separator, None, options.quotes)
    texts = (chunk.utf8(options.errors) for chunk in chunks)
    all_rows = map(DelimitedRows.with_line_feeds, cutter.rows(texts, 1))
    if (first := next(all_rows, None)) is None:
        return
    hint, _, rest = first.text.partition(b"\n")
    if EXCEL_HINT.fullmatch(hint.decode()):
        first = first._replace(text=rest, first_line=2)
    first_line, header = _find_header(first, name, options.header)
    if first_line > first.first_line and not options.header:
        above = first.text.decode().split("\n", first_line)[: first_line - first.first_line]
        skipped = some_of(list(filter(str.strip, above)), 3)
        log.info(f"{name}: skipped {skipped} as a title or header; `no_header` keeps it")
    for rows in chain([first], all_rows):
        _report_comments(rows, name)
        yield partial(_batch, rows, name, first_line, header, options)
