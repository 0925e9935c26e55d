"""fastText's files and n-grams, against gensim's reader and the real files that it ships."""

import gzip
import shutil
import struct
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes, load_facebook_model
from gensim.models.fasttext_inner import ft_hash_bytes
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import topic_sentences

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.runtime.errors import DataError
from wv_cli.text.ngrams import NgramRule

NEW = datapath("lee_fasttext_new.bin")
UNSEEN = ["governmental", "příliš", "хозяйством", "水果", "x"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(
    st.lists(st.text("ab<é水😀", max_size=9), min_size=1, max_size=5),
    st.integers(1, 4),
    st.integers(0, 4),
    st.booleans(),
)
def test_buckets_are_gensims(words, min_n, more, in_arrays):
    words = [*words, "x" * 600] if in_arrays else words[:2]
    starts, buckets = NgramRule(min_n, min_n + more, 2_000_000).buckets_of(words)
    for word, found in zip(words, np.split(buckets, starts[1:-1]), strict=True):
        assert found.tolist() == ft_ngram_hashes(word, min_n, min_n + more, 2_000_000)


@pytest.mark.parametrize(
    "name",
    [
        "lee_fasttext",
        "lee_fasttext_new",
        "non_ascii_fasttext",
        "cp852_fasttext",
        "crime-and-punishment",
        "toy-model",
    ],
)
def test_real_files_give_gensims_vectors(name):
    encoding = "cp852" if "cp852" in name else "utf-8"
    ours, theirs = (
        wv_cli.load(datapath(f"{name}.bin")),
        load_facebook_model(datapath(f"{name}.bin"), encoding).wv,
    )
    assert [
        word.encode("utf-8", "surrogateescape").decode(encoding) for word in ours
    ] == theirs.index_to_key
    # gensim gives </s> n-grams, and hashes the words of another encoding as UTF-8.
    same = [
        w
        for w in theirs.index_to_key + UNSEEN
        if w != "</s>" and (w.isascii() or encoding == "utf-8")
    ]
    assert_allclose([ours[word] for word in same], theirs[same], atol=1e-5)
    assert "governmental" not in ours


def test_known_words_are_those_of_fasttexts_own_vec_file():
    ours, theirs = (wv_cli.load(datapath(f"crime-and-punishment.{end}")) for end in ("bin", "vec"))
    assert ours.words == theirs.words and "</s>" in ours
    assert_allclose(ours.matrix, theirs.matrix, rtol=1e-3, atol=1e-5)


def test_a_supervised_model_gives_its_words_without_its_labels():
    ours, theirs = (
        wv_cli.load(datapath(f"pang_lee_polarity_fasttext.{end}")) for end in ("bin", "vec")
    )
    assert ours.words == theirs.words
    assert_allclose(ours.matrix, theirs.matrix, rtol=1e-3, atol=1e-5)


@pytest.fixture
def written(request):
    sentences = [[f"wö{word}ing" for word in line] for line in topic_sentences(300)]
    settings = {"subwords": True, "buckets": 5000, "size": 7, "sample": 0} | getattr(
        request, "param", {}
    )
    vectors = wv_cli.train(sentences, **settings)
    vectors.save("ours.bin", "fasttext")
    words = [*vectors.words, "wöa99ing", "wöb", "水ing"]
    return words, np.array([vectors[word] for word in words])


@pytest.mark.parametrize(
    "written",
    [{}, {"preset": "quality"}, {"model": "cbow", "hs": True, "negative": 0, "min_n": 1}],
    indirect=True,
    ids=str,
)
def test_gensim_and_wv_read_what_is_written(written):
    words, expected = written
    assert_allclose(load_facebook_model("ours.bin").wv[words], expected, atol=1e-5)
    Path("packed").write_bytes(gzip.compress(Path("ours.bin").read_bytes()))
    for again in map(wv_cli.load, ("ours.bin", "packed")):
        assert_allclose([again[word] for word in words], expected, atol=1e-5)


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the fasttext program")
def test_fasttext_reads_what_is_written(written):
    words, expected = written
    printed = subprocess.check_output(
        ["fasttext", "print-word-vectors", "ours.bin"], input="\n".join(words), text=True
    )
    assert_allclose(
        np.array([row.split()[1:] for row in printed.splitlines()], float),
        expected,
        rtol=1e-3,
        atol=1e-5,
    )


def test_whole_word_vectors_can_be_written_too():
    wv_cli.Vectors(["a", "b"], [[1, 2], [3, 4]]).save("v.bin", "fasttext")
    assert (
        load_facebook_model("v.bin").wv["b"].tolist()
        == wv_cli.load("v.bin")["b"].tolist()
        == [3, 4]
    )


def test_the_ngrams_stay_in_the_file():
    assert not model_of(wv_cli.load(NEW)).ngrams.rows.flags.writeable


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_or_absurd_file_is_refused_before_allocating(pack):
    data = Path(NEW).read_bytes()
    spoiled = [data[:length] for length in (6, 50, 80, 200, 20_000, 40_000, len(data) - 1)]
    for place in (8, 40, 48, 64, 68):  # size, buckets, max_n, entries, words
        spoiled += [
            data[:place] + struct.pack("<i", n) + data[place + 4 :] for n in (2**31 - 1, 900_000)
        ]
    tracemalloc.start()
    try:
        for each in spoiled:
            Path("bad").write_bytes(pack(each))
            with pytest.raises(DataError, match="damaged"):
                wv_cli.load("bad")
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_pruning_without_quantising_is_damage():
    data = Path(NEW).read_bytes()
    Path("m.ftz").write_bytes(data[:84] + bytes(8) + data[92:])
    with pytest.raises(DataError, match="quantised"):
        wv_cli.load("m.ftz")


def test_the_sentence_mark_of_an_old_file_has_its_ngrams():
    ours, theirs = (wv_cli.load(datapath(f"lee_fasttext.{end}")) for end in ("bin", "vec"))
    assert_allclose(ours["</s>"], theirs["</s>"], atol=1e-4)


def test_unseen_words_are_hashed_in_the_encoding_of_the_model(wv):
    path = datapath("cp852_fasttext.bin")
    keyed = load_facebook_model(path, "cp852").wv
    bracketed = "<kočkám>".encode("cp852")
    starts = [at for at, byte in enumerate(bracketed) if byte & 0xC0 != 0x80] + [len(bracketed)]
    ngrams = [
        bracketed[first:last]
        for size in range(keyed.min_n, keyed.max_n + 1)
        for first, last in zip(starts, starts[size:], strict=False)
    ]
    wanted = keyed.vectors_ngrams[[ft_hash_bytes(each) % keyed.bucket for each in ngrams]].mean(0)
    assert_allclose(wv_cli.load(path, encoding="cp852")["kočkám"], wanted, atol=1e-6)
    embedded = wv("embed", path, "--encoding", "cp852", stdin="kočkám".encode("cp852")).rows
    assert_allclose(np.array(embedded[0], float), wanted, atol=1e-5)
    for format in ("model", "fasttext"):
        wv("export", path, "--encoding", "cp852", "--format", format, "-o", "copy")
        assert_allclose(wv_cli.load("copy", encoding="cp852")["kočkám"], wanted, atol=1e-6)
    assert "--encoding" in wv("similar", path, "kočkám", status=1).err
