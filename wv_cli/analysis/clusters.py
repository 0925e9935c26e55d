"""Word classes by k-means, as word2vec's `-classes` finds them."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import word_bytes
from wv_cli.io.output import open_output
from wv_cli.io.paths import StrPath
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import stage
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Matrix, dense, inverse, is_sparse, row_slices

_ROUNDS = 10


def _centres(matrix: Matrix, classes: NDArray[np.intp], count: int) -> NDArray[np.float32]:
    """Return each class's sum at unit length; zero for an empty class."""
    from scipy.sparse import csr_array

    sums = np.zeros((count, matrix.shape[1]))
    for part in row_slices(len(classes), 1, len(classes) if is_sparse(matrix) else 1 << 14):
        members = np.arange(part.stop - part.start)
        membership = csr_array(
            (np.ones(len(members)), (classes[part], members)), shape=(count, len(members))
        )
        sums += dense(membership @ matrix[part])
    return (sums * inverse(np.linalg.norm(sums, axis=1))[:, None]).astype(np.float32)


def word_classes(vectors: Model, count: int) -> NDArray[np.intp]:
    """Return each word's class.

    Word i starts in class i mod `count`; the lowest class wins ties.
    """
    if count < 1:
        raise OptionError(f"the number of classes must be at least 1, not {count}")
    count = min(count, len(vectors.comparable()))
    size = vectors.matrix.shape[1]
    require_memory(24 * count * size, f"finding {count:,} classes", "ask for fewer")
    classes = np.arange(len(vectors)) % count
    with stage("Finding classes", _ROUNDS, "rounds") as advance:
        for _ in range(_ROUNDS):
            centres = _centres(vectors.matrix, classes, count)
            usable = np.flatnonzero(centres.any(axis=1))  # an empty class attracts nothing
            if not len(usable):
                return np.zeros_like(classes)
            directions = np.ascontiguousarray(centres[usable].T)
            for part in row_slices(len(vectors), max(count, min(size, 1024)), 1 << 21):
                classes[part] = usable[(vectors.unit_rows(part) @ directions).argmax(axis=1)]
            advance(1)
    return classes


def save_classes(vectors: Model, count: int, path: StrPath) -> None:
    """Write `word class` rows in vocabulary order."""
    rows = zip(vectors.words, word_classes(vectors, count).tolist(), strict=True)
    with open_output(path) as file:
        file.write(word_bytes("".join(f"{word} {number}\n" for word, number in rows)))
