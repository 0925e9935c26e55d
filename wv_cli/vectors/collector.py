"""Gathering the rows of a text or binary file into one matrix, with no second copy."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.memory import require_memory
from wv_cli.base.progress import log
from wv_cli.vectors.vectors import Vectors

_GROWTH_CHECKED = 1 << 27
_TOO_BIG = "check the file, or keep its first words with: wv export --top N"


class Collector:
    """Checks rows as they arrive, drops repeated words and compares the total with the header."""

    def __init__(
        self, name: str, size: int, declared: int | None, most: int | None, limit: int | None
    ) -> None:
        """`most` rows fit in the file, if its length is known; `limit` words are wanted."""
        self.name, self.size, self.declared, self._limit = name, size, declared, limit
        self.found = 0
        self.first_line: int | None = None  # while rows are on consecutive lines of text
        self._repeated = 0
        self._words: dict[str, None] = {}
        self._grown = bytearray()  # without a header; the allocator extends it without copying
        self._matrix: NDArray[np.float32] | None = None
        if declared is not None:
            rows = min(n for n in (declared, most, limit) if n is not None)
            require_memory(4 * rows * size, f"{name} ({declared} x {size})", _TOO_BIG)
            self._matrix = np.empty((rows, size), np.float32)

    @property
    def satisfied(self) -> bool:
        return self._limit is not None and len(self._words) >= self._limit

    def place(self, ahead: int = 0) -> str:
        """Where the next row stands, or the one `ahead` rows after it."""
        row = self.found + ahead
        line = f" on line {row + self.first_line}" if self.first_line else ""
        return f"{self.name}, row {row + 1}{line}"

    def add(self, words: list[str], rows: NDArray[np.float32]) -> None:
        if not np.isfinite(rows).all():
            bad = int(np.isfinite(rows).all(axis=1).argmin())
            raise DataError(
                f"{self.place(bad)} ('{words[bad][:60]}') holds nan, inf or a number beyond "
                "float32; remove the row, or train again with a lower learning rate"
            )
        self.found += len(words)
        start = len(self._words)
        self._words.update(dict.fromkeys(words))
        if (new := len(self._words) - start) < len(words):
            self._repeated += len(words) - new
            first = {word: row for row, word in reversed(list(enumerate(words)))}
            rows = rows[sorted(first[word] for word in islice(reversed(self._words), new))]
        if self._matrix is not None:
            room = self._matrix[start : start + new]
            if len(room) < new and self.declared == len(self._matrix) and not self.satisfied:
                self._grown += rows[len(room) :].tobytes()  # more rows than the header says
            room[:] = rows[: len(room)]
            return
        if len(self._grown) % _GROWTH_CHECKED + rows.nbytes >= _GROWTH_CHECKED:
            require_memory(2 * _GROWTH_CHECKED, f"reading more of {self.name}", _TOO_BIG)
        self._grown += rows.tobytes()

    def _check_total(self, cut: bool, partial: bool) -> None:
        if self.satisfied or (not cut and self.declared in (None, self.found)):
            return
        found = f"{self.found} whole rows" + (", then part of another" if cut else "")
        problem = f"{self.name} holds {found}"
        if self.declared is not None:
            problem += f", but its header declares {self.declared}"
        if not self.found:
            raise DataError(f"{problem}; it is cut short or damaged, so fetch it again")
        if not partial:
            raise DataError(f"{problem}; fetch it again, or load the whole rows with --partial")
        log.warning("%s", problem)

    def finish(self, *, cut: bool, partial: bool) -> Vectors:
        """`cut` says that the file ended inside a row."""
        self._check_total(cut, partial)
        if not self.found:
            raise DataError(f"{self.name} holds no vectors; check the step that wrote it")
        if self._repeated:
            log.warning(
                "%s: skipped %d duplicate %s; a word's first row wins",
                *(self.name, self._repeated, "word" if self._repeated == 1 else "words"),
            )
        words = list(islice(self._words, self._limit))
        matrix = np.frombuffer(self._grown, np.float32).reshape(-1, self.size)
        if self._matrix is not None:
            matrix = np.concatenate([self._matrix, matrix]) if len(matrix) else self._matrix
        return Vectors(words, matrix[: len(words)])
