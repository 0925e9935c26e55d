"""The term-document matrix of some files, or of their lines."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.output import same_file
from wv_cli.base.progress import stage
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.word_table import WordTable
from wv_cli.counts.cells import Budget, CellMatrix
from wv_cli.counts.counter import Batch, batch_of_cells, sum_batches
from wv_cli.kernels.tokens import LINE_END

_MOST_DOCUMENTS = 2**31 - 2
_ALL_IN_MEMORY = 2**62


@dataclass(frozen=True)
class Documents:
    """Names the documents, which are numbered in the order of reading."""

    paths: Sequence[str]
    firsts: NDArray[np.int64]  # each source's first document, and at the end their number
    are_lines: bool

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def names(self, documents: NDArray[np.integer]) -> list[str]:
        if not self.are_lines:
            return [self.paths[document] for document in documents.tolist()]
        files = np.searchsorted(self.firsts, documents, "right") - 1
        places = zip(files.tolist(), (documents - self.firsts[files] + 1).tolist(), strict=True)
        return [f"{self.paths[file]}:{line}" for file, line in places]

    def number(self, file: int, line: int) -> int:
        """The document at a place from `locate`."""
        length = int(self.firsts[file + 1] - self.firsts[file])
        if line > length:
            raise DataError(
                f"{self.paths[file]} has no line {line}: its last is {length}; check --like"
            )
        return int(self.firsts[file]) + line - 1


def distinct_paths(paths: Sequence[str]) -> list[str]:
    """A file that is named twice, say once through its folder, is one document."""
    first_names: dict[str, str] = {}
    for source in paths:
        first_names.setdefault(os.path.realpath(source), source)
    return list(first_names.values())


def locate(name: str, paths: Sequence[str], *, lines: bool) -> tuple[int, int]:
    """The source and the line (1 for a whole file) that a document's name stands for."""
    path, _, digits = name.rpartition(":") if lines else (name, "", "1")
    if not (path and digits.isdecimal() and len(digits) < 19 and int(digits) > 0):
        raise DataError(
            f"--like {name} names no line; with --lines a document is FILE:NUMBER, "
            f"such as {paths[0]}:1"
        )
    for file, source in enumerate(paths):
        if same_file(source, path):
            return file, int(digits)
    raise DataError(
        f"--like {path} is not among the files to search; name it there too"
        + ("" if lines else ", or add --lines if it is FILE:NUMBER")
    )


def count_terms(source: Source, *, lines: bool) -> tuple[WordTable, Documents, CellMatrix]:
    """The matrix has a row for each term of the table and a column for each document."""
    scanned = scan(source)
    spool, lexicon = scanned.token_ids(), scanned.lexicon
    first_lines = np.zeros(len(source.paths) + 1, np.int64)
    for extent in scanned.extents:
        first_lines[extent.place.file + 1] += extent.lines
    first_lines = first_lines.cumsum()
    documents = Documents(
        source.paths, first_lines if lines else np.arange(len(first_lines)), lines
    )
    if not lexicon.words.counts.any():
        raise DataError("the documents are empty; check the paths and the text options")
    if len(documents) > _MOST_DOCUMENTS:
        raise DataError(f"there are over {_MOST_DOCUMENTS:,} lines; search fewer files at once")
    shape = len(lexicon.words), len(documents)
    # The ids that are no tokens are negative, so they find the -1s at the end.
    term_of = np.append(lexicon.word_of, np.full(2, -1, np.int32))
    ended = 0

    def read(start: int, most: int) -> Batch:
        nonlocal ended
        ids = spool.read(start, start + most)
        columns = np.cumsum(ids == LINE_END, dtype=np.int64) + ended
        ended, terms = int(columns[-1]), term_of.take(ids)
        is_term = terms >= 0
        if not lines:
            columns = np.searchsorted(first_lines, columns, "right") - 1
        return batch_of_cells(len(ids), terms[is_term], columns[is_term], 1.0, shape[0])

    budget = Budget(_ALL_IN_MEMORY, spool.folder)
    with stage("Counting", len(spool)) as advance:
        counts = sum_batches(read, len(spool), shape, budget, scanned.threads, advance)
    return lexicon.words, documents, counts
