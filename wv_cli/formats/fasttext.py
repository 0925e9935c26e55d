"""fastText's `.bin`, of word vectors. A classifier's is in `fasttext_classifier.py`.

The n-grams stay in the mapped file; only the words' composed vectors take memory.
"""

import re
from typing import Any, BinaryIO

import numpy as np

from wv_cli.formats.fasttext_classifier import classifier_from, write_classifier
from wv_cli.formats.format import Format, VectorFile, write_float32
from wv_cli.formats.parsing.fasttext_layout import (
    CBOW,
    NEGATIVES,
    SKIPGRAM,
    SUPERVISED,
    TREE,
    Arguments,
    read_stored,
    start_plain,
    write_head,
)
from wv_cli.io.signatures import FASTTEXT
from wv_cli.runtime.machine import require_memory
from wv_cli.text.ngrams import NgramRule
from wv_cli.vectors.model import Model
from wv_cli.vectors.order import are_stand_ins, stand_in_counts
from wv_cli.vectors.rows import row_slices
from wv_cli.vectors.subwords import Subwords


def _settings(given: Arguments, rule: NgramRule | None) -> dict[str, Any]:
    settings = {
        name: getattr(given, name) for name in ("size", "window", "epochs", "min_count", "sample")
    }
    settings |= {"model": "cbow" if given.model == CBOW else "sgns", "hs": given.loss == TREE}
    settings["negative"] = 0 if given.loss == TREE else given.negative
    return settings | (rule._asdict() | {"subwords": True} if rule else {})


def _read(file: VectorFile) -> Model | None:
    if not re.match(FASTTEXT, file.head, re.DOTALL):
        return None
    if (given := (stored := read_stored(file)).arguments).model == SUPERVISED:
        return classifier_from(stored, file)
    count, inputs = len(stored.words), stored.inputs
    is_by_count = (np.diff(stored.counts[:count]) <= 0).all()
    kept = min(count, file.limit or count) if is_by_count else count
    require_memory(
        4 * kept * given.size,
        f"{file.name} ({kept} x {given.size})",
        "keep its first words with: wv export --top N",
    )
    words, w, subwords = stored.words[:kept], inputs[:kept], None
    rule = NgramRule(max(given.min_n, 1), given.max_n, given.buckets)
    if rule.buckets and rule.min_n <= rule.max_n:
        subwords = Subwords(rule, inputs[count:])
    if given.loss != NEGATIVES:
        file.left_out = "its output matrix"
    c = stored.outputs[:kept] if given.loss == NEGATIVES else None
    w = subwords.composed(words, w) if subwords else np.array(w)  # BLAS needs aligned rows
    if subwords and not stored.version and "</s>" in words:  # it had n-grams then, as any word has
        rows = [row := words.index("</s>"), *count + rule.buckets_of(["</s>"], unsplit=None).items]
        w[row] = inputs[rows].mean(axis=0)
    counts = None if are_stand_ins(stored.counts[:count]) else stored.counts[:kept]
    settings = _settings(given, rule if subwords else None)
    return Model(words, w, counts, c, subwords=subwords, settings=settings).finite()


def _write(vectors: Model, file: BinaryIO) -> None:
    if vectors.classifier:
        write_classifier(vectors, file)
        return
    (count, size), subwords, settings = vectors.matrix.shape, vectors.ngrams, vectors.settings
    arguments = Arguments(
        size,
        *(
            min(settings.get(n) or 5, 2**31 - 1)
            for n in ("window", "epochs", "min_count", "negative")
        ),
    )._replace(
        model=CBOW if settings.get("model") == "cbow" else SKIPGRAM,
        sample=settings.get("sample", 1e-4),
        **subwords.rule._asdict() if subwords else {},
    )
    # Readers draw negatives by the counts, so there must be some.
    counts = stand_in_counts(count) if vectors.counts is None else np.maximum(vectors.counts, 1)
    words = subwords.as_trained(vectors.words) if subwords else vectors.words
    write_head(file, arguments, words, counts)

    start_plain(file, count + arguments.buckets, size)
    for part in row_slices(count, size, 1 << 24):
        rows = vectors.matrix[part]
        write_float32(file, subwords.own_rows(vectors.words[part], rows) if subwords else rows)
    if subwords:
        for part in row_slices(arguments.buckets, size):
            write_float32(
                file, subwords.bucket_rows(np.arange(part.start, part.stop, dtype=np.int32))
            )

    start_plain(file, count, size)
    has_contexts = vectors.c is not None and vectors.c_words is None
    write_float32(
        file, vectors.c if has_contexts else np.broadcast_to(np.float32(0), (count, size))
    )


FORMAT = Format(_write, _read, unwritable="\0", holds_subwords=True, holds_labels=True)
