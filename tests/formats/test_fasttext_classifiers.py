"""fastText's classifiers: what it printed for its own files, and another reader of ours."""

import gzip
import pickle
import random
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from labelled import FastTextFile, labelled_texts, rows_of

import wv_cli
from wv_cli import Classifier
from wv_cli.formats import fasttext_classifier
from wv_cli.runtime.errors import DataError

FILES = Path(__file__).parent / "fasttext"
MODELS = sorted(path.name for path in FILES.iterdir() if path.suffix in (".bin", ".ftz"))
TEXTS = [text for text, _ in labelled_texts(60, seed=2)] + ["", "The DOG's king!", "王 é"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed_by_fasttext(name):
    rows = (FILES / f"{name}.txt").read_text().replace("__label__", "").splitlines()
    return [(row.split()[::2], list(map(float, row.split()[1::2]))) for row in rows]


@pytest.mark.parametrize("name", MODELS)
def test_its_models_give_its_labels_and_probabilities(wv, name):
    best, three = (wv("classify", FILES / name, FILES / "lines.txt", "-k", k).rows for k in (1, 3))
    for (labels, chances), first, row in zip(printed_by_fasttext(name), best, three, strict=True):
        assert list(map(float, row[1::2])) == pytest.approx(chances, abs=3e-5)
        assert first == row[:2]
        for label, chance, own in zip(labels, chances, row[::2], strict=False):
            is_tied = (
                chance == chances[-1] or sum(abs(chance - each) < 1e-6 for each in chances) > 1
            )
            assert own == label or is_tied


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the fasttext program")
def test_a_tie_for_the_best_label_goes_as_there(wv):
    name = "ns.bin"
    Path("t.txt").write_bytes((FILES.parents[2] / "corpora" / "sample.txt").read_bytes())
    theirs = subprocess.check_output(["fasttext", "predict", FILES / name, "t.txt"], text=True)
    rows = wv("classify", FILES / name, "t.txt", "-k", 2).rows
    assert any(row[1] == row[3] for row in rows)
    assert [row[0] for row in rows] == theirs.replace("__label__", "").split()


def test_a_written_end_of_line_hides_the_rest_and_still_gives_one_row():
    model = Classifier.load(FILES / "softmax.bin")
    cut, plain, whole = model.predict(["the king </s> a dog", "the king", "the king a dog"])
    assert cut == plain != whole


@pytest.mark.parametrize("name", MODELS)
def test_they_stay_the_same_in_our_model_file_and_in_a_stream(name):
    theirs = Classifier.load(FILES / name)
    theirs.save("m.safetensors")
    Path("packed").write_bytes(gzip.compress((FILES / name).read_bytes()))
    for path in ("m.safetensors", "packed"):
        assert Classifier.load(path).predict(TEXTS, 2) == theirs.predict(TEXTS, 2)


@pytest.mark.parametrize("name", ["hs.ftz", "softmax.ftz", "ova.bin"])
def test_damage_is_an_error_or_harmless(name):
    data, rng = (FILES / name).read_bytes(), random.Random(1)
    for end in [*range(60, 120, 7), *rng.sample(range(120, len(data)), 40), len(data) - 1]:
        Path(f"cut{end}").write_bytes(data[:end])
        with pytest.raises(DataError, match="damaged or cut short"):
            Classifier.load(f"cut{end}")
    for at in [*range(8, 92), *rng.sample(range(92, len(data)), 100)]:
        Path(f"hit{at}").write_bytes(data[:at] + bytes([data[at] ^ 0xC1]) + data[at + 1 :])
        with suppress(DataError):
            chances = [p for row in Classifier.load(f"hit{at}").predict(TEXTS[:5]) for _, p in row]
            assert all(0 <= p < 1.001 for p in chances)


def test_nan_among_the_rows_is_named():
    data = (FILES / "softmax.bin").read_bytes()
    Path("m.bin").write_bytes(data[:-4] + np.float32("nan").tobytes())
    with pytest.raises(DataError, match="holds nan"):
        Classifier.load("m.bin").predict("king")


@pytest.fixture(scope="module", params=["one label", "several"])
def ours(request):
    texts, labels = zip(*labelled_texts(300, wrong=0.3), strict=True)
    if request.param == "several":
        labels = [[label, *["old"] * ("old" in t)] for t, label in zip(texts, labels, strict=True)]
    return Classifier.train(texts, labels, size=9, threads=1)


def test_our_exports_give_the_same_labels_in_another_reader(ours):
    ours.save("m.bin")
    ours.save("m.ftz")
    whole, small = FastTextFile("m.bin"), FastTextFile("m.ftz")
    expected = [label for [(label, _)] in ours.predict(TEXTS)]
    assert list(map(whole.label, TEXTS)) == expected
    assert np.mean([small.label(t) == e for t, e in zip(TEXTS, expected, strict=True)]) > 0.93
    assert len(small.inputs) < len(whole.inputs) / 2
    for text, row in zip(TEXTS, Classifier.load("m.ftz").predict(TEXTS, -1), strict=True):
        theirs = dict(zip(small.labels, small.probabilities(text), strict=True))
        assert dict(row) == pytest.approx(theirs, abs=1e-5)


def test_the_bin_gives_our_probabilities_and_the_ftz_nearly(ours):
    ours.save("m.bin")
    ours.save("m.ftz")
    expected = [[dict(row)[label] for label in ours.labels] for row in ours.predict(TEXTS, -1)]
    whole, small = (list(map(FastTextFile(f).probabilities, TEXTS)) for f in ("m.bin", "m.ftz"))
    np.testing.assert_allclose(whole, expected, atol=1e-5)
    assert np.abs(np.subtract(small, expected)).mean() < 0.02
    assert Classifier.load("m.bin").predict(TEXTS, -1) == ours.predict(TEXTS, -1)


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the fasttext program")
def test_fasttext_gives_our_probabilities(ours):
    ours.save("m.bin")
    command, lines = ["fasttext", "predict-prob", "m.bin", "-", "-1"], "\n".join([*TEXTS, ""])
    printed = subprocess.check_output(command, input=lines, text=True).replace("__label__", "")
    for row, own in zip(map(str.split, printed.splitlines()), ours.predict(TEXTS, -1), strict=True):
        theirs = dict(zip(row[::2], map(float, row[1::2]), strict=True))
        assert dict(own) == pytest.approx(theirs, abs=3e-5)


def test_a_words_vector_is_the_mean_of_the_rows_that_pruning_has_left(ours):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fasttext_classifier, "_MOST_ROW_BYTES", 6000)
        ours.save("m.ftz")
    theirs = FastTextFile("m.ftz")
    vectors, known = wv_cli.load("m.ftz"), theirs.rule[0]
    vectors.save("again.safetensors")
    vectors.save("again.bin", "fasttext")
    copies = vectors, wv_cli.load("again.safetensors"), pickle.loads(pickle.dumps(vectors))
    for word in [*vectors.words[1:6], "kingdoms"]:
        rows = rows_of(word.encode(), known, *theirs.rule[1:3], 1, *theirs.rule[4:])
        expected = theirs.inputs[[row for row in rows if row != known.get(b"</s>")]].mean(axis=0)
        for each in (*copies, wv_cli.load("again.bin")) if word in vectors else copies:
            np.testing.assert_allclose(each[word], expected, rtol=1e-4, atol=1e-5)


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the fasttext program")
@pytest.mark.parametrize("name", ["m.bin", "m.ftz"])
def test_fasttext_loads_our_exports(ours, name):
    ours.save(name)
    lines = "\n".join([*TEXTS, ""])
    theirs = subprocess.check_output(["fasttext", "predict", name, "-"], input=lines, text=True)
    assert theirs.split() == [f"__label__{a}" for [(a, _)] in Classifier.load(name).predict(TEXTS)]


def test_what_fasttext_could_not_follow_is_not_exported():
    texts, labels = ["a b", "c d", "e f"], ["x y", "z", "x_y"]
    with pytest.raises(DataError, match="cannot apply `lowercase`"):
        Classifier.train(texts[:2], labels[:2], lowercase=True).save("m.bin")
    with pytest.raises(DataError, match="two would be alike"):
        Classifier.train(texts, labels).save("m.bin")
    with pytest.raises(DataError, match=r"only from its own \.ftz"):
        Classifier.load(FILES / "hs.ftz").save("m.bin")
    with pytest.raises(DataError, match="quantised already"):
        Classifier.load(FILES / "hs.ftz").save("m.ftz")
    with pytest.raises(DataError, match="not word vectors"):
        wv_cli.load(FILES / "hs.ftz").save("m.ftz")
    assert not list(Path().iterdir())
    Classifier.train(texts[:2], labels[:2]).save("m.bin")
    assert sorted(FastTextFile("m.bin").labels) == ["x_y", "z"]


def test_a_model_of_ngrams_alone_has_no_vectors():
    with pytest.raises(DataError, match="only n-grams"):
        wv_cli.load(FILES / "no-words.bin")
