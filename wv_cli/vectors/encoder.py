"""The encoder: how typed words and lines become vectors and queries."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.mapping import check_unchanged
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.lookup import find, require_row
from wv_cli.vectors.matrices import lengths
from wv_cli.vectors.rows import dense
from wv_cli.vectors.search.queries import Query, Term, sum_length


def split_words(vectors: Embedding, line: str) -> list[str]:
    """Split a typed line at whitespace, except inside words of the vocabulary that hold some."""
    pieces = line.split()
    if pieces == [line] or not line:
        return pieces
    for whole in (line, line.strip(" ")):
        if whole and find(vectors, whole) is not None:
            return [whole]
    if line.isascii() and "\t" not in line:
        return pieces
    separator = " " if " " in line else "\t"
    words: list[str] = []
    for piece in filter(None, line.split(separator)):
        whole_word = re.search(r"\s", piece) and find(vectors, piece) is not None
        words += [piece] if whole_word else piece.split()
    return words


def vector_of(vectors: Embedding, word: str) -> NDArray[np.float32]:
    check_unchanged(vectors.matrix)
    return np.array(dense(vectors.matrix[[require_row(vectors, word)]])[0])


def term_of(vectors: Embedding, word: str) -> Term:
    row = require_row(vectors, word)
    if lengths(vectors)[row] == 0:
        raise DataError(f"'{word}' has a zero vector, so it has no cosines; ask about another word")
    return row


def sum_query(vectors: Embedding, plus: Sequence[str], minus: Sequence[str] = ()) -> Query:
    if not plus:
        raise DataError("a query needs at least one word")
    query = Query(*(tuple(term_of(vectors, word) for word in words) for words in (plus, minus)))
    if len(plus) + len(minus) > 1 and not sum_length(vectors, query):
        words = " ".join([*plus, *(f"-{word}" for word in minus)])
        raise DataError(f"'{words}' sums to a zero vector, which has no cosines; change a word")
    return query


def analogy_query(vectors: Embedding, words: Sequence[str]) -> Query:
    if len(words) != 3:
        raise DataError(
            f"'{' '.join(words)[:80]}' is not three words; give A B C for: A is to B as C is to ?"
        )
    a, b, c = (term_of(vectors, word) for word in words)
    return Query((b, c), (a,))
