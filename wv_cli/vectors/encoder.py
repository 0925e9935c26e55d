"""The encoder: how typed words and lines become vectors and queries."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.mapping import check_unchanged
from wv_cli.base.progress import log
from wv_cli.base.words import WordForm
from wv_cli.vectors.embedding import Embedding, subwords_of
from wv_cli.vectors.lookup import UnknownWord, find, unknown_message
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


def composed(vectors: Embedding, word: str) -> NDArray[np.float32] | None:
    """The vector of an unseen word, if the model has n-grams and one of the word's was trained."""
    if (subwords := subwords_of(vectors)) is None:
        return None
    if not (word := WordForm.from_settings(vectors.settings).apply(word)):
        return None
    with np.errstate(all="ignore"):
        [vector], _, [trained] = subwords.means([word])
    if not np.isfinite(vector).all():
        raise DataError(f"the n-grams of '{word[:60]}' hold nan or inf; the file is damaged")
    if not (trained and vector.any()):
        return None
    return np.asarray(vector / (np.linalg.norm(vector) if vectors.settings.get("normalize") else 1))


def has_vector(vectors: Embedding, word: str) -> bool:
    return find(vectors, word) is not None or composed(vectors, word) is not None


def encode(vectors: Embedding, word: str) -> Term:
    """The word's row, or else its composed vector."""
    if (row := find(vectors, word)) is not None:
        return row
    if (vector := composed(vectors, word)) is None:
        raise UnknownWord(unknown_message(vectors, word))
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


def vector_of(vectors: Embedding, word: str) -> NDArray[np.float32]:
    check_unchanged(vectors.matrix)
    term = encode(vectors, word)
    return np.array(dense(vectors.matrix[[term]])[0] if isinstance(term, int) else term, np.float32)


def term_of(vectors: Embedding, word: str) -> Term:
    term = encode(vectors, word)
    if isinstance(term, int) and lengths(vectors)[term] == 0:
        raise DataError(f"'{word}' has a zero vector, so it has no cosines; ask about another word")
    return term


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
