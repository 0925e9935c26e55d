"""The names of the documents that a search ranks: files, or their lines or records."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.output import same_file


class Documents:
    """They are numbered in the order of reading."""

    def __init__(self, files: Sequence[tuple[str, int]], *, lines: bool) -> None:
        """`files` has each one's name and its number of lines."""
        self._names, self.are_lines = [name for name, _ in files], lines
        # Each file's first line and first document, and at the end their numbers.
        self._first_lines = np.cumsum([0, *(count for _, count in files)], dtype=np.int64)
        self._firsts = self._first_lines if lines else np.arange(len(files) + 1)

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def _files_of(self, lines: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.searchsorted(self._first_lines, lines, "right") - 1

    def of_lines(self, lines: NDArray[np.int64]) -> NDArray[np.int64]:
        """The documents that hold these lines, which are counted through all the files."""
        return lines if self.are_lines else self._files_of(lines)

    def names(self, documents: NDArray[np.integer]) -> list[str]:
        if not self.are_lines:
            return [self._names[document] for document in documents.tolist()]
        files = self._files_of(documents)
        places = zip(files.tolist(), (documents - self._firsts[files] + 1).tolist(), strict=True)
        return [f"{self._names[file]}:{line}" for file, line in places]

    def best(
        self, found: NDArray[np.intp], scores: NDArray[np.floating], k: int
    ) -> list[tuple[str, float]]:
        """The top `k` (name, score) of these documents, with ties in the order of reading."""
        if len(found) > k:
            contenders = scores >= np.partition(scores, -k)[-k]
            found, scores = found[contenders], scores[contenders]
        best = np.argsort(-scores, kind="stable")[:k]
        return list(zip(self.names(found[best]), scores[best].tolist(), strict=True))

    def number(self, name: str, line: int) -> int:
        """The document at a place from `locate`."""
        if name not in self._names:
            raise DataError(f"--like {name} names no file in its archive; check the name")
        file = self._names.index(name)
        if line > (length := int(self._firsts[file + 1] - self._firsts[file])):
            raise DataError(f"{name} has no line {line}: its last is {length}; check --like")
        return int(self._firsts[file]) + line - 1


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
