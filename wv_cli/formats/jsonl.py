"""JSON Lines: an object for each word, with its vector as a list."""

import json
import re
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import Batches, VectorFile, streamed_format
from wv_cli.formats.parsing.collector import Collector
from wv_cli.formats.parsing.decimals import write_lines
from wv_cli.formats.parsing.layout import VectorLayout, check_shape, column_for, first_row_at
from wv_cli.formats.text import row_lines
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of
from wv_cli.vectors.model import Model

_NAMES, _NUMBERS = {str, int}, {float, int}
_json_text = json.JSONEncoder(ensure_ascii=False, default=str).encode


def _write(rows: Batches, file: BinaryIO) -> None:
    def line(name: Any, numbers: bytes) -> bytes:
        named = f'"{rows.key}":{_json_text(name)},' if rows.key else ""
        # Stray bytes become \udcXX.
        return b'{%b"vector":[%b]}\n' % (named.encode("utf-8", "backslashreplace"), numbers)

    write_lines(rows, file, b",", line)


def _record(line: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(word_text(line)), dict):
            return record
    return None


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and _NUMBERS.issuperset(map(type, value))


def _parse(
    lines: list[bytes], word_key: str, vector_key: str, rows: Collector
) -> tuple[list[str], NDArray[np.float32]]:
    words, matrix = [], np.empty((len(lines), rows.size), np.float32)
    for ahead, record in enumerate(map(_record, lines)):
        if record is None:
            problem = "is no JSON object"
        elif type(word := record.get(word_key)) not in _NAMES:
            problem = f"has no text in '{word_key}'"
        elif not _is_vector(vector := record.get(vector_key, [])) or len(vector) != rows.size:
            problem = f"has no list of {rows.size} numbers in '{vector_key}'"
        else:
            try:
                with np.errstate(over="ignore"):  # the collector refuses the inf, by its row
                    matrix[ahead] = vector
                words.append(word_text(word_bytes(str(word))))
                continue
            except (OverflowError, UnicodeError):
                problem = "has a number beyond float32, or half a character"
        raise DataError(f"{rows.place(ahead)} {problem}; mend or remove the row")
    return words, matrix


def _read(file: VectorFile) -> Model | None:
    start = first_row_at(file.head)
    if not (opening := re.compile(rb"\s*\{.*").match(file.head, start)):
        return None
    if (first := _record(opening[0])) is None:
        return None
    lists = [key for key in first if isinstance(first[key], list) and first[key]]
    vector_key = column_for(
        "vector", [k for k in lists if _is_vector(first[k])] or lists, file.name
    )
    word_key = column_for("word", [key for key in first if type(first[key]) in _NAMES], file.name)
    if others := [key for key in first if key not in (word_key, vector_key)]:
        file.left_out = f"the fields {some_of(others)}"
    check_shape(file.name, 0, size := len(first[vector_key]))
    rows, cut = Collector(file, VectorLayout(True, start, size)), False
    for lines, ended in row_lines(file.blocks(start), rows):
        if cut := not ended and _record(lines[0]) is None:
            break
        rows.add(*_parse(lines, word_key, vector_key, rows))
        if rows.satisfied:
            break
    return rows.finish(cut=cut)


FORMAT = streamed_format(_write, _read)
