"""What programs pass to the methods of `Vectors`, checked and turned into words and terms."""

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.machine import usable_cores
from wv_cli.search.index import Among
from wv_cli.search.neighbours import allowed_rows
from wv_cli.search.typed_words import Encoded, encoded
from wv_cli.text.spaced_names import SPACE
from wv_cli.vectors.model import Model, once_per_model
from wv_cli.vectors.rows import Matrix, dense, is_sparse
from wv_cli.vectors.word_lists import report_missing

Word = str | int | np.integer[Any]
Vector = NDArray[np.floating[Any]] | list[float]
Terms = Word | Vector | Iterable[Word | Vector]
_INTEGERS = (int, np.integer)
_LENGTH_FOR_THREADS = 100_000  # characters or tokens


def wrong_kind(value: object, wanted: str) -> TypeError:
    return TypeError(f"give {wanted}, not the {type(value).__name__} {reprlib.repr(value)}")


def _is_integer(value: object) -> TypeGuard[int]:
    return isinstance(value, _INTEGERS) and not isinstance(value, bool)


def is_word(value: object) -> bool:
    return isinstance(value, str) or _is_integer(value)


def word_from(token: object) -> str:
    """Training spells an integer token in digits, so queries do too."""
    if isinstance(token, str):
        return token
    if not _is_integer(token):
        raise wrong_kind(token, "a word (a string or an integer)")
    return str(token)


def listed(value: Any, wanted: str) -> list[Any]:
    """List a collection, but not the letters of a string, or a mapping without its values."""
    if type(value) in (list, tuple):
        return list(value)
    if hasattr(value, "__array__"):  # a table's rows, and plain numbers from a tensor
        value = np.asarray(value)
        if value.ndim:
            return list(value)
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping):
        return list(value)
    raise wrong_kind(value, wanted)


def words(given: Sequence[Any]) -> Sequence[str]:
    return given if set(map(type, given)) <= {str} else list(map(word_from, given))


def tokens(sentence: Any, wanted: str) -> list[str]:
    found = sentence if type(sentence) is list else listed(sentence, wanted)
    return found if set(map(type, found)) <= {str} else list(map(word_from, found))


def streamed(given: Any, wanted: str) -> Iterator[Any]:
    """Do as `listed` does, but lazily. A data frame would give the names of its columns."""
    if hasattr(given, "to_pylist") and not hasattr(given, "columns"):  # a column of Arrow's
        given = given.to_pylist()
    if hasattr(given, "columns"):
        raise TypeError(f"give {wanted}, such as one column, not a whole {type(given).__name__}")
    if not isinstance(given, bytes | Mapping):
        with suppress(TypeError):
            items: Iterator[Any] = iter(given)
            return items
    raise wrong_kind(given, wanted)


def is_missing(value: object) -> bool:
    """Return whether it is None, NaN or pandas.NA, which a table holds for an empty cell."""
    is_nan = isinstance(value, float | np.floating) and value != value
    return value is None or bool(is_nan) or type(value).__name__ == "NAType"


def text(given: Any) -> str | list[str]:
    """A missing text is empty, so that the rows of a result stay in step with a table's."""
    if isinstance(given, str):
        return given
    if is_missing(given):
        return ""
    return tokens(given, "a string or a list of tokens for each text")


def matrix(given: Any) -> Matrix:
    if hasattr(given, "tocsr"):
        return given.tocsr().astype(np.float32, copy=False)
    return np.asarray(given, np.float32)


def texts(given: Any) -> list[str | list[str]]:
    """Return strings and token lists; one bare string is the only text."""
    return (
        [given] if isinstance(given, str) else list(map(text, streamed(given, "a list of texts")))
    )


def threads_for(texts: Iterable[Sized | None]) -> int:
    """Counting the cores and starting threads would take longer than a few texts do."""
    return usable_cores() if sum(map(len, filter(None, texts))) > _LENGTH_FOR_THREADS else 1


@once_per_model
def has_spaced_items(model: Model) -> bool:
    return bool(SPACE.search("".join(model.words)))


def kept_whole(model: Model, given: str | list[str]) -> str | list[str]:
    """A string that is as a whole one of the model's items, such as a title, is one token."""
    if not isinstance(given, str) or not has_spaced_items(model) or "\n" in given.strip():
        return given
    found = model.lookup.text_tokenizer.words_of(whole := [given.strip()])
    return whole if len(found) == 1 and model.lookup.stored(found[0]) is not None else given


def count(value: object, name: str) -> int:
    if not _is_integer(value):
        raise wrong_kind(value, f"a whole number for {name}")
    if value < 1:
        raise OptionError(f"{name} must be at least 1, not {value}")
    return int(value)


def _floats(value: Any) -> NDArray[np.floating[Any]] | None:
    """Return the value as an array, if it holds floats. Integers are words."""
    if is_sparse(value):
        return dense(value)
    if isinstance(value, list | tuple):
        if not value or isinstance(value[0], str):
            return None
        has_floats = any(isinstance(item, float | np.floating) for item in value)
        if not (has_floats and all(isinstance(item, int | float | np.number) for item in value)):
            return None
    elif not hasattr(value, "__array__"):
        return None
    array = np.asarray(value)
    return array if array.dtype.kind == "f" and array.ndim else None


def _vector(vectors: Model, numbers: NDArray[np.floating[Any]]) -> Encoded:
    size = vectors.matrix.shape[1]
    if numbers.shape not in ((size,), (1, size)):
        advice = "; similar_many takes a matrix" if numbers.ndim == 2 else ""
        raise DataError(f"give a vector of {size} numbers, not of shape {numbers.shape}{advice}")
    if not math.isfinite(largest := np.abs(numbers).max()):
        raise DataError("the vector holds nan or inf")
    if not largest:
        raise DataError("the vector is zero, so it has no cosines")
    # Only its direction counts, and at this scale its squares cannot overflow.
    return Encoded("[vector]", numbers.astype(np.float64).ravel() / largest)


def term(vectors: Model, value: object) -> Encoded:
    if is_word(value):
        return encoded(vectors, word_from(value))
    if (numbers := _floats(value)) is None:
        raise wrong_kind(value, "a word (a string or an integer) or a vector of floats")
    return _vector(vectors, numbers)


def terms(vectors: Model, value: object) -> list[Encoded]:
    if is_word(value):
        return [term(vectors, value)]
    if (numbers := _floats(value)) is not None:
        return [_vector(vectors, numbers)]
    items = listed(value, "a word, a vector of floats, or a list of those")
    return [term(vectors, item) for item in items]


def candidates(vectors: Model, among: object, top: object) -> Among:
    rows = None
    if among is not None:
        among = among.keys() if isinstance(among, Mapping) else among
        words = map(word_from, listed(among, "a list of words for among"))
        found = {word: vectors.lookup.row(word) for word in words}
        if not found:
            raise DataError("among is empty; give some words, or None for all")
        rows = np.array([row for row in found.values() if row is not None], np.intp)
        report_missing("among", [word for word in found if found[word] is None], len(rows), "")
    return allowed_rows(vectors, None if top is None else count(top, "top"), rows, "among")
