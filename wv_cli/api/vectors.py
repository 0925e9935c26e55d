"""`Vectors`, the public face of a `Model`."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from wv_cli.api import arguments
from wv_cli.api.arguments import Terms, Word, is_word, listed, word_from
from wv_cli.api.display import as_html
from wv_cli.api.evaluation import Score, scores_of
from wv_cli.api.keyed_vectors import from_keyed_vectors, to_keyed_vectors
from wv_cli.api.keywords import ReadingKeywords
from wv_cli.api.known_words import KnownWords
from wv_cli.formats.migration import pickled_state, unpickled
from wv_cli.formats.reading import read_vectors
from wv_cli.formats.writing import check_keeps_ngrams, format_for, save
from wv_cli.io.paths import StrPath
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.search.histories import history_from, tokens_on
from wv_cli.search.index import Among
from wv_cli.search.neighbours import Metric, answer, answers
from wv_cli.search.queries import Query, cosine, sums
from wv_cli.search.recommendations import recommender_of
from wv_cli.search.typed_words import (
    analogy_query,
    encoded,
    farthest_from_sum,
    sum_query,
    vectors_of,
)
from wv_cli.settings.reading import TableOptions
from wv_cli.text.packed import PackedWords
from wv_cli.vectors.model import Model, once_per_model
from wv_cli.vectors.rows import Floats, Matrix, dense
from wv_cli.vectors.transforms import with_role

if TYPE_CHECKING:
    from wv_cli.api.embedding import Embedder

Neighbours = list[tuple[str, float]]
GivenWord = TypeVar("GivenWord", bound=Word)


class Vectors:
    """Words, most frequent first, and one row of `matrix` for each.

    An integer stands for the word that spells it, never for a row. A word without a vector
    raises `KeyError`. Queries remember what they derive from the words and the matrix, so change
    neither in place: assign new ones instead.
    """

    __module__ = "wv_cli"  # as pickles name it

    def __init__(
        self,
        words: Sequence[Word],
        matrix: Matrix,
        *,
        counts: NDArray[np.int64] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        rows, recorded = arguments.matrix(matrix), dict(settings or {})
        self._show(Model(arguments.words(words), rows, counts, settings=recorded).check())

    def _show(self, model: Model) -> None:
        self._model = model
        self._embedder: Embedder | None = None
        self._known = KnownWords()

    @property
    def words(self) -> Sequence[str]:
        return self._model.words

    @words.setter
    def words(self, words: Sequence[Word]) -> None:
        model, spelled = self._model, arguments.words(words)
        self._show(
            replace(model, c_words=spelled)
            if model.shows_own_contexts
            else replace(model, w_words=spelled)
        )

    @property
    def matrix(self) -> Matrix:
        """Assigning one drops the context vectors and n-grams, which would no longer fit."""
        return self._model.matrix

    @matrix.setter
    def matrix(self, matrix: Matrix) -> None:
        if matrix is not (old := self._model).matrix:
            rows = arguments.matrix(matrix)
            self._show(Model(old.words, rows, old.counts, settings=old.settings))

    @property
    def counts(self) -> NDArray[np.int64] | None:
        return self._model.counts

    @counts.setter
    def counts(self, counts: NDArray[np.int64] | None) -> None:
        self._show(replace(self._model, w_counts=counts))

    @property
    def settings(self) -> dict[str, Any]:
        return cast(dict[str, Any], self._model.settings)

    @settings.setter
    def settings(self, settings: Mapping[str, Any]) -> None:
        self._show(replace(self._model, settings=dict(settings)))

    def __getstate__(self) -> dict[str, Any]:
        return pickled_state(self._model)

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self._show(unpickled(state))

    def __len__(self) -> int:
        return len(self._model)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, size {self.matrix.shape[1]:,}>"

    def _repr_html_(self) -> str:
        return as_html(self._model)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        if type(word) is str:
            if word in (known := self._known).rows:
                return True
            if known.plain_words_are_here and word.isascii() and word.isalnum():
                return known.lowers and word.lower() in known.rows
        return is_word(word) and self._row(word_from(word)) is not None

    def __getitem__(self, words: Word | Iterable[Word]) -> NDArray[np.float32]:
        """Return a copy of a word's vector, or a matrix with a row for each of several words."""
        known = self._known
        if type(words) is str and (row := known.array_rows.get(words)) is not None:
            if known.file is not None:
                known.file.check()
            vector: NDArray[np.float32] = known.matrix[row].copy()
            return vector
        if is_word(words):
            if (word := word_from(words)) in self._known_words().array_rows:
                return self[str(word)]
            return cast(Floats, vectors_of(self._model, [word])[0])
        return vectors_of(
            self._model, list(map(word_from, listed(words, "a word or a list of words")))
        )

    def index(self, word: Word) -> int:
        """Return the word's row in `matrix`. A word that is only composed of n-grams has none."""
        if type(word) is str and (row := self._known.rows.get(word)) is not None:
            return row
        if (row := self._row(word := word_from(word))) is None:
            raise self._model.lookup.unknown(word)
        return row

    def _known_words(self) -> KnownWords:
        if not self._known.rows and self._model.lookup.indexed:
            self._known = KnownWords(self._model)
        return self._known

    def _row(self, word: str) -> int | None:
        row = self._known_words().rows.get(word)
        return self._model.lookup.row(word) if row is None else row

    @property
    def contexts(self) -> "Vectors | None":
        """Return the context vectors, if the model has some and its file keeps them."""
        return _contexts(self._model)

    @property
    def losses(self) -> list[float]:
        """Return the mean loss of each epoch; empty if none is recorded."""
        losses = self._model.provenance.get("losses", ())
        return [math.nan if loss is None else loss for loss in losses]

    def similar(
        self,
        words: Terms,
        k: int = 10,
        *,
        minus: Terms = (),
        among: Iterable[Word] | None = None,
        top: int | None = None,
    ) -> Neighbours:
        """Return the `k` nearest (word, cosine) to a word, a vector, or a sum less `minus`.

        Answers come only from the words in `among`, and from the first `top` words.
        """
        return self._best(self._query(words, minus), k, "cos", self._candidates(among, top))

    def similar_many(
        self,
        queries: Iterable[Terms],
        k: int = 10,
        *,
        among: Iterable[Word] | None = None,
        top: int | None = None,
    ) -> list[Neighbours]:
        """Return what `similar` gives for each query or row of a matrix, but much sooner."""
        each = listed(queries, "a list of queries or a matrix")
        asked, rows = [self._query(query) for query in each], self._candidates(among, top)
        if len(asked) == 1:
            return [self._best(asked[0], k, "cos", rows)]
        found = answers(self._model, asked, arguments.count(k, "k"), "cos", rows)
        return [each.named(self.words) for each in found]

    def analogy(
        self, a: Word, b: Word, c: Word, k: int = 10, *, method: Literal["add", "mul"] = "add"
    ) -> Neighbours:
        """Return the `k` best (word, score) for: `a` is to `b` as `c` is to what?"""
        if method not in ("add", "mul"):
            raise OptionError(f"there is no method '{method}'; choose add or mul")
        query = analogy_query([arguments.term(self._model, word) for word in (a, b, c)])
        return self._best(query, k, method)

    def similarity(self, a: Terms, b: Terms) -> float:
        """Return the cosine of two words, vectors, or sums of several."""
        return cosine(self._direction(a), self._direction(b))

    def odd_one_out(self, words: Iterable[GivenWord]) -> GivenWord:
        """Return the word with the lowest cosine to the sum of them all, as it was given."""
        given: list[GivenWord] = listed(words, "a list of three or more words")
        if len(given) < 3:
            raise DataError(f"an odd one out needs three or more words, not {len(given)}")
        terms = [encoded(self._model, word_from(word)) for word in given]
        return given[farthest_from_sum(self._model.comparable(), terms)]

    def recommend(
        self,
        history: Word | Iterable[Word],
        k: int = 10,
        among: Iterable[Word] | None = None,
        repeats: bool = False,
    ) -> Neighbours:
        """Return the `k` likeliest (item, score) after a history of items, oldest first.

        Unknown items are passed over, and with no known item the most popular are offered.
        Offers come only from `among`, and not from the history unless `repeats`.
        """
        recommender = recommender_of(self._model, "the model")
        model = recommender.items
        if is_word(history):
            items = tokens_on(word_from(history), model, None)
        else:
            items = arguments.tokens(history, "a list of items, oldest first")
        asked = history_from(items, model, model.tokenizer, repeats)
        rows = _last_candidates(model).rows(model, among, None)
        [offers] = recommender.answers([asked], arguments.count(k, "k"), rows)
        return offers.named(model.words)

    def embed(
        self, texts: Iterable[str | Iterable[Word] | None], weight: Literal["mean", "sif"] = "mean"
    ) -> NDArray[np.float32]:
        """Return for each string or token list the mean of its words' vectors, or zeros.

        One bare string gives just its vector.
        """
        if self._embedder is None:
            from wv_cli.api.embedding import Embedder  # which loads Numba

            self._embedder = Embedder(self._model)
        matrix = self._embedder.matrix_of(arguments.texts(texts), weight)
        return matrix[0] if isinstance(texts, str) else matrix

    def tokenize(self, text: str) -> list[str]:
        """Return the words of a text as the model sees them, with or without vectors."""
        if not isinstance(text, str) and not arguments.is_missing(text):
            raise arguments.wrong_kind(text, "one string")
        lookup, given = self._model.lookup, arguments.kept_whole(self._model, arguments.text(text))
        cut = lookup.text_tokenizer
        return lookup.joined(cut.words(given) if isinstance(given, str) else cut.words_of(given))

    def evaluate(
        self,
        path: StrPath | Iterable[StrPath],
        *,
        next: bool = False,
        repeats: bool = False,
        k: int | None = None,
        top: int | None = None,
        case_sensitive: bool = False,
        unseen: bool = False,
        rename_spaced: bool = False,
        intervals: bool = False,
        **reading: Unpack[ReadingKeywords],
    ) -> list[Score]:
        """Return the rows of `wv eval`, for analogies, word pairs or, with `next`, sequences.

        Options are named as its flags, with underscores.
        """
        return scores_of(
            self._model,
            path,
            reading,
            next_item=next,
            repeats=repeats,
            k=k,
            top=top,
            case_sensitive=case_sensitive,
            unseen=unseen,
            rename_spaced=rename_spaced,
            intervals=intervals,
        )

    def aligned_to(
        self,
        other: "Vectors | StrPath",
        dictionary: Mapping[Any, Any] | Iterable[Iterable[Word]] | StrPath | None = None,
        *,
        encoding: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        columns: str | None = None,
    ) -> "Vectors":
        """Return a copy that is rotated into the space of `other`, as by `wv export --align-to`.

        The rotation rests on the words that both have, or on a `dictionary` from these words to
        the other's: a dict, a list of pairs, or a file, which the remaining options describe.
        """
        from wv_cli.api.alignment import aligned

        base = other if isinstance(other, Vectors) else load(other)
        reading = {
            "encoding": encoding,
            "delimiter": delimiter,
            "header": header,
            "columns": columns,
        }
        return as_vectors(aligned(self._model, base._model, dictionary, reading))

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Write the vectors in `format`, or else in the format that the name implies."""
        if format is None and self._model.ngrams:
            check_keeps_ngrams(format_for(path))
        save(replace(self._model, run={}) if self._model.run else self._model, path, format)

    def to_gensim(self) -> Any:
        """Return a copy of the words, vectors and counts as gensim's `KeyedVectors`."""
        return to_keyed_vectors(self._model)

    @staticmethod
    def from_gensim(keyed: Any) -> "Vectors":
        """Return a copy of gensim's `KeyedVectors`, with their counts and any n-grams."""
        return as_vectors(from_keyed_vectors(keyed))

    def _query(self, plus: Terms, minus: Terms = ()) -> Query:
        return sum_query(
            self._model, arguments.terms(self._model, plus), arguments.terms(self._model, minus)
        )

    def _direction(self, terms: Terms) -> NDArray[np.floating[Any]]:
        """Return a vector, of any length but 0, that points where the terms' sum does."""
        model = self._model.comparable()
        if is_word(terms):
            row = self._known_words().array_rows.get(word := word_from(terms))
            if row is not None and model.lengths[row]:
                return self[word]
        query = self._query(terms)
        if len(query.plus) == 1 and not isinstance(query.plus[0], int):
            return query.plus[0]
        return cast(Floats, dense(sums(model, [query]))[0])

    def _candidates(self, among: Iterable[Word] | None, top: int | None) -> Among:
        return _last_candidates(self._model).rows(self._model, among, top)

    def _best(self, query: Query, k: int, metric: Metric, rows: Among = None) -> Neighbours:
        return answer(self._model, query, arguments.count(k, "k"), metric, rows).named(self.words)


class _LastCandidates:
    """Comparing a list with the last one is far quicker than looking up its words again."""

    _last: tuple[object, Among] = (None, None)

    def rows(self, vectors: Model, among: Any, top: int | None) -> Among:
        if among is None and top is None:
            return None
        wanted, last = "a list of words for among", self._last
        array = np.asarray(among) if hasattr(among, "__array__") else None
        words: Any = None
        if among is None:
            asked: object = repr(top)
        elif array is not None and array.ndim == 1 and array.dtype.kind in "Uiu":
            asked = (array.dtype.str, array.tobytes(), repr(top))
        else:
            asked = (words := listed(among, wanted), repr(top))
        if asked != last[0]:
            rows = arguments.candidates(vectors, among if words is None else words, top)
            last = self._last = asked, rows
        return last[1]


@once_per_model
def _last_candidates(_: Model) -> _LastCandidates:
    return _LastCandidates()


@once_per_model
def _contexts(vectors: Model) -> Vectors | None:
    if vectors.c is None:
        return None
    return as_vectors(with_role(vectors, "c", "the model"))


def as_vectors(model: Model) -> Vectors:
    vectors = object.__new__(Vectors)
    vectors._show(model)
    if isinstance(model.words, PackedWords):  # programs get a plain list
        vectors.words = list(model.words)
    return vectors


def model_of(vectors: Vectors) -> Model:
    return vectors._model


def load(path: StrPath, *, partial: bool = False, encoding: str = "utf-8") -> Vectors:
    """Read a vector file of any known format, compressed or not.

    With `partial`, a file that was cut short gives its whole rows instead of an error.
    `encoding` is that of words which are not UTF-8.
    """
    if not isinstance(path, str | os.PathLike):
        raise arguments.wrong_kind(path, "the path of a vector file")
    TableOptions(encoding=encoding).check()
    return as_vectors(read_vectors(path, partial=partial, encoding=encoding)[0])
