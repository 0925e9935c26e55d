"""Every example in the help and the manual runs as it is written."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import wv_cli
from wv_cli.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
# The tutorial and the make targets have tests of their own.
PAGES = [
    ROOT / "README.md",
    *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/tutorial.md"}),
]
INSTALLS = re.compile(r"^(make|git|pip|pipx|uv|cd|python -m benchmarks|\.|source) ", re.M)


def shell_examples(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    return [block for block in blocks if not INSTALLS.search(block)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the examples assume that the reader has."""
    folder = tmp_path_factory.mktemp("files")
    shutil.copytree(ROOT / "corpora" / "words", folder, dirs_exist_ok=True)
    shutil.copytree(ROOT / "corpora", folder / "corpora")
    for name in ("corpus.txt", "more.txt", "book.txt"):
        shutil.copy(ROOT / "corpora" / "sample.txt", folder / name)
    vectors = wv_cli.train(folder / "corpus.txt", size=16, threads=1)
    for name in ("vectors", "early", "late", "1960", "1975", "1990"):
        vectors.save(folder / f"{name}.bin")
    (folder / "questions-words.txt").write_text(": family\nman king woman queen\n")
    (folder / "wordsim353.tsv").write_text("king\tqueen\t9\nking\tdog\t1\ncat\tdog\t7\n")
    (folder / "plays").mkdir()
    for name, text in {
        "henry-v": "battle wit",
        "twelfth-night": "fool wit",
        "lear": "fool",
    }.items():
        (folder / "plays" / f"{name}.txt").write_text(text)
    shutil.copy(folder / "corpus.txt", folder / "notes.txt")
    sample = (folder / "corpus.txt").read_text().splitlines(True)
    (folder / "early.txt").write_text("".join(sample[:300]))
    (folder / "late.txt").write_text("".join(sample[-300:]))
    (folder / "queries.txt").write_text("king queen\ndog\n")
    lines = (folder / "corpus.txt").read_text().splitlines()[:500]
    topics = ["pets" if "dog" in line else "other" for line in lines]
    made = {
        "pages.jsonl": [json.dumps({"text": line}) for line in lines],
        "tickets.csv": ["ticket,text,topic", *map('{},"{}",{}'.format, count(1), lines, topics)],
        "labelled.txt": map("__label__{} {}".format, topics, lines),
        "log.csv": ["user,item,time", *(f"u{n // 9},i{n * n % 31},{n}" for n in range(900))],
        "today.csv": ["user,item,time", *(f"u{n // 9},i{n * n % 31},{n}" for n in range(300))],
        "edges.csv": ["source,target", *(f"n{n % 20},n{n * n % 23}" for n in range(60))],
    }
    for name, rows in made.items():
        (folder / name).write_text("".join(f"{row}\n" for row in rows))
    (folder / "crawl").mkdir()
    shutil.copy(folder / "pages.jsonl", folder / "crawl")
    for number, line in enumerate(lines[:40]):
        (own := folder / ("good" if "the" in line.split()[:2] else "bad")).mkdir(exist_ok=True)
        (own / f"{number}.txt").write_text(line)
    royal = ["royal" if "king" in line else each for line, each in zip(lines, topics, strict=True)]
    wv_cli.Classifier.train(lines, royal, threads=1).save(folder / "topics.safetensors")
    return folder


@pytest.fixture
def run(files, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run_script(*command):
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "input": "", "text": True}
        done = subprocess.run(command, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run_script


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_the_help(run, command):
    examples = re.search(r"Examples?:\n(.*?)\n\n", run("wv", command, "--help"), re.S)[1]
    assert f"wv {command}" in examples
    run("bash", "-eo", "pipefail", "-c", examples)


@pytest.mark.parametrize("page", list(filter(shell_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_in_the_manual(run, page):
    run("bash", "-eo", "pipefail", "-c", "".join(shell_examples(page)))


def test_the_manual_names_every_command_and_its_links_lead_somewhere():
    listing = (ROOT / "docs/commands.md").read_text("utf-8")
    assert all(f"`wv {command}`" in listing for command in COMMANDS)
    for page in [*ROOT.glob("*.md"), *ROOT.glob("[dc]*/*.md")]:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ]


def test_the_readme_lists_every_page_and_the_code_names_only_pages_that_exist():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    contents = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert set(re.findall(r"docs/[\w-]+\.md", contents)) == pages
    for path in [ROOT / "Makefile", *ROOT.glob("wv_cli/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]:
        assert set(re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))) <= pages, path
