"""The nearest of 256 centroids, for product quantisation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel

_CENTROIDS = 256


@kernel
def find_centroids(
    points: NDArray[np.float32],
    columns: NDArray[np.float32],
    distances: NDArray[np.float32],
    codes: NDArray[np.uint8],
) -> None:
    """Give each point its nearest centroid. `columns` is (size, 256), and `distances` scratch."""
    for point in range(len(points)):
        for centroid in range(_CENTROIDS):
            distances[centroid] = 0
        for place in range(points.shape[1]):
            value, column = points[point, place], columns[place]
            for centroid in range(_CENTROIDS):
                distances[centroid] += (column[centroid] - value) * (column[centroid] - value)
        # With the centroid in place of a distance's last bits, the search is a vectorised minimum.
        least: Any = np.int32(2**31 - 1)
        for centroid in range(_CENTROIDS):
            bits = np.float32(distances[centroid]).view(np.int32)
            least = min(least, np.int32(bits & -_CENTROIDS | centroid))
        codes[point] = least & (_CENTROIDS - 1)
