"""What there is to say about a vector file."""

from typing import Any

from wv_cli.runtime.wording import brief
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import is_sparse
from wv_cli.vectors.successors import Successors


def describe(vectors: Model, format: str) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "format": format,
        "words": len(vectors),
        "size": int(vectors.matrix.shape[1]),
    }
    if is_sparse(vectors.matrix):
        facts["nonzero"] = int(vectors.matrix.nnz)
    if vectors.counts is not None:
        facts["tokens"] = sum(vectors.counts.tolist())
    if vectors.c is not None:
        facts["matrices"] = "w c"
    if vectors.subwords:
        facts["ngrams"] = len(vectors.subwords.rows)
    if vectors.classifier:
        facts |= {"labels": len(vectors.classifier.labels), "link": vectors.classifier.link}
        facts["label_names"] = vectors.classifier.names
    if (successors := Successors.stored(vectors.extra, len(vectors))) and successors.rare:
        facts["rare_items"] = len(successors.rare)
    if vectors.c_words is not None:
        facts["contexts"] = len(vectors.c_words)
    settings = {name: brief(name, value) for name, value in vectors.settings.items()}
    for key, value in (*settings.items(), *vectors.provenance.items()):
        if value is not None:
            facts.setdefault(key, value)
    return facts
