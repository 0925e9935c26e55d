import numpy as np
import pytest
from count_references import (
    FRUIT_CONTEXTS,
    FRUIT_COUNTS,
    FRUIT_WORDS,
    as_table,
    cooccurrences,
    pairwise_cosines,
    ppmi,
    random_sentences,
    write_fruit_table,
    write_sentences,
)
from scipy.sparse import block_diag, csr_array, random_array

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.models import svd
from wv_cli.settings.training import Settings


@pytest.fixture
def fruit(tmp_path):
    return write_fruit_table(tmp_path / "fruit.tsv")


def test_ppmi_vectors_match_the_reference():
    sentences = random_sentences(200, 400)
    options = {"window": 3, "distance": "harmonic", "shift": 2, "min_count": 1}
    vectors = wv_cli.train([*sentences, ["alone"]], model="ppmi", **options)
    table = as_table(cooccurrences(sentences, 3, harmonic=True), vectors.words)
    expected = ppmi(table, 0.75, 2)
    np.testing.assert_allclose(vectors.matrix.toarray(), expected, rtol=1e-6)
    assert vectors.matrix.nnz == np.count_nonzero(expected)


def test_queries_work_on_the_fruit_table(wv, fruit, tmp_path):
    wv("train", fruit, "--pairs", "--model", "ppmi", "--smoothing", 1, "-o", "m.safetensors")
    rows = wv("similar", "m.safetensors", "cherry", "digital", "-k", 1).rows
    assert [row[1] for row in rows] == ["strawberry", "information"]
    assert [float(row[2]) for row in rows] == pytest.approx([0.9598, 0.0786], abs=1e-4)
    (answer,) = wv("analogy", "m.safetensors", "cherry", "information", "strawberry").rows
    assert answer[1] == "digital" and float(answer[2]) > 0
    ratings = "cherry\tstrawberry\t9\ndigital\tinformation\t6\ncherry\tdigital\t1\n"
    (tmp_path / "ratings.tsv").write_text(ratings)
    assert wv("eval", "m.safetensors", "ratings.tsv").rows[-1][2:4] == ["spearman", "1.000000"]
    assert sorted(model_of(wv_cli.load("m.safetensors")).c_words) == sorted(FRUIT_CONTEXTS)


@pytest.mark.parametrize("model", ["ppmi", "svd"])
def test_a_matrix_of_zeros_is_an_error(fruit, model):
    with pytest.raises(ValueError, match=r"no pair has a positive PMI.*lower `shift`"):
        wv_cli.train(fruit, pairs=True, model=model, shift=1000)


def test_fruit_table_singular_values(wv, fruit):
    options = "--model", "svd", "--smoothing", 1, "--power", 1, "--size", 4
    assert wv("train", fruit, "--pairs", *options, "-o", "v.txt", "--quiet").err == ""
    vectors = wv_cli.load("v.txt")
    values = np.linalg.norm(vectors.matrix, axis=0)
    np.testing.assert_allclose(values, [8.7072, 1.2155, 0.2980, 0.1833], atol=1e-4)
    cosines = pairwise_cosines([vectors[word] for word in FRUIT_WORDS])
    np.testing.assert_allclose(cosines, [0.9598, 0, 0, 0, 0, 0.0786], atol=1e-4)


def test_a_size_past_the_rank_is_filled_with_zeros(wv, fruit):
    done = wv("train", fruit, "--pairs", "--model", "svd", "-o", "m.safetensors")
    assert "4 x 5 PPMI matrix has rank 4" in done.err
    weights = model_of(wv_cli.load("m.safetensors"))
    assert weights.w.shape == (4, 100) and not weights.w[:, 4:].any()
    rows = [FRUIT_WORDS.index(word) for word in weights.words]
    columns = [FRUIT_CONTEXTS.index(word) for word in weights.c_words]
    expected = ppmi(FRUIT_COUNTS, 0.75)[np.ix_(rows, columns)]
    np.testing.assert_allclose(weights.w @ weights.c.T, expected, atol=1e-5)


def random_matrix(*shape):
    return random_array(shape, density=0.05, format="csr", dtype=np.float32, rng=0)


@pytest.mark.parametrize("shape", [(30, 40), (900, 400), (400, 900)])
@pytest.mark.parametrize(("power", "seed"), [(0, 1), (0.5, 2), (1, 3)])
def test_factors_match_numpy_with_fixed_signs(shape, power, seed):
    matrix = random_matrix(*shape)
    u, values, vt = np.linalg.svd(matrix.toarray().astype(np.float64), full_matrices=False)
    scale = np.sign([max(column, key=abs) for column in u.T[:6]]) * values[:6] ** power
    w, c = svd.svd_vectors(matrix, Settings(size=6, power=power, seed=seed))
    np.testing.assert_allclose(w, u[:, :6] * scale, atol=2e-3)
    np.testing.assert_allclose(c, vt[:6].T * scale, atol=2e-3)


def test_a_large_matrix_of_low_rank_gives_zeros_not_noise():
    matrix = csr_array(block_diag([np.full((200, 200), k, np.float32) for k in (3, 2, 1)]))
    w, _ = svd.svd_vectors(matrix, Settings(size=8, power=-1))
    assert not w[:, 3:].any()
    expected = np.diag(1 / (np.array([600, 400, 200]) * 200**0.5))
    np.testing.assert_allclose(w[::200, :3], expected, atol=1e-8)


@pytest.mark.parametrize("side", [40, 600])
def test_words_that_no_component_reaches_get_zero_vectors(side):
    parts = [random_matrix(side, side), np.full((2, 2), 0.01), np.zeros((1, 1))]
    w, c = svd.svd_vectors(csr_array(block_diag(parts), dtype=np.float32), Settings(size=5))
    assert not w[-3:].any() and not c[-3:].any()
    assert w[:side].any(axis=1).mean() > 0.7


def test_svd_gives_the_same_bytes_for_any_threads_and_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(svd, "_FEWEST_CELLS_PER_TASK", 1000)
    corpus = write_sentences(random_sentences(1000, 2000), tmp_path / "corpus.txt")
    first, second = (
        wv_cli.train(corpus, model="svd", size=8, min_count=1, **options)
        for options in ({"threads": 1}, {"threads": 3, "memory": "1K"})
    )
    assert len(first) ** 2 > svd._ALWAYS_DENSE
    assert first.matrix.tobytes() == second.matrix.tobytes()
    assert all(word.startswith("t2") for word, _ in first.similar("t2w0"))


def test_a_matrix_of_low_rank_gives_the_same_bytes_each_time():
    """ARPACK then restarts from new random vectors."""
    matrix = csr_array(np.kron(np.eye(6), np.ones((100, 100))), dtype=np.float32)
    assert len({svd.svd_vectors(matrix, Settings(size=20))[0].tobytes() for _ in range(3)}) == 1
