"""A matrix's cells as rows of words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wv_cli.counts.cells import Band, CellMatrix

_EXACT_INTEGERS = 2**53


def holds_whole_numbers(matrix: CellMatrix) -> bool:
    values = (band.cells["value"] for band in matrix.bands())
    return all(((v == np.floor(v)) & (v <= _EXACT_INTEGERS)).all() for v in values)


def list_cells(
    bands: Iterable[Band], row_names: Sequence[str], column_names: Sequence[str], *, whole: bool
) -> Iterator[tuple[str, str, float]]:
    """(row, column, value), with values as integers if they are `whole`."""
    rows, columns = np.array(row_names, object), np.array(column_names, object)
    for band in bands:
        values = band.cells["value"].astype(np.int64 if whole else np.float64)
        yield from zip(
            band.by_cell(rows), columns[band.cells["column"]], values.tolist(), strict=True
        )
