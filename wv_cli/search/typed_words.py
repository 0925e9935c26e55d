"""How typed words and lines become vectors and queries."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.search.queries import Query, stacked, sum_length, units
from wv_cli.vectors.model import Model, Term
from wv_cli.vectors.rows import dense

_NEARLY_CANCELLED = 1e-3


class Encoded(NamedTuple):
    name: str  # for messages
    term: Term


def split_words(vectors: Model, line: str) -> list[str]:
    """Split a typed line at whitespace, except inside words of the vocabulary that hold some."""
    pieces = line.split()
    if pieces == [line] or not line:
        return pieces
    for whole in (line, line.strip(" ")):
        if whole and vectors.lookup.row(whole, apart=True) is not None:
            return [whole]
    if line.isascii() and "\t" not in line:
        return pieces
    fields = line.split("\t")
    if len(fields) > 1 and any(" " in f and len(split_words(vectors, f)) == 1 for f in fields):
        return [word for field in fields for word in split_words(vectors, field)]
    separator = " " if " " in line else "\t"
    words: list[str] = []
    for piece in filter(None, line.split(separator)):
        whole_word = re.search(r"\s", piece) and vectors.lookup.row(piece) is not None
        words += [piece] if whole_word else piece.split()
    return words


def trained_words(vectors: Model, line: str) -> list[str]:
    """Split a line as the model's own text was cut. No phrase is joined across a tab."""
    words = split_words(vectors, line)
    if len(words) == 1 and vectors.lookup.row(words[0]) is not None:
        return words
    tokenizer, cut = vectors.lookup.tokenizer, []
    names = (part for part in line.split("\t") if len(part.split()) > 1)
    has_name = any(vectors.lookup.row(name) is not None for name in names)
    if not (tokenizer.respells or tokenizer.recuts or vectors.lookup.joins_by_spelling or has_name):
        return words
    if not tokenizer.recuts and any(len(word.split()) != 1 for word in words):
        return words  # some word of the vocabulary holds white space
    for part in line.split("\t"):
        if (row := vectors.lookup.row(part.strip())) is not None:
            cut.append(part.strip() if len(part.split()) == 1 else vectors.words[row])
        else:
            cut += vectors.lookup.joined(tokenizer.words(part) or part.split())
    # Messages should show words as they were typed, where that makes no difference.
    return words if cut == list(map(tokenizer.word, words)) else cut


def encode(vectors: Model, word: str) -> Term:
    """Return the word's row, or else its composed vector."""
    if (term := vectors.term(word)) is None:
        raise vectors.lookup.unknown(word)
    if isinstance(term, int):
        return term
    if vectors.settings.get("vectors") == "w+c":
        log.warning(
            f"'{word[:80]}' has no context vector to add, so it fits the sums w+c poorly; `wv "
            "export --vectors w` suits unseen words"
        )
    log.info(f"'{word[:80]}' is not in the vocabulary, so its vector is composed of n-grams")
    return term


def name_of(vectors: Model, word: str) -> str:
    """Return the word as the vocabulary spells it, if it is there."""
    return word if (row := vectors.lookup.row(word)) is None else vectors.words[row]


def vectors_of(vectors: Model, words: Sequence[str]) -> NDArray[np.float32]:
    """Return a dense copy of the words' vectors."""
    return dense(stacked(vectors, [encode(vectors, word) for word in words]))


def term_of(vectors: Model, word: str) -> Term:
    term = encode(vectors, word)
    if isinstance(term, int) and vectors.lengths[term] == 0:
        raise DataError(f"'{word}' has a zero vector, so it has no cosines; ask about another word")
    return term


def encoded(vectors: Model, word: str) -> Encoded:
    return Encoded(word, term_of(vectors, word))


def sum_query(vectors: Model, plus: Sequence[Encoded], minus: Sequence[Encoded] = ()) -> Query:
    if not plus:
        raise DataError("a query needs at least one word")
    query = Query(tuple(word.term for word in plus), tuple(word.term for word in minus))
    if len(plus) + len(minus) > 1 and not sum_length(vectors, query):
        words = " ".join([*(word.name for word in plus), *(f"-{word.name}" for word in minus)])
        raise DataError(f"'{words}' sums to a zero vector, which has no cosines; change a word")
    return query


def farthest_from_sum(vectors: Model, words: Sequence[Encoded]) -> int:
    """Return the place of the word with the lowest cosine to the sum of them all."""
    rows = units(vectors, [word.term for word in words])
    scores = rows.dot(rows.sum(axis=0))
    if scores.sum() < _NEARLY_CANCELLED:  # the square of the sum's length
        sum_query(vectors, words)  # which refuses a sum of zero
    return int(scores.argmin())


def analogy_query(words: Sequence[Encoded]) -> Query:
    if len(words) != 3:
        given = " ".join(word.name for word in words)
        raise DataError(
            f"'{given[:80]}' is not three words; give A B C for: A is to B as C is to ?"
        )
    a, b, c = (word.term for word in words)
    return Query((b, c), (a,))
