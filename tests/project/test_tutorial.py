"""Runs the tutorial's commands, through `make pictures`, and checks what the page claims."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from analysis_files import unit
from gensim.models import KeyedVectors
from PIL import Image
from sklearn.decomposition import PCA

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


def without_scores(text):
    return {re.sub(r"\t-?\d+\.\d+$", "", line) for line in text.splitlines()}


def check_groups_form(work, name, words, points):
    """Every word's nearest is of its own group, and the groups lie well apart."""
    group = dict(line.split("\t") for line in (work / "words" / name).read_text().splitlines())
    for word in group:
        distances = np.linalg.norm(points - points[words.index(word)], axis=1)
        own = np.array([group.get(other) == group[word] for other in words])
        assert np.sort(distances[own])[1] < distances[~own].min(), word
        assert distances[own].mean() < distances[~own].mean() / 2, word


# One test, so that parallel workers do not each run the page.
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_tutorial_runs_and_its_claims_hold(tmp_path):
    for name in ("Makefile", "docs/pictures.mk", "docs/tutorial.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    done = subprocess.run(
        ["make", "pictures", f"WV={shlex.quote(sys.executable)} -m wv_cli"],
        cwd=tmp_path,
        env=os.environ | {"MAKEFLAGS": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and not re.search("^(warning|error):", done.stderr, re.M), done
    work = tmp_path / "build" / "tutorial"
    printed = work.with_suffix(".out").read_text()

    shown = re.findall(r"```text\n(.*?)```", PAGE, re.S)
    assert printed.startswith(shown[0] + shown[1])  # the ten pairs and the eleven words
    assert without_scores("".join(shown)) <= without_scores(printed)

    pictures = set(re.findall(r"\(images/(.+?)\)", PAGE))
    for folder in (tmp_path, ROOT):
        made = (folder / "docs" / "images").glob("*.png")
        assert {path.name for path in made if Image.open(path).format == "PNG"} >= pictures

    def load(name):
        return KeyedVectors.load_word2vec_format(work / name, binary=name.endswith(".bin"))

    toy = load("toy.vec")
    assert toy.vectors.shape == (11, 2)
    check_groups_form(work, "toy-groups.tsv", toy.index_to_key, toy.vectors)
    words = (work / "words" / "sample-groups.tsv").read_text().split()[::2]
    points = PCA(2).fit_transform(load("small.bin")[words])
    check_groups_form(work, "sample-groups.tsv", words, points)

    narrow, wide = load("narrow.bin"), load("wide.bin")
    served = {"mechanics", "witnesses", "patients", "pupils", "readers"}
    assert narrow.most_similar("passengers")[0][0] in served
    topic = {word for word, _ in wide.most_similar("passengers", topn=3)}
    assert topic == {"luggage", "planes", "airport"}
    assert unit(wide["woman"] - wide["man"]) @ unit(wide["queen"] - wide["king"]) > 0.8

    bias = {
        (model, name): float(value)
        for model, name, value in re.findall(r"^(\w+)\.bin\t(\w+)\t([-\d.]+)\b", printed, re.M)
    }
    assert all(bias["early", trade] < 0 for trade in ("engineer", "pilot", "judge"))
    assert all(bias["early", trade] > 0 for trade in ("nurse", "teacher", "librarian"))
    assert bias["late", "mean"] < bias["early", "mean"]
    assert bias["early", "p_value"] == 0.05
    assert {("early", "rat"), ("late", "keyboard")} <= bias.keys()  # the neighbours of "mouse"
