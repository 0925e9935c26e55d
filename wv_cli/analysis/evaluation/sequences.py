"""Held-out sequences, read as training reads its corpus."""

import numpy as np

from wv_cli.analysis.evaluation.next_items import Steps
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.vocabulary import require_words
from wv_cli.io.paths import expand_paths, input_name
from wv_cli.kernels.tokens import LINE_END, OVERLONG
from wv_cli.runtime.errors import DataError
from wv_cli.search.histories import source_for
from wv_cli.settings.reading import TextOptions
from wv_cli.text.word_table import WordTable
from wv_cli.vectors.model import Model


def read_steps(path: str, options: TextOptions, model: Model | None = None) -> Steps:
    """The names of `model` show where a plain line is to be cut."""
    paths = expand_paths([path])
    source = source_of(paths, options) if model is None else source_for(paths, options, model)
    items, documents = WordTable(), Documents(source)
    ids = np.concatenate([np.zeros(0, np.intp), *documents.in_ids_of(items)])
    require_words(items, input_name(path))
    ids = ids[ids != OVERLONG]
    if not len(later := np.flatnonzero((ids[:-1] >= 0) & (ids[1:] >= 0)) + 1):
        raise DataError(
            f"{input_name(path)} holds no sequence of two items; put one on each line, or say how "
            "to read it with `delimiter` or `group_by`"
        )
    whole = np.split(ids[ids >= 0], np.cumsum(ids >= 0)[ids == LINE_END])
    return Steps(list(items.words), ids[later - 1], ids[later], np.cumsum(ids < 0)[later], whole)
