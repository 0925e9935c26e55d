"""Held-out sequences, read as training reads its corpus."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wv_cli.analysis.evaluation.next_items import Steps
from wv_cli.base.declarations import declared
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import expand_paths, input_name
from wv_cli.corpus.encoded import encode_corpus
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.vocabulary import choose_vocabulary
from wv_cli.training.resolve import resolve_settings, with_unrecorded
from wv_cli.vectors.embedding import Embedding


def read_steps(path: str, given: Mapping[str, Any], model: Embedding) -> Steps:
    """The text options that the model records apply, unless `given` says otherwise."""
    known, name = declared(TextOptions), input_name(path)
    stored = with_unrecorded(model.settings) if model.settings else {}
    recorded = {n: v for n, v in stored.items() if n in known and known[n].inherited}
    scanned = scan(source_of(expand_paths([path]), resolve_settings(given, {}, recorded)))
    items = choose_vocabulary(scanned.lexicon.words, 1, None, name)
    spool = encode_corpus(scanned, items).spool
    ids = spool.read(0, len(spool)).astype(np.intp)
    opens = ids < 0
    ids[opens] = ~ids[opens]
    if not len(later := np.flatnonzero(~opens)):
        raise DataError(
            f"{name} holds no sequence of two items; put one on each line, or say how to read it "
            "with `delimiter` or `group_by`"
        )
    return Steps(
        list(items.words), ids[later - 1], ids[later], np.cumsum(opens, dtype=np.intp)[later]
    )
