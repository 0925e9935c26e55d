"""Every format against itself, against independent readers, and after mutation."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from vector_samples import ROWS, WORDS, binary, put, random_vectors, raw, text, vectors_of

from wv_cli import Vectors, load
from wv_cli.api.vectors import model_of
from wv_cli.formats.parsing.decimals import decimal_rows, parse_decimals
from wv_cli.formats.writing import save
from wv_cli.runtime.errors import DataError
from wv_cli.vectors.description import describe
from wv_cli.vectors.model import Model

FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False) | st.floats(-2, 2, width=32)
MATRICES = arrays(np.float32, st.tuples(st.integers(1, 6), st.integers(1, 5)), elements=FLOATS)
LETTERS = st.characters(codec="utf-8", exclude_characters=" \t\n\0\ufeff")


@st.composite
def some_vectors(draw):
    matrix = draw(MATRICES)
    count = len(matrix)
    word = st.builds(str.__add__, st.text(LETTERS, min_size=1), st.sampled_from(["", "\udcc3"]))
    return Vectors(draw(st.lists(word, min_size=count, max_size=count, unique=True)), matrix)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips")


def six_decimals(matrix):
    """A row that they would round away has exponents."""
    styles = ["e" if np.abs(row).max() < np.float32(1e-4) else "f" for row in matrix]
    rows = zip(matrix.tolist(), styles, strict=True)
    return np.array([[float(f"{x:.6{style}}") for x in row] for row, style in rows], np.float32)


@pytest.mark.parametrize("format", ["text", "glove", "binary", "model"])
@given(vectors=some_vectors(), suffix=st.sampled_from(["", ".gz", ".zst"]))
def test_round_trip(folder, format, vectors, suffix):
    vectors.save(path := folder / f"v{suffix}", format)
    back = load(path)
    assert back.words == vectors.words
    exact = format in ("binary", "model")
    np.testing.assert_array_equal(
        back.matrix, vectors.matrix if exact else six_decimals(vectors.matrix)
    )


@given(vectors=some_vectors())
def test_numpy_reads_npy_and_projector(folder, vectors):
    labels = raw("".join(word + "\n" for word in vectors.words))
    vectors.save(folder / "v.npy")
    np.testing.assert_array_equal(np.load(folder / "v.npy"), vectors.matrix)
    assert (folder / "v.npy.words").read_bytes() == labels
    vectors.save(folder / "v.tsv", "projector")
    table = np.loadtxt(folder / "v.tsv", np.float32, delimiter="\t", ndmin=2)
    np.testing.assert_array_equal(table, six_decimals(vectors.matrix))
    shown = (folder / "v.tsv.words").read_bytes().split(b"\n")[:-1]
    for word, label in zip(vectors.words, shown, strict=True):
        assert label.strip() and (label == raw(word) or not word.isprintable() or word.isspace())


def test_decimals_are_printfs():
    random_rows = np.random.default_rng(0).normal(size=(200, 6)) * 10.0 ** np.arange(-7, 5, 2) / 9
    edges = [[0, -0.0, 2**-7, 3 * 2**-7, 0.9999995, -998.99994], [999, -999.99994, 3e38, 1, 1, 1]]
    rows = np.vstack([random_rows, edges]).astype(np.float32)
    assert decimal_rows(rows) == [b" ".join(b"%f" % x for x in row) for row in rows.tolist()]


@pytest.mark.parametrize("layout", ["%.6f", "%.5g", "%.9g", "%.1f", "%.7f", "%.14f"])
def test_the_fast_parser_agrees_with_float(layout):
    rows = np.random.default_rng(1).normal(size=(300, 7)).tolist()
    fields = [[layout % x for x in row] for row in rows]
    fields[5] = ["1e-05", "-12.5", "7", "-0.0", ".5", "3.", "0.123456789012345678"]
    parsed = parse_decimals([" ".join(row).encode() for row in fields], 7)
    expected = np.array([[float(field) for field in row] for row in fields], np.float32)
    assert parsed.tobytes() == expected.tobytes()


@pytest.mark.parametrize("field", [b"0.1x", b"0,5", b"0.1234567:", b"0.\xb1", b"-", b"", b"1_0"])
def test_the_fast_parser_declines_what_is_no_number(field):
    assert parse_decimals([b"0.5 0.5 0.5 0.5 0.5 " + field], 6) is None


def test_the_fast_parser_keeps_numbers_in_their_rows():
    assert parse_decimals([b"0.1 0.2 0.3", b"0.4"], 2) is None


def test_files_are_laid_out_as_word2vec_lays_them_out(tmp_path):
    path = tmp_path / "v"
    for options, expected in [
        ({"format": "binary"}, binary()),
        ({"format": "glove"}, text(header=False)),
    ]:
        save(model_of(Vectors(WORDS, ROWS)), path, **options)
        assert path.read_bytes() == expected


@pytest.mark.parametrize("format", ["text", "glove", "binary"])
def test_gensim_reads_ours_and_we_read_gensims(tmp_path, format):
    from gensim.models import KeyedVectors

    words, rows = random_vectors(500, 33)
    words[:5] = WORDS
    path, is_binary, has_header = str(tmp_path / "v"), format == "binary", format != "glove"
    Vectors(words, rows).save(path, format)
    theirs = KeyedVectors.load_word2vec_format(path, binary=is_binary, no_header=not has_header)
    assert theirs.index_to_key == words
    np.testing.assert_allclose(theirs.vectors, rows, atol=0 if is_binary else 1e-6)
    theirs.vectors[:] = rows
    theirs.save_word2vec_format(path, binary=is_binary, write_header=has_header)
    assert load(path).words == words
    np.testing.assert_array_equal(load(path).matrix, rows)


def valid_file(kind, path):
    if kind in ("model", "sparse"):
        w = csr_array(ROWS) if kind == "sparse" else ROWS
        weights = Model(WORDS, w, np.arange(5), w * 2, extra={"bias": ROWS[:, 0]})
        vectors_of(weights, {"vectors": "w+c", "lowercase": True}).save(path, "model")
    else:
        Vectors(WORDS, ROWS).save(path, kind)
    return path.read_bytes()


def mutated(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(data))
        piece = rng.choice(
            [b" ", b"\n", b"\0", b"-", b"9", b"0", b"e", b"9" * 12, rng.randbytes(1)]
        )
        data[at : at + rng.choice([0, 1, 1, 1, 5])] = rng.choice([piece, piece, piece, b""])
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["text", "glove", "binary", "model", "sparse"])
def test_a_mutated_file_gives_sound_vectors_or_a_clean_error(tmp_path, kind):
    content, rng = valid_file(kind, tmp_path / "v"), random.Random(kind)
    outcomes = set()
    for _ in range(400):
        try:
            vectors = load(put(tmp_path / "v", mutated(content, rng)))
            neighbours = vectors.similar(vectors.words[0])
        except DataError:
            outcomes.add("refused")
            continue
        outcomes.add("loaded")
        assert describe(model_of(vectors), kind)["words"] == vectors.matrix.shape[0] <= 6
        assert all(abs(cosine) <= 1.000001 for _, cosine in neighbours)
    assert outcomes == {"refused", "loaded"}


@pytest.mark.parametrize("kind", ["text", "binary", "model", "sparse"])
def test_a_file_cut_anywhere_is_refused(tmp_path, kind):
    content = valid_file(kind, tmp_path / "v")
    # Nothing shows that text has lost the end of its very last number.
    undetectable = {"text": len(b"1.000000\n") - 1, "binary": 1}.get(kind, 0)
    for length in range(len(content) - undetectable):
        with pytest.raises(DataError):
            load(put(tmp_path / "v", content[:length]))
