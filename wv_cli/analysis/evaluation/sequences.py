"""Held-out sequences, read as training reads its corpus."""

import numpy as np

from wv_cli.analysis.evaluation.next_items import Steps
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.vocabulary import require_words
from wv_cli.io.paths import expand_paths, input_name
from wv_cli.kernels.tokens import LINE_END, OVERLONG
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions
from wv_cli.text.word_table import WordTable


def read_steps(path: str, options: TextOptions) -> Steps:
    items, documents = WordTable(), Documents(source_of(expand_paths([path]), options))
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
