import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, text = {}, PAGE.read_text("utf-8").partition("## Recipes for other tools")[0]
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert capsys.readouterr().out.startswith("queen ") and names["predicted"].tolist() == [7]
    assert abs(names["centred"].matrix.mean(axis=0)).max() < 1e-6
    assert {word for word, _ in names["nearest"]} == {"king", "queen"} and names["odd"] == "barks"


def test_the_example_of_the_studies_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").symlink_to(PAGE.parents[1] / "corpora" / "sample.txt")
    text, names = PAGE.with_name("studies.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert {"mouse", "cloud"} <= set(names["flagged"])
    assert re.fullmatch("nurse .* group_b\nengineer .* group_a\n", capsys.readouterr().out)


def test_the_example_of_a_classifier_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = PAGE.with_name("classifying.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["label"] == "pets"
