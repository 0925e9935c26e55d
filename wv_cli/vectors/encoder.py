"""The encoder: how typed words and lines become vectors and queries."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.vectors.embedding import Embedding, subwords_of
from wv_cli.vectors.lookup import find, recut, unknown_word, word_form
from wv_cli.vectors.matrices import lengths
from wv_cli.vectors.rows import at_length_1, dense
from wv_cli.vectors.search.queries import Query, Term, stacked, sum_length


class Encoded(NamedTuple):
    name: str  # for messages
    term: Term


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
    fields = line.split("\t")
    if len(fields) > 1 and any(" " in f and len(split_words(vectors, f)) == 1 for f in fields):
        return [word for field in fields for word in split_words(vectors, field)]
    separator = " " if " " in line else "\t"
    words: list[str] = []
    for piece in filter(None, line.split(separator)):
        whole_word = re.search(r"\s", piece) and find(vectors, piece) is not None
        words += [piece] if whole_word else piece.split()
    return words


def trained_words(vectors: Embedding, line: str) -> list[str]:
    """As `split_words`, but cut and joined as the model's own text was."""
    if not recut(vectors, line) or find(vectors, line) is not None:
        return split_words(vectors, line)
    words: list[str] = []
    for field in line.split("\t"):
        is_known = find(vectors, field.strip()) is not None
        words += [field.strip()] if is_known else recut(vectors, field) or field.split()
    return words


def composed_rows(
    vectors: Embedding, words: Sequence[str]
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """A subword model's vectors for unseen words in their trained form, and which are usable."""
    subwords = subwords_of(vectors)
    assert subwords is not None
    with np.errstate(all="ignore"):
        rows, _, trained = subwords.means(words)
    if not (finite := np.isfinite(rows).all(axis=1)).all():
        word = words[int(finite.argmin())]
        raise DataError(f"the n-grams of '{word[:60]}' hold nan or inf; the file is damaged")
    usable = (trained > 0) & rows.any(axis=1)
    if vectors.settings.get("normalize"):
        rows = at_length_1(rows)
    return rows, usable


def composed(vectors: Embedding, word: str) -> NDArray[np.float32] | None:
    """The vector of an unseen word, if the model has n-grams and one of the word's was trained."""
    if subwords_of(vectors) is None or not (word := word_form(vectors).apply(word)):
        return None
    [vector], [usable] = composed_rows(vectors, [word])
    return vector if usable else None


def has_vector(vectors: Embedding, word: str) -> bool:
    return find(vectors, word) is not None or composed(vectors, word) is not None


def encode(vectors: Embedding, word: str) -> Term:
    """The word's row, or else its composed vector."""
    if (row := find(vectors, word)) is not None:
        return row
    if (vector := composed(vectors, word)) is None:
        raise unknown_word(vectors, word)
    if vectors.settings.get("vectors") == "w+c":
        log.warning(
            f"'{word[:80]}' has no context vector to add, so it fits the sums w+c poorly; `wv "
            "export --vectors w` suits unseen words"
        )
    log.info(f"'{word[:80]}' is not in the vocabulary, so its vector is composed of n-grams")
    return vector


def name_of(vectors: Embedding, word: str) -> str:
    """As the vocabulary spells it, if it is there."""
    return word if (row := find(vectors, word)) is None else vectors.words[row]


def vectors_of(vectors: Embedding, words: Sequence[str]) -> NDArray[np.float32]:
    """A dense copy of the words' vectors."""
    return dense(stacked(vectors, [encode(vectors, word) for word in words]))


def term_of(vectors: Embedding, word: str) -> Term:
    term = encode(vectors, word)
    if isinstance(term, int) and lengths(vectors)[term] == 0:
        raise DataError(f"'{word}' has a zero vector, so it has no cosines; ask about another word")
    return term


def encoded(vectors: Embedding, word: str) -> Encoded:
    return Encoded(word, term_of(vectors, word))


def sum_query(vectors: Embedding, plus: Sequence[Encoded], minus: Sequence[Encoded] = ()) -> Query:
    if not plus:
        raise DataError("a query needs at least one word")
    query = Query(tuple(word.term for word in plus), tuple(word.term for word in minus))
    if len(plus) + len(minus) > 1 and not sum_length(vectors, query):
        words = " ".join([*(word.name for word in plus), *(f"-{word.name}" for word in minus)])
        raise DataError(f"'{words}' sums to a zero vector, which has no cosines; change a word")
    return query


def analogy_query(words: Sequence[Encoded]) -> Query:
    if len(words) != 3:
        given = " ".join(word.name for word in words)
        raise DataError(
            f"'{given[:80]}' is not three words; give A B C for: A is to B as C is to ?"
        )
    a, b, c = (word.term for word in words)
    return Query((b, c), (a,))
