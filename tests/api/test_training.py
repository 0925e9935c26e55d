"""What `train` offers to programs, and what a model file records of its making."""

import json
import logging
import os
import subprocess
import sys
import zlib
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pytest
from safetensors import safe_open
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.api.training import Keywords
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.declarations import declared
from wv_cli.settings.models import MODELS, Method
from wv_cli.settings.training import Settings
from wv_cli.training.epochs import Epochs

SENTENCES = topic_sentences()
SMALL = {"size": 8, "epochs": 3, "threads": 1}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.txt").write_text(as_text(SENTENCES))


def test_the_keywords_are_the_declared_settings():
    hints, settings = get_type_hints(Keywords), get_type_hints(Settings)
    assert hints.keys() == declared(Settings).keys(), "give each setting a line in Keywords"
    for name, hint in hints.items():
        assert {*(get_args(settings[name]) or [settings[name]]), type(None)} <= set(get_args(hint))


def test_mypy_rejects_wrong_settings():
    calls = ["size=8, vocab=None, on_epoch=lambda e, loss, v: v.words", "sizee=8", "size='8'"]
    Path("user.py").write_text(
        "import wv_cli\n" + "".join(f"wv_cli.train('c', {c})\n" for c in calls)
    )
    root = Path(__file__).parents[2]
    flags = ["--follow-imports=silent", f"--config-file={root}/pyproject.toml"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, os.path.abspath("user.py")],
        cwd=root,  # which has the cache of `make lint`
        capture_output=True,
        text=True,
    )
    errors = [
        line.partition("user.py:")[2] for line in done.stdout.splitlines() if "error:" in line
    ]
    assert [error[0] for error in errors] == ["3", "4"], done.stdout
    assert 'did you mean "size"' in errors[0]


@pytest.mark.parametrize("settings", [{}, {"subwords": True}, {"model": "glove"}])
def test_on_epoch_sees_copies_and_changes_nothing(settings):
    seen = []

    def watch(epoch, loss, vectors):
        seen.append((epoch, loss, vectors, vectors.matrix.copy()))
        return 0  # as a write of nothing would

    watched = wv_cli.train(SENTENCES, **SMALL, **settings, on_epoch=watch)
    epochs, losses, snapshots, matrices = zip(*seen, strict=True)
    assert (epochs, list(losses)) == ((1, 2, 3), watched.losses)
    assert snapshots[0].losses == watched.losses[:1]
    np.testing.assert_array_equal(snapshots[0].matrix, matrices[0])
    for other in (snapshots[-1], wv_cli.train(SENTENCES, **SMALL, **settings)):
        np.testing.assert_array_equal(other.matrix, watched.matrix)


@pytest.mark.parametrize("false", [False, np.False_])
def test_a_run_that_on_epoch_stopped_resumes_with_its_losses(false):
    settings = SMALL | {"validate": "c.txt", "checkpoint": "run.safetensors", "resume": True}
    stopped = wv_cli.train("c.txt", **settings, on_epoch=lambda epoch, *_: epoch < 2 or false)
    later = []
    resumed = wv_cli.train("c.txt", **settings, on_epoch=lambda epoch, *_: later.append(epoch))
    assert (later, stopped.losses) == ([3], resumed.losses[:2])
    resumed.save("resumed.safetensors")
    wv_cli.train("c.txt", **settings).save("whole.safetensors")
    assert Path("resumed.safetensors").read_bytes() == Path("whole.safetensors").read_bytes()


def test_on_epoch_needs_a_function_and_epochs():
    with pytest.raises(TypeError, match=r"\(epoch, loss, vectors\)"):
        wv_cli.train(SENTENCES, on_epoch=True)
    with pytest.raises(OptionError, match="no epochs"):
        wv_cli.train(SENTENCES, model="svd", on_epoch=print)


def test_progress_is_shown_for_one_call(capsys):
    logger = logging.getLogger("wv_cli")
    before = list(logger.handlers), logger.level, logger.propagate
    vectors = wv_cli.train(SENTENCES, **SMALL, progress=True)
    assert f"epoch 3/3: loss {vectors.losses[2]:.6f}" in capsys.readouterr().err
    assert (logger.handlers, logger.level, logger.propagate) == before


def test_init_may_be_vectors():
    earlier = wv_cli.train(SENTENCES, **SMALL, window=2)
    earlier.save("earlier.safetensors")
    before = earlier.matrix.copy()
    more = {"threads": 1, "checkpoint": "run.safetensors"}
    from_memory = wv_cli.train("c.txt", init=earlier, **more)
    from_file = wv_cli.train("c.txt", init="earlier.safetensors", **more)
    np.testing.assert_array_equal(from_memory.matrix, from_file.matrix)
    np.testing.assert_array_equal(earlier.matrix, before)
    with pytest.raises(TypeError, match="Vectors"):
        wv_cli.train("c.txt", init=before)


def test_missing_context_vectors_are_refused_before_any_epoch(monkeypatch):
    from wv_cli.models import softmax

    class OneTable(softmax.Softmax):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            del self.shapes["c"]

    monkeypatch.setattr(softmax, "OneTable", OneTable, raising=False)
    monkeypatch.setitem(MODELS, "one", Method("softmax:OneTable", MODELS["softmax"].options))
    monkeypatch.delattr(Epochs, "run")
    with pytest.raises(OptionError, match="no context vectors"):
        wv_cli.train(SENTENCES, model="one", vectors="c")


def test_info_shows_what_made_a_model_also_after_export(wv):
    said = wv("train", "c.txt", "-o", "m.safetensors", "--epochs=2", "--validate=c.txt").err
    wv("export", "m.safetensors", "-o", "m.safetensors", "--top=9", "--center")
    facts, text = dict(wv("info", "m.safetensors").rows), Path("c.txt").read_bytes()
    assert facts["release"] == wv_cli.__version__
    assert (int(facts["corpus_bytes"]), int(facts["corpus_crc32"], 16)) == (
        len(text),
        zlib.crc32(text),
    )
    losses, held_out = json.loads(facts["losses"]), json.loads(facts["held_out_losses"])
    assert f"epoch 2/2: loss {losses[1]:.6f}, held-out loss {held_out[1]:.6f}" in said


def test_a_count_model_has_a_corpus_and_no_losses():
    wv_cli.train("c.txt", model="ppmi").save("m.safetensors")
    with safe_open("m.safetensors", "np") as file:
        about = json.loads(file.metadata()["wv"])
    assert (about["version"], about["provenance"]["corpus_bytes"]) == (5, os.path.getsize("c.txt"))
    assert wv_cli.load("m.safetensors").losses == []


def test_damaged_losses_are_refused():
    wv_cli.train("c.txt", **SMALL).save(path := Path("m.safetensors"))
    first = repr(wv_cli.load(path).losses[0]).encode()
    path.write_bytes(path.read_bytes().replace(first, b"[]".ljust(len(first))))
    with pytest.raises(DataError, match="losses are wrong"):
        wv_cli.load(path)


def test_texts_are_cut_as_the_lines_of_a_file_are():
    options = SMALL | {"token_pattern": "words", "split_sentences": True}
    texts = [f"{' '.join(each[:5])}. {', '.join(each[5:])}" for each in SENTENCES]
    Path("c.txt").write_text("\n".join(texts))
    expected = wv_cli.train("c.txt", **options)
    for given in (iter(texts), np.array(texts), np.array(texts, object)):
        vectors = wv_cli.train(texts=given, **options)
        assert vectors.words == expected.words
        np.testing.assert_array_equal(vectors.matrix, expected.matrix)


def test_errors_decides_about_half_a_character():
    texts = ["\ufeffhi you\ud83d"] * 50
    with pytest.raises(DataError, match=r"text 1: .* holds half of a character"):
        wv_cli.train(texts=texts)
    assert wv_cli.train(texts=texts, errors="ignore", sample=0).words == ["hi", "you"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"corpus": ["a raw sentence", "another"]}, DataError, r"texts="),
        ({"corpus": [["a"], "a raw sentence"]}, TypeError, r"texts="),
        ({}, TypeError, "either"),
        ({"corpus": "c.txt", "texts": ["a"]}, TypeError, "either"),
        ({"corpus": {"c.txt": 1}}, TypeError, "not the dict"),
        ({"texts": {"a b": 1}}, TypeError, "not the dict"),
        ({"texts": ["a", 1.5]}, TypeError, "not the float 1.5"),
        ({"texts": ["a"], "field": "text"}, OptionError, "`field` is for reading files"),
    ],
)
def test_a_corpus_of_the_wrong_kind_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        wv_cli.train(**arguments)


@pytest.mark.parametrize(
    "sentence",
    [
        {"text": "a b"},
        None,
        b"a",
        *(["a", t] for t in (None, np.nan, 1.5, b"a", ("a", "DT"), True)),
    ],
    ids=repr,
)
def test_a_sentence_is_a_list_of_strings_or_integers(sentence):
    with pytest.raises(TypeError, match="not the"):
        wv_cli.train([["a", 1, np.int32(2)], sentence])
    if sentence is not None:  # which is a missing text
        with pytest.raises(TypeError, match="not the"):
            wv_cli.Vectors(["a"], [[1]]).embed([sentence])


def test_dir_gives_the_public_names():
    assert dir(wv_cli) == sorted([*wv_cli.__all__, "__version__"])
