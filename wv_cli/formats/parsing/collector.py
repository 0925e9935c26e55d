"""Gathering the rows of a text or binary file into one matrix, with no second copy."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import VectorFile
from wv_cli.formats.parsing.layout import VectorLayout
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import log
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import MappedRows, Matrix, row_lengths, row_slices

Offsets = NDArray[np.intp]
_SURPLUS = 1_000_000  # rows
_GROWTH_CHECKED = 1 << 27
_TOO_BIG = "check the file, or keep its first words with: wv export --top N"


def _repeated_rows(words: list[str]) -> list[int]:
    """Return rows whose word came before.

    Sorting hashes is several times as fast as filling a set.
    """
    hashes = np.fromiter(map(hash, words), np.int64, len(words))
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    first: dict[str, int] = {}
    suspects = np.flatnonzero(np.isin(hashes, shared)).tolist()
    return [row for row in suspects if first.setdefault(words[row], row) != row]


class CopiedRows:
    """Keeps rows in one matrix in memory."""

    def __init__(self, what: str, size: int, expected: int) -> None:
        require_memory(4 * expected * size, what, _TOO_BIG)
        self._what, self._filled = what, 0
        self._expected = np.empty((expected, size), np.float32)
        self._more = bytearray()  # any further rows; the allocator extends it without copying

    def add(self, rows: NDArray[np.float32], offsets: Offsets | None) -> None:
        room = self._expected[self._filled : self._filled + len(rows)]
        room[:], rows = rows[: len(room)], rows[len(room) :]
        self._filled += len(room)
        if len(self._more) % _GROWTH_CHECKED + rows.nbytes >= _GROWTH_CHECKED:
            require_memory(2 * _GROWTH_CHECKED, f"reading more of {self._what}", _TOO_BIG)
        self._more += rows.tobytes()

    def matrix(self, kept: NDArray[np.intp]) -> Matrix:
        matrix, size = self._expected, self._expected.shape[1]
        if kept[-1] >= len(matrix):
            more = np.frombuffer(self._more, np.float32).reshape(-1, size)
            matrix = np.concatenate([matrix, more]) if len(matrix) else more
        if kept[-1] >= len(kept):  # close the gaps in place
            for part in row_slices(len(kept), size):
                matrix[part] = matrix[kept[part]]
        return matrix[: len(kept)]


class RowsInFile:
    """Keeps only where rows lie in the body of a mapped binary file."""

    def __init__(self, body: memoryview, size: int) -> None:
        self._body, self._size = body, size
        self._offsets: list[Offsets] = []

    def add(self, rows: NDArray[np.float32], offsets: Offsets | None) -> None:
        assert offsets is not None
        self._offsets.append(offsets)

    def matrix(self, kept: NDArray[np.intp]) -> Matrix:
        return MappedRows(self._body, np.concatenate(self._offsets)[kept], self._size)


class Collector:
    """Checks rows as they arrive, drops repeated words and compares the total with the header."""

    def __init__(
        self, file: VectorFile, layout: VectorLayout, store: RowsInFile | None = None
    ) -> None:
        self.name, self.size, self.declared = file.name, layout.size, layout.declared
        self.first_line: int | None = None  # while rows are on consecutive lines of text
        self.satisfied = False  # `limit` distinct words have been read
        self._limit = self._enough = file.limit
        self._partial = file.partial
        # The header's count, as far as the file's length can bear it out.
        most = file.length and file.length // (layout.size * (2 if layout.is_text else 4))
        expected = min(rows for rows in (self.declared or 0, most, file.limit) if rows is not None)
        what = f"{self.name} ({self.declared or 'rows'} x {self.size})"
        self._store = store or CopiedRows(what, self.size, expected)
        self._words: list[str] = []
        self._lengths: list[NDArray[np.float64]] = []

    @property
    def found(self) -> int:
        return len(self._words)

    def place(self, ahead: int = 0) -> str:
        """Return where the next row stands, or the one `ahead` rows after it."""
        row = self.found + ahead
        line = f" on line {row + self.first_line}" if self.first_line else ""
        return f"{self.name}, row {row + 1}{line}"

    def add(
        self, words: list[str], rows: NDArray[np.float32], offsets: Offsets | None = None
    ) -> None:
        self._lengths.append(row_lengths(rows))
        if not (finite := np.isfinite(self._lengths[-1])).all():
            bad = int(finite.argmin())
            raise DataError(
                f"{self.place(bad)} ('{words[bad][:60]}') holds nan, inf or a number beyond "
                "float32; remove the row, or train again with a lower learning rate"
            )
        self._store.add(rows, offsets)
        self._words += words
        if (
            self.declared is not None
            and not self._partial
            and self.found > 2 * self.declared + _SURPLUS
        ):
            raise DataError(
                f"{self.name} holds far more than the {self.declared} rows that its header "
                "declares; fetch it again"
            )
        if self._limit and self._enough and self.found >= self._enough:
            repeats = len(_repeated_rows(self._words))
            self.satisfied = self.found - repeats >= self._limit
            self._enough = self._limit + 2 * repeats

    def _check_total(self, cut: bool) -> None:
        if self.satisfied or (not cut and self.declared in (None, self.found)):
            return
        found = f"{self.found} whole rows" + (", then part of another" if cut else "")
        problem = f"{self.name} holds {found}"
        if self.declared is not None:
            problem += f", but its header declares {self.declared}"
        if not self.found:
            raise DataError(f"{problem}; it is cut short or damaged, so fetch it again")
        if not self._partial:
            raise DataError(
                f"{problem}; fetch it again, or load the whole rows with --partial "
                "(wv export can then save them)"
            )
        log.warning("%s", problem)

    def finish(self, *, cut: bool) -> Model:
        """`cut` says that the file ended inside a row."""
        self._check_total(cut)
        if not self.found:
            raise DataError(f"{self.name} holds no vectors; check the step that wrote it")
        words, repeated = self._words, _repeated_rows(self._words)
        kept = np.delete(np.arange(len(words)), repeated)[: self._limit]
        if repeated:
            log.warning(
                "%s: skipped %d duplicate %s; a word's first row wins",
                *(self.name, len(repeated), "word" if len(repeated) == 1 else "words"),
            )
            words = [words[row] for row in kept.tolist()]
        lengths = np.concatenate(self._lengths)[kept]
        return Model.measured(words[: len(kept)], self._store.matrix(kept), lengths)
