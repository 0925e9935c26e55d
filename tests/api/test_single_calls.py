"""Calls that a program repeats take shorter ways. Each must give what the first call gave."""

import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import wv_cli
from wv_cli import Vectors
from wv_cli.api import embedding, known_words
from wv_cli.api.vectors import as_vectors, model_of
from wv_cli.runtime.errors import DataError, FileChanged
from wv_cli.search import index, screen
from wv_cli.search.neighbours import cosine_index
from wv_cli.text.ngrams import NgramRule
from wv_cli.vectors.model import Model
from wv_cli.vectors.subwords import Subwords

NOISE = np.random.default_rng(1)


def named(matrix):
    return Vectors([f"w{row}" for row in range(len(matrix))], matrix)


def matrices(size):
    """Each is hard for bounds from bytes in another way."""
    plain = NOISE.normal(size=(700, size))
    yield plain
    yield 1 + plain / 3000  # the bytes cannot tell these apart
    yield plain**7 * 10.0 ** NOISE.integers(-6, 5, (700, 1))
    yield np.tile(plain[:9], (40, 1))
    yield plain * (NOISE.random((700, 1)) < 0.1)
    yield plain[:5]
    yield np.hstack([plain, plain]).astype(np.float32)[:, 1 : size + 1]


@pytest.fixture
def screened(monkeypatch):
    """Counts the queries that were screened, which is all of them."""
    monkeypatch.setattr(index, "_QUERIES_BEFORE_SCREENING", 1)
    asked, best = [], screen.Screen.best
    monkeypatch.setattr(screen.Screen, "best", lambda *given: asked.append(1) or best(*given))
    return asked


@pytest.mark.parametrize("size", [1, 7, 100, 301])
@pytest.mark.parametrize("threads", [1, 3])
def test_screened_neighbours_are_the_best_in_float64(size, threads, screened, monkeypatch):
    monkeypatch.setattr(index, "_blas_threads", lambda: threads)
    monkeypatch.setattr(screen, "_BYTES_PER_THREAD", 100)
    for matrix in matrices(size):
        v = named(matrix)
        lengths = np.linalg.norm(exact := v.matrix.astype(float), axis=1)
        rows = np.flatnonzero(lengths)
        units = exact[rows] / lengths[rows, None]
        for place, k in zip(NOISE.integers(len(rows), size=8), [1, 10, 10, 200] * 2, strict=True):
            found = v.similar(f"w{rows[place]}", k)
            cosines = dict(zip((f"w{row}" for row in rows), units @ units[place], strict=True))
            del cosines[f"w{rows[place]}"]
            best = sorted(cosines.values(), reverse=True)[:k]
            assert [score for _, score in found] == pytest.approx(best, abs=5e-7)
            assert dict(found) == pytest.approx({w: cosines[w] for w, _ in found}, abs=1e-14)
            assert len(dict(found)) == len(best)
    assert len(screened) >= 6 * 8  # a row may be too short for float32, and then none is


def test_bounds_are_never_below_the_cosine_and_seldom_far_above():
    rows = NOISE.normal(size=(640, 50)).astype(np.float32)
    factors = 1 / np.linalg.norm(rows, axis=1)
    bytes_ = screen.Screen(rows, factors, 1)
    largest = np.abs(rows).max(axis=1, keepdims=True)
    lost = rows - np.rint(rows * 127 / largest) * largest / 127
    for query in lost[:50]:  # the direction in which a row's bytes are most wrong
        query, bounds = query / np.linalg.norm(query), np.empty(650, np.float32)
        bytes_._bound(query, bounds, slice(0, 10))
        excess = bounds[:640] - rows @ query * factors
        assert excess.min() >= 0 and excess.max() < 0.03
        assert np.array_equal(bounds[640:], bounds[:640].reshape(10, 64).max(axis=1))


@pytest.mark.parametrize(
    "limit",
    [{}, {"top": 100}, {"among": range(5, 90, 2)}, {"among": range(3, 600)}, {"among": [9]}],
    ids=str,
)
def test_one_query_gives_exactly_what_a_batch_does(limit, screened):
    matrix = np.tile(NOISE.normal(size=(350, 24)), (2, 1))  # every score is tied
    v = Vectors(range(700), matrix, counts=np.arange(700, 0, -1))
    queries = [0, 9, 699, [1, 2, 3], NOISE.normal(size=24), [7, NOISE.normal(size=24)]]
    assert [v.similar(each, **limit) for each in queries] == v.similar_many(queries, **limit)
    assert len(screened) == len(queries)


@pytest.mark.parametrize("method", ["add", "mul"])
def test_answers_stay_the_same_when_the_screen_comes(method):
    v = named(NOISE.normal(size=(500, 30)))
    first = v.analogy("w1", "w2", "w3", method=method)
    assert cosine_index(model_of(v))._screen is None
    assert all(v.analogy("w1", "w2", "w3", method=method) == first for _ in range(12))
    assert cosine_index(model_of(v))._screen is not None


@pytest.mark.parametrize("method", ["add", "mul"])
def test_screened_analogies_are_those_of_a_whole_search(method, monkeypatch):
    found, within = [], screen.Screen.best_within

    def spy(*given):
        found.append(within(*given))
        return found[-1]

    monkeypatch.setattr(screen.Screen, "best_within", spy)
    for matrix in matrices(12):
        words = [f"w{row}" for row in np.flatnonzero(matrix.any(axis=1))]
        questions, answers = NOISE.choice(words, (20, 3)).tolist(), []
        for first_screened in (1, 1000):
            monkeypatch.setattr(index, "_QUERIES_BEFORE_SCREENING", first_screened)
            v = named(matrix)
            answers.append([v.analogy(*each, method=method) for each in questions])
        for one, other in zip(*answers, strict=True):
            assert [s for _, s in one] == pytest.approx([s for _, s in other], rel=1e-6, abs=5e-7)
    assert method == "add" or (None in found and sum(map(bool, found)) > 60)


def test_no_screen_is_made_without_the_memory_for_it(screened, monkeypatch):
    monkeypatch.setattr(index, "fits_in_memory", lambda _: False)
    assert len(named(NOISE.normal(size=(50, 4))).similar("w1")) == 10 and not screened


def test_a_few_calls_load_no_numba():
    code = """
import sys, numpy, wv_cli
v = wv_cli.Vectors(list("abcd"), numpy.eye(4) + 1)
for _ in range(20):
    v["a"], "z" in v, v.similarity("a", "b"), v.odd_one_out("a b c".split()), v.tokenize("a b")
v.similar("a"), v.analogy("a", "b", "c")
sys.exit("numba" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def warmed(v):
    for _ in range(12):
        v.index(v.words[0])
    assert v._known.rows
    return v


def outcome(call, *arguments):
    try:
        return np.asarray(call(*arguments)).tolist()
    except DataError as error:
        return type(error), str(error)


WORDS = ["king", "new_york", "e\u0301", "7", "zero", "kin", "king", "a b"]
TYPED = st.one_of(
    st.sampled_from([*WORDS, "KING", "King,", "é", "new york", "king7", "", 7, 8, np.str_("kin")]),
    st.text("kinKG7_ .é", max_size=5),
)
SETTINGS = st.sampled_from(
    [
        {},
        {"lowercase": False},
        {"lowercase": True, "strip_punctuation": True},
        {"lowercase": True, "token_pattern": "[a-z]+"},
        {"lowercase": True, "split_sentences": True, "joins": [[["new", "york"]]]},
    ]
)
MATRIX = (
    NOISE.normal(size=(len(WORDS), 20)).astype(np.float32) * (np.array(WORDS) != "zero")[:, None]
)


@given(TYPED, SETTINGS, st.booleans(), st.booleans())
@example("KING", {}, False, False)
@example("KING", {"lowercase": False}, True, False)
@example("king7", {"token_pattern": "[a-z]+"}, False, False)
@example("zero", {}, False, False)
@example(7, {}, False, True)
def test_lookups_stay_the_same_once_words_are_indexed(word, settings, capitals, sparse):
    words, matrix = (
        [*WORDS[:-1], "Kin" if capitals else "a b"],
        csr_array(MATRIX) if sparse else MATRIX,
    )
    for call in (Vectors.__contains__, Vectors.__getitem__, Vectors.index):
        fresh, used = (Vectors(words, matrix, settings=settings) for _ in range(2))
        assert outcome(call, fresh, word) == outcome(call, warmed(used), word)
    fresh = Vectors(words, matrix, settings=settings)
    assert outcome(used.similarity, word, "kin") == pytest.approx(
        outcome(fresh.similarity, word, "kin")
    )


@pytest.mark.parametrize("kind", [np.array, csr_array])
def test_an_odd_one_out_needs_a_sum(kind):
    v = Vectors(list("abcde"), kind(np.float32([[1, 0], [-2, 0], [0, 3], [0, -1], [4, 1]])))
    assert v.odd_one_out(["a", "b", "e"]) == "b"
    with pytest.raises(DataError, match="sums to a zero vector"):
        v.odd_one_out(list("abcd"))


def test_a_vector_is_a_copy_and_follows_what_is_assigned():
    v = warmed(Vectors(WORDS, MATRIX))
    v["king"][:] = 0
    assert np.array_equal(v["king"], MATRIX[0]) and np.array_equal(v.embed("king"), MATRIX[0])
    v.matrix = -MATRIX
    assert np.array_equal(v["king"], -MATRIX[0]) and np.array_equal(v.embed("king"), -MATRIX[0])
    warmed(v).words = ["queen", *WORDS[1:]]
    assert "queen" in v and v.index("king") == 6


@pytest.mark.parametrize("is_small", [True, False])
def test_an_overwritten_file_never_gives_wrong_vectors(is_small, tmp_path, monkeypatch, screened):
    monkeypatch.setattr(known_words, "_MOST_COPIED_BYTES", 1 << 20 if is_small else 0)
    named(MATRIX).save(path := tmp_path / "m.safetensors")
    v = warmed(wv_cli.load(path))
    calls = [lambda: v.similar("w1"), lambda: v.embed("w1"), lambda: v["w1"]]
    for call in calls:
        call()
    path.write_bytes(bytes(os.path.getsize(path) + 1))
    if is_small:
        assert np.array_equal(calls.pop()(), MATRIX[1])
    for call in calls:
        with pytest.raises(FileChanged):
            call()


PIECES = [*WORDS, "new", "york", "New", "King,", "é", "kings", ".", "x" * 1001, "é" * 501]
PIECES += [" ", " ", " ", "\t", "\n", "\r", "\0", "\xa0", "\ufeff", "\x1c", ""]
LINES = st.lists(st.sampled_from(PIECES), max_size=8)
TEXTS = st.lists(st.one_of(LINES.map(" ".join), LINES.map("".join), LINES, st.none()), max_size=3)


@pytest.mark.parametrize("kind", ["array", "sparse", "subwords"])
@pytest.mark.parametrize("weight", ["mean", "sif"])
@given(texts=TEXTS, settings=SETTINGS)
@example(texts=["New york, king new york kings é"], settings={})
@example(texts=[["new", "york", "kin"], "", "kings 7"], settings={})
@example(texts=["new\nyork"], settings={})
@example(texts=[["new york"]], settings={})
@example(texts=["a b"], settings={"lowercase": True})
@example(
    texts=["new. york new york"], settings={"strip_punctuation": True, "joins": [[["new", "york"]]]}
)
def test_a_few_texts_give_exactly_the_rows_of_a_batch(kind, weight, texts, settings):
    ngrams = Subwords(NgramRule(2, 3, 8), MATRIX[::-1].copy()) if kind == "subwords" else None
    matrix, counts = csr_array(MATRIX) if kind == "sparse" else MATRIX, np.arange(8, 0, -1)
    v = as_vectors(Model(WORDS, matrix, counts, subwords=ngrams, settings=settings))
    many = texts + [""] * (embedding._MOST_TEXTS + 1)
    expected = outcome(lambda: v.embed(many, weight)[: len(texts)])
    assert outcome(v.embed, texts, weight) == expected


def test_one_line_skips_the_batch(monkeypatch):
    monkeypatch.delattr(embedding.Features, "matrix_of")
    v = Vectors(WORDS, MATRIX)
    assert v.embed("New York,\tking unknown\n") == pytest.approx(MATRIX[:2].mean(axis=0), abs=1e-6)


def test_what_calls_keep_does_not_keep_the_vectors(screened):
    v = warmed(named(NOISE.normal(size=(50, 4)).astype(np.float32)))
    v.similar("w1"), v.similar("w1", top=9), v.embed("w1", "sif")
    matrix = weakref.ref(v.matrix)
    gc.disable()
    try:
        del v
        assert matrix() is None
    finally:
        gc.enable()


@given(st.lists(st.text("a<é水\udc80\udcff", max_size=6) | st.just("</s>"), min_size=1, max_size=3))
def test_a_few_words_are_composed_exactly_as_many_are(words):
    ngrams = Subwords(NgramRule(1, 3, 12), MATRIX, np.arange(8, dtype=np.int32)[::-1])
    for few, many in zip(ngrams.means(words), ngrams.means(words + ["padding"] * 40), strict=True):
        assert np.array_equal(few, many[: len(words)])
