import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from count_references import (
    FRUIT_CONTEXTS,
    FRUIT_COUNTS,
    FRUIT_WORDS,
    as_table,
    cooccurrences,
    random_sentences,
    write_fruit_table,
    write_sentences,
)
from samples import encoded

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.counts.cooccurrence import counts_of
from wv_cli.models import glove as glove_order
from wv_cli.settings.training import Settings

SENTENCES = random_sentences(400, 1500)
SMALL = {"model": "glove", "size": 10, "min_count": 1, "x_max": 10, "threads": 1}
FLAGS = "--model", "glove", "--size", 10, "--min-count", 1, "--x-max", 10, "--threads", 1


def predictions(weights):
    return weights.w @ weights.c.T + weights.extra["w_bias"][:, :1] + weights.extra["c_bias"][:, 0]


def test_shuffling_keeps_every_cell_once(monkeypatch):
    monkeypatch.setattr(glove_order, "_CONTEXTS_PER_STRIP", 30)
    monkeypatch.setattr(glove_order, "_WORDS_PER_BLOCK", 20)
    monkeypatch.setattr(glove_order, "CELLS_PER_BAND", 1)
    corpus = encoded(SENTENCES)
    spool = glove_order.shuffled_cells(counts_of(corpus, Settings()), None, seed=1, threads=2)
    cells, words = spool.read(0, len(spool)), corpus.vocabulary.words
    found = {(words[i], words[j]): round(np.exp(value)) for i, j, value in cells.tolist()}
    assert found == cooccurrences(SENTENCES, 5) and len(cells) == len(found)
    assert abs(np.corrcoef(np.arange(len(cells)), cells["word"])[0, 1]) < 0.1


def test_reported_loss_is_the_weighted_squared_error(wv):
    done = wv("train", write_sentences(SENTENCES), *FLAGS, "--epochs", 60, "-o", "m.safetensors")
    losses = [float(loss) for loss in re.findall(r"epoch \d+/60: loss ([\d.]+)", done.err)]
    assert len(losses) == 60 and losses[-1] < losses[0] / 3
    vectors = wv_cli.load("m.safetensors")
    weights = model_of(vectors)
    table = as_table(cooccurrences(SENTENCES, 5, harmonic=True), vectors.words)
    counts, predicted = table[table > 0], predictions(weights)[table > 0]
    expected = np.minimum(1, (counts / 10) ** 0.75) * (predicted - np.log(counts)) ** 2 / 2
    assert losses[-1] == pytest.approx(expected.mean(), rel=0.15)  # it was taken during the epoch
    assert (vectors.matrix == weights.w + weights.c).all()


def test_a_typed_table_is_fitted(tmp_path):
    table = write_fruit_table(tmp_path / "fruit.tsv")
    options = SMALL | {"x_max": 1}
    vectors = wv_cli.train(table, pairs=True, epochs=600, alpha=0.2, **options)
    weights = model_of(vectors)
    rows = [FRUIT_WORDS.index(word) for word in weights.words]
    columns = [FRUIT_CONTEXTS.index(word) for word in weights.c_words]
    counts = FRUIT_COUNTS[np.ix_(rows, columns)]
    np.testing.assert_allclose(np.exp(predictions(weights))[counts > 0], counts[counts > 0], 0.01)
    assert (vectors.matrix == weights.w).all()


def test_only_the_seed_changes_the_bytes_at_one_thread():
    first, spilled, reseeded = (
        wv_cli.train(SENTENCES, **SMALL, **options).matrix.tobytes()
        for options in ({}, {"memory": "1K"}, {"seed": 2})
    )
    assert first == spilled != reseeded


@pytest.mark.parametrize("alpha", [50, 1e30])
def test_divergence_stops_the_run(alpha):
    with pytest.raises(ValueError, match="diverged"):
        wv_cli.train(SENTENCES, **SMALL, alpha=alpha)


def test_a_model_too_large_is_refused_before_counting():
    with pytest.raises(ValueError, match="the model needs about"):
        wv_cli.train([map(str, range(10**6))], **SMALL | {"size": 100_000})


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_resumes_to_the_same_bytes(wv, stop):
    common = "train", write_sentences(SENTENCES), *FLAGS, "--epochs", 40
    wv(*common, "-o", "unbroken.bin")
    resumable = *common, "-o", "v.bin", "--checkpoint", "c", "--resume"
    command = [sys.executable, "-m", "wv_cli", *map(str, resumable), "--checkpoint-every", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("epoch 3/"))
        process.send_signal(stop)
        process.stderr.read()
    assert process.returncode != 0 and not Path("v.bin").exists()
    assert len(wv_cli.load("c").similar("t1w0")) == 10
    log = wv(*resumable, "--memory", "1K").err
    assert "resuming c" in log and "epoch 1/" not in log
    assert Path("v.bin").read_bytes() == Path("unbroken.bin").read_bytes()
