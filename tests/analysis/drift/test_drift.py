import numpy as np
import pytest
from analysis_files import numbered, random_rotation, svg_texts, unit, write_vectors
from pytest import approx
from scipy import sparse
from scipy.linalg import orthogonal_procrustes

from wv_cli.analysis.alignment import align
from wv_cli.analysis.drift.ranking import rank_drift
from wv_cli.analysis.series import short_names
from wv_cli.api.vectors import load
from wv_cli.formats.writing import save
from wv_cli.runtime.errors import DataError
from wv_cli.vectors.model import Model


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def model(matrix, **options):
    return Model(
        [f"w{row}" for row in range(matrix.shape[0])], matrix.astype(np.float32), **options
    )


def shuffled(vectors, rng):
    order = rng.permutation(len(vectors))
    return Model([vectors.words[row] for row in order], vectors.matrix[order])


def scores(models, **options):
    return dict(rank_drift(models, ["m"] * len(models), **options).rows(None, None))


def periods(rng, count, words=200, size=12):
    matrices = [rng.normal(size=(words, size)) * rng.uniform(0.1, 9, (words, 1))]
    for _ in range(count - 1):
        matrices.append(
            (matrices[-1] + rng.normal(size=(words, size))) @ random_rotation(rng, size)
        )
    return matrices


@pytest.fixture
def swapped(wv, rng):
    """Two files: the second is the first rotated, with w3 and w7 swapped."""
    matrix = rng.normal(size=(200, 12))
    write_vectors("early.txt", numbered(matrix))
    matrix[[3, 7]] = matrix[[7, 3]]
    write_vectors("late.txt", numbered(matrix @ random_rotation(rng, 12)))
    return "early.txt", "late.txt"


def test_rotated_copies_show_no_drift(wv, rng):
    matrix = rng.normal(size=(150, 10))
    names = [write_vectors(name, numbered(matrix @ random_rotation(rng, 10))) for name in "abc"]
    rows = wv("drift", *names, "--all").rows
    assert rows == [[f"w{row}", "0.000000"] for row in range(150)]
    rows = wv("drift", *names, "--method", "overlap", "--neighbours", 7, "--all").rows
    assert rows == [[f"w{row}", "-7.000000"] for row in range(150)]


@pytest.mark.parametrize("method", ["procrustes", "overlap"])
def test_swapped_words_lead(wv, swapped, method):
    rows = wv("drift", *swapped, "--method", method).rows
    assert len(rows) == 20 and {rows[0][0], rows[1][0]} == {"w3", "w7"}
    assert rows == sorted(rows, key=lambda row: -float(row[1]))


@pytest.mark.parametrize("count", [2, 4])
def test_displacement_agrees_with_scipy(rng, count):
    matrices = periods(rng, count)
    aligned = [unit(matrices[0])]
    for rows in map(unit, matrices[1:]):
        aligned.append(rows @ orthogonal_procrustes(rows, aligned[-1])[0])
    expected = np.max([1 - (aligned[0] * rows).sum(axis=1) for rows in aligned[1:]], axis=0)
    found = scores([shuffled(model(matrix), rng) for matrix in matrices])
    assert found == approx(numbered(expected), abs=1e-6)


@pytest.mark.parametrize("as_matrix", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("count, words, k", [(2, 60, 1), (3, 200, 25), (2, 2100, 400)])
def test_overlap_agrees_with_sets(rng, as_matrix, count, words, k):
    matrices = periods(rng, count, words)
    first, *later = (
        [set(order[1 : k + 1]) for order in np.argsort(-unit(matrix) @ unit(matrix).T)]
        for matrix in matrices
    )
    expected = [-min(len(own & other[row]) for other in later) for row, own in enumerate(first)]
    models = [shuffled(model(as_matrix(matrix)), rng) for matrix in matrices]
    found = scores(models, method="overlap", neighbours=k, top=words, threads=2)
    errors = np.abs([found[word] - score for word, score in numbered(expected).items()])
    assert errors.max() <= 1 and errors.mean() < 0.004  # float32 can turn a near tie


def test_tied_cosines_give_exactly_k_neighbours_and_no_drift(rng):
    ties = model(sparse.csr_array(np.eye(40)))
    found = scores([ties, shuffled(ties, rng)], method="overlap", neighbours=6)
    assert found == numbered([-6] * 40)


def test_rare_words_stay_below_the_default_floor(rng):
    early = rng.normal(size=(8000, 8))
    late = early.copy()
    late[2000:] += rng.normal(size=(6000, 8))
    late[1999] += 1
    models = [model(early), model(late)]
    found = scores(models)
    assert len(found) == 2000 and next(iter(found)) == "w1999"
    assert len(scores(models, top=10**30)) == 8000


def test_a_word_must_pass_the_floor_in_every_model(rng):
    matrix = rng.normal(size=(4, 2))
    early = Model(list("abcd"), matrix, w_counts=np.array([9, 8, 7, 1]))
    late = Model(list("dbca"), matrix, w_counts=np.array([9, 8, 2, 1]))
    assert set(scores([early, late], top=3)) == {"b", "c"}
    assert set(scores([early, late], min_count=5)) == {"b"}
    with pytest.raises(DataError, match="above the frequency floor"):
        scores([early, late], top=1)


def test_zero_vectors_and_unshared_words_are_not_ranked(rng):
    matrix = rng.normal(size=(30, 3))
    other = matrix[:20].copy()
    other[0] = 0
    assert scores([model(matrix), model(other)]) == approx(
        {f"w{row}": 0 for row in range(1, 20)}, abs=1e-9
    )


def test_align_turns_every_row_and_keeps_lengths(rng):
    matrix = rng.normal(size=(50, 6))
    base = shuffled(model(unit(matrix[:30])), rng)
    aligned = align(model(matrix @ random_rotation(rng, 6), w_counts=np.arange(50)), base)
    assert aligned.matrix == approx(matrix, abs=1e-5)
    assert aligned.counts.tolist() == list(range(50))


def test_export_writes_aligned_vectors(wv, rng):
    matrix = rng.normal(size=(50, 6))
    write_vectors("base.txt", numbered(matrix))
    write_vectors("turned.txt", numbered(matrix @ random_rotation(rng, 6)))
    wv("export", "turned.txt", "--align-to", "base.txt", "-o", "out.bin")
    assert load("out.bin").matrix == approx(matrix, abs=1e-5)


def test_too_few_shared_words_are_compared_by_overlap(wv, rng):
    names = [write_vectors(name, numbered(rng.normal(size=(4, 9)))) for name in "ab"]
    assert wv("drift", *names).rows == wv("drift", *names, "--method", "overlap").rows
    assert "too few to fix a rotation" in wv("drift", *names, "--method", "procrustes").err


@pytest.mark.parametrize("kind, cause", [("sparse", "sparse"), ("wider", "sizes 12 and 13")])
def test_models_that_cannot_be_aligned_use_overlap(wv, swapped, kind, cause):
    matrix = load("late.txt").matrix
    changed = sparse.csr_array(matrix) if kind == "sparse" else np.pad(matrix, ((0, 0), (0, 1)))
    save(model(changed), "other.safetensors")
    pair = ("early.txt", "other.safetensors")
    result = wv("drift", *pair, "-k", 2)
    assert {row[0] for row in result.rows} == {"w3", "w7"} and cause in result.err
    assert "--method overlap" in wv("drift", *pair, "--method", "procrustes", status=1).err
    assert cause in wv("drift", *pair, "--word", "w3", "--plot", "p.png", status=1).err


def test_one_word_in_each_period(wv, swapped):
    expected = []
    for name in swapped:
        rows = unit(load(name).matrix)
        cosines = rows @ rows[3]
        expected += [[name, f"w{row}", f"{cosines[row]:.6f}"] for row in np.argsort(-cosines)[1:5]]
    assert wv("drift", *swapped, "--word", "w3", "-k", 4, "--plot", "p.svg").rows == expected
    assert {"w3 (early)", "w3 (late)", *(row[1] for row in expected)} <= set(svg_texts("p.svg"))


def test_a_period_without_the_word_is_reported_and_the_rest_answered(wv, swapped):
    write_vectors("new.txt", {"w1": (1, 0), "blog": (1, 1)})
    result = wv("drift", "early.txt", "new.txt", "--word", "blog", status=1)
    assert result.rows == [["new.txt", "w1", "0.707107"]]
    assert "early.txt: 'blog' is not in the vocabulary" in result.err


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ((), 2, "two or more"),
        (("late.txt", "--plot", "p.png"), 2, "--word"),
        (("late.txt", "--neighbours", 5), 2, "--method overlap"),
        (("late.txt", "--method", "overlap", "--neighbours", 199), 1, "below 199"),
        (("foreign.txt",), 1, "no word in common"),
    ],
)
def test_refusals(wv, swapped, arguments, status, cause):
    write_vectors("foreign.txt", {"chat": np.ones(12)})
    assert cause in wv("drift", "early.txt", *arguments, status=status).err


@pytest.mark.parametrize(
    "paths, names",
    [
        (["/data/1900.bin", "/data/1910.bin"], ["1900", "1910"]),
        (["x/1900/v.bin", "x/1910/v.bin"], ["1900/v", "1910/v"]),
        (["v.1900", "v.1910"], ["v.1900", "v.1910"]),
        (["x/v.bin", "x/v.bin"], ["v", "v"]),
    ],
)
def test_short_names_tell_periods_apart(paths, names):
    assert short_names(paths) == names


@pytest.mark.parametrize("method", ["procrustes", "overlap"])
def test_steps_are_the_scores_of_each_two_neighbours(rng, method):
    models = list(map(model, periods(rng, 3)))
    rows = list(rank_drift(models, "abc", method, steps=True).rows(None, "abc"))
    for at, ends in enumerate([("a", "b"), ("b", "c")]):
        found = {word: score for word, *own, score in rows if tuple(own) == ends}
        assert found == scores(models[at : at + 2], method=method)
