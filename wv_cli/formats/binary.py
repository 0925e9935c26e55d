"""word2vec binary rows: a word, a space, little-endian float32s, and perhaps a line feed."""

import re
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from wv_cli.formats.format import MAX_WORD_BYTES, Format, VectorFile
from wv_cli.formats.parsing.collector import Collector, RowsInFile
from wv_cli.formats.parsing.layout import headed_layout
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.workers import in_threads
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import MappedRows, dense, row_slices


def _damaged(rows: Collector, ahead: int) -> DataError:
    return DataError(
        f"{rows.place(ahead)} does not start with a word: the file is damaged, or its rows do "
        f"not hold {rows.size} numbers as its header says; fetch it again, as binary data"
    )


def _words(starts: list[bytes], rows: Collector) -> list[str]:
    """Return the words in what precedes each row's numbers. Rows out of step show up here."""
    joined = re.sub(rb" \n+", b" ", b"".join(starts).replace(b" \n", b" ")).lstrip(b"\n")
    if b"\n" in joined or b"\0" in joined or max(map(len, starts)) > MAX_WORD_BYTES + 2:
        for ahead, start in enumerate(starts):
            if re.search(b"[\n\0]", start.lstrip(b"\n")) or len(start) > MAX_WORD_BYTES + 2:
                raise _damaged(rows, ahead)
    return word_text(joined).split(" ")[:-1]


def _add_whole_rows(data: bytes | memoryview, position: int, rows: Collector) -> int:
    """Add the whole rows in `data`, which lies at `position`, and say where they end."""
    width = 4 * rows.size
    # The second branch takes an unfinished row in one step; it leaves the group empty.
    starts = list(filter(None, re.findall(rb"(?s)([^ ]*+ ).{%d}|.+" % width, data)))
    end = 0
    if starts:
        ends = np.cumsum(np.fromiter(map(len, starts), np.intp, len(starts)) + width)
        numbers = MappedRows(data, ends - width, rows.size)[:]
        rows.add(_words(starts, rows), numbers, ends - width + position)
        end = int(ends[-1])
    if len(data) - end > MAX_WORD_BYTES + 2 + width:
        raise _damaged(rows, 0)
    return end


def _read_copied(blocks: Iterable[bytes], rows: Collector) -> Model:
    rest, position = b"", 0
    for block in blocks:
        data = rest + block
        end = _add_whole_rows(data, position, rows)
        rest, position = data[end:], position + end
        if rows.satisfied:
            break
    return rows.finish(cut=bool(rest.strip()))


def _read_mapped(body: memoryview, rows: Collector) -> Model:
    position = 0
    for part in row_slices(len(body), 1, 1 << 20):
        position += _add_whole_rows(body[position : part.stop], position, rows)
    return rows.finish(cut=bool(bytes(body[position:]).strip()))


def _read(file: VectorFile) -> Model | None:
    if (layout := headed_layout(file.head, file.name)) is None or layout.is_text:
        return None
    if file.for_queries and file.is_large and file.can_map:
        body = memoryview(file.whole(0))[layout.start :]
        return _read_mapped(body, Collector(file, layout, RowsInFile(body, layout.size)))
    return _read_copied(file.blocks(layout.start), Collector(file, layout))


def _write(vectors: Model, file: BinaryIO) -> None:
    count, size = vectors.matrix.shape
    file.write(b"%d %d\n" % (count, size))

    def as_bytes(part: slice) -> bytes:
        numbers = np.ascontiguousarray(dense(vectors.matrix[part]), "<f4")
        rows = zip(vectors.words[part], numbers.view(f"V{4 * size}").ravel().tolist(), strict=True)
        return b"".join([b"%b %b\n" % (word_bytes(word), row) for word, row in rows])

    # Another thread makes the next rows while these are written.
    for block in in_threads(as_bytes, row_slices(count, size), 2, in_order=True):
        file.write(block)


FORMAT = Format(_write, _read, unwritable="[ \n\0]")
