"""`fasttext.util`."""

import os
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.dropin.fasttext.FastText import _FastText

_ROWS_FOR_AXES = 100_000


def test(
    predictions: Iterable[Iterable[str]], labels: Iterable[Collection[str]], k: int = 1
) -> tuple[float, float]:
    """Return the precision and the recall of `k` predictions for each text."""
    pairs = list(zip(predictions, labels, strict=False))
    hits = sum(label in true for predicted, true in pairs for label in predicted)
    return hits / (k * len(pairs)), hits / sum(len(true) for _, true in pairs)


def find_nearest_neighbor(
    query: NDArray[Any],
    vectors: NDArray[Any],
    ban_set: Collection[int],
    cossims: NDArray[Any] | None = None,
) -> int:
    """Return the row whose product with the query is highest. `cossims` gets all the products."""
    products = np.array(np.matmul(vectors, query, out=cossims), float)
    products[[row for row in ban_set if 0 <= row < len(products)]] = -np.inf
    return int(products.argmax())


def reduce_model(ft_model: _FastText, target_dim: int) -> _FastText:
    """Keep, in place, only the directions in which the first input rows vary most."""
    inputs, outputs = ft_model.f.getInputMatrix(), ft_model.f.getOutputMatrix()
    covariance = np.atleast_2d(np.cov(inputs[:_ROWS_FOR_AXES], rowvar=False))
    axes = np.linalg.eigh(covariance)[1][:, ::-1][:, :target_dim].astype(np.float32)
    ft_model.f.setMatrices(np.require(inputs, requirements="A") @ axes, outputs @ axes)
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict", dimension: int | None = None) -> str:
    """Return the name of a model that is here already. Nothing is ever downloaded."""
    name = f"cc.{lang_id}.300.bin"
    if if_exists == "overwrite" or not os.path.isfile(name):
        raise RuntimeError(f"wv downloads nothing; fetch {name}.gz from fasttext.cc, and unpack it")
    return name
