"""The functions and methods that mirror a command give its rows."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import wv_cli
from wv_cli import Classifier, Vectors, bias, drift

CORPORA = Path(__file__).parents[2] / "corpora"
LINES = (CORPORA / "sample.txt").read_text().splitlines()
TEXTS = {"early": LINES[:4000:3], "late": LINES[4000::3]}
STUDY = {"train": True, "size": 8, "epochs": 3, "replicates": 3}
LISTS = {"group_a": ["he", "man"], "group_b": ["she", "woman"], "words": ["nurse", "engineer"]}


@pytest.fixture(scope="module")
def models():
    return {
        name: wv_cli.train(texts=texts, size=8, epochs=3, threads=1)
        for name, texts in TEXTS.items()
    }


@pytest.fixture
def printed(wv):
    """The rows of a command that gets these options as its flags."""

    def printed(*arguments, **options):
        for name, value in options.items():
            if isinstance(value, list):
                Path(name).write_text("\n".join(value))
                value = name
            flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
            arguments += (flag,) if value is True else (flag, value)
        return list(map(json.loads, wv(*arguments, "--json").out.splitlines()))

    return printed


def assert_same(rows, expected):
    assert len(rows) == len(expected) > 0
    for row, other in zip(rows, expected, strict=True):
        assert [name.rstrip("_") for name in row._fields] == list(other)
        assert {type(cell) for cell in row} <= {str, int, float, list, type(None)}
        for cell, wanted in zip(row, other.values(), strict=True):
            assert cell == (pytest.approx(wanted, abs=2e-6) if type(cell) is float else wanted)


@pytest.mark.parametrize(
    "options",
    [{}, {"all": True, "steps": True}, {"method": "overlap", "k": 3}, {"word": "mouse", "k": 2}],
    ids=str,
)
def test_drift_of_vectors(printed, models, options):
    for name, vectors in models.items():
        vectors.save(name, "model")
    expected = printed("drift", *models, **options)
    assert_same(drift(models, **options), expected)
    assert_same(drift([Path("early"), "late"], **options), expected)


@pytest.mark.parametrize("options", [{"all": True}, {"word": "Mouse", "lowercase": True}], ids=str)
def test_drift_of_texts(printed, options):
    for name, texts in TEXTS.items():
        Path(name).write_text("\n".join(texts))
    expected = printed("drift", *TEXTS, **STUDY, **options)
    assert_same(drift(list(TEXTS), **STUDY, **options), expected)
    for row in expected if "word" in options else ():
        row["document"] = int(row["document"].partition(":")[2])
        assert TEXTS[row["period"]][row["document"] - 1] == row["text"]
    once = {name: iter(texts) for name, texts in TEXTS.items()}
    assert_same(drift(once, **STUDY, **options), expected)


@pytest.mark.parametrize("options", [{}, {"words_b": ["king", "queen"], "seed": 3}], ids=str)
def test_bias_of_vectors(printed, models, options):
    for name, vectors in models.items():
        vectors.save(name, "model")
    expected = printed("bias", *models, **LISTS, **options)
    assert_same(bias(models, *LISTS.values(), **options), expected)
    assert_same(bias(list(models), *LISTS, **options), expected)
    assert {row.model for row in bias(models["late"], *LISTS.values())} == {"period 1"}


def test_bias_of_a_table_with_a_column_of_years(printed):
    rows = [f"{1990 + 10 * (name == 'late')}\t{text}" for name in TEXTS for text in TEXTS[name]]
    Path("t.tsv").write_text("\n".join(["year\ttext", *rows]))
    options = STUDY | {"field": "text", "period": "year", "cut_at": 2000, "summary": True}
    expected = printed("bias", "t.tsv", **LISTS, **options)
    assert_same(bias("t.tsv", **LISTS, **options), expected)
    texts = dict(zip((1990, 2000), TEXTS.values(), strict=True))
    assert_same(bias(texts, **LISTS, **STUDY, summary=True, plot="p.svg"), expected)
    assert "2000" in Path("p.svg").read_text()


def test_rows_can_be_pickled(models):
    rows = drift(list(models.values()), steps=True)
    assert pickle.loads(pickle.dumps(rows))[0].from_ == "period 1"


def test_arguments_that_make_no_study_are_refused(models):
    both = list(models.values())
    for call, kind, cause in [
        (lambda: drift(both[0]), ValueError, "two or more"),
        (lambda: drift(both, word="harpsichord"), KeyError, "not in the vocabulary"),
        (lambda: drift(both, size=8), ValueError, "`size` means nothing without `train`"),
        (lambda: drift(both, train=True), ValueError, "not its vectors"),
        (lambda: drift(both, k=0), ValueError, "at least 1"),
        (lambda: drift(both, method="cosine"), ValueError, "procrustes or overlap"),
        (lambda: drift(both, checkpoint="c"), TypeError, "no option 'checkpoint'"),
        (lambda: drift(TEXTS), TypeError, "train=True"),
        (lambda: drift(TEXTS["early"], train=True), ValueError, "a list of texts for each period"),
        (lambda: drift(TEXTS, train=True, replicates=1), ValueError, "at least 2"),
        (lambda: drift(TEXTS, train=True, field="text"), ValueError, "for reading files"),
        (lambda: bias([], **LISTS), ValueError, "no periods"),
        (lambda: bias(both, "he", ["she"], ["nurse"]), ValueError, "a list of words for group_a"),
        (lambda: bias(both, ["he"], [], ["nurse"]), ValueError, "group_b is empty"),
    ]:
        with pytest.raises(kind, match=cause):
            call()


def test_aligned_to_undoes_a_rotation(wv, models):
    base = models["early"]
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(8, 8))).Q
    turned = Vectors(base.words, base.matrix @ rotation)
    assert np.allclose(turned.aligned_to(base).matrix, base.matrix, atol=1e-4)
    assert not np.allclose(turned.matrix, base.matrix, atol=0.1)

    foreign = Vectors([word.upper() + "!" for word in base.words], turned.matrix)
    pairs = list(zip(foreign.words[:50], base.words, strict=False))
    Path("pairs.csv").write_text("".join(f"{b},{a}\n" for a, b in pairs))
    base.save("base.bin")
    for aligned in (
        foreign.aligned_to(base, pairs),
        foreign.aligned_to(base, dict(pairs)),
        foreign.aligned_to("base.bin", {word: [other] for word, other in pairs}),
        foreign.aligned_to(base, "pairs.csv", columns="2,1"),
    ):
        assert aligned.words == foreign.words
        assert np.allclose(aligned.matrix, base.matrix, atol=1e-4)
    with pytest.raises(ValueError, match="swap the words of each pair"):
        foreign.aligned_to(base, [pair[::-1] for pair in pairs])
    with pytest.raises(TypeError, match="a word and its translation"):
        foreign.aligned_to(base, ["ab", "cd"])


def test_a_classifier_is_scored_as_by_eval(printed):
    texts = LINES[:400]
    labels = [[word for word in ("the", "a", "and") if word in text.split()] for text in texts]
    classifier = Classifier.train(texts[:200], labels[:200], epochs=1, size=4, threads=1)
    classifier.save("c.safetensors")
    texts[300], labels[301], labels[302] = None, None, ["new"]
    records = (json.dumps({"t": t, "l": own}) for t, own in zip(texts, labels, strict=True))
    Path("t.jsonl").write_text("\n".join(records))
    for options in ({}, {"k": -1, "threshold": 0.5}):
        expected = printed("eval", "c.safetensors", "t.jsonl", field="t", label="l", **options)
        rows = classifier.evaluate(texts, labels, **options)
        assert_same(rows, [row | {"file": ""} for row in expected])
    with pytest.raises(ValueError, match="more labels"):
        classifier.evaluate(texts[1:], labels)
    with pytest.raises(ValueError, match="no text has a label"):
        classifier.evaluate(["a"], [None])
