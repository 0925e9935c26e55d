"""--subwords, from training to queries."""

import pickle
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from analysis_files import svg_texts
from numpy.testing import assert_allclose
from running import WV, start, wait_for_new_version
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.vectors.trimming import subset

STEMS = dict(
    zip("abcdefgh", ["walk", "sing", "köch", "read", "swim", "jump", "talk", "farm"], strict=True)
)
SENTENCES = [[STEMS[word[0]] + word[1:] for word in line] for line in topic_sentences(2000)]
QUICK = {"subwords": True, "size": 24, "sample": 0, "epochs": 3}


def places_unseen_words(vectors):
    found = {
        stem: {word[:4] for word, _ in vectors.similar(f"{stem}ed")} for stem in STEMS.values()
    }
    return all(stems == {stem} for stem, stems in found.items())


def knows_topics(vectors):
    """Spelling alone would find the stems, so ask the contexts, which have no n-grams."""
    contexts = model_of(vectors).c
    best = (vectors.matrix @ contexts.T).argmax(axis=1)
    return all(vectors.words[row][:4] == word[:4] for word, row in zip(vectors, best, strict=True))


@pytest.fixture(scope="module")
def trained():
    return wv_cli.train(SENTENCES, **QUICK, lowercase=True, threads=1)


@pytest.fixture
def model(wv, trained):
    trained.save("m.safetensors")
    return "m.safetensors"


@pytest.mark.parametrize(
    "settings",
    [
        {"threads": 8},
        {"model": "cbow"},
        {"model": "cbow", "hs": True},
        {"hs": True},
        {"deterministic": True, "threads": 8},
        {"fixed_window": True, "window": 30, "negative": 20},
        {"min_n": 1, "max_n": 3, "buckets": 2**31 - 1},
        {"preset": "quality"},
    ],
    ids=str,
)
def test_every_way_of_training_places_unseen_words(settings):
    vectors = wv_cli.train(SENTENCES, **QUICK | settings)
    assert places_unseen_words(vectors) and knows_topics(vectors)
    assert len(model_of(vectors).ngrams.rows) < 2000


def test_the_defaults_are_fasttexts_and_wrong_options_are_refused(wv):
    settings = wv_cli.train(SENTENCES, subwords=True, size=2).settings
    assert [settings[name] for name in ("alpha", "min_n", "max_n", "buckets")] == [0.05, 3, 6, 2e6]
    for options in (
        "--min-n 2",
        "--subwords --tied",
        "--subwords --pairs",
        "--subwords --model glove",
        "--subwords --min-n 7",
    ):
        wv("train", "-", "-o", "v", *options.split(), status=2)


def test_unseen_words_in_python(trained):
    assert "walked" not in trained and "walk1" in trained
    assert np.array_equal(trained["WALKED"], trained["walked"])
    assert np.array_equal(pickle.loads(pickle.dumps(trained))["walked"], trained["walked"])
    with pytest.raises(KeyError):
        trained["zzz"]


def test_queries_say_when_they_compose(wv, model):
    done = wv("similar", model, "walked", "walk1", "zzz", "-k", 1, status=1)
    assert [row[1][:4] for row in done.rows] == ["walk"] * 2
    assert done.err.count("composed") == 1 and "'zzz' is not in the vocabulary;" in done.err
    assert wv("similar", model, "walk1", "--to", "walked").rows[0][1] == "walked"
    assert (
        wv("analogy", model, "walk1", "sing1", "walked", "--method", "mul").rows[0][1][:4] == "sing"
    )
    Path("list").write_text("swimmer\n")
    wv(
        "plot",
        model,
        "jumped",
        "--near",
        "walked",
        "--words",
        "list",
        "--arrows",
        "sing1:singer",
        "-o",
        "p.svg",
    )
    assert {"jumped", "walked", "swimmer", "singer", "sing1"} <= set(svg_texts("p.svg"))


def test_eval_composes_on_request(wv, model):
    Path("t").write_text("walk1 walk2 9\nwalk1 sing2 2\nWalked walker 8\nwalk1 zzz 5\n")
    Path("q").write_text(
        ": s\nwalk1 sing1 walk2 sing2\nwalked sing1 walk2 sing2\nwalk1 sing1 walk2 singer\n"
    )
    assert [row[4] for row in wv("eval", model, "t", "q").rows] == ["2", "1", "1"]
    assert [row[4] for row in wv("eval", model, "t", "q", "--unseen").rows] == ["3", "2", "2"]
    wv("export", model, "-o", "v.bin")
    assert "--subwords" in wv("eval", "v.bin", "t", "--unseen", status=1).err


def test_info_counts_the_ngrams(wv, model):
    assert int(dict(wv("info", model).rows)["ngrams"]) == len(
        model_of(wv_cli.load(model)).ngrams.rows
    )


def test_a_format_without_ngrams_is_written_on_request(wv, model):
    assert "no n-grams" in wv("export", model, "-o", "v.bin").err
    train = ("train", "-", "--subwords", "--format", "text", "-o", "v.txt", "--sample", 0)
    wv(*train, stdin=as_text(SENTENCES[:99]))
    assert model_of(wv_cli.load("v.txt")).ngrams is None


@pytest.mark.parametrize("output", [["out.safetensors"], ["out", "--format", "fasttext"]])
@pytest.mark.parametrize(
    "steps",
    ["--top 30", "--center", "--all-but-the-top 2 --top 80", "--align-to other.bin --center"],
)
def test_export_moves_unseen_words_as_it_moves_the_others(wv, model, trained, steps, output):
    wv_cli.train(SENTENCES, size=24, seed=5).save("other.bin")
    wv("export", model, *steps.split(), "-o", *output)
    after = wv_cli.load(output[0])
    before = np.c_[trained.matrix[: len(after)].astype(float), np.ones(len(after))]
    move = np.linalg.lstsq(before, after.matrix, rcond=None)[0]
    # What it would be in a model that was only trimmed, and so lost some n-grams.
    [unseen], _ = subset(model_of(trained), np.arange(len(after))).composed(["walked"])
    assert_allclose(after["walked"], np.append(unseen, 1) @ move, atol=5e-3)


def test_normalised_vectors_compose_to_length_1(wv, model):
    wv("export", model, "--center", "--normalize", "-o", "n.safetensors")
    assert np.linalg.norm(wv_cli.load("n.safetensors")["walked"]) == pytest.approx(1)
    again = ("export", "n.safetensors", "--center", "-o")
    assert "cannot be centred" in wv(*again, "c.safetensors", status=1).err
    wv(*again, "c.bin")


@pytest.mark.parametrize("format", ["model", "fasttext"])
def test_init_keeps_the_ngrams_and_starts_new_words_from_them(wv, format):
    old = wv_cli.train(SENTENCES, **QUICK, buckets=50_000, preset="quality")
    old.save("old", format)
    text = [["walker", "walk1", "unrelated"]] * 5
    new = wv_cli.train(text, init="old", alpha=1e-12, max_vocab=1)
    for word in ("sing3", "singing", "walk1"):
        assert_allclose(new[word], old[word], atol=1e-5)
    assert "walker" in new and new.similar("walker", 1)[0][0][:4] == "walk"
    with pytest.raises(ValueError, match="`max_n` 5 differs"):
        wv_cli.train(text, init="old", max_n=5)
    assert model_of(wv_cli.train(text, init="old", subwords=False)).ngrams is None


def test_subwords_can_be_added_to_a_whole_word_model(wv):
    old = wv_cli.train(SENTENCES, size=8, sample=0)
    old.save("old", "model")
    assert_allclose(
        wv_cli.train(SENTENCES, init="old", subwords=True, alpha=1e-12)["sing3"],
        old["sing3"],
        atol=1e-5,
    )


def test_a_killed_run_resumes_to_the_same_bytes(wv):
    Path("c.txt").write_text(as_text(SENTENCES))
    train = (
        "train",
        "c.txt",
        "--subwords",
        "--sample",
        0,
        "--threads",
        1,
        "--validate",
        "c.txt",
        "--epochs",
        20,
    )
    assert "held-out loss" in wv(*train, "-o", "whole.safetensors").err
    saving = ("--checkpoint", "ck", "--resume", "-o", "v.safetensors")
    process = start(*WV, *train, *saving, "--checkpoint-every", 0)
    for _ in range(4):
        wait_for_new_version("ck", process)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert wv("similar", "ck", "walked").rows
    assert "epoch 20/20" in (log := wv(*train, *saving).err) and "resuming" in log
    assert Path("v.safetensors").read_bytes() == Path("whole.safetensors").read_bytes()


def test_mpi_ranks_train_subwords(wv):
    Path("c.txt").write_text(as_text(SENTENCES))
    command = (
        "train",
        "c.txt",
        "--mpi",
        "--subwords",
        "--sample",
        0,
        "--threads",
        1,
        "-o",
        "m.safetensors",
    )
    assert start(shutil.which("mpiexec"), "-n", 2, *WV, *command).wait() == 0
    assert places_unseen_words(vectors := wv_cli.load("m.safetensors")) and knows_topics(vectors)


def test_what_suits_unseen_words_poorly_gets_a_warning(wv, model):
    wv("export", model, "--vectors", "w+c", "-o", "sum.safetensors")
    assert "--vectors w" in wv("similar", "sum.safetensors", "walked", "-q").err
    wv("export", model, "--format", "fasttext", "-o", "f")
    assert_allclose(wv_cli.load("f")["WALKED"], wv_cli.load(model)["walked"], atol=1e-6)
