"""What users of earlier releases rely on: rows, seeded results and stored files."""

import json
import pickle
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from labelled import as_lines, labelled_texts
from released.transcript import DECIMAL, STORED, cases, output_of
from safetensors.numpy import load_file
from spies import stretches_by_epoch

import wv_cli
from wv_cli.training.parallel import schedule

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


@pytest.mark.parametrize("name", ["asked", "subwords", "contexts", "sparse", "plain"])
def test_every_kind_of_pickle_opens_whole_in_a_new_process(tmp_path, name):
    stored = HERE / "pickles" / name
    script = "import pickle, sys; v = pickle.load(open(sys.argv[1], 'rb')); "
    script += "v.similar(v.words[0]); pickle.loads(pickle.dumps(v)).save(sys.argv[2])"
    saved = tmp_path / "saved.safetensors"
    subprocess.run([sys.executable, "-c", script, f"{stored}.pickle", saved], check=True)
    wv_cli.load(f"{stored}.safetensors").save(tmp_path / "converted.safetensors")
    assert saved.read_bytes() == (tmp_path / "converted.safetensors").read_bytes()
    before, after = load_file(f"{stored}.safetensors"), load_file(saved)
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[each], after[each]) for each in before)


@pytest.mark.parametrize("name", ["prose", "counted-prose"])
def test_a_checkpoint_resumes_though_its_text_is_now_cut_otherwise(tmp_path, name):
    checkpoint = shutil.copy(STORED / f"{name}-checkpoint.safetensors", tmp_path)
    settings = {"size": 4, "threads": 1, "sample": 0, "lowercase": True, "split_sentences": True}
    settings |= {"checkpoint": checkpoint, "resume": True}
    with pytest.raises(ValueError, match="the corpus or its vocabulary is not the same"):
        wv_cli.train([STORED / "prose.txt"] * 2, **settings)
    before, epochs = wv_cli.load(checkpoint).words, []
    after = wv_cli.train(STORED / "prose.txt", **settings, on_epoch=lambda n, *_: epochs.append(n))
    assert (after.words, epochs) == (before, [2, 3, 4, 5])
    assert "İzmir" in after


def test_stored_phrases_join_what_they_joined():
    command = "wv phrases prose.txt --phrases phrases.json | cksum"
    assert output_of(command) == "4021161215 22845\n"


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_stored_checkpoint_resumes_in_its_epoch(tmp_path, monkeypatch, name):
    run, checkpoint = CHECKPOINTS[name], shutil.copy(STORED / name, tmp_path)
    trained = stretches_by_epoch(monkeypatch)
    settings = run["settings"] | {"checkpoint": checkpoint, "resume": True}
    losses = wv_cli.train(STORED / run["corpus"], **settings).losses
    rest_of_epoch, *later = trained()
    # These do not say how their epochs were cut, so the one that was under way starts again.
    assert (rest_of_epoch, len(later)) == ([[0, rest_of_epoch[-1][1]]], run["later_epochs"])
    assert all(each == rest_of_epoch for each in later)
    unknown = 0 if "glove-epoch" in name else len(losses) - len(later) - 1  # none were recorded
    assert np.isnan(losses).tolist() == [True] * unknown + [False] * (len(losses) - unknown)


def test_files_with_ngrams_give_what_they_gave(tmp_path, monkeypatch):
    expected = json.loads((HERE / "version2/expected.json").read_text())
    model = wv_cli.load(HERE / "version2/model.safetensors")
    for word, vector in expected["vectors"].items():
        np.testing.assert_allclose(model[word], vector, atol=2e-6)
    monkeypatch.setattr(schedule, "_SMALLEST_CHUNK", 300)  # as a later release might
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


def test_a_stored_group_key_is_a_list_of_one():
    settings = wv_cli.load(STORED / "grouped.safetensors").settings
    assert (list(settings["group_by"]), list(settings["order_by"])) == (["u"], ["t"])


def test_version_4_gives_what_it_gave():
    expected = json.loads((HERE / "version4/expected.json").read_text())
    model = wv_cli.load(HERE / "version4/model.safetensors")
    assert (len(model), model.settings["epochs"]) == (expected["words"], expected["epochs"])
    for word, vector in expected["vectors"].items():
        np.testing.assert_allclose(model[word.upper()], vector, 1e-5)


@pytest.mark.parametrize("name", ["classifier", "one-label"])
def test_a_classifier_of_version_4_keeps_its_labels(name):
    listed = "labels" if name == "classifier" else name
    expected = json.loads((HERE / f"version4/{listed}.json").read_text())
    stored = pickle.loads((HERE / f"version4/{name}.pickle").read_bytes())
    opened = wv_cli.Classifier.load(HERE / f"version4/{name}.safetensors")
    for model in (opened, stored, pickle.loads(pickle.dumps(stored))):
        for text, wanted in expected.items():
            [once, often] = model.predict([text, f"{text} " * 256], -1)
            assert [label for label, _ in once] == list(wanted)
            if name == "classifier":  # of several labels, which a threshold chooses
                assert dict(once) == pytest.approx(wanted, abs=1e-5)
            if text:
                assert dict(often) == pytest.approx(dict(once), abs=0.2)


def test_a_stored_classifier_and_its_export_agree(tmp_path):
    model = wv_cli.Classifier.load(HERE / "version4/one-label.safetensors")
    model.save(tmp_path / "m.bin")
    exported = wv_cli.Classifier.load(tmp_path / "m.bin")
    assert exported.predict("the old dog", -1) == model.predict("the old dog", -1)


def test_a_classifiers_checkpoint_of_version_4_starts_again(wv):
    Path("l.txt").write_text(as_lines([*labelled_texts(200), ("pin Hunter2", "pets")]))
    shutil.copy(HERE / "version4/classifier-checkpoint.safetensors", "run.safetensors")
    command = ["train", "l.txt", "--model", "classifier", "--size", 4, "--buckets", 101]
    command += ["--checkpoint", "run.safetensors", "-o", "m.safetensors"]
    assert "unfinished run" in wv(*command, status=1).err
    assert b"Hunter2" in Path("run.safetensors").read_bytes()
    assert "from its start" in wv(*command, "--resume").err
    assert not any(b"Hunter2" in path.read_bytes() for path in Path().glob("*.safetensors"))


def test_version_5_gives_what_it_gave():
    expected = json.loads((HERE / "version5/expected.json").read_text())
    for name, rows in expected["classifiers"].items():
        found = wv_cli.Classifier.load(HERE / "version5" / name).predict(list(rows), -1)
        for row, wanted in zip(found, rows.values(), strict=True):
            assert dict(row) == pytest.approx(wanted, abs=1e-5)
    model = wv_cli.load(HERE / "version5/pruned.safetensors")
    for word, vector in expected["pruned"].items():
        np.testing.assert_allclose(model[word], vector, atol=2e-6)


def test_a_run_on_a_log_that_was_shuffled_resumes_twice(tmp_path):
    checkpoint = shutil.copy(HERE / "version4/shuffled-checkpoint.safetensors", tmp_path)
    settings = {"field": "i", "group_by": "u", "size": 4, "epochs": 4, "threads": 1, "sample": 0}
    settings |= {"checkpoint": checkpoint, "resume": True, "shuffle": True}
    log, before, epochs = HERE / "version4/sorted-log.csv", wv_cli.load(checkpoint).words, []
    with pytest.raises(ValueError, match="the corpus or its vocabulary is not the same"):
        wv_cli.train([log, log], **settings)
    wv_cli.train(log, **settings, on_epoch=lambda number, *_: epochs.append(number) or False)
    after = wv_cli.train(log, **settings, on_epoch=lambda number, *_: epochs.append(number))
    assert (after.words, epochs) == (before, [2, 3, 4])


def test_pickles_of_the_drop_ins_predict_as_they_did():
    model, estimator = (
        pickle.loads((HERE / f"version5/{name}.pickle").read_bytes())
        for name in ("fasttext", "sklearn")
    )
    labels, probabilities = model.predict("the dog barks")
    assert (labels, probabilities[0]) == (("__label__pets",), pytest.approx(0.983619, abs=1e-5))
    assert estimator.classes_.tolist() == ["cars", "pets"]
    assert estimator.predict_proba(["the dog barks"])[0, 1] == pytest.approx(0.992851, abs=1e-5)
