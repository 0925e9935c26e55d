import re
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from samples import as_text, topic_purity, topic_sentences

import wv_cli

SENTENCES = topic_sentences()
QUICK = {"size": 24, "sample": 0, "epochs": 3}


@pytest.mark.parametrize(
    "settings",
    [
        {"threads": 1},
        {"threads": 8},
        {"tied": True},
        {"fixed_window": True, "window": 50, "negative": 25},
        {"hs": True},
        {"hs": True, "negative": 0},
        {"model": "cbow"},
        {"model": "cbow", "cbow_gradient": "corrected"},
        {"model": "cbow", "hs": True},
        {"model": "cbow", "hs": True, "negative": 0},
        {"model": "softmax", "epochs": 1},
        {"model": "softmax", "epochs": 1, "tied": True},
        {"deterministic": True, "threads": 2, "hs": True},
        {"deterministic": True, "threads": 8},
        {"deterministic": True, "threads": 32},
        {"deterministic": True, "threads": 8, "model": "cbow"},
        {"preset": "quality", "epochs": 5},
    ],
    ids=str,
)
def test_every_model_finds_the_topics(settings):
    assert topic_purity(wv_cli.train(SENTENCES, **QUICK | settings)) > 0.97


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("model", ["sgns", "softmax"])
def test_training_from_listed_pairs(wv, model, counted):
    options = ["--weight", "count"] if counted else ["--negative", 1]
    Path("p").write_bytes(wv("pairs", "-", *options, stdin=as_text(SENTENCES[:800])).stdout)
    assert topic_purity(wv_cli.train("p", pairs=True, model=model, size=24)) > 0.97


def test_contexts_may_be_a_vocabulary_of_their_own(wv):
    rows = "".join(f"{word}\tin {word[0].upper()}\n" for line in SENTENCES for word in line)
    wv("train", "-", "--pairs", "-o", "m.safetensors", "--size", 8, stdin=rows)
    assert topic_purity(wv_cli.load("m.safetensors")) > 0.97
    wv("export", "m.safetensors", "--vectors", "c", "-o", "c.safetensors")
    assert sorted(wv_cli.load("c.safetensors").words) == [f"in {topic}" for topic in "ABCDEFGH"]
    refusal = wv("train", "-", "--pairs", "--vectors", "w+c", "-o", "x", stdin=rows, status=1)
    assert "vocabulary of their own" in refusal.err


@pytest.mark.parametrize(
    "settings",
    [
        {"fixed_window": True, "window": 10, "preset": "quality"},
        {"fixed_window": True, "window": 20, "alpha": 0.1},
        {"alpha": 0.2},
        {"alpha": 0.1, "window": 20, "hs": True, "negative": 0},
    ],
    ids=str,
)
def test_graph_walks_train_at_high_rates_and_wide_windows(settings):
    random = np.random.default_rng(0)
    sides = np.cumsum(random.random((400, 40)) < 0.03, axis=1) + random.integers(2, size=(400, 1))
    walks = [[f"{'ab'[side % 2]}{random.integers(17)}" for side in walk] for walk in sides]
    assert topic_purity(wv_cli.train(walks, sample=0, threads=1, **settings)) > 0.97


def test_w_plus_c_is_their_sum():
    w, c, both = (
        wv_cli.train(SENTENCES, **QUICK, threads=1, vectors=role).matrix
        for role in ("w", "c", "w+c")
    )
    assert not np.allclose(w, c)
    assert np.array_equal(w + c, both)


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_gensim_reads_what_train_writes(wv, name):
    wv("train", "-", "-o", name, "--size", 7, "--threads", 1, stdin=as_text(SENTENCES))
    theirs = KeyedVectors.load_word2vec_format(name, binary=name.endswith("bin"))
    ours = wv_cli.train(SENTENCES, size=7, threads=1)
    assert theirs.index_to_key == list(ours.words)
    np.testing.assert_allclose(theirs.vectors, ours.matrix, atol=1e-6)


def test_each_epoch_reads_every_word_once_and_its_loss_is_comparable_across_threads(wv):
    last_losses = []
    for threads in (1, 3, 15):
        options = ("--threads", threads, "--sample", 0, "--epochs", 5)
        log = wv("train", "-", "-o", "v", *options, stdin=as_text(SENTENCES)).err
        epochs = re.findall(r"epoch \d/5: loss ([\d.]+), ([\d,]+) words", log)
        assert [words for _, words in epochs] == ["30,000"] * 5
        assert float(epochs[-1][0]) < float(epochs[0][0]) < 6 * np.log(2)
        last_losses.append(float(epochs[-1][0]))
    assert max(last_losses) < 1.03 * min(last_losses)


@pytest.mark.parametrize("options", [["--threads", 1], ["--threads", 5, "--deterministic"]])
def test_a_seed_gives_the_same_bytes_in_a_new_process(wv, options):
    train = ("train", "-", "-o", "-", "--format", "model", *options)
    first, again, other = (wv(*train, "--seed", s, stdin=as_text(SENTENCES)) for s in (4, 4, 5))
    assert first.stdout == again.stdout
    assert first.stdout[2000:] != other.stdout[2000:]  # past the header, which names the seed


def test_a_model_file_applies_its_text_options_to_queries(wv):
    text = "Dogs chase cats.\nA dog chased the cat!\n" * 9
    options = ("--lowercase", "--strip-punctuation", "--lemmatize", "en", "--sample", 0)
    wv("train", "-", "-o", "m.safetensors", *options, stdin=text)
    assert wv("similar", "m.safetensors", "Dogs", "--to", "dog").rows[0][2] == "1.000000"


def test_the_python_api(tmp_path):
    (tmp_path / "c.txt").write_text(as_text(SENTENCES))
    corpora = [tmp_path / "c.txt", [str(tmp_path / "c.txt")], iter(SENTENCES)]
    assert len({wv_cli.train(c, size=4, threads=1).matrix.tobytes() for c in corpora}) == 1
    assert set(wv_cli.train([["New York", 7]] * 5, size=2).words) == {"New York", "7"}
    with pytest.raises(TypeError, match="vector_size"):
        wv_cli.train(SENTENCES, vector_size=4)
    with pytest.raises(ValueError, match="`size`"):
        wv_cli.train(SENTENCES, size=2.5)
