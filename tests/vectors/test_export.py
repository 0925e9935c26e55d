import os
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from vector_samples import ROWS, WORDS, binary, put, random_vectors, text, unit, vectors_of

from wv_cli import Vectors, load
from wv_cli.analysis.clusters import word_classes
from wv_cli.api.vectors import model_of
from wv_cli.formats.writing import save
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.vectors import transforms
from wv_cli.vectors.model import Model
from wv_cli.vectors.trimming import subset

CONTEXTS = ROWS[::-1] * 2


def model(role="w", c=CONTEXTS, context_words=None):
    weights = Model(WORDS, ROWS, np.array([9, 8, 7, 6, 5]), c, context_words, run={"epoch": 1})
    return vectors_of(weights, {"vectors": role, "lowercase": True})


def test_trimming_a_model_keeps_contexts_counts_and_settings(wv):
    model().save("m.safetensors")
    put("list.txt", "Queen\nnobody\nthe\n東京\n")
    done = wv("export", "m.safetensors", "-o", "m.safetensors", "--words", "list.txt", "--top", 4)
    assert "'nobody'" in done.err
    trimmed = load("m.safetensors")
    assert (trimmed.words, trimmed.counts.tolist()) == (["queen", "the"], [7, 9])
    assert "KING" not in trimmed and "THE" in trimmed and not model_of(trimmed).run
    wv("export", "m.safetensors", "-o", "sum.bin", "--vectors", "w+c")
    np.testing.assert_array_equal(load("sum.bin").matrix, (ROWS + CONTEXTS)[[2, 0]])


def test_contexts_with_a_vocabulary_of_their_own():
    vectors = model_of(model(c=CONTEXTS[:2], context_words=["x", "y"]))
    contexts = subset(transforms.with_role(vectors, "c", "m"), np.array([1]))
    assert (contexts.words, contexts.matrix.tolist()) == (["y"], CONTEXTS[1:2].tolist())
    with pytest.raises(DataError, match="vocabulary of their own"):
        transforms.with_role(vectors, "w+c", "m")


def test_a_matrix_that_is_not_there_is_refused(tmp_path):
    save(transforms.normalized(model_of(model("w+c"))), tmp_path / "m.safetensors")
    only_the_sum = load(tmp_path / "m.safetensors")
    np.testing.assert_allclose(only_the_sum.matrix, unit(ROWS + CONTEXTS), atol=1e-6)
    for vectors, role in [(model_of(only_the_sum), "w"), (Model(WORDS, ROWS), "c")]:
        with pytest.raises(DataError, match="holds one matrix"):
            transforms.with_role(vectors, role, "m")


def test_top_then_centre_then_normalize(wv):
    wv("export", put("v.txt", text()), "-o", "o.npy", "--normalize", "--center", "--top", 3)
    np.testing.assert_allclose(np.load("o.npy"), unit(ROWS[:3] - ROWS[:3].mean(axis=0)), atol=1e-6)
    assert Path("o.npy.words").read_text() == "the\nking\nqueen\n"


@pytest.mark.parametrize("shape", [(400, 12), (9, 30)])
def test_all_but_the_top_removes_the_principal_directions(wv, shape):
    words, rows = random_vectors(*shape)
    rows = rows * np.linspace(3, 1, shape[1], dtype=np.float32) + 5
    wv("export", put("v.bin", binary(words, rows)), "-o", "o.bin", "--all-but-the-top", 2)
    centred = rows - rows.mean(axis=0, dtype=float)
    u, s, vh = np.linalg.svd(centred, full_matrices=False)
    np.testing.assert_allclose(load("o.bin").matrix, u[:, 2:] * s[2:] @ vh[2:], atol=1e-5)
    with pytest.raises(OptionError, match="would leave nothing"):
        transforms.centered(Model(words, rows), min(shape))


def test_align_to_undoes_a_rotation(wv):
    words, rows = random_vectors(50, 4)
    rotation = np.linalg.qr(random_vectors(4, 4, seed=1)[1]).Q
    put("base.bin", binary(words, rows))
    put("turned.bin", binary(words, rows @ rotation))
    wv("export", "turned.bin", "-o", "o.bin", "--align-to", "base.bin", "--top", 2)
    np.testing.assert_allclose(load("o.bin").matrix, rows[:2], atol=1e-5)


def test_spaced_words_cannot_go_to_binary_unless_renamed_or_dropped(wv):
    put("v.txt", text([". . .", "a b", "a_b"], ROWS[:3]))
    refusal = wv("export", "v.txt", "-o", "o.bin", status=1).err
    assert "'. . .'" in refusal and "--rename-spaced" in refusal and os.listdir() == ["v.txt"]
    assert "dropped 1" in wv("export", "v.txt", "-o", "o.bin", "--rename-spaced").err
    assert Path("o.bin").read_bytes() == binary(["._._.", "a_b"], ROWS[[0, 2]])
    wv("export", "v.txt", "-o", "o.bin", "--drop-spaced")
    assert Path("o.bin").read_bytes() == binary(["a_b"], ROWS[2:3])


@pytest.mark.parametrize(
    ("word", "format"), [("a\nb", "text"), ("a ", "text"), ("route 66", "glove"), ("a\nb", "npy")]
)
def test_a_word_that_would_be_misread_is_not_written(tmp_path, word, format):
    with pytest.raises(DataError, match="cannot hold"):
        Vectors([word], ROWS[:1]).save(tmp_path / "v", format)


def test_projector_labels_escape_tabs(tmp_path):
    Vectors(["a\tb", "=1+1"], ROWS[:2]).save(tmp_path / "v.tsv", "projector")
    assert (tmp_path / "v.tsv.words").read_text() == "a\\tb\n=1+1\n"


def test_outputs_are_checked_before_the_input_is_read(wv):
    put("o.npy.words", "the\n")
    assert "cannot write" in wv("export", "absent", "-o", "no/o.bin", status=1).err
    options = ("-o", "o.npy", "--words", "o.npy.words")
    assert "also an input" in wv("export", "absent", *options, status=1).err
    assert "two files" in wv("export", "absent", "-o", "-", "--format", "npy", status=2).err


def test_a_full_disk_keeps_the_old_files(wv):
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    put("v.bin", binary(*random_vectors(100, 10)))
    old = [put("o.npy", "old"), put("o.npy.words", "old")]
    done = wv("export", "v.bin", "-o", "o.npy", status=1, preexec_fn=small_disk)
    assert "cannot write o.npy" in done.err and sorted(os.listdir()) == [*old, "v.bin"]
    assert [Path(name).read_text() for name in old] == ["old", "old"]


def test_sparse_vectors_export_densely_within_a_limit(wv):
    Vectors(WORDS, csr_array(ROWS)).save("small.safetensors")
    assert wv("export", "small.safetensors", "-o", "-").stdout == text()
    wv("export", "small.safetensors", "-o", "unit.safetensors", "--normalize", "--top", 2)
    np.testing.assert_allclose(load("unit.safetensors").matrix.toarray(), unit(ROWS[:2]), atol=1e-6)
    wide = Vectors([str(n) for n in range(1000)], csr_array((1000, 300_000)))
    with pytest.raises(DataError, match="--model svd"):
        wide.save("wide.bin")


def reference_classes(rows, count):
    classes = np.arange(len(rows)) % count
    for _ in range(10):
        centres = unit([rows[classes == c].sum(axis=0) for c in range(count)])
        scores = np.where(centres.any(axis=1), rows @ centres.T, -np.inf)
        classes = scores.argmax(axis=1)
    return classes.tolist()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("count", [1, 7, 150, 500])
def test_classes_match_the_reference(form, count):
    words, rows = random_vectors(200, 3)
    rows[50] = 0
    found = word_classes(Model(words, form(rows)), count)
    assert found.tolist() == reference_classes(rows.astype(float), count)


def test_classes_are_written_as_word2vec_writes_them(wv):
    put("v.txt", text(list("abcd"), [[1, 0], [0, 1], [0.1, 1], [2, 0.1]]))
    assert wv("export", "v.txt", "-o", "-", "--classes", 2).out == "a 1\nb 0\nc 0\nd 1\n"
    wv("export", "v.txt", "-o", "o.bin", "--classes", 2, status=2)
