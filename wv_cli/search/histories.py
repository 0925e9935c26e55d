"""Histories as rows of a model: from a typed line, or from documents in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wv_cli.io.dialect import Dialect
from wv_cli.search.recommendations import History, history_of
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.vectors.model import Model

if TYPE_CHECKING:  # it loads Numba, which one line does not need
    from wv_cli.corpus.documents import Batch, Documents

_PER_BATCH = 1 << 14


def tokens_on(line: str, model: Model, delimiter: str | None) -> list[str]:
    """Without a delimiter, a name with spaces is whole if it stands alone or between tabs."""
    if delimiter:
        return [cell.strip() for cell in Dialect(delimiter).cells(line)]
    tokens = []
    for field in map(str.strip, line.split("\t")):
        is_name = len(parts := field.split()) > 1 and model.lookup.stored(field) is not None
        tokens += [field] if is_name else parts
    return tokens


def history_from(
    tokens: Iterable[str], model: Model, tokenizer: Tokenizer, repeats: bool
) -> History:
    rows = map(model.lookup.stored, tokenizer.words_of(tokens))
    return history_of(np.array([row for row in rows if row is not None], np.intp), repeats)


def histories_in(
    documents: "Documents", model: Model, repeats: bool
) -> Iterator[tuple[Sequence[Any], list[History]]]:
    """Batches of the documents' keys, and their histories."""
    from wv_cli.kernels.tokens import LINE_END

    begun = np.zeros(0, np.intp)  # of a document that goes on in the next batch
    batch: Batch
    for batch in documents.map(lambda batch: batch, _PER_BATCH):
        # `lookup.rows` would build a second index of all items, to save a microsecond for each.
        found = (-1 if row is None else row for row in map(model.lookup.stored, batch.words.words))
        rows = np.array([*found, -1])[batch.ids.clip(min=-1)]
        is_known = rows >= 0
        ends = np.cumsum(is_known)[batch.ids == LINE_END] + len(begun)
        *whole, begun = np.split(np.append(begun, rows[is_known]), ends)
        yield batch.keys, [history_of(each, repeats) for each in whole]
