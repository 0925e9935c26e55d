"""Hive and Spark leave a column out of the files, and name folders after it: `day=monday`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

_NULL = "__HIVE_DEFAULT_PARTITION__"


def folder_fields(path: str) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in Path(path).parent.parts if "=" in folder)
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs}


def stored_fields(path: str, fields: Sequence[str], has: Callable[[str], bool]) -> Sequence[str]:
    """Return those to read from the file. One that it `has` comes before its folder's."""
    of_folders = folder_fields(path) if "=" in path else {}
    return [field for field in fields if field not in of_folders or has(field)] or fields
