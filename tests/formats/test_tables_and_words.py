"""Vectors as tables, and odd words: whatever wv writes, it reads."""

import csv
import gzip
import os
import pickle
import shutil
import subprocess
import tracemalloc
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import WV
from safetensors.numpy import save_file
from vector_samples import put, vectors_of

from wv_cli import Vectors, load
from wv_cli.formats import FORMATS
from wv_cli.formats.reading import read_vectors
from wv_cli.io import mapping
from wv_cli.runtime.errors import DataError
from wv_cli.vectors.model import Model

ROWS = np.array([[0.5, 0.25, 1], [2, -1, 0.125]], np.float32)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        " 0 1 2\ncat .5 .25 1\ndog 2 -1 .125\n",
        "word 0 1 2\ncat .5 .25 1\ndog 2 -1 .125\n",
        "cat\t0.5\t0.25\t1\ndog\t2\t-1\t0.125\n",
        "2 3\ncat\t0.5 0.25 1\ndog\t2 -1 0.125\n",
        "cat\t0.5 0.25 1\ndog\t2 -1 0.125",
        ",0,1,2\ncat,0.5,0.25,1\ndog,2,-1,0.125\n",
        "\t0\t1\t2\ncat\t0.5\t0.25\t1\ndog\t2\t-1\t0.125\n",
        '"V1","V2","V3"\n"cat",0.5,0.25,1\n"dog",2,-1,0.125\n',
        "word;x;y;z\r\ncat;0,5;0,25;1\r\ndog;2;-1;0,125\r\n",
    ],
)
def test_tables_of_vectors(content):
    vectors = load(put("v", content))
    assert (vectors.words, vectors.matrix.tolist()) == (["cat", "dog"], ROWS.tolist())


@pytest.mark.parametrize(
    "content",
    [
        "0.5123\t0.25\t1.0\n2.0123\t-1.0\t0.125\n",
        "0.5123 0.25 1.0\n2.0123 -1.0 0.125\n",
        "a,1.5,2.5\nb,1.5,2.5\nc,1.5\n",
        "a,1.5,2.5\nb,1.5,2.5\nc,1.5,2.5,3.5\n",
        "a,1.5,2.5\nb,1.5,2.5\nc,1.5,,3.5\n",
        ",word,0,1\n0,cat,0.5,1.5\n1,dog,1.5,0.5\n",
        "cat\t50\ndog\t7\n",
        "word,count,x,y\ncat,500,0.1,0.2\n",
    ],
)
def test_a_table_that_is_not_words_and_their_numbers_is_refused(content):
    with pytest.raises(DataError):
        load(put("v", content))


PIECES = [*"a1 ,;\t\"'=#-é\u00a0\r", "phone 12", "0.5", " 0.500000", "word", "\ufeff", "sep="]


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"projector", "ftz"}))
@settings(max_examples=300)
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join),
        min_size=1,
        max_size=3,
        unique=True,
    ),
    st.integers(1, 3),
)
def test_whatever_is_written_is_read(tmp_path_factory, format, words, size):
    path, rows = (
        tmp_path_factory.getbasetemp() / f"odd-{format}",
        np.arange(9).reshape(3, 3)[: len(words), :size] / 4,
    )
    try:
        Vectors(words, rows).save(path, format)
    except DataError as error:
        assert "cannot hold" in str(error) and format in ("text", "glove", "binary")
        return
    assert (load(path).words, load(path).matrix.tolist()) == (words, rows.tolist())


def test_spaced_words_are_written_with_a_warning(caplog):
    Vectors(["phone 12", "red hat"], ROWS).save("v.txt")
    assert "--rename-spaced" in caplog.text
    assert load("v.txt").words == ["phone 12", "red hat"]


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_the_csv_module_reads_our_tables_and_formulas_stay_text(format, delimiter):
    Vectors(['a, "b"', "=1+1"], ROWS).save("v", format)
    with open("v", newline="") as file:
        header, *rows = csv.reader(file, delimiter=delimiter)
    assert (header, [row[0] for row in rows]) == (["word", "d1", "d2", "d3"], ['a, "b"', "'=1+1"])
    assert np.array([row[1:] for row in rows], float).tolist() == ROWS.tolist()


def test_a_projector_label_is_never_blank():
    Vectors(["\u00a0", "a"], ROWS).save("v", "projector")
    assert Path("v.words").read_text() == "\\xa0\na\n"
    assert load("v").matrix.tolist() == ROWS.tolist()


VECS = "0.5\t0.25\t1\n2.0\t-1\t0.125\n"


@pytest.mark.parametrize(
    "meta",
    [
        "cat\ndog\n",
        "Wort\tZahl\ncat\t5\ndog\t4\n",
        "n\tname\r\n0\tcat\r\n1\tdog\r\n",
        "kind\tWord\npet\tcat\npet\tdog",
    ],
)
def test_the_projectors_files_open_once_they_are_named_as_advised(meta):
    with pytest.raises(DataError, match=r"meta\.tsv, to vecs\.tsv\.words"):
        load(put("vecs.tsv", VECS))
    put("vecs.tsv.words", meta)
    vectors = load("vecs.tsv")
    assert (vectors.words, vectors.matrix.tolist()) == (["cat", "dog"], ROWS.tolist())


@pytest.mark.parametrize("meta", ["word\ncat\ndog\n", "cat\n", "cat\t5\ndog\t4\n"])
@pytest.mark.parametrize("options", [{}, {"partial": True}])
def test_the_projectors_labels_are_never_shifted(meta, options):
    put("vecs.tsv.words", meta)
    with pytest.raises(DataError, match="it needs one for each row"):
        read_vectors(put("vecs.tsv", VECS), **options)


def test_a_stray_header_of_labels_is_seen_when_only_the_first_rows_are_wanted():
    put("vecs.tsv.words", "".join(f"w{n}\n" for n in range(10_001)))
    with pytest.raises(DataError, match="has 10000 rows"):
        read_vectors(put("vecs.tsv", VECS * 5000), limit=1)


def test_a_model2vec_model_is_named_as_such():
    os.mkdir("potion")
    save_file({"embeddings": ROWS, "weights": ROWS[0]}, "potion/model.safetensors")
    for path in ("potion", "potion/model.safetensors"):
        with pytest.raises(DataError, match="a Model2Vec model"):
            load(path)
    save_file({"embeddings.weight": ROWS}, "potion/model.safetensors")
    with pytest.raises(DataError, match="potion is a folder; name a file"):
        load("potion")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize(
    "stored", [{"cat": [1.0]}, [("cat", 1.0)], ROWS, (["cat"], ROWS), Namespace(words=["cat"])]
)
def test_a_pickle_of_any_protocol_is_named_as_such(protocol, stored):
    with pytest.raises(DataError, match="a Python pickle"):
        load(put("v", pickle.dumps(stored, protocol)))


def test_a_numpy_matrix_needs_its_words():
    np.save("v.npy", np.asfortranarray(ROWS, np.float64))
    with pytest.raises(DataError, match=r"NAME\.words"):
        load("v.npy")
    put("v.npy.words", "cat\n")
    with pytest.raises(DataError, match="a row for each word"):
        load("v.npy")
    put("v.npy.words", "cat\ndog\n")
    assert load("v.npy").matrix.tolist() == ROWS.tolist()


def test_latin_1_words_are_found_and_recoded(wv):
    put("v", "café 1.0 0.0\nthé 1.0 1.0\nriz 0.0 1.0\n".encode("latin-1"))
    put("t", "café thé 9\ncafé riz 1\n".encode("latin-1"))
    latin = ("--encoding", "latin-1")
    assert wv("similar", "v", "café", *latin).rows[0][:2] == ["café", "thé"]
    assert wv("eval", "v", "t", *latin).rows[0][3] == "1.000000"
    wv("export", "v", "-o", "new", *latin)
    assert load("new").words == ["café", "thé", "riz"]
    assert wv("eval", "new", "t", *latin).rows[0][3] == "1.000000"


@pytest.mark.parametrize("role", ["w", "c", "w+c"])
@pytest.mark.parametrize("in_place", [False, True])
def test_changed_numbers_are_saved_and_queried(role, in_place):
    rows = np.array([[1, 0], [1, 0.1], [0, 1]], np.float32)
    vectors = vectors_of(Model(list("abc"), rows, None, rows.copy()), {"vectors": role})
    assert vectors.similar("a", 1)[0][0] == "b"
    if in_place and role == "w+c":  # which could never reach W and C
        with pytest.raises(ValueError, match="read-only"):
            vectors.matrix[:] = 0
    if in_place and role != "w+c":
        vectors.matrix[:] = rows[[0, 2, 1]]
    else:
        vectors.matrix = rows[[0, 2, 1]]
    vectors.words = list("xyz")
    vectors.save("m.safetensors")
    for each in (vectors, load("m.safetensors")):
        assert each.similar("x", 1)[0][0] == "z" and each["y"].tolist() == [0, 1]


@pytest.mark.parametrize("rows", [500, 50_000])
def test_a_model_that_is_overwritten_under_a_query_stops_it(rows):
    random = np.random.default_rng(0)
    for name, count in (("m", 50_000), ("other", rows)):
        Vectors(list(map(str, range(count))), random.normal(size=(count, 8))).save(name, "model")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([*WV, "similar", "m", "-k", "1"], **pipes, text=True, bufsize=1)
    process.stdin.write("1\n")
    assert process.stdout.readline().startswith("1\t")
    shutil.copyfile("other", "m")
    out, error = process.communicate("40000\n2\n")
    assert (process.returncode, out, error.count("m was overwritten")) == (1, "", 1)


def test_where_mapped_files_cannot_be_replaced_none_is_mapped(monkeypatch):
    Vectors(["a", "b"], ROWS).save("m.safetensors")
    monkeypatch.setattr(mapping, "CAN_MAP", False)
    vectors = load("m.safetensors")
    os.truncate("m.safetensors", 0)
    assert vectors.similar("a")[0][0] == "b"


def test_what_follows_a_compressed_model_is_not_read():
    Vectors(["a", "b"], ROWS).save("m.safetensors.gz")
    with open("m.safetensors.gz", "ab") as file:
        file.write(gzip.compress(bytes(10**7)) * 300)
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match="holds more"):
            load("m.safetensors.gz")
        assert tracemalloc.get_traced_memory()[1] < 5 * 10**8
    finally:
        tracemalloc.stop()
