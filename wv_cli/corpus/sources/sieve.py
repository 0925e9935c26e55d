"""Texts, of which some are then written out again: the same bytes, in the same kind of file."""

import codecs
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, compress, islice, tee
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import lines_in
from wv_cli.corpus.sources.texts import Texts
from wv_cli.io.decoding import LINE_END_BYTES, line_end_in
from wv_cli.io.fields import Columnar
from wv_cli.io.opening import BLOCK_CHARACTERS, seekable
from wv_cli.io.output import content_suffix
from wv_cli.io.records.parquet import blaming_parquet, parquet_batches
from wv_cli.io.records.partitions import folder_fields
from wv_cli.io.signatures import PARQUET
from wv_cli.runtime.errors import DataError, import_extra
from wv_cli.settings.reading import TextOptions

_CHUNK_BYTES = LINE_END_BYTES  # so that a peek sees as much as on the file itself
_ROWS_PER_READ, _BYTES_PER_GROUP = 256, 1 << 24  # of Parquet
_LINES, _TABLE, _JSON, _ARRAY, _PARQUET = "lines", "a table", "JSON", "a JSON array", "Parquet"
# What an output's name promises. Lines may be anything that has one text on each.
_PROMISED = {".csv": {_TABLE}, ".tsv": {_TABLE}, ".jsonl": {_JSON}, ".json": {_JSON, _ARRAY}}
_PROMISED = {suffix: kinds | {_LINES} for suffix, kinds in _PROMISED.items()}
_PROMISED |= {".parquet": {_PARQUET}, ".txt": {_LINES, _TABLE, _JSON, _ARRAY}}


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._rest or next(self._chunks, b"")
        size = min(len(chunk), len(buffer))
        buffer[:size], self._rest = chunk[:size], chunk[size:]
        return size


def _twice(stream: io.BufferedReader) -> list[io.BufferedReader]:
    copies = tee(iter(partial(stream.read, _CHUNK_BYTES), b""))
    return [io.BufferedReader(_Chunks(chunks), _CHUNK_BYTES) for chunks in copies]


def _taken(lines: Iterator[str], count: int, name: str) -> list[str]:
    """The stored lines run out early if reading has split one, as it does at a joined file."""
    if len(taken := list(islice(lines, count))) < count:
        raise DataError(
            f"{name} seems to be joined from files that lack a last line end, so its records "
            "cannot be copied; filter those files themselves"
        )
    return taken


def _columns(header: list[str]) -> str:
    last = "".join([line for line in header if line.strip()][-1:])
    return last.strip().removeprefix(codecs.BOM_UTF8.decode("latin-1"))


class _Waiting(NamedTuple):
    before: str  # a header, which is written in any case
    records: Any  # as they were written; or a table of Arrow's


class Sieve(Texts):
    """`write` says which texts to keep, in the order in which they were read. Then `finish`."""

    def __init__(
        self,
        paths: Sequence[str],
        options: TextOptions,
        file: BinaryIO,
        name: str,
        *,
        verbatim: bool,
    ) -> None:
        super().__init__(paths, options, verbatim=verbatim)
        self._file, self._name, self._waiting = file, name, deque[_Waiting]()
        self._first: tuple[str, str, Any] | None = None  # a file's name, kind and columns
        # Latin-1 passes any bytes through, so it serves wherever a line end is the usual byte.
        self._codec = "latin-1" if "\n".encode(options.encoding) == b"\n" else options.encoding
        self._encode = codecs.getincrementalencoder(self._codec)("surrogateescape").encode
        self._gap = ""  # what must stand between the last text written and another
        self._parquet: Any = None
        self._groups: list[Any] = []

    def _is_first(self, name: str, kind: str, columns: Any = None) -> bool:
        """Refuse a file that cannot go on where the first one ends."""
        if self._first is None:
            if kind not in _PROMISED.get(content_suffix(self._name), {kind}):
                raise DataError(
                    f"cannot write {self._name}: {name} holds {kind}, and what is kept stays as "
                    "it is; end the output's name as the input's"
                )
            self._first = name, kind, columns
            return True
        if self._first[1:] != (kind, columns):
            raise DataError(
                f"{name} has another format or other columns than {self._first[0]}, so one file "
                "cannot hold both unchanged; filter them one at a time"
            )
        return False

    def _stored_lines(self, stream: io.BufferedReader, newline: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(stream, self._codec, "surrogateescape", newline)

    def _of_lines(self, stream: io.BufferedReader, name: str) -> Iterator[bytes]:
        self._is_first(name, _LINES)
        stream, copy = _twice(stream)
        lines = self._stored_lines(copy, "\n" if line_end_in(stream) == "\n" else "")
        for block in super().read(stream, name):
            self._waiting.append(_Waiting("", _taken(lines, lines_in(block), name)))
            yield block

    def _header(self, name: str, kind: str, lines: list[str]) -> _Waiting:
        return _Waiting("".join(lines) if self._is_first(name, kind, _columns(lines)) else "", [])

    def _by_lines(
        self, batches: Iterator[Columnar], lines: Iterator[str], name: str
    ) -> Iterator[bytes]:
        """Blank lines between records are left out. A later header stays."""
        at = 1
        for batch in batches:
            waiting, kind = [_Waiting("", [])], _TABLE if batch.written else _JSON
            for place, number in enumerate(batch.numbers):
                above = list(islice(lines, number - at))
                if at == 1:
                    waiting.append(self._header(name, kind, above))
                elif header := "".join(filter(str.strip, above)):
                    waiting.append(_Waiting(header, []))
                    self._first = name, kind, _columns(above)  # which a next file must have
                length = batch.written(place).count("\n") if batch.written else 1
                waiting[-1].records.append("".join(_taken(lines, length, name)))
                at = number + length
            self._waiting += waiting
            yield self.of_records(batch)
        if at == 1 and "".join(above := list(lines)).strip():
            self._waiting.append(self._header(name, _TABLE, above))

    def _by_values(self, batches: Iterator[Columnar], name: str, is_array: bool) -> Iterator[bytes]:
        """JSON that has not one record on each line."""
        if self._is_first(name, _ARRAY if is_array else _JSON, "") and is_array:
            self._waiting.append(_Waiting("[\n", []))
        for batch in batches:
            assert batch.written
            texts = map(batch.written, range(len(batch.numbers)))
            stored = [each.encode(self.options.encoding).decode(self._codec) for each in texts]
            self._waiting.append(_Waiting("", stored))
            yield self.of_records(batch)

    def _of_text_records(self, stream: io.BufferedReader, name: str) -> Iterator[bytes]:
        stream, copy = _twice(stream)
        batches, lines = self.records(stream, name), self._stored_lines(copy, "")
        if (first := next(batches, None)) is None:
            return iter(())
        batches = chain([first], batches)
        if not first.numbered.endswith("record"):
            return self._by_lines(batches, lines, name)
        return self._by_values(batches, name, "[" in lines.read(_CHUNK_BYTES).partition("{")[0])

    def _of_parquet(self, stream: io.BufferedReader, name: str) -> Iterator[bytes]:
        arrow, parquet = (
            import_extra("pyarrow", "tables"),
            import_extra("pyarrow.parquet", "tables"),
        )
        with seekable(stream, self.options.temp_dir) as file, blaming_parquet(name):
            table = parquet.ParquetFile(file, buffer_size=BLOCK_CHARACTERS, pre_buffer=False)
            own = table.schema_arrow
            more = {field: v for field, v in folder_fields(name).items() if field not in own.names}
            schema = arrow.schema([*own, *((each, arrow.string()) for each in more)], own.metadata)
            if self._is_first(name, _PARQUET, schema):
                self._parquet = parquet.ParquetWriter(self._file, schema)
            rows, read = table.iter_batches(_ROWS_PER_READ, use_threads=False), list[Any]()
            for batch in parquet_batches(file, name, self.options.fields, self.options):
                while sum(map(len, read)) < len(batch.numbers):
                    read.append(next(rows))
                held = arrow.Table.from_batches(read, own)
                columns = held.slice(0, len(batch.numbers)).columns
                columns += [[value] * len(batch.numbers) for value in more.values()]
                self._waiting.append(_Waiting("", arrow.table(columns, schema=schema)))
                read = held.slice(len(batch.numbers)).to_batches()
                yield self.of_records(batch)

    def read(self, stream: io.BufferedReader, name: str) -> Iterator[bytes]:
        if not self.options.field:
            return self._of_lines(stream, name)
        is_parquet = re.match(PARQUET, stream.peek(8))
        return (self._of_parquet if is_parquet else self._of_text_records)(stream, name)

    def _write_text(self, pieces: list[str], between: str = "") -> None:
        if text := between.join(pieces):
            self._file.write(self._encode(self._gap + text))
            self._gap = between or ("" if text[-1] in "\r\n" else "\n")

    def _write_group(self) -> None:
        if any(self._groups):
            self._parquet.write_table(import_extra("pyarrow", "tables").concat_tables(self._groups))
        self._groups.clear()

    def write(self, kept: NDArray[np.bool_]) -> None:
        while self._waiting and len(self._waiting[0].records) <= len(kept):
            before, records = self._waiting.popleft()
            own, kept = np.split(kept, [len(records)])
            if self._parquet:
                self._groups.append(records.filter(own))
                if sum(each.nbytes for each in self._groups) > _BYTES_PER_GROUP:
                    self._write_group()
                continue
            self._write_text([before])
            pieces = list(compress(records, own.tolist()))
            is_open = bool(pieces) and pieces[0][-1:] not in "\r\n"
            self._write_text(pieces, ",\n" if self._is_array else "\n" * is_open)

    @property
    def _is_array(self) -> bool:
        return self._first is not None and self._first[1] == _ARRAY

    def finish(self) -> None:
        self.write(np.zeros(0, np.bool_))
        if self._parquet:
            self._write_group()
            self._parquet.close()
        elif self._is_array:
            self._file.write(self._encode("\n]\n"))
