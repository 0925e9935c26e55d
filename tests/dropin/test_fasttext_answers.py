"""The stand-in's answers, against those of fastText's own module for the same files."""

import copy
import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fasttext as theirs
import fasttext.util
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wv_cli import Classifier
from wv_cli.dropin import fasttext as ours
from wv_cli.runtime.errors import FileChanged
from wv_cli.search import line_labels
from wv_cli.vectors import line_reader

FILES = Path(__file__).parents[1] / "formats" / "fasttext"
SAMPLE = (FILES.parents[2] / "corpora" / "sample.txt").read_text().splitlines()
MODELS = sorted(path.name for path in FILES.iterdir() if path.suffix in (".bin", ".ftz"))
TEXTS = [
    *(FILES / "lines.txt").read_bytes().decode(errors="replace").split("\n"),
    *SAMPLE[100:200],
    "the king </s> a dog",
    "\xa0king\xa0",
    " ".join(f"{'k' * length}{end}" for length in range(5, 28) for end in "ab" * 2),
    " ".join(SAMPLE[:4000]),
    "é" * 150_000,
]
WORDS = ["king", "the", "</s>", "kingdoms", "王様é", "", "two words", "a\nb"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def both(path):
    return ours.load_model(str(path)), theirs.load_model(str(path))


def labelled_sample(path, lines=SAMPLE[:1500], prefix="__label__"):
    Path(path).write_text("".join(f"{prefix}{line[-1]} {line}\n" for line in lines))
    return str(path)


def assert_same_predictions(our_model, their_model, *asked, texts=TEXTS):
    all_labels, all_probabilities = our_model.predict(texts, *asked)
    for text, labels, probabilities in zip(texts, all_labels, all_probabilities, strict=True):
        found, wanted = our_model.predict(text, *asked), their_model.predict(text, *asked)
        assert found[0] == wanted[0] == tuple(labels)
        assert_allclose(found[1], wanted[1], atol=2e-5)
        assert_array_equal(found[1], probabilities)
        assert (found[1].dtype, probabilities.dtype) == (np.float64, np.float32)


@pytest.mark.parametrize("asked", [(), (3,), (-1,), (2, 0.2), (1, 0.9), (-1, -1.0)])
@pytest.mark.parametrize("name", MODELS)
def test_labels_come_in_its_order_even_when_tied(name, asked):
    if name == "softmax.ftz" and asked[:1] == (-1,):  # Its outputs round in another order.
        asked = 5, *asked[1:]
    assert_same_predictions(*both(FILES / name), *asked)


@pytest.mark.parametrize("labels", [2, 5, 11])
def test_summing_each_rows_scores_gives_the_same(labels, monkeypatch):
    lines = (f"__label__{len(line) % labels} {line}\n" for line in SAMPLE[:1500])
    Path("t.txt").write_text("".join(lines))
    shape = {"dim": 40, "wordNgrams": 2, "minn": 2, "maxn": 4, "bucket": 3000}
    ours.train_supervised("t.txt", **shape, verbose=0).save_model("m.bin")
    monkeypatch.setattr(line_labels, "_CACHED_BYTES", 0)
    our_model, their_model = both("m.bin")
    assert our_model.f.model.labeller._row_scores is not None
    assert_same_predictions(our_model, their_model, 2, texts=[*TEXTS, "king " * 100_000])


@pytest.fixture(scope="module")
def word_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    text = labelled_sample(folder / "t.txt")
    model = theirs.train_unsupervised(text, dim=10, bucket=500, epoch=3, thread=10, verbose=0)
    model.save_model(str(folder / "words.bin"))
    return folder / "words.bin"


@pytest.mark.parametrize("name", [*MODELS, "words"])
def test_words_rows_and_vectors(name, word_model):
    our_model, their_model = both(word_model if name == "words" else FILES / name)
    for method in ("get_words", "get_labels"):
        found, wanted = (getattr(each, method)(True) for each in (our_model, their_model))
        assert found[0] == wanted[0] and found[1].tolist() == wanted[1].tolist()
    for method in ("get_dimension", "is_quantized"):
        assert getattr(our_model, method)() == getattr(their_model, method)()
    for word in WORDS:
        assert_allclose(our_model[word], their_model[word], atol=1e-6)
        assert (word in our_model) == (word in their_model)
        assert our_model.get_word_id(word) == their_model.get_word_id(word)
        (spelled, rows), wanted = our_model.get_subwords(word), their_model.get_subwords(word)
        assert (spelled, rows.tolist()) == (wanted[0], wanted[1].tolist())
        for row in rows:
            assert_allclose(our_model.get_input_vector(row), their_model.get_input_vector(row))
        if their_model.f.getArgs().bucket:
            assert our_model.get_subword_id(word) == their_model.get_subword_id(word)
    for text in TEXTS:
        wanted = their_model.get_sentence_vector(text)
        assert_allclose(our_model.get_sentence_vector(text), wanted, atol=1e-4)
    lines = [*TEXTS[:30], f"a {our_model.labels[0]} __label__none b"]
    assert our_model.get_line(lines) == their_model.get_line(lines)
    for setting in ("dim", "ws", "epoch", "minn", "maxn", "bucket", "wordNgrams", "t"):
        assert getattr(our_model.f.getArgs(), setting) == getattr(their_model.f.getArgs(), setting)
    assert str(our_model.f.getArgs().loss) == str(their_model.f.getArgs().loss)


def test_neighbours_and_analogies(word_model):
    our_model, their_model = both(word_model)
    for method, words in [
        ("get_nearest_neighbors", ["king"]),
        ("get_nearest_neighbors", ["kingdoms"]),
        ("get_analogies", ["king", "man", "womanly"]),
    ]:
        found, wanted = (getattr(each, method)(*words, 2000) for each in (our_model, their_model))
        assert {w: c for c, w in found} == pytest.approx({w: c for c, w in wanted}, abs=1e-5)
        assert found == sorted(found, key=lambda pair: -pair[0])
        assert getattr(our_model, method)(*words) == found[:10]


@pytest.mark.parametrize("name", ["softmax.bin", "hs.ftz", "ova.bin", "no-words.bin"])
def test_precision_and_recall(name):
    our_model, their_model = both(FILES / name)
    first, second = our_model.labels[:2]
    path = labelled_sample("t.txt", SAMPLE[:200])
    with open(path, "a") as file:
        file.write(
            f"{first}\nno label\n{first} {first} {second} __label__none king </s> {second} a"
        )
    for asked in [(), (3,), (-1, 0.3), (1, 2.0)]:
        assert_allclose(our_model.test(path, *asked), their_model.test(path, *asked))
        found, wanted = our_model.test_label(path, *asked), their_model.test_label(path, *asked)
        assert list(found) == our_model.labels
        for label, figures in found.items():
            assert figures == pytest.approx(wanted[label], nan_ok=True)
    found, wanted = our_model.get_meter(path, 2), their_model.get_meter(path, 2)
    assert_allclose(found.score_vs_true(first), wanted.score_vs_true(first), atol=1e-5)
    for label in (None, first):
        for method, arguments in [("precision_at_recall", [0.2]), ("recall_at_precision", [0.4])]:
            own = [getattr(each, method)(*arguments, label) for each in (found, wanted)]
            assert own[0] == pytest.approx(own[1])
    assert_allclose(found.precision_recall_curve(first), wanted.precision_recall_curve(first))


@pytest.mark.parametrize("name", [*MODELS, "words"])
def test_what_is_loaded_is_saved_whole(name, word_model):
    path = word_model if name == "words" else FILES / name
    pickle.loads(pickle.dumps(ours.load_model(path))).save_model("any name.gz")
    saved, original = Path("any name.gz").read_bytes(), path.read_bytes()
    if name != "hs.ftz":
        assert saved == original
    else:  # Its kept buckets are listed in no set order.
        assert sorted(saved) == sorted(original)
        assert_same_predictions(ours.load_model("any name.gz"), theirs.load_model(str(path)), 3)


def test_matrices_can_be_cut_and_set(word_model):
    our_model, their_model = both(word_model)
    assert_array_equal(our_model.get_output_matrix(), their_model.get_output_matrix())
    our_model.get_input_matrix()[:] = 0
    assert_array_equal(inputs := our_model.get_input_matrix(), their_model.get_input_matrix())
    assert ours.util.reduce_model(our_model, 3) is our_model and our_model["king"].shape == (3,)
    spreads = np.linalg.svd(inputs - inputs.mean(0), compute_uv=False)[:3] / len(inputs) ** 0.5
    assert_allclose(our_model.get_input_matrix().std(axis=0), spreads, rtol=1e-3)
    our_model.save_model("small.bin")
    assert_allclose(theirs.load_model("small.bin")["kings"], our_model["kings"], atol=1e-6)
    asked = inputs[0], inputs, {int((inputs @ inputs[0]).argmax())}
    assert ours.util.find_nearest_neighbor(*asked) == fasttext.util.find_nearest_neighbor(*asked)
    with pytest.raises(ValueError, match="rows of one length"):
        our_model.set_matrices(inputs[:-1], their_model.get_output_matrix())
    with pytest.raises(IndexError):
        our_model.get_input_vector(len(inputs))


MISTAKES = {
    "a line feed": lambda _, model: model.predict("a\nb"),
    "a line feed in a list": lambda _, model: model.predict(["a", "b\n"]),
    "k of 0": lambda _, model: model.predict("a", 0),
    "k of -2": lambda _, model: model.predict(["a"], -2),
    "k of 1.5": lambda _, model: model.predict("a", 1.5),
    "a threshold in a string": lambda _, model: model.predict("a", 1, "0.5"),
    "no text": lambda _, model: model.predict(None),
    "nan in a list": lambda _, model: model.predict(["a", np.nan]),
    "a tuple": lambda _, model: model.predict(("a", "b")),
    "bytes": lambda _, model: model.predict(b"a"),
    "half a character": lambda _, model: model.predict("\ud800"),
    "a number for a word": lambda _, model: model[1],
    "a line feed in a sentence": lambda _, model: model.get_sentence_vector("a\n"),
    "no test file": lambda _, model: model.test("absent"),
    "a quantised matrix": lambda _, model: model.get_input_matrix(),
    "retraining on nothing": lambda _, model: model.quantize(retrain=True),
    "no model file": lambda module, _: module.load_model("absent"),
    "another format": lambda module, _: module.load_model(str(FILES / "lines.txt")),
    "no training file": lambda module, _: module.train_supervised("absent"),
    "an unknown name": lambda module, _: module.train_supervised("t.txt", size=3),
    "a doubled name": lambda module, _: module.train_supervised("t", minCount=1, min_count=2),
    "a seed for words": lambda module, _: module.train_unsupervised("t.txt", seed=3),
    "a fraction": lambda module, _: module.train_supervised("t.txt", dim=2.5),
    "an unknown loss": lambda module, _: module.train_supervised("t.txt", loss="hinge"),
    "an unknown model": lambda module, _: module.train_unsupervised("t.txt", model="glove"),
    "no words": lambda module, _: module.train_unsupervised(__file__, minCount=9999, label="@@@"),
    "no pretrained file": lambda module, _: module.train_supervised("t.txt", pretrainedVectors="x"),
    "too few rows": lambda module, _: module.train_supervised("t.txt", thread=10).quantize(),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_raises_what_it_raises_there(mistake):
    labelled_sample("t.txt", SAMPLE[:10])
    our_model, their_model = both(FILES / "hs.ftz")
    with pytest.raises((ValueError, TypeError, AttributeError)) as wanted:
        MISTAKES[mistake](theirs, their_model)
    with pytest.raises(wanted.type):
        MISTAKES[mistake](ours, our_model)


def test_word_vectors_do_not_predict_and_nan_is_no_probability(word_model):
    with pytest.raises(ValueError, match="needs to be supervised"):
        ours.load_model(word_model).predict("king")
    for name in ("softmax.bin", "hs.bin", "ova.bin"):
        model = ours.load_model(FILES / name)
        model.set_matrices(model.get_input_matrix() * np.nan, model.get_output_matrix())
        for given in ("king", ["king"]):
            with pytest.raises(RuntimeError, match="NaN"):
                model.predict(given)


def test_labels_that_are_not_utf8_follow_on_unicode_error():
    Path("t.txt").write_bytes(b"__label__caf\xe9 tea\n__label__b dog\n" * 3)
    ours.train_supervised("t.txt", verbose=0).save_model("m.bin")
    for model in both("m.bin"):
        assert model.predict("tea", on_unicode_error="replace")[0] == ("__label__caf\ufffd",)
        assert model.predict(["tea"], on_unicode_error="ignore")[0] == [["__label__caf"]]
        assert model.predict("dog")[0] == ("__label__b",)
        with pytest.raises(UnicodeDecodeError):
            model.predict("tea")


def test_the_inner_object_adds_no_line_end():
    our_model, their_model = both(FILES / "softmax.bin")
    for text in ("the king", "the king\n", "the king\na dog"):
        found, wanted = (
            each.f.predict(text, 2, 0.0, "strict") for each in (our_model, their_model)
        )
        assert {b: a for a, b in found} == pytest.approx({b: a for a, b in wanted}, abs=1e-6)


def test_a_huge_word_and_a_word_with_the_usual_prefix_count(wv):
    word = "x" * 200_000
    Path("t.txt").write_text(f"@a {word}\n@b __label__q\n@c other\n" * 20)
    model = theirs.train_supervised("t.txt", label="@", dim=10, lr=1, thread=10, verbose=0)
    model.save_model("m.bin")
    texts = [word, "__label__q", "__label__unknown other"]
    assert_same_predictions(*both("m.bin"), texts=texts)
    Classifier.load("m.bin").save("again.bin")
    assert [row[0][0] for row in Classifier.load("again.bin").predict(texts)] == ["@a", "@b", "@c"]
    rows = wv("classify", "m.bin", "-", stdin="\n".join(texts)).rows
    wanted = [theirs.load_model("m.bin").predict(text)[1][0] for text in texts]
    assert [float(row[1]) for row in rows] == pytest.approx(wanted, abs=1e-4)


def test_only_the_stand_in_gives_more_than_1(wv):
    model = ours.load_model(FILES / "hs.bin")
    model.set_matrices(model.get_input_matrix() * 1000, model.get_output_matrix())
    model.save_model("sure.bin")
    assert model.predict("the king")[1][0] > 1
    assert Classifier.load("sure.bin").predict("the king")[0][0][1] == 1
    assert wv("classify", "sure.bin", "-", stdin="the king\n").rows[0][1] == "1.000000"


def test_a_large_model_notices_that_its_file_was_overwritten(monkeypatch):
    shutil.copy(FILES / "ova.bin", "m.bin")
    small = ours.load_model("m.bin")
    monkeypatch.setattr(line_reader, "_MOST_COPIED_BYTES", 0)
    large, before = ours.load_model("m.bin"), small.predict("king")[0]
    with open("m.bin", "ab") as file:
        file.write(b"more")
    assert small.predict("king")[0] == before
    for call in (large.predict, large.get_word_vector, large.get_sentence_vector):
        with pytest.raises(FileChanged):
            call("king")


def answers(model):
    return [model.predict(text, 2)[1].tolist() for text in SAMPLE[:300]], model.predict(SAMPLE)[0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_copies_and_forked_workers_agree():
    model = ours.load_model(FILES / "softmax.bin")
    wanted = answers(model)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, [model] * 4 + [copy.deepcopy(model)])) == [wanted] * 5
    context = multiprocessing.get_context("fork")
    ends = context.Pipe()
    (child := context.Process(target=lambda: ends[1].send(answers(model)))).start()
    assert ends[0].poll(60) and ends[0].recv() == wanted
    child.join()
