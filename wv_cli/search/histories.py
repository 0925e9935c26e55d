"""Histories as rows of a model: from a typed line, or from documents in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from wv_cli.io.dialect import Dialect
from wv_cli.search.recommendations import History, history_of
from wv_cli.settings.reading import TextOptions
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.vectors.model import Model, once_per_model

if TYPE_CHECKING:  # it loads Numba, which one line does not need
    from wv_cli.corpus.documents import Batch, Documents
    from wv_cli.corpus.sources.source import Source

_PER_BATCH = 1 << 14
_MANY_SPACED = 0.1  # of a model's names; a log of ids may hold a few, such as BANK CHARGES


@once_per_model
def _spaced_share(model: Model) -> float:
    return sum(" " in word for word in model.words) / max(len(model), 1)


def _is_item(name: str, model: Model) -> bool:
    if model.lookup.stored(name) is not None:
        return True
    words = model.tokenizer.words_of([name])
    return len(words) == 1 and model.lookup.stored(words[0]) is not None


def tokens_on(line: str, model: Model, delimiter: str | None = None) -> list[str]:
    """Without a delimiter, a name with spaces is whole if it stands alone or between tabs.

    So is an unknown one, where such names are to be expected: `oat milk` is not `milk`.
    """
    if delimiter:
        return [cell.strip() for cell in Dialect(delimiter).cells(line)]
    if not (share := _spaced_share(model)):
        return line.split()
    if _is_item(line := line.strip(), model):
        return [line]
    tokens, fields = [], Dialect("\t").cells(line.replace("\r", " "))
    for field in map(str.strip, fields):
        are_items = (_is_item(part, model) for part in field.split())
        is_cut = " " in field and not _is_item(field, model)
        if is_cut and (all(are_items) if fields[1:] else share < _MANY_SPACED or any(are_items)):
            tokens += field.split()
        elif field:
            tokens.append(field)
    return tokens


def source_for(
    paths: Sequence[str], options: TextOptions, model: Model, key: str | None = None
) -> "Source":
    """Plain lines are cut as typed ones are."""
    from wv_cli.corpus.sources.lines import Lines, NamedLines
    from wv_cli.corpus.sources.source import Needs, source_of

    source = source_of(paths, options, Needs(key=key))
    if not isinstance(source, Lines) or options.paragraphs or not _spaced_share(model):
        return source
    return NamedLines(paths, options, partial(tokens_on, model=model))


def unknown_among(tokens: Iterable[str], model: Model, tokenizer: Tokenizer) -> list[str]:
    words = dict.fromkeys(tokenizer.words_of(tokens))
    return [word for word in words if word.strip() and model.lookup.stored(word) is None]


def history_from(
    tokens: Iterable[str], model: Model, tokenizer: Tokenizer, repeats: bool
) -> History:
    rows = map(model.lookup.stored, tokenizer.words_of(tokens))
    return history_of(np.array([row for row in rows if row is not None], np.intp), repeats)


def histories_in(
    documents: "Documents", model: Model, repeats: bool
) -> Iterator[tuple[Sequence[Any], list[History]]]:
    """Yield batches of the documents' keys, and their histories."""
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
