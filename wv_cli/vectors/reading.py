"""Reading a vector file of any format from a file, a pipe or a compressed stream."""

from wv_cli.base.inputs import StrPath, open_bytes
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.formats import FORMATS
from wv_cli.vectors.formats.format import VectorFile, format_named
from wv_cli.vectors.formats.recognition import not_vectors


def read_vectors(
    path: StrPath, *, partial: bool = False, limit: int | None = None, for_queries: bool = False
) -> tuple[Embedding, str]:
    """The vectors and their format's name. `VectorFile` explains the options."""
    with open_bytes(path) as stream:
        file = VectorFile(path, stream, partial, limit, for_queries)
        for name in FORMATS:
            if (read := format_named(name).read) and (vectors := read(file)) is not None:
                return vectors, name
    raise not_vectors(file.head, file.name)
