"""The Makefile's rules, run by real make. A stand-in for wv records what make asks of it."""

import gzip
import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from logs import chains, noise, write_log

import wv_cli

CHECKOUT = Path(__file__).parents[2]
REAL_WV = f"{shlex.quote(sys.executable)} -m wv_cli"
NIGHT = ["update"]
RECORDER = """\
echo "$1" >> "$(dirname "$0")/calls"
case "$*" in *--fail*) exit 2;; esac
for word; do test "${last-}" = -o && output=$word; last=$word; done
test "$1" = update && input=$3 || input=$2
test -e "$2" && { printf '%s\\n' "$@"; test -d "$input" || cat "$input"; } > "$output"
"""


class Make:
    def __init__(self, folder):
        self.folder = folder
        (folder / "recorder").write_text(RECORDER)

    def __call__(self, *arguments, status=0, **variables):
        """Run make, and return the wv commands that it ran."""
        calls = self.folder / "calls"
        calls.write_text("")
        defaults = {"WV": f"sh {self.folder}/recorder", "BUILD": self.folder / "build"}
        variables = defaults | {"PYTHON": shlex.quote(sys.executable)} | variables
        done = subprocess.run(
            ["make", *arguments, *(f"{name}={value}" for name, value in variables.items())],
            cwd=CHECKOUT,
            env=os.environ | {"MAKEFLAGS": "", "MAKELEVEL": "0", "HOME": str(self.folder)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        self.out, self.err = done.stdout, done.stderr
        return calls.read_text().split()

    @property
    def vectors(self):
        return Path(self.out.split("Vectors: ")[1].strip())

    def let_time_pass(self):
        for path in self.folder.rglob("*"):
            earlier = path.lstat().st_mtime_ns - 10**10
            os.utime(path, ns=(earlier, earlier), follow_symlinks=False)


@pytest.fixture
def make(tmp_path):
    return Make(tmp_path)


def write(path, text="some words\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    "name",
    [
        "plain.txt",
        "my  notes/the corpus.txt",
        "Ann's (copy) [2].txt",
        'a:b#c%d$e;f=g&"h".txt',
        "été 語",
    ],
)
def test_a_corpus_is_rebuilt_only_when_it_changes(make, tmp_path, name):
    corpus = write(tmp_path / name)
    assert make("vectors", CORPUS=corpus) == ["vocab", "train"]
    assert str(corpus) in make.vectors.read_text().splitlines()
    make.let_time_pass()
    assert make("vectors", CORPUS=corpus) == []
    write(corpus, "other words\n")
    assert make("vectors", CORPUS=corpus) == ["vocab", "train"]


def test_a_folder_is_stale_when_a_file_in_it_changes_or_goes(make, tmp_path):
    first, second = write(tmp_path / "texts/deep/a 1.txt"), write(tmp_path / "texts/b.txt")
    make("vectors", CORPUS=tmp_path / "texts")
    for change in (lambda: write(first), second.unlink):
        make.let_time_pass()
        assert make("vectors", CORPUS=f"{tmp_path}/texts/") == []
        change()
        assert make("vectors", CORPUS=tmp_path / "texts") == ["vocab", "train"]


def test_changed_flags_rebuild_only_what_they_affect(make):
    make("vectors")
    for variables, expected in [
        ({"TRAIN_FLAGS": "--size 8"}, ["train"]),
        ({"TRAIN_FLAGS": "--size 8"}, []),
        ({}, ["train"]),
        ({"TEXT_FLAGS": "--lowercase"}, ["vocab", "train"]),
    ]:
        make.let_time_pass()
        assert make("vectors", **variables) == expected
    for made in (make.vectors, make.vectors.with_name("vocabulary.txt")):
        assert "--lowercase" in made.read_text()


def test_a_failed_run_stays_stale(make):
    make("vectors")
    make.let_time_pass()
    for _ in range(2):
        assert make("vectors", TRAIN_FLAGS="--fail", status=2) == ["train"]


def test_corpora_with_one_base_name_keep_their_own_vectors(make, tmp_path):
    corpora = [write(tmp_path / year / "news.txt") for year in ("1990", "2020")]
    for corpus in corpora:
        assert make("vectors", CORPUS=corpus) == ["vocab", "train"]
    for corpus in corpora:
        assert make("vectors", CORPUS=corpus) == []
        assert str(corpus) in make.vectors.read_text()


def test_a_tilde_is_the_home_folder(make, tmp_path):
    corpus = write(tmp_path / "my text.txt")
    make("vectors", CORPUS="~/my text.txt")
    assert str(corpus) in make.vectors.read_text()


def test_a_missing_corpus_is_named(make):
    assert make("vectors", CORPUS="no such.txt", status=2) == []
    assert "there is no file or folder 'no such.txt'" in make.err


def test_text8_is_fetched_once(make, tmp_path):
    archive = tmp_path / "mirror.zip"
    archive.write_text("<html>Not the archive</html>")
    assert make("text8", TEXT8_URL=archive.as_uri(), status=2) == []
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("text8", " one long line")
    assert make("text8", TEXT8_URL=archive.as_uri()) == ["vocab", "train"]
    assert (tmp_path / "build/text8.txt").read_text() == " one long line"
    archive.unlink()
    assert make("text8", TEXT8_URL=archive.as_uri()) == []


def test_dictionary_entries_become_lines_of_plain_words(make, tmp_path):
    entry = b"Cat \\k[a^]t\\, n. [AS.\n cat] <zoo> A small ANIMAL."
    for name in ("gcide", "wn", "foldoc"):
        body = entry.ljust(64) + b"too short " + f"from the {name}".encode().ljust(16)
        index = "cat\tA\tBA\nkitty\tA\tBA\nshort\tBA\tK\nlast\tBK\tQ\n"
        write(tmp_path / f"dictd/{name}.index", index)
        (tmp_path / f"dictd/{name}.dict.dz").write_bytes(gzip.compress(body))
    assert make("dictionaries", DICTD=tmp_path / "dictd") == ["vocab", "train"]
    assert sorted((tmp_path / "build/dictionaries.txt").read_text().splitlines()) == [
        *["cat n a small animal"] * 3,
        *["from the foldoc", "from the gcide", "from the wn"],
    ]


def test_the_demo_gives_sensible_answers(make):
    make("demo", "--silent", WV=REAL_WV)
    best = {}
    for line in make.out.splitlines():
        query, answer, _score = line.split("\t")
        best.setdefault(query, answer)
    assert best["king"] in {"queen", "prince"}
    assert best["man king woman"] == "queen"


def test_each_night_is_tested_and_learned_once(make, tmp_path):
    job = {"CORPUS": write(tmp_path / "the history.txt"), "NIGHTS": tmp_path / "nights"}
    job["NIGHTS"].mkdir()
    assert make("nightly", **job) == ["train"]
    second, _ = (write(job["NIGHTS"] / name, name) for name in ("01-02.csv", "01-01.csv"))
    write(job["NIGHTS"] / ".01-03.csv.part")
    assert make("nightly", **job) == NIGHT * 2
    latest = make.vectors
    first = latest.resolve().with_name("01-01.csv.safetensors")
    assert {second.name, str(first)} <= set(make.vectors.read_text().split())
    make.let_time_pass()
    first.unlink()
    make.vectors.with_name("base.safetensors").unlink()
    assert make("nightly", **job) == []
    third = write(job["NIGHTS"] / "01-03.csv", "01-03.csv")
    failing = f"sh {tmp_path}/recorder --fail"
    assert len(make("nightly", **job, WV=failing, status=2)) == 1
    assert second.name in latest.read_text()
    assert make("nightly", **job) == NIGHT
    assert third.name in make.vectors.read_text()
    make.let_time_pass()
    assert make("nightly", **job, UPDATE_FLAGS="--freeze") == ["train"] + NIGHT * 3


@pytest.mark.parametrize(
    ("change", "replayed", "before_last"),
    [("remove", 1, "1"), ("replace", 2, "2"), ("insert", 2, "2b"), ("rename", 2, "2b")],
)
@pytest.mark.parametrize("tidied", [False, True])
def test_what_follows_a_changed_night_is_replayed(
    make, tmp_path, change, replayed, before_last, tidied
):
    job = {"CORPUS": write(tmp_path / "history"), "NIGHTS": tmp_path / "nights"}
    nights = [write(job["NIGHTS"] / name) for name in "123"]
    older = write(tmp_path / "older", "more words\n")  # as long as a night, and older than models
    make("nightly", **job)
    make.let_time_pass()
    if tidied:
        make.vectors.resolve().with_name("2.safetensors").unlink()
    if change == "remove":
        nights[1].unlink()
    else:
        moved = nights[1] if change == "rename" else older
        moved.replace(job["NIGHTS"] / before_last)
    again = tidied and change == "insert"
    assert make("nightly", **job) == NIGHT * (replayed + again)
    assert f"/{before_last}.safetensors\n" in make.vectors.read_text()
    assert make("nightly", **job) == []


@pytest.mark.parametrize("gone, kept", [("1", "2"), ("2", "1")])
def test_a_night_that_is_taken_away_leaves_no_files(make, tmp_path, gone, kept):
    job = {"CORPUS": write(tmp_path / "history"), "NIGHTS": tmp_path / "nights"}
    nights = {name: write(job["NIGHTS"] / name) for name in "12"}
    make("nightly", **job)
    make.let_time_pass()
    nights[gone].unlink()
    make("nightly", **job)
    left = {path.name for path in make.vectors.resolve().parent.iterdir()}
    assert left == {".history", f"{kept}.safetensors", f"{kept}.scores", f"{kept}.verdict"}


def test_a_corpus_that_an_older_file_replaces_is_stale(make, tmp_path):
    older, corpus = write(tmp_path / "older", "other words\n"), write(tmp_path / "corpus")
    make("vectors", CORPUS=corpus)
    make.let_time_pass()
    older.replace(corpus)
    assert make("vectors", CORPUS=corpus) == ["vocab", "train"]


def test_the_vectors_keep_their_text_options_and_subwords(make, tmp_path):
    corpus = write(tmp_path / "prose.txt", "The King rules the Land.\n" * 200)
    flags = {"TEXT_FLAGS": "--lowercase --token-pattern words", "TRAIN_FLAGS": "--subwords"}
    make("vectors", WV=REAL_WV, CORPUS=corpus, **flags)
    vectors = wv_cli.load(make.vectors)
    assert (vectors["KING"] == vectors["king"]).all() and vectors["kingdom"].any()


@pytest.mark.parametrize("nights", ["", "absent", "nights"])
def test_nights_that_make_cannot_name_are_refused(make, tmp_path, nights):
    write(tmp_path / "nights/monday 10:00.csv")
    assert make("nightly", NIGHTS=nights and tmp_path / nights, status=2) == []
    assert "NIGHTS must be a folder" in make.err
    assert ("nights/monday?10?00.csv" in make.err) == (nights == "nights")


@pytest.fixture
def shop(tmp_path):
    return {
        "WV": REAL_WV,
        "CORPUS": write_log(tmp_path / "history.csv", chains(400, 0)),
        "NIGHTS": tmp_path / "nights",
        "TEXT_FLAGS": "--field item --group-by session --order-by time --threads 1",
        "TRAIN_FLAGS": "--size 8 --threads 1",
        "UPDATE_FLAGS": "--threads 1",
        "NEXT_FLAGS": "-k 1",
    }


def test_a_night_that_is_refused_leaves_no_trace_and_the_others_go_on(make, shop):
    nights = shop["NIGHTS"]
    write_log(nights / "1.csv", [[*session, "new"] for session in chains(100, 1)])
    write_log(nights / "2.csv", noise(100, 2))
    make("nightly", **shop)
    assert "1.csv is learned: hit@1 on its latest" in make.out
    assert "2.csv is set aside: hit@1 is" in make.err
    latest = make.vectors
    link, base = latest.resolve(), wv_cli.load(latest.with_name("base.safetensors"))
    assert latest.read_bytes() == link.with_name("1.csv.safetensors").read_bytes()
    assert list(wv_cli.load(latest).words) == [*base.words, "new"]
    assert "noise" in link.with_name("2.csv.verdict").read_text()
    assert "recommend\thit@1\t" in link.with_name("2.csv.scores").read_text()

    (nights / "3.csv").write_bytes(bytes(range(256)))
    write_log(nights / "4.csv", chains(100, 4))
    make("nightly", **shop, status=2)
    assert "3.csv" in make.err and "4.csv is learned" in make.out
    served = latest.read_bytes()
    for garbage in "23":
        (nights / f"{garbage}.csv").unlink()
    make("nightly", **shop)
    assert "4.csv is learned" in make.out and latest.read_bytes() == served and make.err == ""


def test_every_target_in_help_is_documented(make):
    make()
    targets = [line.split()[1] for line in make.out.splitlines()]
    manual = (CHECKOUT / "docs/commands.md").read_text()
    assert {"demo", "test", "vectors", "bench"} <= set(targets)
    assert [target for target in targets if f"`make {target}" not in manual] == []
