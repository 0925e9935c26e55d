"""Hive and Spark leave a column out of the files, and name folders after it: `day=monday`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

from wv_cli.io.fields import Columnar

_NULL = "__HIVE_DEFAULT_PARTITION__"


def folder_fields(path: str) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in Path(path).parent.parts if "=" in folder)
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs}


def stored_fields(path: str, fields: Sequence[str], has: Callable[[str], bool]) -> Sequence[str]:
    """Those to read from the file. One that it `has` comes before its folder's."""
    of_folders = folder_fields(path)
    return [field for field in fields if field not in of_folders or has(field)] or fields


def with_folder_fields(
    batch: Columnar, path: str, stored: Sequence[str], fields: Sequence[str]
) -> Columnar:
    if len(stored) == len(fields):
        return batch
    columns = {field: [value] * len(batch.numbers) for field, value in folder_fields(path).items()}
    columns |= zip(stored, batch.columns, strict=True)
    return batch._replace(columns=[columns[field] for field in fields])
