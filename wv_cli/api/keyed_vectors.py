"""To and from gensim's `KeyedVectors`."""

from typing import Any

import numpy as np

from wv_cli.api.arguments import word_from, wrong_kind
from wv_cli.text.ngrams import NgramRule
from wv_cli.vectors.model import Model
from wv_cli.vectors.order import are_stand_ins, stand_in_counts
from wv_cli.vectors.rows import check_densifiable, dense
from wv_cli.vectors.subwords import Subwords


def to_keyed_vectors(vectors: Model) -> Any:
    try:
        from gensim.models import KeyedVectors
    except ImportError as error:
        raise ImportError(f"to_gensim needs gensim ({error}); run: pip install gensim") from error

    check_densifiable(vectors.matrix, "gensim")
    keyed = KeyedVectors(vectors.matrix.shape[1])
    keyed.index_to_key = list(vectors.words)
    keyed.key_to_index = {word: row for row, word in reversed(list(enumerate(vectors.words)))}
    keyed.vectors, keyed.next_index = np.array(dense(vectors.matrix), order="C"), len(vectors)
    counts = stand_in_counts(len(vectors)) if vectors.counts is None else vectors.counts
    keyed.expandos["count"] = np.array(counts, np.int64)
    return keyed


def from_keyed_vectors(keyed: Any) -> Model:
    keyed = getattr(keyed, "wv", keyed)  # of a whole model
    if not (hasattr(keyed, "index_to_key") and hasattr(keyed, "vectors")):
        raise wrong_kind(keyed, "gensim's KeyedVectors, or a model that has them")
    words = list(map(word_from, keyed.index_to_key))
    counts = keyed.expandos.get("count")
    is_counted = (
        counts is not None
        and len(counts) == len(words)
        and counts.all()
        and not are_stand_ins(counts)
    )
    settings, subwords = {}, None
    if getattr(keyed, "bucket", 0) and keyed.max_n >= max(keyed.min_n, 1):
        rule = NgramRule(max(keyed.min_n, 1), keyed.max_n, keyed.bucket)
        settings = rule._asdict() | {"subwords": True}
        subwords = Subwords(rule, np.array(keyed.vectors_ngrams, np.float32))
    matrix = np.array(keyed.vectors, np.float32)
    counts = np.array(counts, np.int64) if is_counted else None
    return Model(words, matrix, counts, subwords=subwords, settings=settings)
