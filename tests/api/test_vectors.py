"""The methods of `Vectors`, against plain NumPy and gensim."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array
from vector_samples import random_vectors, ranked, unit, vectors_of

from wv_cli import Vectors, load, train
from wv_cli.api import arguments
from wv_cli.vectors.model import Model
from wv_cli.vectors.spelling import Spellings

WORDS, ROWS = random_vectors(60, 7)
UNITS = unit(ROWS)


@pytest.fixture(params=[np.asarray, csr_array])
def vectors(request):
    return Vectors(WORDS, request.param(ROWS))


def expected(direction, k, leave_out=()):
    scores = UNITS @ unit(direction)
    best = ranked(scores, leave_out, k)
    return [(WORDS[row], pytest.approx(scores[row], abs=1e-6)) for row in best]


def test_the_public_names():
    vectors = Vectors(["king", "queen"], [[3, 4], [4, 3]])
    assert (len(vectors), list(vectors), "king" in vectors) == (2, ["king", "queen"], True)
    assert {name for name in dir(vectors) if not name.startswith("_")} == {
        *("words", "matrix", "counts", "settings", "contexts", "losses", "index", "save"),
        *("similar", "similar_many", "analogy", "similarity", "odd_one_out", "recommend"),
        *("embed", "tokenize", "evaluate", "aligned_to", "to_gensim", "from_gensim"),
    }
    with pytest.raises(ValueError, match="one row each"):
        Vectors(["king"], [[3, 4], [4, 3]])


def test_words_give_copies_of_their_rows(vectors):
    vectors["w1"][:] = vectors[["w1"]][:] = 0
    assert (vectors["w1"] == ROWS[1]).all() and vectors.index("w5") == 5
    for words in (["w3", "w1", "w3"], ("w3", "w1", "w3"), np.array(["w3", "w1", "w3"])):
        assert vectors[words].dtype == np.float32 and (vectors[words] == ROWS[[3, 1, 3]]).all()
    assert vectors[[]].shape == (0, 7)


def test_similar_by_a_vector(vectors):
    for vector in (ROWS[4], ROWS[4].tolist(), 1e300 * UNITS[4], vectors.matrix[[4]]):
        assert vectors.similar(vector, 5) == expected(ROWS[4], 5)
    mixed = vectors.similar(["w1", 9 * ROWS[2]], 5, minus=ROWS[3])
    assert mixed == expected(UNITS[1] + UNITS[2] - UNITS[3], 5, {1})


def test_answers_can_be_limited(vectors, caplog):
    assert vectors.similar("w30", 5, top=9) == expected(ROWS[30], 5, range(9, 60))
    found = vectors.similar("w1", among={"w1", "w2", "w50", "w7", "nowhere"}, top=20)
    assert found == expected(ROWS[1], 10, set(range(60)) - {2, 7})
    assert "1 of 5 words are not in the vocabulary: 'nowhere'" in caplog.text


def test_a_batch_gives_what_each_query_gives(vectors):
    assert vectors.similar_many(iter(["w1", ["w2", "w3"], ROWS[4]]), 3, top=40) == [
        expected(ROWS[1], 3, {1, *range(40, 60)}),
        expected(UNITS[2] + UNITS[3], 3, {2, 3, *range(40, 60)}),
        expected(ROWS[4], 3, range(40, 60)),
    ]
    for matrix in (ROWS[:3], vectors.matrix[:3]):
        assert vectors.similar_many(matrix, 4) == [expected(row, 4) for row in ROWS[:3]]
    assert vectors.similar_many([]) == []


def test_similarity_and_the_odd_one_out(vectors):
    assert vectors.similarity("w1", "w2") == pytest.approx(UNITS[1] @ UNITS[2], abs=1e-6)
    of_sum = unit(UNITS[1] + UNITS[2]) @ UNITS[3]
    assert vectors.similarity(["w1", "w2"], ROWS[3]) == pytest.approx(of_sum, abs=1e-6)
    keyed = vectors.to_gensim()
    for start in range(0, 60, 5):
        words = WORDS[start : start + 5]
        assert vectors.odd_one_out(words) == keyed.doesnt_match(words)


def test_integer_tokens_are_found_as_they_were_given():
    baskets = [[30, 10, 20], np.array([10, 40, 0])] * 20
    vectors = train(baskets, size=4, min_count=1, sample=0, threads=1)
    assert 10 in vectors and np.int64(40) in vectors and 1 not in vectors and True not in vectors
    assert vectors.index(10) == 0 and (vectors[0] == vectors["0"]).all()
    assert (vectors[np.array([20, 30])] == vectors[["20", "30"]]).all()
    assert vectors.similar(np.array([10, 20]), among=range(31)) == vectors.similar(
        ["10", "20"], among=["0", "30"]
    )
    assert vectors.analogy(10, 20, 30) == vectors.analogy("10", "20", "30")
    assert vectors.odd_one_out([10, 20, 30]) == int(vectors.odd_one_out(["10", "20", "30"]))
    assert (vectors.embed([[20]]) == vectors[[20]]).all()
    assert Vectors(np.array([7, 8]), ROWS[:2]).similar(8)[0][0] == "7"


@pytest.mark.parametrize(
    ("call", "error", "says"),
    [
        (lambda v: v[1.5], TypeError, "a word or a list of words, not the float 1.5"),
        (lambda v: v[:3], TypeError, "not the slice"),
        (lambda v: v[b"w1"], TypeError, "not the bytes"),
        (lambda v: v[[["w1"]]], TypeError, "a string or an integer"),
        (lambda v: v.index(None), TypeError, "a string or an integer"),
        (lambda v: v.similar(None), TypeError, "a word, a vector of floats, or a list"),
        (lambda v: v.similar([("w1", 0.5)]), TypeError, "a word .* or a vector"),
        (lambda v: v.similar("w1", "w2"), TypeError, "a whole number for k"),
        (lambda v: v.similar("w1", among="w2"), TypeError, "a list of words for among"),
        (lambda v: v.similar_many("w1"), TypeError, "a list of queries"),
        (lambda v: v.odd_one_out("w1 w2 w3"), TypeError, "a list of three or more"),
        (lambda v: v.analogy("w1", ["w2"], "w3"), TypeError, "a word"),
        (lambda v: v.from_gensim({"a": [1.0]}), TypeError, "KeyedVectors"),
        (lambda v: load(v), TypeError, "the path of a vector file"),
        (lambda v: v.similar("w1", top=0), ValueError, "top must be at least 1"),
        (lambda v: v.similar("w1", among=[]), ValueError, "among is empty"),
        (lambda v: v.similar("w1", among=["x"]), ValueError, "no word of among"),
        (lambda v: v.similar("w1", among=["w9"], top=3), ValueError, "among the first 3"),
        (lambda v: v.similar(np.ones(3)), ValueError, "vector of 7 numbers"),
        (lambda v: v.similar(ROWS[:2]), ValueError, "similar_many takes a matrix"),
        (lambda v: v.similar(np.zeros(7)), ValueError, "zero"),
        (lambda v: v.similar(np.full(7, np.nan)), ValueError, "nan or inf"),
        (lambda v: v.odd_one_out(["w1", "w2"]), ValueError, "three or more words, not 2"),
        (lambda v: v[["w1", "x"]], KeyError, "'x' is not in the vocabulary"),
        (lambda v: v.index("x"), KeyError, "'x' is not in the vocabulary"),
    ],
)
def test_a_wrong_argument_is_told_what_is_wanted(call, error, says):
    with pytest.raises(error, match=says):
        call(Vectors(WORDS, ROWS))


def test_spellings_are_sought_only_for_an_error_that_is_shown(monkeypatch):
    vectors, sought = Vectors(["king", "queen"], ROWS[:2]), []
    real = Spellings.close_to
    monkeypatch.setattr(Spellings, "close_to", lambda *a: sought.append(a) or real(*a))
    with pytest.raises(KeyError) as caught:
        vectors["kin"]
    assert not sought
    message = "'kin' is not in the vocabulary; did you mean 'king'?"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value) == message
    assert len(sought) == 1


def test_contexts(tmp_path):
    model = vectors_of(Model(WORDS, ROWS, None, -2 * ROWS), {"vectors": "w+c"})
    model.save(tmp_path / "v.safetensors")
    contexts = load(tmp_path / "v.safetensors").contexts
    assert isinstance(contexts, Vectors) and (contexts["w3"] == -2 * ROWS[3]).all()
    items = vectors_of(Model(WORDS, ROWS, None, ROWS[:2], ["x", "y"]), {}).contexts
    assert items.words == ["x", "y"] and items.similar(ROWS[1])[0][0] == "y"
    model.matrix = ROWS
    assert model.contexts is None and Vectors(WORDS, ROWS).contexts is None


def test_gensim_gets_a_copy_that_it_can_use(tmp_path):
    from gensim.models import KeyedVectors

    counts = np.arange(600, 0, -10)
    Vectors(WORDS, ROWS, counts=counts).save(tmp_path / "v.safetensors")
    keyed = load(tmp_path / "v.safetensors").to_gensim()
    assert keyed.most_similar("w1", topn=4) == expected(ROWS[1], 4, {1})
    assert keyed.get_vecattr("w1", "count") == 590
    back = Vectors.from_gensim(keyed)
    keyed.vectors[:] = 0
    assert (back.words, back.counts.tolist()) == (WORDS, counts.tolist())
    assert (back.matrix == ROWS).all()

    Vectors(WORDS, ROWS).to_gensim().save_word2vec_format(tmp_path / "v.txt")
    uncounted = Vectors.from_gensim(KeyedVectors.load_word2vec_format(tmp_path / "v.txt"))
    assert uncounted.words == WORDS and uncounted.counts is None


@pytest.mark.filterwarnings("ignore:Call to deprecated")  # inside gensim
def test_the_calls_that_the_migration_page_pairs_agree():
    v = Vectors(WORDS, ROWS, counts=np.arange(600, 0, -10))
    kv, words, others = v.to_gensim(), ["w1", "w2", "w3"], ["w4", "w5"]
    for theirs, ours in [
        (kv.most_similar(words, others, topn=4), v.similar(words, 4, minus=others)),
        (kv.similar_by_vector(ROWS[9]), v.similar(ROWS[9])),
        (kv.most_similar("w1", restrict_vocab=20), v.similar("w1", top=20)),
        (kv.most_similar_cosmul(["w2", "w3"], ["w1"]), v.analogy(*words, method="mul")),
    ]:
        assert ours == [(word, pytest.approx(score, rel=0.02)) for word, score in theirs]
    assert kv.most_similar_to_given("w9", words) == v.similar("w9", 1, among=words)[0][0]
    of_means = v.similarity(*v.embed([words, others]))
    assert kv.n_similarity(words, others) == pytest.approx(of_means, abs=1e-6)
    mean = kv.get_mean_vector(words, pre_normalize=False)
    np.testing.assert_allclose(v.embed([words])[0], mean, atol=1e-6)


def test_a_gensim_model_brings_its_ngrams(tmp_path):
    from gensim.models import FastText

    model = FastText([["walking", "talking", "café"]] * 9, vector_size=5, bucket=500, workers=1)
    Vectors.from_gensim(model).save(tmp_path / "v.safetensors")
    words = ["walking", "stalking", "cafés"]
    np.testing.assert_allclose(load(tmp_path / "v.safetensors")[words], model.wv[words], atol=1e-6)


def test_gensim_is_needed_only_for_to_gensim():
    program = (
        "import sys, wv_cli; v = wv_cli.Vectors(['a'], [[1.0]]); assert 'gensim' not in sys.modules"
        "; sys.modules['gensim'] = None; v.to_gensim()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr.endswith("pip install gensim\n")


def test_the_same_candidates_are_looked_up_once(monkeypatch):
    vectors = Vectors(["the", "king", "queen", "dog"], np.eye(4) + np.arange(4))
    among, looked_up = ["king", "dog"], []
    monkeypatch.setattr(
        arguments, "candidates", lambda *a, f=arguments.candidates: looked_up.append(a) or f(*a)
    )
    for same in (among, among, iter(among), np.array(among), np.array(among)):
        assert sorted(dict(vectors.similar("the", among=same))) == ["dog", "king"]
    assert len(looked_up) == 2
    among[0] = "queen"
    assert sorted(dict(vectors.similar("the", among=among))) == ["dog", "queen"]
    assert list(dict(vectors.similar("the", among=among, top=3))) == ["queen"]
