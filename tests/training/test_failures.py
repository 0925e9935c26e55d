import os
import resource
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.models import readers
from wv_cli.models.word2vec import Word2vec

TEXT = as_text(topic_sentences(1000))


@pytest.mark.parametrize(
    "options",
    [
        "--negative 0",
        "--window 0",
        "--size 0",
        "--alpha nan",
        "--alpha 50",
        "--alpha 0.01 --min-alpha 0.1",
        "--threads 0",
        "--resume",
        "--encoding klingon",
        "--lemmatize xx",
        "--x-max 10",
        "--model svd --negative 5",
        "--model cbow --tied",
        "--model softmax --hs",
        "--model ppmi",
        "--pairs --window 2",
        "--hs --negative 0 --vectors c",
        "--checkpoint v.bin",
    ],
)
def test_wrong_options_are_usage_errors(wv, options):
    error = wv("train", "-", "-o", "v.bin", *options.split(), stdin=TEXT, status=2).err
    assert any(flag in error for flag in options.split() if flag.startswith("--"))
    assert os.listdir() == []


@pytest.mark.parametrize("output", ["missing/v.bin", ".", "/proc/v.bin"])
def test_the_output_is_checked_before_the_corpus_is_read(wv, output):
    os.mkfifo("never-written")
    assert "cannot write" in wv("train", "never-written", "-o", output, status=1).err


@pytest.mark.parametrize("command", ["train", "vocab", "pairs", "phrases"])
def test_an_output_that_is_an_input_is_refused(wv, command):
    Path("c.txt").write_text(TEXT)
    os.symlink("c.txt", "link")
    assert "also an input" in wv(command, "c.txt", "-o", "link", status=1).err
    assert Path("c.txt").read_text() == TEXT


def test_divergence_stops_the_run_and_keeps_the_old_output(wv):
    Path("v.bin").write_text("old")
    options = ("--model", "softmax", "--alpha", 50)
    error = wv("train", "-", "-o", "v.bin", *options, stdin=TEXT, status=1).err
    assert "diverged" in error
    assert "--alpha 0.025" in error
    assert (os.listdir(), Path("v.bin").read_text()) == (["v.bin"], "old")


@pytest.mark.parametrize("more", [{}, {"model": "cbow"}, {"hs": True}, {"deterministic": True}])
def test_a_vector_that_becomes_nan_stops_the_run(monkeypatch, more):
    monkeypatch.setattr(Word2vec, "initialise", lambda _, tables: tables["w"][5].fill(np.nan))
    with pytest.raises(ValueError, match="diverged"):
        wv_cli.train(topic_sentences(1000), threads=2, **more)


@pytest.mark.parametrize(
    ("limit", "fix"), [(10_000, "--temp-dir"), (200_000, "cannot write v.txt")]
)
def test_a_full_disk_leaves_the_old_output_and_nothing_else(wv, limit, fix):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    train = ("train", "-", "-o", "v.txt", "--size", 500, "--temp-dir", ".")
    wv(*train, stdin=TEXT)
    old = Path("v.txt").read_bytes()
    assert fix in wv(*train, "--seed", 2, stdin=TEXT, status=1, preexec_fn=fill_disk).err
    assert (os.listdir(), Path("v.txt").read_bytes()) == (["v.txt"], old)


def test_a_model_larger_than_memory_is_refused_with_the_estimate():
    with pytest.raises(ValueError, match=r"needs about 1\.5 TiB"):
        wv_cli.train([range(2_000_000)], size=100_000, min_count=1)


def test_a_softmax_too_large_gets_an_estimate_and_a_pointer():
    with pytest.raises(ValueError, match=r"estimated \d+ \w+.*`model` sgns"):
        wv_cli.train([range(50_000)], model="softmax", min_count=1)


@pytest.mark.parametrize("deterministic", [False, True])
def test_a_failing_thread_ends_the_run_with_its_message(monkeypatch, deterministic):
    learn = Word2vec.learn

    def fail(*arguments):
        if threading.current_thread() is threading.main_thread():  # the warm-up
            return learn(*arguments)
        raise RuntimeError("worker trouble")

    monkeypatch.setattr(Word2vec, "learn", fail)
    with pytest.raises(RuntimeError, match="worker trouble"):
        wv_cli.train(topic_sentences(), threads=4, deterministic=deterministic)


def test_words_that_the_format_cannot_hold_are_refused_before_training(wv):
    error = wv("train", "-", "--pairs", "-o", "v.bin", stdin="green tea\tcup\t9\n", status=1).err
    assert ".safetensors" in error
    assert "epoch" not in error


def test_a_run_that_subsampling_emptied_writes_nothing(wv):
    options = ("--min-count", 1, "--sample", 1e-12)
    assert "--sample 0" in wv("train", "-", "-o", "v", *options, stdin="a b c", status=1).err
    assert not Path("v").exists()


@pytest.mark.parametrize(
    "settings",
    [
        {"negative": 15, "alpha": 0.05},
        {"window": 15, "fixed_window": True},
        {"window": 30, "fixed_window": True, "model": "cbow"},
        {"window": 30, "fixed_window": True, "subwords": True},
    ],
    ids=str,
)
def test_a_corpus_that_is_mostly_padding_trains(settings):
    random = np.random.default_rng(0)
    topics = random.integers(8, size=1500)
    padded = [
        [f"{chr(97 + t)}{w}" for w in random.integers(150, size=24)] + ["PAD"] * 56 for t in topics
    ]
    vectors = wv_cli.train(padded, sample=0, threads=1, size=32, **settings)
    assert {word[0] for word, _ in vectors.similar("a1")} == {"a"}


def test_too_many_counted_rows_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(readers, "_MOST_COUNTED_ROWS", 1)
    (tmp_path / "p").write_text("a b 9\nb a 9\n")
    with pytest.raises(ValueError, match="rows with counts"):
        wv_cli.train(tmp_path / "p", pairs=True)
