"""No command replaces a file that it reads, or an unfinished run, with less."""

import os
import shlex
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.formats.reading import read_vectors
from wv_cli.formats.writing import save
from wv_cli.io.output import open_output

SENTENCES = topic_sentences()[:200]
SMALL = ("--size", 4, "--epochs", 1, "--sample", 0)


@pytest.fixture(autouse=True)
def files(wv):
    Path("c.txt").write_text(as_text(SENTENCES))
    Path("p.json").write_text('{"wv_phrases": 1, "options": {}, "passes": [[["a1", "a2"]]]}')
    Path("list.txt").write_text("a1\na2\n")
    Path("t.jsonl").write_text('{"word": "a", "vector": [1, 2], "note": "mine"}\n')
    vectors = wv_cli.Vectors(["a1", "a2", "b1", "b2"], np.eye(4, dtype=np.float32))
    for name in ("m.bin", "m.safetensors", "e.npy"):
        vectors.save(name)
    with tarfile.open("a.tgz", "w:gz") as archive:
        archive.add("m.bin")
        archive.add("c.txt")
    with zipfile.ZipFile("one.zip", "w") as archive:
        archive.write("m.bin")
    os.symlink("p.json", "link")
    os.symlink("e.npy.words", "words.svg")


def stored():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "train c.txt --phrases p.json -o p.json",
        "train c.txt --phrases p.json -o link",
        "vocab c.txt --phrases p.json -o p.json",
        "pairs c.txt --phrases p.json -o p.json",
        "phrases c.txt --phrases p.json -o p.json",
        "embed m.bin c.txt --phrases p.json -o link",
        "export a.tgz/m.bin -o a.tgz",
        "export one.zip -o one.zip",
        "export t.jsonl -o t.jsonl",
        "export m.safetensors -o m.safetensors --format binary",
        "train c.txt --init a.tgz/m.bin -o a.tgz",
        "train c.txt --init one.zip -o one.zip",
        "vocab a.tgz/c.txt -o a.tgz",
        "export m.bin --words list.txt -o list.txt",
        "export e.npy -o e.npy.words",
        "train c.txt --init e.npy -o e.npy.words",
        "embed m.bin e.npy.words -o e.npy",
        "plot e.npy --top 4 -o words.svg",
        "classic word2vec -train c.txt -read-vocab list.txt -save-vocab list.txt",
    ],
)
def test_an_input_is_never_replaced(wv, command):
    before = stored()
    assert "also an input" in wv(*shlex.split(command), status=1).err
    assert stored() == before


@pytest.mark.parametrize(
    ("name", "format"),
    [("ft.bin", "fasttext"), ("v.txt", "glove"), ("v", "model"), ("v.tsv", "projector")],
)
def test_a_file_written_onto_itself_keeps_its_format(wv, name, format):
    wv_cli.train(SENTENCES, subwords=True, buckets=50, size=4, epochs=1).save(name, format)
    wv("export", name, "-o", name, "--top", 3)
    vectors, found = read_vectors(name)
    assert (found, len(vectors)) == (format, 3)
    assert bool(vectors.ngrams) == (format in ("fasttext", "model"))
    wv("train", "c.txt", "--init", name, "-o", name, *SMALL)
    vectors, found = read_vectors(name)
    assert found == format and len(vectors) > 3


def test_phrases_may_gain_a_pass_in_their_own_file(wv):
    wv("phrases", "c.txt", "--phrases", "p.json", "--passes", 1, "--save", "p.json")
    assert '["a1", "a2"]' in Path("p.json").read_text()


def test_init_does_not_cost_a_file_its_ngrams(wv):
    wv_cli.train(SENTENCES, subwords=True, buckets=50, size=4, epochs=1).save("m", "model")
    assert (
        "n-grams" in wv("train", "c.txt", "--init", "m", "--no-subwords", "-o", "m", status=1).err
    )


@pytest.mark.parametrize("name", ["ck", "ck.gz", "ck.xz"])
def test_an_unfinished_run_is_never_replaced(wv, name):
    wv_cli.train("c.txt", checkpoint=name, size=4, on_epoch=lambda *_: False)
    before = stored()
    assert "--resume" in wv("train", "c.txt", "--checkpoint", name, "-o", "v", status=1).err
    for command in ("train c.txt", "vocab c.txt", f"export {name} --top 3"):
        assert "unfinished run" in wv(*command.split(), "-o", name, status=1).err
    with pytest.raises(ValueError, match="unfinished run"):
        wv_cli.load("m.bin").save(name)
    assert stored() == before


def test_the_vectors_of_an_unfinished_run_can_be_taken_again_and_again(wv):
    wv_cli.train("c.txt", checkpoint="ck", size=4, on_epoch=lambda *_: False)
    for _ in range(2):
        wv("export", "ck", "-o", "now.safetensors")
        wv_cli.load("ck").save("now.safetensors")
    assert np.array_equal(wv_cli.load("now.safetensors").matrix, wv_cli.load("ck").matrix)


@pytest.mark.parametrize("name", ["x.bin", "x.txt", "x.parquet", "-"])
def test_a_name_alone_never_drops_the_ngrams(wv, name):
    error = wv("train", "c.txt", "--subwords", "-o", name, status=2).err
    assert "--format fasttext" in error and "epoch" not in error
    with pytest.raises(ValueError, match="drop the n-grams"):
        wv_cli.train(SENTENCES, subwords=True, size=4, epochs=1).save(name)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_replacement_has_the_old_mode_from_its_first_byte(mode):
    os.chmod("list.txt", mode)
    with open_output("list.txt") as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == mode
    assert os.stat("list.txt").st_mode & 0o777 == mode


@pytest.mark.parametrize(("name", "format"), [("e.npy", "npy"), ("e.tsv", "projector")])
def test_rows_without_ids_take_the_old_words_away(wv, name, format):
    wv_cli.load("m.bin").save(name, format)
    wv("embed", "m.bin", "-o", name, stdin=b"a1\n\xff\0\n", status=1)
    assert wv_cli.load(name).words == ["a1", "a2", "b1", "b2"]
    wv("embed", "m.bin", "-o", name, stdin="b2\nb1\na2\na1\n")
    assert not Path(f"{name}.words").exists()


@pytest.mark.parametrize("renames", [0, 1])
def test_old_words_never_stand_beside_new_rows(monkeypatch, renames):
    old, rename, left = model_of(wv_cli.load("e.npy")), os.replace, iter(range(renames))

    def failing(*names):
        if next(left, None) is None:
            raise KeyboardInterrupt
        rename(*names)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(KeyboardInterrupt):
        save(replace(old, w_words=old.words[::-1], w=old.w[::-1]), "e.npy")
    with pytest.raises(ValueError, match=r"\.words"):
        wv_cli.load("e.npy")
