"""The rows of `wv classify`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count, repeat
from typing import Any, BinaryIO, NamedTuple

from wv_cli.cli.rows import Cell, Row, print_rows, write_rows
from wv_cli.corpus.documents import Batch, Documents
from wv_cli.io.decoding import word_bytes
from wv_cli.runtime.wording import as_cell
from wv_cli.search.labelling import Labelling


class _Labelled(NamedTuple):
    key: Any
    labels: list[tuple[str, float]]
    words: list[str]


def _flushing(parts: Iterable[Any], file: BinaryIO, texts: Documents) -> Iterator[Any]:
    """Pass on what was written of one part before waiting for the next."""
    for part in parts:
        yield part
        if texts.source.needs.prompt:
            file.flush()


@dataclass
class LabelRows:
    labelling: Labelling
    has_ids: bool  # Each row opens with its document's key.
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))  # of the texts shown

    def _pipe_rows(self, batch: Batch) -> bytes:
        _, best, words = self.labelling.answers(batch)
        assert best is not None
        text, is_score = self.labelling.labeller.rows(best), self.labelling.request.score
        if not (self.has_ids or is_score or words):
            return text
        rows = text.split(b"\n")[:-1]
        if is_score:
            rows = [row.rpartition(b"\t")[2] for row in rows]
        if words:  # They begin in the same column of every row.
            gaps = (2 * (best.labels < 0).sum(axis=1)).tolist()
            cells = (word_bytes("\t".join(["", *map(as_cell, own)])) for own in words)
            parts = zip(rows, gaps, cells, strict=True)
            rows = [row + b"\t" * gap + own if own else row for row, gap, own in parts]
        if self.has_ids:
            ids = (word_bytes("" if key is None else as_cell(str(key))) for key in batch.keys)
            pairs = zip(ids, rows, strict=True)
            rows = [b"%b\t%b" % pair if pair[1] else pair[0] for pair in pairs]
        return b"\n".join([*rows, b""])

    def _labelled(self, batch: Batch) -> list[_Labelled]:
        _, best, words = self.labelling.answers(batch)
        assert best is not None
        labels = self.labelling.labeller.named(best)
        return list(map(_Labelled, batch.keys, labels, words or repeat([])))

    def _columns(self, k: int, format: str | None) -> dict[str, type]:
        request, suffixes = self.labelling.request, ["", *(f"_{n}" for n in range(2, k + 1))]
        pair = {"probability": float} if request.score else {"label": str, "probability": float}
        return (
            ({"id": str} if self.has_ids else {})
            | {name + suffix: kind for suffix in suffixes for name, kind in pair.items()}
            | ({"words": list if format == "parquet" else str} if request.explain else {})
        )

    def _row(self, text: _Labelled, width: int, format: str | None) -> Row:
        """A row is filled up to `width` labels, as a table has a cell in every column."""
        request = self.labelling.request
        cells: list[Any] = [*chain(*text.labels), *[None, None] * (width - len(text.labels))]
        if request.score:
            del cells[0]
        if request.explain:
            cells.append(text.words if format in ("jsonl", "parquet") else " ".join(text.words))
        if not self.has_ids:
            return cells
        is_typed = format == "parquet" and text.key is not None  # A column has one type.
        return [str(text.key) if is_typed else text.key, *cells]

    def write(
        self, texts: Documents, file: BinaryIO, format: str | None, codec: str | None = None
    ) -> None:
        """`codec` is for Parquet."""
        labeller, k = self.labelling.labeller, self.labelling.k
        if format in (None, "tsv"):
            file.writelines(_flushing(labeller.map(self._pipe_rows, texts), file, texts))
            return
        columns = self._columns(k, format)
        width = 1 if format == "jsonl" and not self.labelling.request.explain else k
        found = _flushing(labeller.map(self._labelled, texts), file, texts)
        batches = ([self._row(text, width, format) for text in batch] for batch in found)
        write_rows(list(columns), batches, file, format, kinds=list(columns.values()), codec=codec)

    def _lines(self, text: _Labelled) -> Iterator[list[Cell]]:
        """A terminal has no room for many columns, so each label gets a line."""
        key = text.key if self.has_ids else next(self._numbers)
        none: list[tuple[str, float | None]] = [("", None)]
        for rank, pair in enumerate(text.labels or none):
            words = ["" if rank else " ".join(text.words)] if self.labelling.request.explain else []
            yield [key, *pair, *words]

    def show(self, texts: Documents) -> None:
        """Print tables on a terminal."""
        columns = list(self._columns(1, None))
        for batch in self.labelling.labeller.map(self._labelled, texts):
            if self.labelling.k == 1:
                print_rows(columns, (self._row(text, 1, None) for text in batch))
            else:
                first = [] if self.has_ids else ["text"]
                print_rows([*first, *columns], chain.from_iterable(map(self._lines, batch)))
