import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy.sparse import csr_array
from vector_samples import ROWS, WORDS, put, vectors_of

from wv_cli import Vectors, load
from wv_cli.api.vectors import model_of
from wv_cli.formats.writing import save
from wv_cli.runtime.errors import DataError
from wv_cli.vectors.model import Model

VERSION_1 = Path(__file__).parents[1] / "released/version1/tiny.safetensors"
COUNTS = np.array([2**40, 9, 8, 7, 6])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.safetensors"


def test_a_version_1_file_opens_whole():
    vectors = load(VERSION_1)
    weights = model_of(vectors)
    assert vectors.words == ["dog", "café", "cut\udcc3"]
    assert vectors.counts.tolist() == [2**40, 7, 5]
    assert weights.w.tolist() == [[0, 1], [2, 3], [4, 5]]
    assert weights.c.tolist() == [[0, -0.25], [-0.5, -0.75], [-1, -1.25]]
    assert vectors.matrix.tolist() == [[0, 0.75], [1.5, 2.25], [3, 3.75]]
    assert weights.extra["bias"].tolist() == [0.5, 1.5, 2.5]
    assert weights.run == {"epoch": 2}
    assert vectors.settings == {
        "model": "sgns",
        "size": 2,
        "sample": 1e-7,
        "lowercase": True,
        "vectors": "w+c",
    }


def test_a_newer_version_is_refused(path):
    newer = VERSION_1.read_bytes().replace(b'version\\": 1', b'version\\": 6')
    with pytest.raises(DataError, match=r"version 6 .*upgrade wv"):
        load(put(path, newer))


@pytest.mark.parametrize(
    ("tensor", "named"), [("weight", "another program's safetensors"), ("embeddings", "Model2Vec")]
)
def test_another_programs_file_is_named_as_such(path, tensor, named):
    save_file({tensor: ROWS}, path)
    with pytest.raises(DataError, match=named):
        load(path)


def test_everything_round_trips_and_safetensors_agrees(path):
    padded = np.pad(ROWS, ((0, 0), (0, 13)))
    extra = {dtype: np.arange(3).astype(dtype) for dtype in ["u1", "?", "f2", ">i4", "u8", "f8"]}
    extra |= {"scalar": np.array(3.5), "empty": np.zeros((0, 2), "i2"), "turned": ROWS.T}
    contexts = ["line\nbreak", ""]
    weights = Model(
        WORDS, padded[:, :3], COUNTS, ROWS[:2], contexts, extra=extra, run={"at": [1, 2.5]}
    )
    save(model_of(vectors_of(weights, {"vectors": "c", "vocab": "caf\udcc3"})), path)

    vectors = load(path)
    back = model_of(vectors)
    assert (back.w_words, back.c_words, vectors.words) == (WORDS, contexts, contexts)
    assert back.run == {"at": [1, 2.5]} and vectors.settings["vocab"] == "caf\udcc3"
    np.testing.assert_array_equal(vectors.matrix, ROWS[:2])
    with safe_open(path, "numpy") as file:
        assert json.loads(file.metadata()["wv"])["version"] == 5
        for name, ours, expected in [
            ("w", back.w, ROWS),
            ("counts", back.w_counts, COUNTS),
            *((f"extra.{key}", back.extra[key], extra[key]) for key in extra),
        ]:
            assert ours.flags.aligned and ours.dtype.name == expected.dtype.name
            np.testing.assert_array_equal(ours, expected)
            np.testing.assert_array_equal(file.get_tensor(name), expected)


def test_tied_weights_stay_one_matrix(path):
    vectors_of(Model(WORDS, ROWS, None, ROWS), {}).save(path)
    back = model_of(load(path))
    assert back.c is back.w and back.counts is None


def test_equal_content_gives_equal_bytes(path):
    first = Model(WORDS, ROWS, COUNTS, extra={"a": COUNTS, "b": COUNTS})
    vectors_of(first, {"size": 3, "model": "sgns"}).save(path)
    before = path.read_bytes()
    second = Model(WORDS, np.asfortranarray(ROWS), COUNTS, extra={"b": COUNTS, "a": COUNTS})
    vectors_of(second, {"model": "sgns", "size": np.int64(3)}).save(path)
    assert path.read_bytes() == before
    load(path).save(path)
    assert path.read_bytes() == before


def test_sparse_vectors_stay_sparse(path):
    unsorted = csr_array(([2, 1, 3], [900_000, 4, 4], [0, 2, 2, 3]), shape=(3, 1_000_000))
    Vectors(["a", "b", "c"], unsorted).save(path)
    assert (load(path).matrix != unsorted).nnz == 0
    assert path.stat().st_size < 2000


def test_a_strided_matrix_is_written_without_a_copy(path):
    padded = np.ones((10_000, 512), np.float32)
    vectors = Vectors([str(n) for n in range(10_000)], padded[:, :500])
    tracemalloc.start()
    try:
        vectors.save(path)
        assert tracemalloc.get_traced_memory()[1] < padded.nbytes / 4
    finally:
        tracemalloc.stop()


def test_nan_in_a_model_is_refused_by_row(path):
    Vectors(WORDS, ROWS).save(path)
    damaged = path.read_bytes().replace(np.float32(2.5).tobytes(), np.float32("nan").tobytes())
    with pytest.raises(DataError, match=r"row 3 .*queen"):
        load(put(path, damaged))


def test_info_shows_the_settings_in_full(wv):
    facts = dict(wv("info", VERSION_1).rows)
    assert list(facts.items())[:3] == [("format", "model"), ("words", "3"), ("size", "2")]
    assert (facts["sample"], facts["lowercase"], facts["model"]) == ("1e-07", "true", "sgns")
    lines = map(json.loads, wv("info", VERSION_1, "--json").out.splitlines())
    assert {"key": "sample", "value": 1e-7} in list(lines)
