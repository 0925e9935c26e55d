"""What there is to say about a vector file."""

from typing import Any

from wv_cli.base.words import brief
from wv_cli.vectors.embedding import Embedding, provenance_of, weights_of
from wv_cli.vectors.rows import is_sparse


def describe(vectors: Embedding, format: str) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "format": format,
        "words": len(vectors),
        "size": int(vectors.matrix.shape[1]),
    }
    if is_sparse(vectors.matrix):
        facts["nonzero"] = int(vectors.matrix.nnz)
    if vectors.counts is not None:
        facts["tokens"] = sum(vectors.counts.tolist())
    if weights := weights_of(vectors):
        if weights.c is not None:
            facts["matrices"] = "w c"
        if weights.subwords:
            facts["ngrams"] = len(weights.subwords.rows)
        if weights.context_words is not None:
            facts["contexts"] = len(weights.context_words)
    settings = {name: brief(name, value) for name, value in vectors.settings.items()}
    for key, value in (*settings.items(), *provenance_of(vectors).items()):
        if value is not None:
            facts.setdefault(key, value)
    return facts
