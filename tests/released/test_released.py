"""What users of earlier releases rely on: rows, seeded results and stored files."""

import json
import pickle
import platform
import shutil
from pathlib import Path

import numpy as np
import pytest
from released.transcript import DECIMAL, STORED, cases, output_of
from safetensors.numpy import load_file
from spies import stretches_by_epoch

import wv_cli
from wv_cli.training.parallel import replicas, schedule

HERE = Path(__file__).parent
CHECKPOINTS = json.loads((STORED / "checkpoints.json").read_text())


def assert_prints(command, expected, tolerance):
    """Decimals may differ a little, as BLAS and NumPy round differently on each CPU."""
    found, wanted = DECIMAL.split(output_of(command)), DECIMAL.split(expected)
    assert found[::2] == wanted[::2]
    numbers = [np.array(parts[1::2], float) for parts in (found, wanted)]
    np.testing.assert_allclose(*numbers, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("command", "expected"), cases(HERE / "commands.txt")[1])
def test_commands_print_the_released_rows(command, expected):
    assert_prints(command, expected, 2e-6)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other CPUs fuse multiply-adds")
@pytest.mark.parametrize(("command", "expected"), cases(HERE / "training.txt")[1])
def test_training_gives_the_golden_vectors(command, expected):
    assert_prints(command, expected, 2e-4)


def test_pickled_vectors_open_whole(tmp_path):
    vectors = pickle.loads((STORED / "vectors.pickle").read_bytes())
    model = wv_cli.load(STORED / "model.safetensors")
    for each in (vectors, pickle.loads(pickle.dumps(vectors))):
        assert (each.words, each.settings) == (model.words, model.settings)
        assert each.similar("A1") == model.similar("a1")
        each.save(tmp_path / "m.safetensors")
        saved, stored = (
            load_file(f) for f in (tmp_path / "m.safetensors", STORED / "model.safetensors")
        )
        assert saved.keys() == stored.keys() >= {"w", "c", "counts", "extra.nodes"}
        assert all(np.array_equal(saved[name], stored[name]) for name in stored)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_stored_checkpoint_resumes_where_it_stopped(tmp_path, monkeypatch, name):
    run, checkpoint = CHECKPOINTS[name], shutil.copy(STORED / name, tmp_path)
    monkeypatch.setattr(schedule, "_SMALLEST_CHUNK", 300)  # as a later release might
    monkeypatch.setattr(replicas, "_SHORTEST_ROUND", 300)
    trained = stretches_by_epoch(monkeypatch)
    settings = run["settings"] | {"checkpoint": checkpoint, "resume": True}
    losses = wv_cli.train(STORED / run["corpus"], **settings).losses
    rest_of_epoch, *later = trained()
    assert (rest_of_epoch, len(later)) == (run["rest_of_epoch"], run["later_epochs"])
    unknown = len(losses) - len(later) - 1  # that release recorded none
    assert np.isnan(losses).tolist() == [True] * unknown + [False] * (len(later) + 1)


def test_files_with_ngrams_give_what_they_gave(tmp_path, monkeypatch):
    expected = json.loads((HERE / "version2/expected.json").read_text())
    model = wv_cli.load(HERE / "version2/model.safetensors")
    for word, vector in expected["vectors"].items():
        np.testing.assert_allclose(model[word], vector, atol=2e-6)
    checkpoint = shutil.copy(HERE / "version2/checkpoint.safetensors", tmp_path)
    trained = stretches_by_epoch(monkeypatch)
    wv_cli.train(STORED / "corpus.txt", **expected["settings"], checkpoint=checkpoint, resume=True)
    assert trained()[0] == expected["rest_of_epoch"]


def test_a_float16_file_gives_what_it_gave():
    expected = json.loads((HERE / "version3/expected.json").read_text())
    model = wv_cli.load(HERE / "version3/model.safetensors")
    assert model.losses == expected["losses"]
    for word, vector in expected["vectors"].items():
        np.testing.assert_allclose(model[word], vector, atol=2e-6)
    for text, vector in expected["sif"].items():
        np.testing.assert_allclose(model.embed(text, "sif"), vector, atol=2e-6)
