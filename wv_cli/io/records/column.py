"""One field of some records, with its lists laid end to end. Every format gives this."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import without_surrogates, word_bytes
from wv_cli.io.fields import dotted_names, step_into_list, step_into_object
from wv_cli.runtime.wording import some_of

Flags = NDArray[np.bool_]
Places = NDArray[np.int64]
Utf8Values = tuple[
    NDArray[np.uint8], Places, Places
]  # bytes, and where each string begins and ends


_UUID = "arrow.uuid"


class BadValueError(ValueError):
    """Its message ends the sentence "the field ...", for one record of a batch."""

    def __init__(self, record: int, problem: object) -> None:
        super().__init__(str(problem))
        self.record = record


class Column(NamedTuple):
    """Without lists there is one value for each record, and the other members are None."""

    values: Any  # an Arrow array or a Python list of strings, numbers, times and nulls
    records: Places | None = None  # for each value, ascending
    ends_sentence: Flags | None = None  # for each value: whether it is the last of an inner list
    is_list: Flags | None = None  # for each record

    def record_of(self, place: int) -> int:
        return place if self.records is None else int(self.records[place])

    def python_values(self) -> list[Any]:
        """Times come as text, which needs neither pandas nor a database of time zones."""
        values = self.values
        if isinstance(values, list):
            return values
        found: list[Any] = (values.cast("string") if _is_time(values) else values).to_pylist()
        return found

    def strings(self, encoding: str, errors: str) -> Utf8Values:
        """Return each value as UTF-8. A null is empty, and the number 7.0 is `7`."""
        if not isinstance(self.values, list) and (found := _arrow_strings(self.values, encoding)):
            return found
        values, encoded = self.python_values(), list[bytes]()
        try:
            try:
                encoded = list(map(str.encode, values))
            except (TypeError, UnicodeError):
                encoded.extend(_encoded(value, encoding, errors) for value in values)
        except ValueError as error:
            raise BadValueError(self.record_of(len(encoded)), error) from error
        edges = np.fromiter(chain([0], map(len, encoded)), np.int64, len(encoded) + 1).cumsum()
        return np.frombuffer(b"".join(encoded), np.uint8), edges[:-1], edges[1:]


def _is_an_object(names: Sequence[str]) -> str:
    return f"is an object; add a dot and one of its fields: {some_of(names, 20)}"


def _encoded(value: Any, encoding: str, errors: str) -> bytes:
    if isinstance(value, bytes):
        try:
            value = value.decode(encoding, errors)
        except UnicodeError as error:
            raise ValueError(
                f"is not {encoding} text; name its `encoding`, or get past stray bytes with "
                "`errors` replace"
            ) from error
    if isinstance(value, str):
        try:
            return word_bytes(value)
        except UnicodeError:
            return without_surrogates(value, errors).encode()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return b""
    if isinstance(value, dict):
        raise ValueError(_is_an_object(list(dotted_names(value))))
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of ids with a gap
        value = int(value)
    return (str(value).lower() if isinstance(value, bool) else str(value)).encode()


def _flattened(values: list[Any]) -> Iterator[tuple[Any, bool]]:
    """Yield each value of a list, and whether an inner list ends with it."""
    for value in values:
        if not isinstance(value, list):
            yield value, False
        elif inner := list(_flattened(value)):
            yield from inner[:-1]
            yield inner[-1][0], True


def python_column(values: list[Any]) -> Column:
    if list not in set(map(type, values)):
        return Column(values)
    is_list = np.array([type(each) is list for each in values])
    lists = [each if type(each) is list else [each] for each in values]
    flat = list(chain.from_iterable(lists))
    ends_sentence = np.zeros(len(flat), np.bool_)
    if list in set(map(type, flat)):
        lists = [list(_flattened(each)) for each in lists]
        flat = [value for each in lists for value, _ in each]
        ends_sentence = np.array([is_last for each in lists for _, is_last in each], np.bool_)
    records = np.arange(len(lists)).repeat(list(map(len, lists)))
    return Column(flat, records, ends_sentence, is_list)


def is_valid(array: Any) -> Flags:
    """Return which of an Arrow array's values are not null."""
    if not 0 < array.null_count < len(array):
        return np.full(len(array), not array.null_count)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset :][: len(array)].view(np.bool_)


def numbers_of(array: Any, dtype: Any, more: int = 0) -> NDArray[Any]:
    """Return an Arrow array's numbers or offsets in place. Its `to_numpy` would import pandas."""
    if not len(array):
        return np.zeros(more, dtype)
    return np.frombuffer(
        array.buffers()[1], dtype, len(array) + more, array.offset * np.dtype(dtype).itemsize
    )


def _is_time(array: Any) -> bool:
    return str(array.type).startswith(("timestamp", "date"))


def _uuid_strings(array: Any) -> Utf8Values:
    digits = np.frombuffer(numbers_of(array, "V16").tobytes().hex().encode(), np.uint8)
    data = np.insert(digits.reshape(-1, 32), [8, 12, 16, 20], ord("-"), axis=1)
    begins = np.arange(len(array)) * data.shape[1]
    return data.ravel(), begins, begins + data.shape[1] * is_valid(array)


def _arrow_strings(array: Any, encoding: str) -> Utf8Values | None:
    """Return None for what has to be spelled or decoded one value at a time."""
    kind = str(array.type)
    if _UUID in kind:
        return _uuid_strings(array)
    if kind in ("float", "double"):
        numbers = numbers_of(array, np.float32 if kind == "float" else np.float64)[is_valid(array)]
        if not ((numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)).all():
            return None
        array, kind = array.cast("int64", safe=False), "int64"
    is_binary = "binary" in kind
    if is_binary and encoding != "utf-8":
        return None
    if kind not in ("string", "large_string"):
        if not (is_binary or _is_time(array) or kind.startswith(("int", "uint", "string"))):
            return None
        try:
            array, kind = array.cast("large_string"), "large_string"
        except ValueError:
            return None
    edges = numbers_of(array, np.int32 if kind == "string" else np.int64, 1).astype(np.int64)
    begins, ends = edges[:-1], edges[1:]
    if array.null_count:
        ends = np.where(is_valid(array), ends, begins)
    return np.frombuffer(array.buffers()[2] or b"", np.uint8), begins, ends


def _taken(array: Any, places: Places, is_known: Flags) -> Any:
    import pyarrow

    buffers = np.packbits(is_known, bitorder="little"), places
    return array.take(
        pyarrow.Array.from_buffers(pyarrow.int64(), len(places), [*map(pyarrow.py_buffer, buffers)])
    )


def arrow_column(array: Any, name: str = "") -> Column:
    """Follow a dotted name into an Arrow array. KeyError says that its type has no such field."""
    from pyarrow import types

    records = ends_sentence = is_list = None
    while True:
        kind = array.type
        if types.is_dictionary(kind):
            array = array.dictionary_decode()
        elif hasattr(kind, "storage_type") and kind.extension_name != _UUID:
            array = array.storage
        elif types.is_struct(kind):
            keys = [each.name for each in kind]
            if not name:
                raise BadValueError(0, _is_an_object(keys))
            key, name = step_into_object(name, keys)
            array = array.flatten()[keys.index(key)]
        elif types.is_nested(kind) and not types.is_map(kind):
            is_there = is_valid(array)
            lengths = numbers_of(array.value_lengths().cast("int64"), np.int64) * is_there
            stops, (place, name), array = lengths.cumsum(), step_into_list(name), array.flatten()
            if place is not None:
                array = _taken(array, stops - lengths + place, place < lengths)
                continue
            ends_sentence = np.zeros(len(array), np.bool_)
            if records is None:
                records, is_list = np.arange(len(lengths)), is_there
            else:
                ends_sentence[stops[lengths > 0] - 1] = True
            records = records.repeat(lengths)
        elif name:
            raise KeyError(name)
        elif types.is_nested(kind):
            raise BadValueError(0, "is a map, where text, a number or a list is needed")
        else:
            return Column(array, records, ends_sentence, is_list)
