"""The stand-in's training and quantising, read back by fastText's own module."""

import pickle
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import fasttext as theirs
import numpy as np
import pytest
from labelled import TOPICS, as_lines, labelled_texts
from numpy.testing import assert_allclose, assert_array_equal

from wv_cli.dropin import fasttext as ours
from wv_cli.runtime.progress import warn_once

SAMPLE = Path(__file__).parents[2] / "corpora" / "sample.txt"
TESTS = labelled_texts(100, seed=2)
# fastText leaves part of a table unset, unless ten threads can each fill a tenth of it.
SHAPE = {"dim": 10, "wordNgrams": 2, "minn": 2, "maxn": 4, "bucket": 5000, "verbose": 0}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warn_once.cache_clear()
    Path("t.txt").write_text(as_lines(labelled_texts(300, wrong=0.1)))
    Path("test.txt").write_text(as_lines(TESTS))


def read_back(model):
    """fastText's copy of a classifier, which must give the same labels."""
    model.save_model("saved")
    copy = theirs.load_model("saved")
    for text in [*(text for text, _ in TESTS), "", "Unseen words"]:
        found, wanted = model.predict(text, -1), copy.predict(text, -1)
        assert found[0] == wanted[0]
        assert_allclose(found[1], wanted[1], atol=2e-5)
    return copy


@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
@pytest.mark.parametrize("shape", [{"verbose": 0}, SHAPE])
def test_a_classifier_has_the_shape_that_fasttext_would_give_it(shape, loss):
    model = ours.train_supervised("t.txt", loss=loss, **shape)
    copy, wanted = read_back(model), theirs.train_supervised("t.txt", **shape, thread=10)
    for method in ("get_words", "get_labels"):
        counts = [dict(zip(*getattr(each, method)(True), strict=True)) for each in (copy, wanted)]
        assert counts[0] == counts[1]
    assert copy.get_input_matrix().shape == wanted.get_input_matrix().shape
    for name in ("dim", "wordNgrams", "minn", "maxn", "bucket", "minCount", "label", "lr", "epoch"):
        assert getattr(model, name) == getattr(wanted, name)
    assert model.loss.name == copy.f.getArgs().loss.name == ("ova" if loss == "ova" else "softmax")
    assert model.test("test.txt")[1] > 0.95


def test_one_vs_all_gives_each_label_its_own_probability():
    pairs = labelled_texts(600)
    lines = [
        f"__label__{label} {'__label__old ' * ('old' in text)}{text}\n" for text, label in pairs
    ]
    Path("t.txt").write_text("".join(lines))
    model = ours.train_supervised("t.txt", loss="ova", verbose=0)
    assert set(model.predict("the old dog and cat", -1, 0.5)[0]) == {
        "__label__old",
        "__label__pets",
    }
    assert model.predict("my new dog and cat", -1, 0.5)[0] == ("__label__pets",)
    summed = ours.train_supervised("t.txt", verbose=0).predict("the old dog and cat", -1)[1].sum()
    assert summed == pytest.approx(1, abs=1e-3)


def test_labels_and_words_are_bytes_with_counts_that_must_be_reached():
    lines = (
        "@1 __label__a one\n@1.0 e\u0301 two\n@True @True a\xa0b\n" * 3 + "@rare once\nno label\n"
    )
    Path("t.txt").write_text(lines)
    model = ours.train_supervised("t.txt", label="@", minCount=2, minCountLabel=2, verbose=0)
    assert set(model.labels) == {"@1", "@1.0", "@True"}
    assert set(model.words) == {"</s>", "__label__a", "one", "e\u0301", "two", "a\xa0b"}
    texts = ["__label__a @1.0", "e\u0301", "a\xa0b"]
    assert pickle.loads(pickle.dumps(model)).predict(texts)[0] == [["@1"], ["@1.0"], ["@True"]]
    assert model.get_line("@unknown one") == (["one", "</s>"], [])


@pytest.mark.parametrize(
    "lines", ["__label__a one", "__label__a one\n__label__b one\n", "__label__a\n__label__b two\n"]
)
@pytest.mark.parametrize("loss", ["softmax", "ova"])
def test_a_toy_file_trains_as_it_does_there(lines, loss):
    Path("t.txt").write_text(lines)
    copy = read_back(ours.train_supervised("t.txt", loss=loss, verbose=0))
    assert len(copy.labels) == lines.count("__label__")


def test_long_texts_without_spaces_are_learned_by_their_ngrams_alone():
    rng, scripts = random.Random(1), {"a": "山川水木林", "b": "日月火星空"}
    lines = (f"__label__{n} {''.join(rng.choices(scripts[n], k=400))}\n" for n in "ab" * 20)
    Path("t.txt").write_text("".join(lines), "utf-8")
    model = ours.train_supervised("t.txt", minn=1, maxn=2, bucket=999, minCount=99, verbose=0)
    assert model.words == ["</s>"]
    assert model.predict(["山水", "月星"])[0] == [["__label__a"], ["__label__b"]]
    with pytest.raises(ValueError, match="try minCount"):
        ours.train_supervised("t.txt", minCount=99)


def test_a_seed_and_one_thread_repeat():
    runs = [ours.train_supervised("t.txt", **SHAPE, thread=1, seed=n) for n in (3, 3, 4)]
    first, again, other = (each.get_input_matrix() for each in runs)
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("loss", ["softmax", "ova"])
def test_pretrained_vectors_label_words_that_no_text_has(loss):
    rng, rows = np.random.default_rng(1), {}
    for topic, words in TOPICS.items():
        centre = rng.normal(size=12)
        rows |= {word: 30 * centre + 9 * rng.normal(size=12) for word in [*words.split(), topic]}
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in rows.items())
    Path("v.vec").write_text(f"{len(rows)} 12\n" + "".join(lines))
    model = ours.train_supervised("t.txt", dim=12, pretrainedVectors="v.vec", loss=loss, verbose=0)
    assert read_back(model).predict(list(TOPICS))[0] == [[f"__label__{each}"] for each in TOPICS]
    assert_allclose(model["pets"][:-1], rows["pets"][:-1], rtol=1e-4)
    with pytest.raises(ValueError, match=r"\(12\) does not match dimension \(100\)"):
        ours.train_supervised("t.txt", pretrainedVectors="v.vec")


def test_what_is_not_needed_is_said_once(caplog, capsys):
    ours.train_supervised("t.txt", dim=5, thread=0, pretrainedVectors=None, verbose=0)
    assert not caplog.messages and not capsys.readouterr().err
    for _ in range(2):
        ours.train_supervised("t.txt", lr=0.5, epoch=25, loss="hs")
    [message] = caplog.messages
    assert "not needed" in message and message.endswith("lr, epoch, loss hs")
    assert "Number of labels: 3\n" in (err := capsys.readouterr().err) and "100.0%" in err


def test_autotuning_keeps_a_model_within_its_size():
    given = {"autotuneValidationFile": "test.txt", "autotuneModelSize": "25K", "verbose": 0}
    model = ours.train_supervised("t.txt", dim=8, **given)
    assert read_back(model).is_quantized() and model.test("test.txt")[1] > 0.9
    assert 22_000 < Path("saved").stat().st_size <= 25_000


@pytest.mark.parametrize("loss", ["softmax", "ova"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dsub": 4, "qnorm": True},
        {"cutoff": 300},
        {"cutoff": 300, "input": "t.txt", "qnorm": True, "dsub": 1},
        {"cutoff": 300, "input": "t.txt", "retrain": True, "dsub": 20},
    ],
)
def test_a_quantised_model_keeps_its_precision(options, loss):
    model = ours.train_supervised("t.txt", loss=loss, **SHAPE)
    texts, rows = [text for text, _ in TESTS], len(model.words) + 5000
    before = np.array(model.predict(texts)[1])
    model.quantize(**options)
    copy = read_back(model)
    assert copy.is_quantized() and model.words == copy.words and copy.test("test.txt")[1] > 0.95
    if "cutoff" not in options:
        assert np.abs(model.predict(texts)[1] - before).mean() < 0.02
    codes = options.get("cutoff", rows) * -(-10 // options.get("dsub", 2))
    assert codes < Path("saved").stat().st_size < codes + rows + 15_000
    with pytest.raises(ValueError, match="already"):
        model.quantize()


def test_outputs_are_quantised_if_there_are_enough():
    with pytest.raises(ValueError, match="at least 256 rows; the output"):
        ours.train_supervised("t.txt", **SHAPE).quantize(qout=True)
    Path("t.txt").write_text(
        "".join(f"__label__{n} w{n} x{m}\n" for n in range(300) for m in range(4))
    )
    model = ours.train_supervised("t.txt", dim=32, verbose=0)
    model.quantize(qout=True, qnorm=True)
    model.save_model("m.ftz")
    assert theirs.load_model("m.ftz").test("t.txt") == model.test("t.txt") == (1200, 1, 1)


@pytest.mark.parametrize(
    "settings", [{}, {"model": "cbow", "epoch": 15}, {"loss": "hs"}, {"maxn": 0, "epoch": 15}]
)
def test_word_vectors_are_those_of_the_saved_file(settings):
    lines = SAMPLE.read_text().splitlines()
    Path("t.txt").write_text("".join(f"__label__x {line}\n" for line in lines))
    model = ours.train_unsupervised("t.txt", dim=30, bucket=9000, t=0.01, verbose=0, **settings)
    model.save_model("m.bin")
    copy, counts = theirs.load_model("m.bin"), Counter(" </s> ".join([*lines, ""]).split())
    assert dict(zip(*copy.get_words(True), strict=True)) == {
        w: n for w, n in counts.items() if n > 4
    }
    for word in ("king", "kingdoms", "</s>"):
        assert_allclose(copy[word], model[word], atol=1e-6)
    assert {"queen", "prince"} & {word for _, word in copy.get_nearest_neighbors("king")}
    assert copy.get_output_matrix().any() and copy.f.getArgs().loss.name == settings.get(
        "loss", "ns"
    )


def test_word_vectors_start_from_pretrained_ones_and_refuse_a_wild_rate():
    Path("v.vec").write_text("2 3\nabsent 1 2 3\nking 3 2 1\n")
    model = ours.train_unsupervised("t.txt", dim=3, maxn=0, pretrainedVectors="v.vec", verbose=0)
    assert_allclose(model["absent"], [1, 2, 3])
    assert 0 < np.abs(model["king"] - [3, 2, 1]).max() < 1
    with pytest.raises(RuntimeError, match="lr 50"):
        ours.train_unsupervised("t.txt", lr=50)
    with pytest.raises(ValueError, match="try minCount"):
        ours.train_unsupervised("t.txt", minCount=9999)


def test_a_few_words_get_vectors_whatever_subsampling_leaves():
    Path("t.txt").write_text(" ".join(random.Random(1).choices("ab", k=6)) + "\n")
    model = ours.train_unsupervised("t.txt", minCount=1, minn=4, t=1e-12, bucket=9, verbose=0)
    assert set(model.words) == {"a", "b", "</s>"} and model["a"].any()


def test_install_gives_it_fasttexts_names():
    program = """
import importlib.util, wv_cli.dropin
wv_cli.dropin.install()
import fasttext, fasttext.util
from fasttext.FastText import _FastText
fasttext.FastText.eprint = lambda _: None
assert importlib.util.find_spec("fasttext") and fasttext.util.test([["a"]], [["a"]]) == (1, 1)
fasttext.train_supervised("t.txt").save_model("m.bin")
print(_FastText.__module__, *_FastText("m.bin").predict("dog")[0])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "wv_cli.dropin.fasttext.FastText __label__pets\n"


def test_the_example_in_the_manual_runs():
    Path("t.txt").rename("labelled.txt")
    page, names = (SAMPLE.parents[1] / "docs" / "migration.md").read_text("utf-8"), {}
    exec(re.search(r"## fastText's module\s+```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["labels"][0] == "__label__pets" and theirs.load_model("topics.ftz").is_quantized()


def test_fast_langdetect_is_shown_a_module_that_only_predicts():
    def sees(caller, name):
        return eval(f"hasattr(module, '{name}')", {"__name__": caller, "module": ours})

    assert sees("fast_langdetect.infer", "load_model") and sees("other", "train_supervised")
    assert not sees("fast_langdetect.infer", "train_supervised")


def test_nothing_is_downloaded():
    with pytest.raises(RuntimeError, match="downloads nothing"):
        ours.util.download_model("en")
    Path("cc.en.300.bin").touch()
    assert ours.util.download_model("en", if_exists="ignore") == "cc.en.300.bin"


@pytest.mark.parametrize("seed", range(4))
def test_one_dimension_tells_two_labels_apart(seed):
    Path("two.txt").write_text("__label__a dog barks\n__label__b car drives\n" * 30)
    assert ours.train_supervised("two.txt", dim=1, seed=seed, thread=1).test("two.txt")[1] == 1
