"""What users call the documents that have been read: a key, FILE, or FILE:NUMBER."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import Fields
from wv_cli.io.output import same_file
from wv_cli.runtime.errors import DataError


class DocumentNames:
    """Ask it once all have been read. Documents are numbered from 0, through all files.

    NUMBER is the line on which a document begins; but records are counted, from 1.
    """

    def __init__(self, keeps_all: bool, *, by_file: bool, of_records: bool) -> None:
        """Unless it `keeps_all`, it knows only how many documents each file has."""
        self._keeps_all, self._by_file, self._of_records = keeps_all, by_file, of_records
        self.files: list[tuple[str, int]] = []  # with their numbers of documents
        self._keys: list[Any] = []
        self._line_parts: list[Sequence[int]] = []

    def open_file(self, name: str) -> None:
        self.files.append((name, 0))

    def add(self, ended: int, about: Fields) -> None:
        self.files[-1] = self.files[-1][0], self.files[-1][1] + ended
        if self._keeps_all and about.keys is not None:
            self._keys += about.keys
        elif self._keeps_all and about.lines and not self._of_records:
            self._line_parts.append(about.lines)

    def __len__(self) -> int:
        return sum(count for _, count in self.files)

    @cached_property
    def _firsts(self) -> NDArray[np.int64]:
        return np.cumsum([0, *(count for _, count in self.files)])

    @cached_property
    def _lines(self) -> NDArray[np.int64] | None:
        return np.concatenate(self._line_parts) if self._line_parts else None

    def take_keys(self) -> list[Any]:
        """Return every document's key. From then on, documents are named by their places."""
        keys, self._keys = self._keys, []
        return keys

    def files_of(self, numbers: NDArray[np.integer]) -> NDArray[np.intp]:
        """Return each document's place in `files`."""
        return np.searchsorted(self._firsts, numbers, "right") - 1

    def of(self, numbers: NDArray[np.integer]) -> list[Any]:
        if self._keys:
            return [self._keys[number] for number in numbers.tolist()]
        files = self.files_of(numbers)
        names = [self.files[file][0] for file in files.tolist()]
        if self._by_file:
            return names
        lines = numbers - self._firsts[files] + 1 if self._lines is None else self._lines[numbers]
        # A program's texts are in no file.
        return [f"{name}:{n}" if name else n for name, n in zip(names, lines.tolist(), strict=True)]

    def number_of_key(self, key: str) -> int:
        found = [number for number, own in enumerate(self._keys) if str(own) == key]
        if len(found) != 1:
            raise DataError(f"{len(found) or 'no'} documents have the id '{key}'; check --like")
        return found[0]

    def number_at(self, name: str, line: int) -> int:
        """Return the document at a place from `locate`."""
        if name not in (names := [each for each, _ in self.files]):
            raise DataError(f"--like {name} names no file in its archive; check the name")
        length, first = self.files[file := names.index(name)][1], int(self._firsts[file])
        if self._lines is None:
            if line > length:
                raise DataError(f"{name} has no line {line}: its last is {length}; check --like")
            return first + line - 1
        if not len(found := np.flatnonzero(self._lines[first : first + length] == line)):
            raise DataError(f"no document begins on line {line} of {name}; check --like")
        return first + int(found[0])


def distinct_paths(paths: Sequence[str]) -> list[str]:
    """A file that is named twice, say once through its folder, is one document."""
    first_names: dict[str, str] = {}
    for source in paths:
        first_names.setdefault(os.path.realpath(source), source)
    return list(first_names.values())


def locate(name: str, paths: Sequence[str], *, lines: bool) -> tuple[str, int]:
    """The file and the line (1 for a whole file) that a document's name stands for."""
    path, _, digits = name.rpartition(":") if lines else (name, "", "1")
    if not (path and digits.isdecimal() and len(digits) < 19 and int(digits) > 0):
        raise DataError(
            f"--like {name} names no line; with --lines a document is FILE:NUMBER, "
            f"such as {paths[0]}:1"
        )
    for source in paths:
        if same_file(source, path):
            return source, int(digits)
    if path.startswith(tuple(f"{source}/" for source in paths)):  # in an archive
        return path, int(digits)
    raise DataError(
        f"--like {path} is not among the files to search; name it there too"
        + ("" if lines else ", or add --lines if it is FILE:NUMBER")
    )
