"""fastText's classifiers: the `.bin`, and the `.ftz`, which is pruned and quantised."""

import re
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import Format, VectorFile, write_float32
from wv_cli.formats.parsing.fasttext_layout import (
    NEGATIVES,
    ONE_VS_ALL,
    SOFTMAX,
    SUPERVISED,
    TREE,
    VERSION,
    Arguments,
    Stored,
    damaged,
    start_plain,
    write_head,
    write_quantised,
)
from wv_cli.formats.parsing.quantised import Grid, Quantised
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.vectors.classifier import END_OF_LINE, LabelTables, TextRule
from wv_cli.vectors.model import Model
from wv_cli.vectors.pruning import estimated_uses, ranked_rows
from wv_cli.vectors.rows import Floats

_LINKS = {TREE: "tree", NEGATIVES: "steps", SOFTMAX: "softmax", ONE_VS_ALL: "steps"}
# fastText cannot apply the curve that a smooth sigmoid follows. A softmax keeps the labels' order.
_LOSSES = {"tree": TREE, "steps": ONE_VS_ALL, "softmax": SOFTMAX, "sigmoid": SOFTMAX}
_SEPARATOR = re.compile("[ \t\r\v\f\0]")
_MOST_ROW_BYTES = 8_000_000  # of a .ftz
_BYTES_PER_BUCKET, _BYTES_PER_WORD = 9, 20  # besides their codes


def text_rule_of(given: Arguments) -> TextRule:
    min_n, has_buckets = max(given.min_n, 1), given.buckets > 0
    has_ngrams = has_buckets and min_n <= given.max_n
    word_ngrams = max(given.word_ngrams, 1) if has_buckets else 1
    return TextRule(min_n * has_ngrams, given.max_n * has_ngrams, word_ngrams, given.buckets)


def upgraded(stored: Stored) -> Stored:
    """A classifier of an earlier version has no character n-grams, whatever its settings say."""
    if stored.version == VERSION or stored.arguments.model != SUPERVISED:
        return stored
    return stored._replace(version=VERSION, arguments=stored.arguments._replace(max_n=0))


def tables_of(stored: Stored) -> LabelTables:
    given = upgraded(stored).arguments
    parts = stored.inputs, stored.outputs, stored.labels, stored.counts[len(stored.words) :]
    link = _LINKS.get(given.loss, "")
    return LabelTables(text_rule_of(given), *parts, link, kept=stored.kept, verbatim=True)


def classifier_from(stored: Stored, file: VectorFile) -> Model:
    given, count, classifier = stored.arguments, len(stored.words), tables_of(stored)
    if not classifier.fits(count) or "\n" in "".join(stored.words):
        raise damaged(file, "its settings or its dictionary are impossible")
    settings = {name: getattr(given, name) for name in ("size", "epochs", "min_count")}
    return Model(
        stored.words,
        stored.inputs[:count],
        stored.counts[:count],
        classifier=classifier,
        settings={"model": "classifier", **settings, **classifier.rule._asdict()},
        provenance={"quantised": True} if stored.coded else {},
    )


def _spelled_labels(classifier: LabelTables) -> list[str]:
    """A label is a token there."""
    labels = [_SEPARATOR.sub("_", label) for label in classifier.labels]
    if changed := [n for n in classifier.names if _SEPARATOR.search(n)]:
        if len(set(labels)) < len(labels):
            raise DataError(
                f"fastText's labels hold no spaces, and with _ for those of {some_of(changed, 3)} "
                "two would be alike; rename one, or write a .safetensors file"
            )
        log.info(f"fastText's labels hold no spaces, so {some_of(changed, 3)} get _ for them")
    return labels


def check_fasttext_reads(tokenizer: Tokenizer) -> None:
    if options := [f"`{name}`" for name, value in tokenizer.settings.items() if value]:
        raise DataError(
            f"fastText cannot apply {' and '.join(options)}, so it would give other labels; write "
            "a .safetensors file, or train without, as raw text needs no preparation"
        )


def _write_head(model: Model, file: BinaryIO) -> None:
    classifier = model.classifier
    assert classifier and model.w_counts is not None
    check_fasttext_reads(model.tokenizer)
    if classifier.link == "sigmoid":
        log.warning(
            "fastText cannot follow the curve of this model's probabilities, so there they add up "
            "to 1 and only keep their order; for a threshold, keep the .safetensors file"
        )
    size = classifier.outputs.shape[1]
    arguments = Arguments(size, loss=_LOSSES[classifier.link], model=SUPERVISED)._replace(
        **classifier.rule._asdict(),
        **{name: min(model.settings.get(name, 1), 2**31 - 1) for name in ("epochs", "min_count")},
    )
    counts = np.append(model.w_counts, classifier.label_counts)
    words = [*model.w_words, *_spelled_labels(classifier)]
    write_head(file, arguments, words, counts, len(classifier.labels), classifier.kept)


def _write_outputs(classifier: LabelTables, file: BinaryIO) -> None:
    start_plain(file, *classifier.outputs.shape)
    write_float32(file, classifier.outputs)


def write_classifier(model: Model, file: BinaryIO) -> None:
    classifier = model.classifier
    assert classifier
    if classifier.kept is not None:
        raise DataError("fastText loads a pruned classifier only from its own .ftz file; use that")
    _write_head(model, file)
    start_plain(file, *classifier.inputs.shape)
    write_float32(file, classifier.inputs)
    _write_outputs(classifier, file)


def _kept_rows(model: Model, classifier: LabelTables) -> NDArray[np.intp]:
    """Return, in ascending order, the trained rows that matter most, as many as fit."""
    assert model.w_counts is not None
    order = ranked_rows(classifier, estimated_uses(classifier, model.words, model.w_counts))
    sizes = -(-model.size // 2) + np.where(order < len(model), _BYTES_PER_WORD, _BYTES_PER_BUCKET)
    rows = order[: sizes.cumsum().searchsorted(_MOST_ROW_BYTES)]
    return np.union1d(rows, model.words.index(END_OF_LINE) if END_OF_LINE in model.words else 0)


def _with_even_size(rows: Floats) -> Floats:
    return np.pad(rows, ((0, 0), (0, rows.shape[1] % 2)))


def _quantised(whole: LabelTables, pruned: LabelTables, words: list[str]) -> Quantised:
    grid, inputs = Grid(pruned.inputs), pruned.inputs.copy()
    rounded = replace(pruned, inputs=grid.quantised(inputs).rows(np.arange(len(inputs))))
    # A word's own row makes up for what its n-grams lose, so it has one row's error, not many.
    inputs[: len(words)] += whole.ngram_sums(words) - rounded.ngram_sums(words)
    return grid.quantised(inputs)


def _write_ftz(model: Model, file: BinaryIO) -> None:
    whole = model.classifier
    assert whole and model.w_counts is not None
    if model.provenance.get("quantised"):
        raise DataError("the classifier is quantised already, and would change; use its own .ftz")
    outputs = whole.outputs
    if constant := whole.constant:  # it gets a part of its own, in which it is not rounded
        whole = replace(whole, inputs=_with_even_size(whole.inputs[:, :-1]))
        outputs = np.hstack((_with_even_size(outputs[:, :-1]), outputs[:, -1:]))
    rows = _kept_rows(model, whole)
    own, buckets = rows[rows < len(model)], rows[rows >= len(model)] - len(model)
    pruned = replace(whole, inputs=whole.inputs[rows], outputs=outputs, kept=buckets.astype("i4"))
    words, counts = [model.words[row] for row in own.tolist()], model.w_counts[own]
    matrix = _quantised(whole, pruned, words)
    _write_head(replace(model, w_words=words, w_counts=counts, classifier=pruned), file)
    write_quantised(file, matrix.with_constant(constant) if constant else matrix)
    _write_outputs(pruned, file)


FTZ = Format(_write_ftz, unwritable="\0", holds_subwords=True, holds_labels=True)
