"""Model files of half the size."""

import json
import os

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file
from samples import topic_sentences
from vector_samples import random_vectors

import wv_cli
from wv_cli import Vectors, load
from wv_cli.api.vectors import model_of
from wv_cli.formats.writing import save
from wv_cli.runtime.errors import DataError


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("settings", [{"subwords": True}, {"model": "glove"}, {"model": "ppmi"}])
def test_every_matrix_is_rounded_and_reads_as_float32(settings):
    wv_cli.train(topic_sentences(), **settings, threads=1).save("full.safetensors")
    save(model_of(load("full.safetensors")), "half.safetensors", float16=True)
    load("half.safetensors").save("again.safetensors")
    full, half, again = (load_file(f"{name}.safetensors") for name in ("full", "half", "again"))
    served = {name for name in full if "extra." not in name or "successors." in name}
    assert half.keys() == again.keys() == served
    for name in half:
        is_halved = full[name].dtype == np.float32 and "extra." not in name
        wanted = full[name].astype(np.float16) if is_halved else full[name]
        np.testing.assert_array_equal(half[name], wanted, strict=True)
        np.testing.assert_array_equal(again[name], wanted.astype(full[name].dtype), strict=True)
    with safe_open("half.safetensors", "np") as file:
        assert json.loads(file.metadata()["wv"])["version"] == 5


def test_the_command_halves_a_file_and_says_what_is_lost(wv):
    words, rows = random_vectors(300, 300)
    Vectors(words, rows).save("full.safetensors")
    said = wv("export", "full.safetensors", "-o", "half.safetensors", "--float16").err
    assert os.path.getsize("half.safetensors") < 0.51 * os.path.getsize("full.safetensors")
    moved = np.linalg.norm(load("half.safetensors").matrix - rows, axis=1)
    assert f"{(moved / np.linalg.norm(rows, axis=1)).max():.3%}" in said
    assert ".safetensors" in wv("export", "full.safetensors", "-ov.bin", "--float16", status=2).err


def test_numbers_out_of_its_range(caplog):
    with pytest.raises(DataError, match="65,504"):
        save(model_of(Vectors(["a"], [[1, 7e4]])), "half.safetensors", float16=True)
    assert not os.listdir()
    save(model_of(Vectors(["a"], [[1e-8, 1e-9]])), "half.safetensors", float16=True)
    assert [(r.levelname, "100.000%" in r.message) for r in caplog.records] == [("WARNING", True)]
