"""Search against a plain float64 ranking, for dense and sparse vectors."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array
from vector_samples import random_vectors, ranked, unit

from wv_cli import Vectors
from wv_cli.runtime.errors import DataError
from wv_cli.search import index as search
from wv_cli.search.index import Index
from wv_cli.search.neighbours import Search, answers
from wv_cli.search.queries import Query
from wv_cli.search.top_k import TopK
from wv_cli.search.typed_words import split_words
from wv_cli.vectors.model import Model


def named(*words, **settings):
    return Model(list(words), random_vectors(len(words), 3)[1], settings=settings)


def reference_scores(units, query, method, sparse):
    if method == "mul":
        b, c, a = (units @ units[row] for row in query.plus + query.minus)
        b, c, a = (b, c, a) if sparse else ((b + 1) / 2, (c + 1) / 2, (a + 1) / 2)
        return b * c / (a + 0.001)
    total = units[list(query.plus)].sum(axis=0) - units[list(query.minus)].sum(axis=0)
    return units @ (unit(total) if method == "cos" else total)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("method", ["cos", "add", "mul"])
@pytest.mark.parametrize(
    ("count", "threads", "step"), [(1, 1, 1), (1, 3, 3), (2, 3, 1), (150, 3, 1), (40, 1, 3)]
)
def test_answers_match_the_reference(monkeypatch, sparse, method, count, threads, step):
    monkeypatch.setattr(search, "_LEAST_BLOCK", 1)
    monkeypatch.setattr(search, "_CACHED_CELLS", 1)
    words, rows = random_vectors(2500, 24)
    rows = np.maximum(rows, 0) if sparse else rows
    rows[100] = 0
    vectors = Model(words, csr_array(rows) if sparse else rows)
    picks = np.random.default_rng(2).integers(0, 30, (count, 3)).tolist()
    queries = [Query((b, c), (a,)) for a, b, c in picks]
    among = None if step == 1 else np.arange(0, 2500, step)
    barred = set() if step == 1 else set(range(2500)) - set(among.tolist())
    units = unit(rows)
    found = answers(vectors, queries, 7, method, among, threads)
    for query, answer in zip(queries, found, strict=True):
        scores = reference_scores(units, query, method, sparse)
        best = ranked(scores, barred | query.left_out, 7)
        got_rows, got_scores = answer
        tolerance = 1e-4 if sparse else 1e-12
        np.testing.assert_allclose(got_scores, scores[best], rtol=tolerance)
        np.testing.assert_allclose(got_scores, scores[got_rows], rtol=tolerance)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("method", ["cos", "mul"])
def test_a_term_may_be_any_vector_and_then_leaves_no_row_out(form, method):
    words, rows = random_vectors(50, 9)
    vectors = Model(words, form(np.abs(rows)))
    by_rows, by_vectors = Query((1, 2), (3,)), Query((5 * np.abs(rows[1]), 2), (np.abs(rows[3]),))
    without, with_them = (
        dict(each.named(range(50))) for each in answers(vectors, [by_rows, by_vectors], 50, method)
    )
    assert with_them.keys() - without.keys() == {1, 3}
    assert {row: with_them[row] for row in without} == pytest.approx(without, rel=1e-4)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("count", "k", "threads"), [(500, 5, 1), (450, 70, 3), (64, 5, 2), (3, 9, 1), (1, 1, 1)]
)
def test_all_neighbours_match_the_reference(monkeypatch, form, count, k, threads):
    monkeypatch.setattr(search, "_TILE", 64)
    words, rows = random_vectors(count, 12)
    rows[128:192] = rows[2::50] = 0  # a whole tile, and some of each
    units, usable = unit(rows), np.flatnonzero(rows.any(axis=1))
    found = Search(model := Model(words, form(rows)), model, threads=threads).best_for_all(k)
    for row, answer in zip(usable, found, strict=True):
        scores = units @ units[row]
        best = ranked(scores, {row, *np.flatnonzero(~rows.any(axis=1))}, k)
        assert answer.named(range(count)) == [
            (other, pytest.approx(scores[other], abs=1e-6)) for other in best
        ]


@pytest.mark.parametrize("count", [1, 3, 4, 11])
def test_a_lone_query_meets_every_row_of_a_large_matrix(monkeypatch, count):
    monkeypatch.setattr(search, "_CACHED_CELLS", 1)
    rows, query = random_vectors(count, 5)[1], random_vectors(1, 5, seed=1)[1].astype(float)
    [answer] = Index(rows).top(query, 2)
    assert answer.rows.tolist() == ranked(rows @ query[0], (), 2)


@pytest.mark.parametrize("among", [None, range(700), range(5, 3000, 9), range(3, 2900)])
def test_an_index_adds_its_bias_and_keeps_to_its_limits(monkeypatch, among):
    monkeypatch.setattr(search, "_LEAST_BLOCK", 1)
    rows, queries = random_vectors(3000, 6)[1], random_vectors(40, 6, seed=1)[1].astype(float)
    bias = random_vectors(3000, 1, seed=2)[1][:, 0]
    scores = queries @ rows.T + bias
    exclude = [ranked(row, (), 3 * number) for number, row in enumerate(scores)]
    others = set() if among is None else set(range(3000)) - set(among)
    index, among = Index(rows, bias=bias), among and np.array(among)
    for _ in range(2):  # the second search finds its candidates ready
        found = index.top(queries, 5, among, exclude)
        for answer, row, barred in zip(found, scores, exclude, strict=True):
            assert answer.rows.tolist() == ranked(row, others | set(barred), 5)
            np.testing.assert_allclose(answer.scores, row[answer.rows], rtol=1e-12)


def test_dot_products_match_the_reference():
    words, rows = random_vectors(300, 8)
    rows *= np.random.default_rng(1).uniform(0.1, 10, (300, 1))
    [answer] = answers(Model(words, rows), [Query((1, 2), (3,), barred=(4,))], 300, "dot")
    exact = rows.astype(np.float64)
    scores = exact @ (exact[1] + exact[2] - exact[3])
    assert answer.named(range(300)) == [
        (row, pytest.approx(scores[row])) for row in ranked(scores, {1, 2, 3, 4}, 300)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_best_do_not_depend_on_the_order_of_the_blocks(seed):
    random = np.random.default_rng(seed)
    values = np.array([-3e38, -1, -1e-40, -0.0, 0, 1e-40, 0.5], np.float32)
    scores = np.minimum(random.choice(values, (30, 200)), random.choice(values, (30, 1)))
    top = TopK(30, 6)
    for start in random.permutation(range(0, 200, 20)).tolist():
        block = scores[:, start : start + 20].copy(random.choice(["C", "F"]))
        top.offer(block, slice(None), start)
    places, best = top.ranked()
    assert places.tolist() == [ranked(row, (), 6) for row in scores]
    assert (best == np.take_along_axis(scores, places, 1)).all()


def test_the_published_analogy_scores():
    vectors = Vectors(["a", "a2", "b", "x"], [[1, 0], [1, 1], [2, -1], [3, 1]])
    assert vectors.analogy("a", "a2", "b") == [("x", pytest.approx(0.6529, abs=1e-4))]
    assert vectors.analogy("a", "a2", "b", method="mul") == [("x", pytest.approx(0.8289, abs=1e-4))]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_ties_come_in_file_order(form):
    words, _ = random_vectors(10_000, 1)
    vectors = Vectors(words, form(np.ones((10_000, 2))))
    assert [word for word, _ in vectors.similar("w2", 4)] == ["w0", "w1", "w3", "w4"]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_zero_vector_is_no_answer_and_no_query(form):
    vectors = Vectors(["a", "zero", "b"], form(np.array([[1.0, 0], [0, 0], [-1, 0]])))
    assert vectors.similar("a") == [("b", -1)]
    with pytest.raises(DataError, match="'zero' has a zero vector"):
        vectors.similar("zero")
    with pytest.raises(DataError, match="sums to a zero vector"):
        vectors.similar(["a", "b"])


@pytest.mark.filterwarnings("error")
def test_cosines_do_not_depend_on_scale():
    words, rows = random_vectors(40, 8)
    scales = 10.0 ** np.linspace(-36, 37, 40)[:, None]
    plain, extreme = Vectors(words, rows).similar("w0"), Vectors(words, rows * scales).similar("w0")
    assert extreme == [(word, pytest.approx(cosine, abs=1e-6)) for word, cosine in plain]


def test_memory_does_not_follow_queries_times_words():
    vectors = Model(*random_vectors(30_000, 4))
    tracemalloc.start()
    try:
        queries = [Query((row,)) for row in range(3000)]
        assert sum(len(each.rows) for each in answers(vectors, queries, 10)) == 30_000
        assert tracemalloc.get_traced_memory()[1] < 3000 * 30_000 * 4 / 8
    finally:
        tracemalloc.stop()


def test_lookup_tries_exact_then_nfc_then_the_trained_form():
    vectors = named("Dog", "dog", "café", "e\u0301te\u0301", lowercase=True, strip_punctuation=True)
    typed = ["Dog", "DOG!", "cafe\u0301", "été", "cat", "!"]
    for _ in range(3):  # by scanning at first, then by the index
        assert [vectors.lookup.row(word) for word in typed] == [0, 1, 2, 3, None, None]
    assert named("dog", "Cat").lookup.row("Dog") is None
    assert named("cat", "dog", lowercase=True, lemmatize="en").lookup.row("Dogs") == 1


def test_a_line_splits_at_whitespace_except_inside_known_words():
    vectors = named("a", "b", ". . .", "x\u00a0y", "p\tq", "\u00a0")
    assert split_words(vectors, " a \t b\u00a0a ") == ["a", "b", "a"]
    assert split_words(vectors, "a x\u00a0y p\tq") == ["a", "x\u00a0y", "p\tq"]
    for word in vectors.words:
        assert split_words(vectors, word) == [word]


def test_a_known_field_between_tabs_stays_whole():
    vectors = named("Toy Story", "Heat", "Toy", "a", "b")
    assert split_words(vectors, "Toy Story\tHeat") == ["Toy Story", "Heat"]
    assert split_words(vectors, "a b\t Toy Story \t\tToy") == ["a", "b", "Toy Story", "Toy"]
    assert split_words(vectors, "Toy Story Heat") == ["Toy", "Story", "Heat"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("kign", "king"),
        ("teh", "the"),
        ("PARIS", "Paris"),
        ("recieve", "receive"),
        ("cafe", "café"),
    ],
)
def test_close_spellings_are_found_among_many_words(typed, meant):
    filler = map("".join, np.random.default_rng(0).choice(list("aegiknrstv"), (30_000, 8)))
    vectors = named(*filler, "kin", "king", "the", "Paris", "receive", "café")
    assert vectors.lookup.spellings.close_to(typed)[0] == meant
    assert vectors.lookup.spellings.close_to("zzzzqq") == []
