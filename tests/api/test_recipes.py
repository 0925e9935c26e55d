"""Each recipe runs as the page has it, if its tool is installed, and gives the right answer."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from vector_samples import unit

from wv_cli import Vectors, load, train

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/python.md").read_text("utf-8").partition("## Recipes for other tools")[2]
_, *PARTS = re.split(r"^### (.*)\n", PAGE, flags=re.M)
RECIPES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
ODD_WORDS = ["null", "007", "=1+1", 'say "hi", twice', "back\\slash", "tab\there", "東京"]


@pytest.fixture(scope="module")
def model():
    trained = train(ROOT / "corpora/sample.txt", size=100, epochs=30, threads=1)
    return Vectors([*ODD_WORDS, *trained.words[len(ODD_WORDS) :]], trained.matrix)


@pytest.fixture
def vectors(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("vectors.safetensors")
    return model


def code(recipe, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", RECIPES[recipe], re.S))


def run(recipe):
    """The names that its Python code defines."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", code(recipe, "sh")], env=os.environ | {"PATH": path}, check=True)
    exec(code(recipe, "python"), names := {})
    return names


def nearest(vectors, k):
    return [word for word, _ in vectors.similar("king", k)]


def test_every_recipe_has_a_test():
    assert RECIPES and all(
        f"test_{name.lower().replace('-', '_')}" in globals() for name in RECIPES
    )


def test_gensim(vectors):
    assert [word for word, _ in run("gensim")["neighbours"]] == nearest(vectors, 3)
    back = load("back.safetensors")
    assert back.words == vectors.words and (back.matrix == vectors.matrix).all()


def test_scikit_learn(vectors):
    assert run("scikit-learn")["labels"].tolist() == ["royal", "animal"]


def test_spacy(vectors):
    spacy = pytest.importorskip("spacy")
    assert run("spaCy")["cosine"] == pytest.approx(vectors.similarity("king", "queen"), abs=1e-5)
    nlp = spacy.load("pipeline")
    assert all((token.vector == vectors["king"]).all() for token in nlp("king King KING"))
    keys, _, _ = nlp.vocab.vectors.most_similar(vectors[["king"]], n=2)
    assert [nlp.vocab.strings[key] for key in keys[0]] == ["king", vectors.similar("king")[0][0]]


def test_pytorch(vectors):
    pytest.importorskip("torch")
    names = run("PyTorch")
    known = [word for word in names["words"] if word in vectors]
    assert "king" in known and (names["features"].detach().numpy() == vectors[known]).all()
    names["features"].sum().backward()
    assert names["layer"].weight.grad[vectors.index("king")].all()


def test_pandas(vectors):
    pytest.importorskip("pandas")
    names = run("pandas")
    table, neighbours = names["table"], names["neighbours"]
    assert table.word.tolist() == neighbours["query"].tolist()[::5] == vectors.words
    assert (np.stack(table.vector) == vectors.matrix).all()
    of_king = neighbours[neighbours["query"] == "king"]
    assert of_king.neighbour.tolist() == nearest(vectors, 5)
    assert (names["wide"].loc["007"] == vectors["007"]).all()


def test_faiss(vectors):
    pytest.importorskip("faiss")
    assert len(set(run("faiss")["neighbours"]) & set(nearest(vectors, 10))) >= 9


@pytest.fixture
def psql():
    """A server of the test's own, on a socket in a private folder, with no network port."""
    if not all(map(shutil.which, ("initdb", "pg_ctl", "psql"))):
        pytest.skip("PostgreSQL's programs are not on PATH")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def manage(*command):
            subprocess.run([*command, "-D", "data"], cwd=folder, user=user, env=env, check=True)

        def ask(script):
            client = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "postgres", "wv"]
            return subprocess.check_output(client, input=script, env=env, encoding="utf-8")

        manage("initdb", "-U", "wv", "-E", "UTF8", "--no-locale", "--no-sync", "-A", "trust")
        manage("pg_ctl", "start", "-l", "log", "-o", f"-k '{folder}' -h '' -F")
        try:
            if not ask("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
                pytest.skip("pgvector is not installed")
            yield ask
        finally:
            manage("pg_ctl", "stop", "-m", "fast")


def test_pgvector(psql, vectors):
    run("pgvector")
    assert psql(code("pgvector", "sql")).split() == nearest(vectors, 3)
    assert sorted(psql("SELECT word FROM words").splitlines()) == sorted(vectors.words)
    stored = psql("SELECT embedding FROM words WHERE word = '=1+1'").strip("[]\n").split(",")
    np.testing.assert_allclose(unit(list(map(float, stored))), unit(vectors["=1+1"]), atol=1e-5)
