"""Several models read as a series of periods."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.reading import read_vectors
from wv_cli.io.paths import input_name
from wv_cli.runtime.errors import CorpusGiven, DataError
from wv_cli.vectors.model import Model


class NamedModel(NamedTuple):
    name: str
    model: Model


class NamedTexts(NamedTuple):
    """The corpus of a period, as a program holds it."""

    name: str
    texts: Iterable[str | list[str] | None]


Period = str | NamedModel | NamedTexts  # A string is a path, which is also the period's name.


def period_name(period: Period) -> str:
    return period if isinstance(period, str) else period.name


def _read_model(path: str, encoding: str) -> Model:
    fix = "to train on its text, add `train`"
    if os.path.isdir(path):
        raise DataError(f"{path} is a folder, not a vector file; {fix}")
    try:
        return read_vectors(path, encoding=encoding)[0]
    except CorpusGiven as error:
        raise DataError(f"{error.cause}; {fix}{error.options}") from None


def named_model(period: Period, encoding: str = "utf-8") -> NamedModel:
    """Return the vectors of a period that is not to be trained."""
    assert not isinstance(period, NamedTexts)
    model = _read_model(period, encoding) if isinstance(period, str) else period.model
    return NamedModel(period_name(period), model.comparable())


def above_floor(
    vectors: Model, path: str, top: int | None, min_count: int | None
) -> NDArray[np.bool_]:
    """Return which rows are among the `top` most frequent and occurred `min_count` times."""
    above = np.ones(len(vectors), bool)
    if top is not None and top < len(vectors):
        fix = "give a `top` that takes in all of the words"
        above = vectors.frequency_ranks(f"{input_name(path)}: `top` {top}", fix) < top
    if min_count is not None:
        if vectors.counts is None:
            raise DataError(
                f"{input_name(path)} holds no counts, which `min_count` needs; "
                "set the floor by rank with `top`, or train to a .safetensors file"
            )
        above &= vectors.counts >= min_count
    return above


def short_names(paths: Sequence[str]) -> list[str]:
    """Return the paths for a picture, without the folders and the suffix that they all share."""
    parts = [PurePath(path).parts for path in paths]
    while all(len(own) > 1 and own[0] == parts[0][0] for own in parts):
        parts = [own[1:] for own in parts]
    names = [os.path.join(*own) for own in parts]
    stems, suffixes = zip(*map(os.path.splitext, names), strict=True)
    return list(stems) if len(set(suffixes)) == 1 else names
