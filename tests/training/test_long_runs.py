import os
import re
import shutil
import signal
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from running import WV, start, wait_for_new_version
from samples import as_text, topic_purity, topic_sentences
from spies import stretches_by_epoch

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.formats.writing import save
from wv_cli.io.output import open_output
from wv_cli.models.word2vec import Word2vec
from wv_cli.runtime.errors import DataError
from wv_cli.training.parallel import replicas, schedule

SENTENCES = topic_sentences()
TRAIN = ("train", "c.txt", "--sample", 0, "--epochs", 40, "-q")
SAVING = ("--checkpoint", "ck", "--checkpoint-every", 0, "--resume")


@pytest.fixture(autouse=True)
def corpus(wv):
    Path("c.txt").write_text(as_text(SENTENCES))


def crash_midway(monkeypatch, after_chunks=20, **settings):
    learn, calls = Word2vec.learn, iter(range(after_chunks))

    def failing(*arguments):
        if next(calls, None) is None:
            raise RuntimeError("power cut")
        return learn(*arguments)

    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="power cut"):
        patch.setattr(Word2vec, "learn", failing)
        wv_cli.train("c.txt", checkpoint="ck", checkpoint_every=0, **{"epochs": 5} | settings)


@pytest.mark.parametrize(
    "options",
    [
        ("--threads", 1),
        ("--threads", 1, "--model", "cbow", "--hs"),
        ("--threads", 2, "--deterministic", "--epochs", 10),
    ],
)
def test_killed_and_resumed_gives_the_bytes_of_an_unbroken_run(wv, options):
    wv(*TRAIN, *options, "-o", "whole.bin")
    for stop in (signal.SIGKILL, signal.SIGKILL, signal.SIGKILL):
        process = start(*WV, *TRAIN, *options, *SAVING, "-o", "v.bin")
        for _ in range(7):
            wait_for_new_version("ck", process)
        process.send_signal(stop)
        assert process.wait() == -stop
    assert len(wv("similar", "ck", "a1").rows) == 10
    log = wv(*TRAIN[:-1], *options, "--checkpoint", "ck", "--resume", "-o", "v.bin").err
    assert "resuming" in log and "with 0 epochs and 0 steps" not in log
    assert Path("v.bin").read_bytes() == Path("whole.bin").read_bytes()
    assert sorted(os.listdir()) == ["c.txt", "ck", "v.bin", "whole.bin"]


@pytest.mark.parametrize("options", [[], ["--deterministic", "--threads", 2]])
@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_a_signal_saves_a_checkpoint(stop, status, options):
    process = start(*WV, *TRAIN[:-1], *options, "--epochs", 10**6, "--checkpoint", "ck", "-o", "v")
    wait_for_new_version("ck", process)
    process.send_signal(stop)
    assert "--resume continues it" in process.communicate()[1]
    assert process.returncode == status
    assert model_of(wv_cli.load("ck")).run["finished"] is False
    assert not Path("v").exists()


def test_resume_starts_afresh_after_a_finished_run(wv):
    for size in (8, 9):
        log = wv("train", "c.txt", "-o", "v", "--checkpoint", "ck", "--resume", "--size", size).err
        assert "epoch 1/" in log
        assert wv_cli.load("ck").matrix.shape[1] == size


def test_a_run_whose_output_failed_is_not_trained_again(wv):
    train = ("train", "c.txt", "--checkpoint", "ck", "--resume", "-o")
    wv(*train, "/dev/full", status=1)
    assert "epoch 1/5" not in wv(*train, "v.bin").err
    assert np.array_equal(wv_cli.load("v.bin").matrix, wv_cli.load("ck").matrix)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"size": 7}, "`size` was 100 and is now 7"),
        ({"lowercase": True}, "`lowercase`"),
        ({"corpus": SENTENCES[::-1]}, "corpus"),
    ],
)
def test_resuming_something_else_is_refused_by_name(monkeypatch, change, named):
    crash_midway(monkeypatch, threads=1)
    before = Path("ck").read_bytes()
    with pytest.raises(ValueError, match=named):
        wv_cli.train(**{"corpus": "c.txt"} | change, checkpoint="ck", resume=True)
    assert Path("ck").read_bytes() == before


def test_a_file_that_is_no_checkpoint_is_never_overwritten(wv):
    Path("notes.txt").write_text("my notes\n")
    wv("train", "c.txt", "-o", "v", "--checkpoint", "notes.txt", "--resume", status=1)
    assert Path("notes.txt").read_text() == "my notes\n"


def assert_resumes_at_its_place(monkeypatch, **settings):
    stored = model_of(wv_cli.load("ck"))
    at, trained = stored.run["position"], stretches_by_epoch(monkeypatch)
    vectors = wv_cli.train("c.txt", checkpoint="ck", resume=True, **settings)
    rest_of_epoch, *later = trained()
    assert at["step"] > 0 and len(later) == 4 - at["epoch"]
    assert sum(stop - start for start, stop in rest_of_epoch) == 30_000 - at["tally"]["read"]
    assert np.corrcoef(vectors.matrix.ravel(), stored.w.ravel())[0, 1] > 0.3


def test_hogwild_resumes_with_another_number_of_threads(monkeypatch):
    crash_midway(monkeypatch, threads=8, sample=0)
    assert_resumes_at_its_place(monkeypatch, threads=3, sample=0)


@pytest.mark.parametrize("settings", [{"threads": 1}, {"threads": 2, "deterministic": True}])
def test_a_checkpoint_keeps_its_place_when_chunks_are_retuned(monkeypatch, settings):
    crash_midway(monkeypatch, **settings)
    monkeypatch.setattr(schedule, "_SMALLEST_CHUNK", 700)
    monkeypatch.setattr(replicas, "_SHORTEST_ROUND", 700)
    assert_resumes_at_its_place(monkeypatch, **settings)


@pytest.mark.parametrize("name", ["old.safetensors", "old.bin"])
def test_init_keeps_old_words_and_adds_new_ones(wv, name):
    old = wv_cli.train([s for s in SENTENCES if s[0] < "e"], size=16, sample=0)
    old.save(name)
    Path("new.txt").write_text(as_text(s for s in SENTENCES if s[0] > "c"))
    wv("train", "new.txt", "--init", name, "--sample", 0, "-o", "new.safetensors")
    new = wv_cli.load("new.safetensors")
    assert len(new) == 96
    assert np.array_equal(new["a1"], old["a1"])
    assert not np.array_equal(new["d1"], old["d1"])
    assert topic_purity(new) > 0.9
    if name.endswith("safetensors"):
        assert new.counts[new.words.index("d1")] == 2 * old.counts[old.words.index("d1")]
        assert (np.diff(new.counts) <= 0).all()
    assert "--size" in wv("train", "new.txt", "--init", name, "--size", 9, "-o", "x", status=1).err


def held_out_losses(wv, *options):
    log = wv(
        "train", "c.txt", "--validate", "held.txt", "--sample", 0, "--threads", 1, *options
    ).err
    return [float(loss) for loss in re.findall(r"held-out loss ([\d.]+)", log)]


def test_held_out_loss_falls_has_fixed_negatives_and_changes_nothing(wv):
    Path("held.txt").write_text(as_text(topic_sentences(300, seed=9)) + "unknown words\n")
    losses = held_out_losses(wv, "-o", "a.bin", "--alpha", 0.003)
    assert len(losses) > 1
    assert losses[-1] < losses[0]
    wv("train", "c.txt", "--sample", 0, "--threads", 1, "-o", "b.bin", "--alpha", 0.003)
    assert Path("a.bin").read_bytes() == Path("b.bin").read_bytes()
    assert len(set(held_out_losses(wv, "-o", "c.bin", "--init", "a.bin", "--alpha", 1e-20))) == 1


def test_a_trained_model_is_not_taken_for_a_checkpoint(wv):
    wv("train", "c.txt", "-o", "m.safetensors")
    before = Path("m.safetensors").read_bytes()
    os.mkfifo("never-written")
    error = wv("train", "never-written", "-o", "v", "--checkpoint", "m.safetensors", status=1).err
    assert "not a checkpoint" in error
    assert Path("m.safetensors").read_bytes() == before


def test_leftovers_of_a_checkpoint_with_a_similar_name_are_left_alone():
    first, second = (f"{'[long]' * 20}-seed{seed}" for seed in (1, 2))
    with open_output(first) as file:
        with open_output(second):
            pass
        file.write(b"whole")
    assert Path(first).read_bytes() == b"whole"


def test_init_carries_over_only_what_fits():
    wv_cli.train(SENTENCES, size=4, tied=True, split_sentences=True).save("m.safetensors")
    assert wv_cli.train(SENTENCES, init="m.safetensors").settings["tied"]
    assert "tied" not in wv_cli.train(SENTENCES, init="m.safetensors", model="cbow").settings
    Path("p").write_text("a1 a2 9\na2 a1 9\n")
    assert len(wv_cli.train("p", pairs=True, init="m.safetensors")) == 96


def test_init_keeps_old_contexts_of_their_own():
    Path("old").write_text("tea cup 9\nsoup bowl 9\n")
    Path("new").write_text("milk jug 9\ntea cup 9\n")
    old = wv_cli.train("old", pairs=True, size=4, vectors="c")
    old.save("m.safetensors")
    new = wv_cli.train("new", pairs=True, init="m.safetensors", vectors="c")
    assert sorted(new.words) == ["bowl", "cup", "jug"]
    assert np.array_equal(new["bowl"], old["bowl"])


@pytest.mark.parametrize(
    "settings",
    [{"vectors": "w+c"}, {"hs": True, "negative": 0}, {"window": 20}, {"sample": 0.0}],
    ids=str,
)
def test_init_carries_settings_over_and_absent_words_stay(wv, settings):
    old = wv_cli.train(SENTENCES, size=4, **{"sample": 0.01} | settings)
    old.save("old.safetensors")
    text = as_text(s for s in SENTENCES if s[0] > "b")
    log = wv("train", "-", "--init", "old.safetensors", "-o", "new.safetensors", stdin=text).err
    new = wv_cli.load("new.safetensors")
    assert new.settings == old.settings | {"freeze": False} and np.array_equal(new["a1"], old["a1"])
    assert all(f"--{name}" in re.search("carried over.*", log)[0] for name in settings)


def test_any_flag_overrides_what_init_carries_over(wv):
    wv_cli.train(SENTENCES, size=4, hs=True, negative=0, lowercase=True, window=9).save(
        "old", "model"
    )
    flags = ("--no-hs", "--no-lowercase", "--window", 5)
    wv("train", "c.txt", "--init", "old", *flags, "-o", "new.safetensors")
    assert wv_cli.load("new.safetensors").settings == wv_cli.train(SENTENCES, size=4).settings | {
        "freeze": False
    }


def test_a_resumed_update_keeps_the_settings_that_it_began_with(monkeypatch):
    wv_cli.train(SENTENCES, size=4, window=9, lowercase=True).save("old", "model")
    crash_midway(monkeypatch, init="old", window=5, threads=1)
    resumed = wv_cli.train("c.txt", init="old", checkpoint="ck", resume=True)
    assert resumed.settings["window"] == 5


def test_a_checkpoint_may_lie_in_the_corpus_folder(wv, monkeypatch):
    crash_midway(monkeypatch, threads=1)
    assert "resuming" in wv("train", ".", "--checkpoint", "ck", "--resume", "-o", "-").err


def fields_of(value, path=()):
    for key, inner in value.items():
        yield (*path, key)
        if isinstance(inner, dict):
            yield from fields_of(inner, (*path, key))


def test_an_edited_record_of_the_run_is_refused(monkeypatch):
    crash_midway(monkeypatch, threads=1, size=4)
    shutil.copy("ck", "good")
    for *outer, name in fields_of(model_of(wv_cli.load("good")).run):
        for wrong in (..., "x", -1, 10**9, [1]):
            edited = wv_cli.load("good")
            place = reduce(dict.get, outer, model_of(edited).run)
            if wrong is ... and name in ("steps", "the --init model", "loss", "measured"):
                continue  # optional
            if wrong == 10**9 and name in ("loss", "measured"):
                continue  # only shown
            place.pop(name) if wrong is ... else place.update({name: wrong})
            Path("ck").unlink()
            save(model_of(edited), "ck", "model")
            with pytest.raises(DataError, match=r"damaged|not the same"):
                wv_cli.train("c.txt", checkpoint="ck", resume=True, size=4)
