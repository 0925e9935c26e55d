import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from analysis_files import unit
from scipy.sparse import csr_array

import wv_cli
from wv_cli.models import subspace
from wv_cli.runtime import machine


def documents(count, words, topics=6):
    """Each draws most of its words from one topic, and all hold `the`."""
    rng = np.random.default_rng(count)
    own = np.array_split(np.arange(words), topics)
    drawn = ([*rng.choice(own[n % topics], 12), *rng.choice(words, 2)] for n in range(count))
    return [" ".join(["the", *(f"w{word}" for word in each)]) for each in drawn]


def reference(texts, words, size, power):
    counts = np.array(
        [[own[word] for word in words] for own in map(Counter, map(str.split, texts))]
    )
    idf = np.log10(len(texts) / (counts > 0).sum(axis=0))
    weights = np.where(counts > 0, 1 + np.log10(np.maximum(counts, 1)), 0) * idf
    _, values, vt = np.linalg.svd(unit(weights), full_matrices=False)
    vectors = vt[:size].T * values[:size] ** power
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), range(size)])
    return vectors * signs * idf[:, None]


@pytest.mark.parametrize("count, words", [(60, 90), (90, 60), (300, 400), (500, 200)])
@pytest.mark.parametrize("power", [None, 1])
def test_vectors_are_the_svd_of_tf_idf_with_the_idf_folded_in(count, words, power):
    texts = documents(count, words)
    vectors = wv_cli.train(texts=["", *texts], model="lsa", size=6, power=power)
    expected = reference(texts, vectors.words, 6, power or 0.25)
    assert vectors.matrix == pytest.approx(expected, abs=2e-3)
    assert not vectors["the"].any() and vectors.counts.min() >= 2


@pytest.mark.parametrize("shape", [(400, 700), (700, 400)])
def test_components_of_a_flat_spectrum_are_nearly_exact_on_any_threads(shape, monkeypatch):
    monkeypatch.setattr(subspace, "_ROWS_PER_BLOCK", 150)
    rng = np.random.default_rng(1)
    matrix = csr_array((rng.random(shape) * (rng.random(shape) < 0.03)).astype(np.float32))
    values, vectors = subspace.leading_components(matrix, 100, 1, threads=1)
    exact = np.linalg.svd(matrix.toarray().astype(float), compute_uv=False)[:100]
    assert values == pytest.approx(exact, rel=0.015)
    assert vectors.T @ vectors == pytest.approx(np.eye(100), abs=1e-4)
    assert subspace.leading_components(matrix, 100, 1, 3).vectors.tobytes() == vectors.tobytes()


@pytest.mark.parametrize("copies, words", [(1, 60), (60, 300)])
def test_a_low_rank_ends_the_vectors_in_zeros(copies, words, caplog):
    parts = np.array_split(np.arange(words), 5)
    texts = [" ".join(f"w{word}" for word in part) for part in parts] * copies
    vectors = wv_cli.train(texts=texts, model="lsa", size=8, min_count=1)
    assert vectors.matrix[:, :5].any(axis=0).all() and not vectors.matrix[:, 5:].any()
    assert "only 5 components" in caplog.text
    embedded = unit(vectors.embed(texts[:5]))
    assert embedded @ embedded.T == pytest.approx(np.eye(5), abs=1e-4)


@pytest.mark.parametrize("name", ["m.safetensors", "m.bin"])
def test_search_finds_documents_that_share_no_word_with_the_query(wv, name):
    texts = documents(120, 60)
    Path("d.jsonl").write_text("".join(json.dumps({"t": f"{t.upper()}."}) + "\n" for t in texts))
    wv("train", "d.jsonl", "--field", "t", "--model", "lsa", "--size", 6, "-o", name)
    rows = wv(
        "search", "d.jsonl", "--field", "t", "--vectors", name, "--query", "W3?", "-k", 20
    ).rows
    found = [int(document.rpartition(":")[2]) - 1 for document, _ in rows]
    assert sorted(found) == list(range(0, 120, 6))
    assert any("w3" not in texts[number].split() for number in found)


def test_a_document_is_a_line_a_record_or_a_file_however_many_sentences_it_has(wv):
    texts = documents(30, 40)
    expected = wv_cli.train(texts=texts, model="lsa", size=4).matrix
    Path("files").mkdir()
    for number, text in enumerate(texts):
        Path(f"files/{number:02}").write_text(text.replace(" ", "\n", 5))
    Path("lines").write_text("\n".join(text.replace(" ", ". ", 5) for text in texts))
    records = (dict(zip("ab", text.split(" ", 1), strict=True)) for text in texts)
    Path("r.jsonl").write_text("\n".join(map(json.dumps, records)))
    for given in ("files --by-file", "lines --prose", "r.jsonl --field a --field b"):
        wv("train", *given.split(), "--model", "lsa", "--size", 4, "-o", "m.bin")
        assert wv_cli.load("m.bin").matrix == pytest.approx(expected, abs=1e-5)


def test_words_lose_case_and_punctuation_unless_they_are_items_or_that_is_refused(wv):
    def words(*flags):
        text = "Up!,Heat\nUp!,Big\nBig,Heat\n".replace(",", "," if "--delimiter" in flags else " ")
        wv("train", "-", "--model", "lsa", "--size", 2, "-o", "m.bin", *flags, stdin=text)
        return set(wv_cli.load("m.bin").words)

    assert words() == {"up", "heat", "big"}
    assert words("--delimiter", ",", "--no-header") == {"Up!", "Heat", "Big"}
    assert words("--no-lowercase", "--no-strip-punctuation") == {"Up!", "Heat", "Big"}


def test_a_listed_word_that_the_documents_lack_gets_zeros(tmp_path):
    (tmp_path / "vocab").write_text("w1 9\nabsent 8\nw2 7\nw9 6\n")
    vectors = wv_cli.train(texts=documents(30, 12), model="lsa", size=2, vocab=tmp_path / "vocab")
    assert vectors.matrix.any(axis=1).tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ("train one -o m", 1, "tells one document from another"),
        ("train two -o m --vocab listed", 1, "tells one document from another"),
        ("train two -o m --window 3", 2, "--window means nothing for --model lsa"),
        ("train two -o m --vectors c", 2, "--vectors means nothing for --model lsa"),
        ("train two -o m --pairs", 2, "--pairs means nothing for --model lsa"),
        ("drift two two --train", 2, "try --model svd"),
    ],
)
def test_refusals(wv, arguments, status, cause):
    for name, text in {"one": "a b a b\n", "two": "a a\nb b\n", "listed": "c 5\n"}.items():
        Path(name).write_text(text)
    assert cause in wv(*arguments.split(), "--model", "lsa", status=status).err


def test_an_svd_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(machine, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(machine, "available_memory", lambda: 10_000_000)
    with pytest.raises(ValueError, match="the SVD needs about"):
        wv_cli.train(texts=documents(600, 900), model="lsa")


def test_a_word_that_no_component_reaches_gets_zeros():
    texts = [*documents(300, 400), "lone lone"]
    vectors = wv_cli.train(texts=texts, model="lsa", size=6)
    assert not vectors["lone"].any() and vectors["w1"].any()
