"""--keep-rows and --freeze, and what an update learns from."""

from pathlib import Path

import numpy as np
import pytest
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.corpus.windows import keep_chances
from wv_cli.formats.reading import read_vectors
from wv_cli.kernels.windows import ALWAYS_KEPT
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.training import checkpoint

BASE = topic_sentences(800)
NEW_WORDS = ["aria", "bolt", "clay"]  # each of the topic that its first letter names
RENAMED = {f"{word[0]}0": word for word in NEW_WORDS}
NIGHT = [[RENAMED.get(w, w) for w in line] for line in topic_sentences(400, 1) if line[0] < "f"]
SMALL = {"size": 16, "sample": 0, "threads": 1}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(name="old.safetensors", **settings):
    wv_cli.train(BASE, **SMALL | settings).save(name)
    return wv_cli.load(name)


def assert_frozen_and_learned(old, new):
    assert list(new.words[: len(old)]) == list(old.words)
    assert new.matrix[: len(old)].tobytes() == old.matrix.tobytes()
    assert sorted(new.words[len(old) :]) == NEW_WORDS
    for word in NEW_WORDS:
        assert {found[0] for found, _ in new.similar(word, k=3)} == {word[0]}


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({}, {}),
        ({}, {"threads": 3}),
        ({}, {"threads": 3, "deterministic": True}),
        ({"model": "cbow"}, {}),
        ({"hs": True}, {}),
        ({"hs": True, "negative": 0}, {}),
        ({"vectors": "w+c"}, {}),
        ({"vectors": "c"}, {}),
        ({"preset": "quality", "epochs": 5}, {}),
        ({"preset": "quality", "subwords": True}, {}),
        ({"subwords": True}, {}),
        ({"subwords": True, "model": "cbow"}, {"threads": 2, "deterministic": True}),
        ({"subwords": True}, {"subwords": False}),
        ({}, {"subwords": True}),
    ],
    ids=str,
)
def test_old_words_keep_their_rows_and_vectors_and_new_ones_are_learned(first, then):
    old = stored(**first)
    update = {"init": "old.safetensors", "freeze": True, "keep_rows": True, "epochs": 10}
    new = wv_cli.train(NIGHT, **{"threads": 1} | update | then)
    assert_frozen_and_learned(old, new)
    if model_of(old).c is not None:
        assert np.array_equal(model_of(new).c[: len(old)], model_of(old).c)


def test_tied_vectors_are_frozen():
    old = stored(tied=True)
    new = wv_cli.train(NIGHT, init=old, freeze=True, keep_rows=True, threads=1)
    assert np.array_equal(new.matrix[: len(old)], old.matrix)
    assert np.abs(new["aria"]).max() > 2 / SMALL["size"]  # beyond where it started


@pytest.mark.parametrize("settings", [{}, {"vectors": "w+c"}, {"tied": True}, {"subwords": True}])
def test_a_centred_model_learns_as_it_would_have_without_centring(settings):
    same = {"epochs": 3, "alpha": 0.05, "negative": 13} | settings
    plain, first = stored(**same), stored(preset="quality", **same)
    centre, updated = plain.matrix.mean(axis=0), first
    for _ in range(2):
        plain = wv_cli.train(NIGHT, init=plain, threads=1, epochs=1, alpha=0.01)
        wv_cli.train(NIGHT, init=updated, threads=1, epochs=1, alpha=0.01).save("m.safetensors")
        updated = wv_cli.load("m.safetensors")
    assert np.allclose(updated.matrix, plain.matrix - centre, atol=2e-3)
    if "subwords" in settings:
        assert np.allclose(updated["arias"], plain["arias"] - centre, atol=2e-3)
    else:
        assert np.array_equal(updated["h1"], first["h1"])  # it is not in the new text


def test_a_model_whose_centre_is_lost_gets_a_warning(wv):
    stored()
    Path("night.txt").write_text(as_text(NIGHT))
    wv("export", "old.safetensors", "--center", "-o", "c.safetensors")
    assert "is centred" in wv("train", "night.txt", "--init", "c.safetensors", "-o", "v.bin").err


def test_frozen_ngrams_give_unseen_words_the_same_vectors():
    old = stored(subwords=True)
    new = wv_cli.train(NIGHT, init="old.safetensors", freeze=True, threads=1)
    assert np.array_equal(new["a10zz"], old["a10zz"]) and old["a10zz"].any()


def test_plain_vectors_are_frozen_from_the_command_line(wv):
    old = stored("old.bin")
    Path("night.txt").write_text(as_text(NIGHT))
    flags = "--init old.bin --freeze --keep-rows --sample 0 --epochs 10 --threads 1"
    wv("train", "night.txt", *flags.split(), "-o", "new.bin")
    assert_frozen_and_learned(old, wv_cli.load("new.bin"))


def test_each_option_works_alone_and_neither_carries_over():
    old = stored()
    kept = wv_cli.train(NIGHT, init="old.safetensors", keep_rows=True, threads=1)
    frozen = wv_cli.train(NIGHT, init="old.safetensors", freeze=True, threads=1)
    assert list(kept.words[: len(old)]) == list(old.words) != list(frozen.words[: len(old)])
    assert not np.array_equal(kept["a1"], old["a1"])
    assert np.array_equal(frozen[list(old.words)], old.matrix)
    assert dict(zip(kept.words, kept.counts, strict=True)) == dict(
        zip(frozen.words, frozen.counts, strict=True)
    )
    frozen.save("frozen.safetensors")
    assert not np.array_equal(wv_cli.train(NIGHT, init="frozen.safetensors")["a1"], old["a1"])


def test_listed_contexts_keep_their_rows_too():
    Path("old.tsv").write_text("ann\tx\nann\tx\nbo\ty\n" * 5)
    Path("new.tsv").write_text("cy\tz\ncy\tz\ncy\tz\nbo\ty\nbo\ty\nann\tx\n" * 9)
    old = wv_cli.train("old.tsv", pairs=True, **SMALL)
    old.save("old.safetensors")
    new = wv_cli.train("new.tsv", pairs=True, init="old.safetensors", keep_rows=True, freeze=True)
    assert (new.words, new.contexts.words) == (["ann", "bo", "cy"], ["x", "y", "z"])
    assert np.array_equal(new.matrix[:2], old.matrix)
    assert np.array_equal(new.contexts.matrix[:2], old.contexts.matrix)


@pytest.mark.parametrize("settings", [{}, {"subwords": True}])
def test_a_frozen_run_resumes_to_the_same_bytes_from_one_reading(monkeypatch, settings):
    old = stored(**settings)
    update = {"init": "old.safetensors", "freeze": True, "keep_rows": True, "threads": 1}
    whole = wv_cli.train(NIGHT, **update)
    update |= {"checkpoint": "ck", "resume": True}
    wv_cli.train(NIGHT, **update, on_epoch=lambda epoch, *_: epoch < 2)
    assert np.allclose(wv_cli.load("ck")[list(old.words)], old.matrix, atol=1e-5)
    with pytest.raises(DataError, match="`freeze` was True and is now False"):
        wv_cli.train(NIGHT, **update | {"freeze": False})

    loaded, epochs = [], []
    monkeypatch.setattr(
        checkpoint, "read_vectors", lambda path: loaded.append(path) or read_vectors(path)
    )
    resumed = wv_cli.train(NIGHT, **update, on_epoch=lambda epoch, *_: epochs.append(epoch))
    assert (loaded, epochs) == (["ck"], [3, 4, 5])
    assert (resumed.words, resumed.matrix.tobytes()) == (whole.words, whole.matrix.tobytes())


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"init": None}, OptionError, "`freeze` means nothing without `init`"),
        ({"init": None, "freeze": None, "keep_rows": True}, OptionError, "without `init`"),
        ({"init": None, "model": "glove"}, OptionError, "`freeze` means nothing for `model` glove"),
        ({"preset": "quality"}, OptionError, "centres all vectors"),
        ({"vectors": "w"}, DataError, r"which are `vectors` w\+c"),
        ({"tied": True}, DataError, "would drop the contexts"),
    ],
)
def test_what_would_move_old_words_is_refused(settings, error, message):
    stored(vectors="w+c", epochs=1)
    with pytest.raises(error, match=message):
        wv_cli.train(NIGHT, **{"init": "old.safetensors", "freeze": True} | settings)


def test_rows_that_cannot_be_kept_are_refused():
    repeated = wv_cli.Vectors(["a1", "a1", "b1"], np.ones((3, 4)))
    with pytest.raises(DataError, match="repeated words"):
        wv_cli.train(NIGHT, init=repeated, keep_rows=True)


def test_freezing_without_new_words_is_told(wv):
    stored()
    Path("same.txt").write_text(as_text(BASE[:50]))
    done = wv("train", "same.txt", "--init", "old.safetensors", "--freeze", "-o", "v.bin", "-q")
    assert "--freeze leaves nothing to learn" in done.err


def test_rare_old_words_do_not_change_how_an_update_is_subsampled():
    frequent, rare = np.array([400, 90, 10]), np.full(500, 4)
    chances = keep_chances(np.concatenate((frequent, rare)), 1e-3, min_count=5) / ALWAYS_KEPT
    ratio = 1e-3 * 500 / frequent
    assert np.allclose(chances[:3], np.sqrt(ratio) + ratio)
    assert (chances[3:] == 1).all()


def test_names_that_were_split_at_spaces_are_refused():
    names = [f"{first} {last}" for first in ("Toy", "Love") for last in ("Story", "Boat")]
    old = wv_cli.train([names] * 300, size=4, sample=0)
    with pytest.raises(ValueError, match="split at spaces"):
        wv_cli.train([" ".join(names).split()] * 300, init=old)
    assert "Heat" in wv_cli.train([["Heat", "Up"]] * 300, init=old)
