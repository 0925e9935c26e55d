"""Writing some of the records that were read, perhaps with new fields, in the same format."""

import codecs
from collections import deque
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.annotations import (
    Columns,
    NewField,
    annotated,
    annotated_header,
    with_column,
    with_commas,
)
from wv_cli.io.output import content_suffix
from wv_cli.io.paths import path_below
from wv_cli.io.records.batch import JSON, JSON_ARRAY, LINES, PARQUET, TABLE, StoredRecords
from wv_cli.io.records.partitions import folder_fields
from wv_cli.runtime.errors import DataError

_BYTES_PER_ROW_GROUP = 1 << 24
# What an output's name promises. Lines may be anything that has one text on each.
_PROMISED = {
    ".csv": {TABLE, LINES},
    ".tsv": {TABLE, LINES},
    ".jsonl": {JSON, LINES},
    ".json": {JSON, JSON_ARRAY, LINES},
    ".parquet": {PARQUET},
    ".txt": {LINES, TABLE, JSON, JSON_ARRAY},
}


class _TextWriter:
    def __init__(self, file: BinaryIO, first: StoredRecords, header: bytes, encoding: str) -> None:
        self._file, self._is_array = file, first.format == JSON_ARRAY
        self._encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        self._encode = codecs.getincrementalencoder(self._encoding)("replace").encode
        self._gap = b""  # what must stand between the last record written and another
        self._write(b"[\n" if self._is_array else header, "utf-8")

    def _write(self, text: bytes, encoding: str) -> None:
        if text:
            is_same = encoding == self._encoding
            self._file.write(text if is_same else self._encode(text.decode(encoding)))

    def write(self, records: list[bytes], encoding: str) -> None:
        between = b",\n" * self._is_array
        if records:
            self._write(self._gap + between.join(records), encoding)
            self._gap = between or (b"" if records[-1].endswith((b"\n", b"\r")) else b"\n")

    def close(self) -> None:
        self._write(b"\n]\n" * self._is_array, "utf-8")


class _ParquetWriter:
    def __init__(self, file: BinaryIO, schema: Any, options: dict[str, Any]) -> None:
        from pyarrow.parquet import ParquetWriter

        self._writer, self._size = ParquetWriter(file, schema, **options), 0
        self._held: list[Any] = []

    def _flush(self) -> None:
        from pyarrow import concat_tables

        if any(self._held):
            self._writer.write_table(concat_tables(self._held))
        self._held, self._size = [], 0

    def write(self, table: Any, encoding: str) -> None:
        self._held.append(table)
        self._size += table.get_total_buffer_size()
        if self._size > _BYTES_PER_ROW_GROUP:
            self._flush()

    def close(self) -> None:
        try:
            self._flush()
        finally:
            self._writer.close()


class RecordFilter:
    """Lines and JSON Lines keep their bytes, and other formats their values and types.

    `waiting` gets the records as they are read, and `write` says in that order which to keep, and
    the values of their new `fields`. The folders between `root` and a Parquet file are partitions,
    which become columns, since the output is in no such folders.
    """

    def __init__(
        self,
        waiting: deque[StoredRecords],
        file: BinaryIO,
        name: str,
        encoding: str,
        fields: Sequence[NewField] = (),
        root: str | None = None,
    ) -> None:
        self._waiting, self._file, self._name, self._encoding = waiting, file, name, encoding
        self._fields, self._root = fields, root
        self._first: StoredRecords | None = None
        self._writer: _TextWriter | _ParquetWriter | None = None

    def _with_partitions(self, table: Any, path: str) -> Any:
        import pyarrow

        below = self._root and path_below(path, self._root)
        for name, value in folder_fields(below or "").items():
            if name not in table.column_names:
                table = with_column(table, pyarrow.field(name, "string"), [value] * len(table))
        return table

    def _writer_for(self, stored: StoredRecords) -> _TextWriter | _ParquetWriter:
        if self._first is None or self._writer is None:
            suffix = content_suffix(self._name)
            if stored.format not in _PROMISED.get(suffix, {stored.format}):
                raise DataError(
                    f"cannot write {self._name}: {stored.file_name} holds {stored.format}, and "
                    "what is kept stays as it is; end the output's name as the input's"
                )
            if stored.format == TABLE and suffix == ".tsv" and stored.columns[0] != "\t":
                raise DataError(
                    f"cannot write {self._name}: {stored.file_name} has no tabs between its "
                    "columns, and what is kept stays as it is; end the output's name in .csv"
                )
            self._first = stored
            if stored.format == PARQUET:
                self._writer = _ParquetWriter(self._file, stored.columns, stored.header)
            else:
                header = annotated_header(stored, self._fields)
                self._writer = _TextWriter(self._file, stored, header, self._encoding)
        elif (stored.format, stored.columns) != (self._first.format, self._first.columns):
            raise DataError(
                f"{stored.file_name} has another format or other columns than "
                f"{self._first.file_name}, so one file cannot hold both unchanged; filter them one "
                "at a time"
            )
        return self._writer

    def write(self, is_kept: NDArray[np.bool_], columns: Columns = ()) -> None:
        done = 0
        while self._waiting and self._waiting[0].size <= len(is_kept):
            stored = self._waiting.popleft()
            own, is_kept = is_kept[: stored.size], is_kept[stored.size :]
            records = stored.select(own)
            if stored.format == PARQUET:
                records = self._with_partitions(records, stored.file_name)
            if self._fields and stored.format == TABLE and content_suffix(self._name) == ".csv":
                stored, records = with_commas(stored, records)
            part = slice(done, done := done + len(records))
            records = annotated(stored, records, self._fields, [each[part] for each in columns])
            if stored.format == PARQUET:
                stored = stored._replace(columns=records.schema)
            self._writer_for(stored).write(records, stored.encoding)

    def __enter__(self) -> "RecordFilter":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            # A file may have only its header.
            self.write(np.zeros(0, np.bool_), [[] for _ in self._fields])
        if self._writer and (error is None or isinstance(self._writer, _ParquetWriter)):
            self._writer.close()  # or PyArrow would, later, and complain of a closed file
