"""The model file: a `Model` as safetensors. See docs/formats.md."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import MAX_SPARSE_SIZE, Format, VectorFile
from wv_cli.formats.migration import VERSION, migrated
from wv_cli.formats.parsing.safetensors import (
    Tensors,
    declared_length,
    read_header,
    read_tensors,
    starts_like_tensors,
    write_tensors,
)
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.io.mapping import check_unchanged
from wv_cli.io.signatures import MODEL2VEC
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.text.ngrams import LONGEST_NGRAM, NgramRule
from wv_cli.text.packed import PackedWords
from wv_cli.vectors.classifier import Curve, LabelTables, TextRule
from wv_cli.vectors.model import ANCHORS, CENTRES, Model
from wv_cli.vectors.rows import Matrix, is_sparse
from wv_cli.vectors.subwords import Subwords
from wv_cli.vectors.successors import PREFIX

_HALVED = ("w", "c", "w.data", "c.data", "ngrams.rows", "classifier.inputs")
_KEY = "wv"  # the only metadata key
_EXTRA = "extra."
_SUBWORD_TYPES = {"rows": "<f4", "buckets": "<i4", "turn": "<f8", "offset": "<f8"}
_CLASSIFIER_ARRAYS = ("inputs", "outputs", "label_counts", "kept")
# What JSON of the wrong shape raises, wherever it is first used.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def _word_tensors(name: str, words: Sequence[str]) -> Tensors:
    if isinstance(words, PackedWords):
        spellings = words.spellings[: words.starts[-1]]
        return {
            name: spellings[spellings != ord("\n")],
            f"{name}.offsets": words.starts - np.arange(len(words) + 1),
        }
    encoded = [word_bytes(word) for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return {name: np.frombuffer(b"".join(encoded), np.uint8), f"{name}.offsets": offsets}


def _matrix_tensors(name: str, matrix: Matrix) -> Tensors:
    if not is_sparse(matrix):
        return {name: np.asarray(matrix, np.float32)}
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    index = np.int32 if matrix.nnz < 2**31 else np.int64
    return {
        f"{name}.data": np.asarray(matrix.data, np.float32),
        f"{name}.indices": np.asarray(matrix.indices, index),
        f"{name}.indptr": np.asarray(matrix.indptr, index),
        f"{name}.shape": np.array(matrix.shape, np.int64),
    }


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else os.fspath(value)


def _halved(array: NDArray[np.float32]) -> NDArray[np.float16]:
    try:
        with np.errstate(over="raise"):
            return array.astype(np.float16)
    except FloatingPointError as error:
        raise DataError(
            "float16 holds numbers up to 65,504, and these vectors have larger ones; add "
            "`normalize`, or leave out `float16`"
        ) from error


def _store_classifier(classifier: LabelTables, tensors: Tensors) -> dict[str, Any]:
    """Add its arrays, and return the rest."""
    parts = {f"classifier.{name}": getattr(classifier, name) for name in _CLASSIFIER_ARRAYS}
    tensors |= {name: part for name, part in parts.items() if part is not None}
    tensors |= _word_tensors("classifier.labels", classifier.labels)
    return {
        "rule": classifier.rule._asdict(),
        "link": classifier.link,
        "curve": classifier.curve and classifier.curve._asdict(),
        "verbatim": classifier.verbatim,
    }


def write_model(model: Model, file: BinaryIO, *, float16: bool = False) -> None:
    if float16:  # training state would not bear the rounding
        provenance = {**model.provenance, "float16": True}
        serving = (PREFIX, ANCHORS, *CENTRES.values())
        extra = {name: each for name, each in model.extra.items() if name.startswith(serving)}
        model = replace(model, extra=extra, run={}, provenance=provenance)
    tied = model.c is model.w
    check_unchanged(model.w)
    tensors = _word_tensors("words", model.w_words) | _matrix_tensors("w", model.w)
    if model.w_counts is not None:
        tensors["counts"] = np.asarray(model.w_counts, np.int64)
    if model.c is not None and not tied:
        tensors |= _matrix_tensors("c", model.c)
    if model.c_words is not None:
        tensors |= _word_tensors("context_words", model.c_words)
    tensors |= {_EXTRA + name: np.asarray(array) for name, array in model.extra.items()}
    about: dict[str, Any] = {
        "version": VERSION,
        "tied": tied,
        "settings": dict(model.settings),
        "run": dict(model.run),
    }
    if model.provenance:
        about["provenance"] = dict(model.provenance)
    if subwords := model.subwords:
        check_unchanged(subwords.rows)
        about["ngrams"] = subwords.rule._asdict()
        if subwords.encoding:
            about["ngrams"]["encoding"] = subwords.encoding
        if subwords.pruned:
            about["ngrams"]["pruned"] = True
        parts = {name: getattr(subwords, name) for name in _SUBWORD_TYPES}
        tensors |= {
            f"ngrams.{name}": np.asarray(part, _SUBWORD_TYPES[name])
            for name, part in parts.items()
            if part is not None
        }
    if model.classifier:
        del tensors["w"]
        about["classifier"] = _store_classifier(model.classifier, tensors)
    if float16:
        tensors |= {name: _halved(tensors[name]) for name in _HALVED if name in tensors}
    write_tensors(file, tensors, {_KEY: json.dumps(about, sort_keys=True, default=_plain)})


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _read_words(tensors: Tensors, name: str) -> list[str]:
    data, offsets = tensors.pop(name), tensors.pop(f"{name}.offsets")
    _require(
        (data.dtype.str, data.ndim, offsets.dtype.str, offsets.ndim) == ("|u1", 1, "<i8", 1)
        and (offsets[0], offsets[-1]) == (0, len(data))
        and (offsets[:-1] <= offsets[1:]).all(),
        f"the offsets of its {name} are wrong",
    )
    words = word_text(np.insert(data, offsets[1:], ord("\n")).tobytes()).split("\n")[:-1]
    if len(words) == len(offsets) - 1:
        return words
    # Some word holds a line feed itself.
    return [word_text(data[start:end].tobytes()) for start, end in pairwise(offsets)]


def _read_matrix(tensors: Tensors, name: str) -> Matrix | None:
    matrix: Matrix = tensors.pop(name, None)
    if f"{name}.data" in tensors:
        from scipy.sparse import csr_array

        parts = ("data", "indices", "indptr", "shape")
        data, indices, indptr, shape = (tensors.pop(f"{name}.{part}") for part in parts)
        # SciPy trusts these arrays: a wrong index would crash the process.
        _require(
            indices.dtype.kind == indptr.dtype.kind == "i"
            and shape[1] <= MAX_SPARSE_SIZE
            and (indptr[0], indptr[-1]) == (0, len(data))
            and (indptr[:-1] <= indptr[1:]).all()
            and 0 <= indices.min(initial=0) <= indices.max(initial=0) < shape[1],
            f"the sparse matrix '{name}' has wrong indices or too many columns",
        )
        matrix = csr_array((data, indices, indptr), shape=tuple(shape.tolist()))
        _require(matrix.has_canonical_format, f"the sparse matrix '{name}' is out of order")
    if matrix is not None:
        _require((matrix.dtype, matrix.ndim) == (np.float32, 2), f"'{name}' is no float32 matrix")
    return matrix


def _read_subwords(tensors: Tensors, about: dict[str, Any], w: Matrix) -> Subwords:
    if (encoding := about.pop("encoding", None)) is not None:
        "".encode(encoding)  # raises for an unknown one
    pruned = bool(about.pop("pruned", False))
    rule, size = NgramRule(**about), w.shape[1]
    parts = {
        name: tensors.pop(f"ngrams.{name}")
        for name in _SUBWORD_TYPES
        if f"ngrams.{name}" in tensors
    }
    count = len(parts["buckets"]) if "buckets" in parts else rule.buckets
    shapes = {"rows": (count, size), "buckets": (count,), "turn": (size, size), "offset": (size,)}
    _require(
        all(type(number) is int for number in rule)
        and 1 <= rule.min_n <= rule.max_n <= LONGEST_NGRAM
        and 0 < count <= rule.buckets < 2**31
        and not is_sparse(w)
        and all(
            (part.dtype.str, part.shape) == (_SUBWORD_TYPES[name], shapes[name])
            for name, part in parts.items()
        ),
        "its n-grams do not fit its words",
    )
    return Subwords(rule, **parts, encoding=encoding, pruned=pruned)


def _read_classifier(tensors: Tensors, about: dict[str, Any], words: int) -> LabelTables:
    classifier = LabelTables(
        rule=TextRule(**about["rule"]),
        labels=_read_words(tensors, "classifier.labels"),
        link=about["link"],
        curve=about["curve"] and Curve(**about["curve"]),
        verbatim=bool(about["verbatim"]),
        **{
            n: tensors.pop(key) for n in _CLASSIFIER_ARRAYS if (key := f"classifier.{n}") in tensors
        },
    )
    _require(classifier.fits(words), "the parts of its classifier do not fit")
    return classifier


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _read_provenance(about: dict[str, Any]) -> dict[str, Any]:
    provenance = dict(about.get("provenance", {}))
    for name in ("losses", "held_out_losses"):
        losses = provenance.get(name, [])
        _require(
            isinstance(losses, list) and all(isinstance(loss, float | None) for loss in losses),
            f"its {name} are wrong",
        )
    return provenance


def _read_model(tensors: Tensors, about: dict[str, Any]) -> Model:
    about = migrated(about, tensors)
    tensors |= {name: _widened(tensors[name]) for name in _HALVED if name in tensors}
    words = _read_words(tensors, "words")
    contexts = _read_words(tensors, "context_words") if "context_words" in tensors else None
    classifier = None
    if "classifier" in about:
        classifier = _read_classifier(tensors, about["classifier"], len(words))
    w = classifier.inputs[: len(words)] if classifier else _read_matrix(tensors, "w")
    if w is None or not (words or classifier) or w.shape[0] != len(words):
        raise ValueError("it lacks one vector for each word")
    c = w if about["tied"] else _read_matrix(tensors, "c")
    expected = (len(words if contexts is None else contexts), w.shape[1])
    _require(c is None or c.shape == expected, "its context vectors have the wrong shape")
    counts = tensors.pop("counts", None)
    _require(
        counts is None or (counts.dtype.str, counts.shape) == ("<i8", (len(words),)),
        "it lacks one count for each word",
    )
    subwords = _read_subwords(tensors, about["ngrams"], w) if "ngrams" in about else None
    _require(all(name.startswith(_EXTRA) for name in tensors), "it holds an unknown array")
    extra = {name.removeprefix(_EXTRA): array for name, array in tensors.items()}
    run, provenance = dict(about["run"]), _read_provenance(about)
    return Model(
        words,
        w,
        counts,
        c,
        contexts,
        subwords=subwords,
        classifier=classifier,
        extra=extra,
        settings=about["settings"],
        provenance=provenance,
        run=run,
    )


def _read_about(header: dict[str, Any], name: str) -> dict[str, Any]:
    if _KEY not in header.get("__metadata__", {}):
        if "embeddings" in header:
            raise DataError(f"{name} is not a vector file: it is {MODEL2VEC}")
        raise DataError(
            f"{name} seems to be another program's safetensors file, with no list of words; "
            "save its vectors in word2vec format"
        )
    about: dict[str, Any] = json.loads(header["__metadata__"][_KEY])
    if about["version"] > VERSION:
        raise DataError(
            f"{name} is a version {about['version']} model file, and this wv reads up to "
            f"version {VERSION}; upgrade wv"
        )
    settings = about["settings"]
    _require(
        settings.get("vectors") in (None, "w", "c", "w+c")
        and all(isinstance(settings.get(n), str | None) for n in ("lemmatize", "token_pattern"))
        and isinstance(settings.get("joins"), list | None),
        "its settings are wrong",
    )
    return about


def _read(file: VectorFile) -> Model | None:
    if not starts_like_tensors(file.head):
        return None
    name = file.name
    try:
        header, start = read_header(file.whole(8 + int.from_bytes(file.head[:8], "little")))
        about = _read_about(header, name)
        buffer = file.whole(declared_length(header, start) + 1)
        if any(header.get(name, {}).get("dtype") == "F16" for name in _HALVED):
            require_memory(2 * len(buffer), f"widening {name}", "a float32 file needs none")
    except DataError:
        raise
    except _DAMAGE as error:
        raise _damaged(name, error) from error
    try:
        return _read_model(read_tensors(buffer, header, start), about).finite()
    except _DAMAGE as error:
        raise _damaged(name, error) from error


def model_in(buffer: bytearray) -> Model:
    """Return what `write_model` wrote."""
    header, start = read_header(buffer)
    return _read_model(read_tensors(buffer, header, start), _read_about(header, "the pickle"))


def _damaged(name: str, error: Exception) -> DataError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else error
    return DataError(f"the model file {name} is damaged or cut short ({cause}); fetch it again")


FORMAT = Format(write_model, _read, holds_everything=True, holds_subwords=True, holds_labels=True)
