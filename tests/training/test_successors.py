"""The table of successors: which models have one, and what updates and exports make of it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import wv_cli
from wv_cli.api.vectors import as_vectors, model_of
from wv_cli.runtime.errors import DataError
from wv_cli.vectors.successors import Successors

AS_TEXT = {"size": 4, "epochs": 1, "sample": 0, "threads": 1}
QUICK = AS_TEXT | {"lists": "items"}
LOG = [["i1", "i2", "i3"]] * 6 + [["i3", "secret1", "i1"]]


def cells(vectors):
    model = model_of(vectors)
    if (table := Successors.stored(model.extra, len(model))) is None:
        return None
    names = [*model.words, *(table.rare or ())]
    items = np.repeat(names, np.diff(table.starts))
    found = {(a, names[b]): n for a, b, n in zip(items, table.rows, table.counts, strict=True)}
    return found | {(name, "total"): total for name, total in zip(names, table.totals, strict=True)}


def test_only_logs_are_counted(tmp_path):
    (path := tmp_path / "log").write_text("milk,bread\n" * 9)
    assert cells(wv_cli.train(LOG, **AS_TEXT)) is None
    assert cells(wv_cli.train(path, delimiter=",", **AS_TEXT))["milk", "bread"] == 9
    assert cells(wv_cli.train(LOG, **QUICK))["i1", "i3"] == pytest.approx(6 / 2 + 0.4 / 2)


def test_a_rare_token_is_stored_only_if_items_were_declared(wv):
    Path("log").write_text("GET /v1/a 200 12ms\n" * 20 + "GET /v1/a 200 pw Hunter2\n")
    flags = ["train", "log", "--size", 4, "--epochs", 1]
    wv(*flags, "-o", "text.safetensors")
    assert b"Hunter2" not in Path("text.safetensors").read_bytes()
    assert "rare_items" not in wv("info", "text.safetensors").out
    wv(*flags, "--lists", "items", "-o", "items.safetensors")
    assert dict(wv("info", "items.safetensors").rows)["rare_items"] == "2"


def test_an_update_adds_rare_tokens_only_if_it_declares_items_too():
    night = [["i1", "i2"]] * 9 + [["i1", "secret2"]]
    updated = wv_cli.train(night, init=wv_cli.train(LOG, **QUICK), **AS_TEXT)
    assert {name for name, _ in cells(updated)} == {"i1", "i2", "i3", "secret1"}


def test_an_item_keeps_its_50_strongest_and_the_total_of_all():
    log = [["hub1", f"i{n}"] for n in range(1, 71) for _ in range(n)]
    found = {b: n for (a, b), n in cells(wv_cli.train(log, **QUICK)).items() if a == "hub1"}
    assert found == {f"i{n}": n for n in range(21, 71)} | {"total": len(log)}


@pytest.mark.parametrize("keep_rows", [False, True])
def test_an_update_counts_as_one_run_on_both_logs_does(keep_rows):
    night = [["i4", "i3", "secret1"]] * 9 + [["secret2", "i1"]]
    updated = wv_cli.train(night, init=wv_cli.train(LOG, **QUICK), keep_rows=keep_rows, **QUICK)
    assert cells(updated) == pytest.approx(cells(wv_cli.train(LOG + night, **QUICK)))


def test_rare_items_stay_out_if_the_user_chooses_the_vocabulary():
    assert "secret1" in dict(wv_cli.train(LOG, **QUICK).recommend(["i3"]))
    chosen = wv_cli.train(LOG, min_count=5, **QUICK)
    for vectors in (chosen, wv_cli.train(LOG, init=chosen, **QUICK)):
        assert {name for name, _ in cells(vectors)} == {"i1", "i2", "i3"}


def test_exports_keep_the_counts_of_the_items_that_they_keep(wv):
    (whole := wv_cli.train(LOG, **QUICK)).save("m.safetensors")
    wv("export", "m.safetensors", "--float16", "-o", "half.safetensors")
    assert cells(wv_cli.load("half.safetensors")) == cells(whole)
    wv("export", "m.safetensors", "--top", 2, "-o", "top.safetensors")
    kept = {pair: n for pair, n in cells(whole).items() if {*pair} <= {"i1", "i3", "total"}}
    assert cells(wv_cli.load("top.safetensors")) == kept
    assert b"secret1" not in Path("top.safetensors").read_bytes()


@pytest.mark.parametrize("name", ["starts", "rows", "counts", "totals", "rare"])
def test_a_damaged_table_is_refused(name):
    model = model_of(wv_cli.train(LOG, **QUICK))
    array = model.extra[key := f"successors.{name}"]
    for damaged in (array[:-1], -array):
        with pytest.raises(DataError, match="successors is damaged"):
            as_vectors(replace(model, extra={**model.extra, key: damaged})).recommend(["i1"])
