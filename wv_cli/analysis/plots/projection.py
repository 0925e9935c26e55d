"""Two coordinates for each vector."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.rows import Matrix


@dataclass(frozen=True)
class Projection:
    points: NDArray[np.float64]  # (rows, 2)
    explained: tuple[float, float] | None  # each axis's share of the variance; None without PCA


def _principal_scores(rows: Matrix) -> tuple[NDArray[np.float64], float]:
    """Return UΣ of the centred rows, for at most two components, and the total of Σ²."""
    if isinstance(rows, np.ndarray):
        centred = rows - rows.mean(axis=0)
        u, singular, _ = np.linalg.svd(centred, full_matrices=False)
        return u[:, :2] * singular[:2], float((singular**2).sum())
    from scipy.linalg import eigh

    # Centring would fill a sparse matrix, so centre its table of dot products instead.
    dots = (rows @ rows.T).toarray()
    dots -= dots.mean(axis=0)
    dots -= dots.mean(axis=1, keepdims=True)
    squares, u = eigh(dots, subset_by_index=(max(len(dots) - 2, 0), len(dots) - 1))
    return (u * np.sqrt(squares.clip(0)))[:, ::-1], float(dots.trace())


def project(rows: Matrix) -> Projection:
    """Leave two-dimensional rows as they are, and project any others by PCA."""
    rows = rows.astype(np.float64)
    if rows.shape[1] == 2:
        return Projection(rows if isinstance(rows, np.ndarray) else rows.toarray(), None)
    scores, total = _principal_scores(rows)
    points = np.zeros((rows.shape[0], 2))
    points[:, : scores.shape[1]] = scores
    # A component's sign is arbitrary; fixing it gives the same picture on every machine.
    points *= np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)
    first, second = (points**2).sum(axis=0) / total if total > 0 else (0, 0)
    return Projection(points, (float(first), float(second)))
