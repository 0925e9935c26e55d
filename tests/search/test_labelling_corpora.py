"""`wv classify` with `--score`, `--annotate` and `-o FOLDER/`, and on a pipe that stays open."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import select
import shutil
import signal
import subprocess
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from labelled import labelled_texts
from record_files import WRITERS, jsonl
from running import WV, start, wait_until
from xopen import xopen

from wv_cli import Classifier
from wv_cli.io import compression, output
from wv_cli.io.shards import writing
from wv_cli.io.shards.plan import ShardPaths

M = "m.safetensors"
TREE = Path(__file__).parents[1] / "formats" / "fasttext" / "hs.ftz"
PETS, ROYAL = "my dog and cat", "the king and queen"
ANNOTATE = ["--field", "text", "--annotate", "topic"]
TO_FOLDER = ["classify", M, "in", *ANNOTATE, "-o", "out/"]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("classifier") / M
    Classifier.train(*zip(*labelled_texts(300, wrong=0.1), strict=True), threads=1).save(path)
    return path


@pytest.fixture(autouse=True)
def model(wv, stored):
    shutil.copy(stored, M)
    return Classifier.load(M)


def records(count, seed=2):
    return [{"id": f"r{n}", "text": t} for n, (t, _) in enumerate(labelled_texts(count, seed))]


def save(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with xopen(path, "wb", threads=0) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def save_shards(count=3, size=5):
    for number in range(count):
        save(f"in/{number}.jsonl", jsonl(records(size, number)))


def read(path):
    """By independent readers. Numbers in a table become floats."""
    kind, *packed = Path(path).name.split(".")[1:]
    with xopen(path, "rb", threads=0) as file:
        content = file.read()
    assert (content != Path(path).read_bytes()) == bool(packed)
    if kind == "parquet":
        return pq.read_table(io.BytesIO(content)).to_pylist()
    if kind == "jsonl":
        return list(map(json.loads, content.splitlines()))
    rows = csv.DictReader(io.StringIO(content.decode()), delimiter="\t" if kind == "tsv" else ",")
    return [{k: float(v) if "probability" in k else v for k, v in row.items()} for row in rows]


def contents(folder):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def shards_in(folder):
    return sorted(name for name in contents(folder) if not Path(name).name.startswith("."))


def near(probability):
    return pytest.approx(probability, abs=1e-6)


def annotated(model, rows):
    found = model.predict([row["text"] for row in rows])
    pairs = zip(rows, found, strict=True)
    return [row | {"topic": a, "topic_probability": near(p)} for row, [(a, p)] in pairs]


def remade(wv, *arguments):
    """Run the command, and return the names of the shards that it wrote."""

    def versions():
        return {name: os.stat(f"out/{name}").st_ctime_ns for name in shards_in("out")}

    before = versions()
    wv(*arguments)
    return [name for name, version in versions().items() if before.get(name) != version]


# ---- Scores and annotations


@pytest.mark.parametrize("path", [M, TREE])
def test_a_score_is_that_labels_probability_best_or_not(wv, path):
    model, texts = Classifier.load(path), [PETS, ROYAL, "bread", "x"]
    label = model.labels[1]
    expected = [dict(own).get(label, 0) for own in model.predict(texts, k=-1)]
    flags = ["classify", path, "--score", label]
    assert wv(*flags, stdin="\n".join(texts)).rows == [[f"{each:.6f}"] for each in expected]
    rows = jsonl([{"id": 7, "text": PETS}, {"id": 8, "text": None}])
    flags += ["--field", "text", "--id", "id"]
    assert wv(*flags, stdin=rows).rows == [["7", f"{expected[0]:.6f}"], ["8"]]
    as_json = list(map(json.loads, wv(*flags, "--json", stdin=rows).out.splitlines()))
    assert as_json == [{"id": 7, "probability": near(expected[0])}, {"id": 8, "probability": None}]


def test_json_keeps_every_byte_around_the_new_fields(wv, model):
    [[(_, chance)]] = model.predict([PETS])
    lines = [
        f'{{ "n": 1.50, "meta": {{"topic": "\\u00e9"}}, "text": "{PETS}" }} \r\n',
        "{ }\n",
        '{"text":null,"note":"\\"topic\\": }"}',
    ]
    new, none = f'"topic":"pets","topic_probability":{chance:.6f}', '"topic":null'
    none += ',"topic_probability":null'
    expected = [f"{lines[0][:-4]},{new}}} \r\n", f"{{ {none}}}\n", f"{lines[2][:-1]},{none}}}"]
    assert wv("classify", M, *ANNOTATE, stdin="".join(lines)).out == "".join(expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_arrays_and_other_encodings_get_their_fields(wv, encoding):
    rows = [{"text": PETS, "où": "é"}, {"text": ROYAL}]
    flags = ["--field", "text", "--annotate", "thème", "--encoding", encoding]
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    for text in (json.dumps(rows, indent=1, ensure_ascii=False), lines):
        out = wv("classify", M, *flags, stdin=text.encode(encoding)).stdout.decode(encoding)
        found = json.loads(out) if out[0] == "[" else list(map(json.loads, out.splitlines()))
        assert [(row.get("où"), row["thème"]) for row in found] == [("é", "pets"), (None, "royal")]


def test_a_table_keeps_its_spelling_and_quotes_what_needs_it(wv):
    Classifier.train([PETS, ROYAL] * 20, ['a;"b"', "c"] * 20, threads=1).save("odd.safetensors")
    text = f'\ufeffExport\r\nid;text\r\n1;"{PETS}\r\nand dog"\r\n2;\r\n3;{ROYAL};\r\n'
    out = wv("classify", "odd.safetensors", *ANNOTATE, stdin=text).out
    assert out.startswith("\ufeffExport\r\nid;text;topic;topic_probability\r\n")
    rows = list(csv.reader(io.StringIO(out, newline=""), delimiter=";"))[2:]
    assert [row[2] for row in rows] == ['a;"b"', "", "c"] and set(map(len, rows)) == {4}
    flags = ["--field", 2, "--no-header", "--annotate", "t", "--score", "pets"]
    assert wv("classify", M, *flags, stdin=f"1\t{PETS}\n").out.startswith(f"1\t{PETS}\t0.")


def test_a_filter_annotates_what_it_keeps(wv, model):
    rows = records(20_000)
    save("in.jsonl", jsonl(rows))
    chances = [dict(own) for own in model.predict([row["text"] for row in rows], k=-1)]
    flags = ["classify", M, "in.jsonl", *ANNOTATE, "--threads", 3, "-o", "out.jsonl.gz"]
    wv(*flags, "--drop", "food")
    assert read("out.jsonl.gz") == [r for r in annotated(model, rows) if r["topic"] != "food"]
    wv(*flags, "--keep", "pets", "--threshold", 0.05, "--score", "royal")
    pairs = zip(rows, chances, strict=True)
    expected = [row | {"topic": near(own["royal"])} for row, own in pairs if own["pets"] >= 0.05]
    assert read("out.jsonl.gz") == expected


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "csv"])
def test_several_labels_and_words_are_lists(wv, model, kind):
    save(f"in.{kind}", WRITERS[kind]([{"id": "1", "text": "the old dog"}]))
    flags = ["--field", "text", "--annotate", "t", "-k", 2, "--explain", 2]
    wv("classify", M, f"in.{kind}", *flags, "-o", f"out.{kind}")
    labels, chances = map(list, zip(*model.predict(["the old dog"], k=2)[0], strict=True))
    if kind == "csv":
        [row] = csv.DictReader(io.StringIO(Path("out.csv").read_text()))
        row = {name: cell.replace("|", " ").split() for name, cell in row.items()}
    else:
        [row] = read(f"out.{kind}")
    assert row["t"] == labels and list(map(float, row["t_probability"])) == near(chances)
    assert len(row["t_words"]) == 2 and row["t_words"][0] == "dog"


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("taken", ["topic", "topic_probability"])
def test_a_field_that_is_there_is_never_replaced(wv, kind, taken):
    save(f"in.{kind}", WRITERS[kind]([{"text": PETS, taken: None}]))
    done = wv("classify", M, f"in.{kind}", *ANNOTATE, "-o", f"out.{kind}", status=1)
    assert f"in.{kind} has a field '{taken}' already" in done.err
    assert not Path(f"out.{kind}").exists()


def test_a_field_is_found_late_escaped_or_as_a_partition(wv):
    late = jsonl(records(30_000)) + b'{"text": "a", "t\\u006Fpic" : 1}\n'
    assert "a field 'topic'" in wv("classify", M, *ANNOTATE, stdin=late, status=1).err
    save("in/topic=old/a.parquet", WRITERS["parquet"](records(2)))
    for name in ("out/", "out.parquet"):
        assert "a field 'topic'" in wv(*TO_FOLDER[:-1], name, status=1).err


def test_spark_sees_the_new_columns(wv):
    about = {"org.apache.spark.sql.parquet.row.metadata": "{}", "source": "crawl"}
    pq.write_table(pa.table({"text": [PETS]}).replace_schema_metadata(about), "in.parquet")
    wv("classify", M, "in.parquet", *ANNOTATE, "-o", "out.parquet")
    assert pq.read_schema("out.parquet").metadata == {b"source": b"crawl"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--annotate t", "needs --field"),
        ("--field text --annotate t --by-file", "needs --field"),
        ("--field text --annotate t --id id", "--id means nothing"),
        ("--score pets -k 2", "-k means nothing"),
        ("--score pets --threshold 0.5", "add --keep or --drop"),
        ("--score pets --keep pets", "needs --annotate"),
        ("--explain 2 --keep pets", "needs --annotate"),
        ("--relative-to .", "-o FOLDER/"),
        ("-o out/", "standard input is none"),
        (f"{M} --by-file -o out/", "one text"),
        (f"{M} --relative-to in -o out/", "is not in in"),
        (f"{M} --id id -o out/", "without --field"),
    ],
)
def test_options_that_conflict_are_named(wv, flags, message):
    assert message in wv("classify", M, *flags.split(), status=2).err
    assert not Path("out").exists()


def test_the_help_lists_only_options_that_mean_something(wv):
    shown = wv("classify", "--help").out
    assert "--annotate" in shown and "--lowercase" in shown
    for word in ("--group-by", "--shuffle", "--lists", "--paragraphs", "sentence", "basket"):
        assert word not in shown


# ---- Shards


@pytest.mark.parametrize("threads", [1, 3])
def test_each_shard_keeps_its_name_format_and_compression(wv, model, threads):
    names = ["a.jsonl", "b/a.jsonl.gz", "b/c/d.csv.zst", "e.tsv.xz", "f.csv.bz2", "x=1/g.parquet"]
    rows = {name: records(40, seed) for seed, name in enumerate(names)}
    for name in names:
        save(f"in/{name}", WRITERS[name.split(".")[1]](rows[name]))
    done = wv(*TO_FOLDER, "--keep", "pets", "--threads", threads, env={})
    assert shards_in("out") == names and "wrote 6 of 6 shards" in done.err
    for name in names:
        assert read(f"out/{name}") == [
            r for r in annotated(model, rows[name]) if r["topic"] == "pets"
        ]


def test_rows_are_written_in_each_shards_format(wv, model):
    rows = records(4)
    found = zip(rows, model.predict([row["text"] for row in rows]), strict=True)
    expected = [{"id": row["id"], "label": a, "probability": near(p)} for row, [(a, p)] in found]
    for kind in ("jsonl", "csv", "parquet"):
        save(f"in/a.{kind}", WRITERS[kind](rows))
    pq.write_table(pa.Table.from_pylist(rows), "in/a.parquet", compression="zstd")
    wv("classify", M, "in", "--field", "text", "--id", "id", "-o", "out/")
    assert pq.read_metadata("out/a.parquet").row_group(0).column(0).compression == "ZSTD"
    assert [read(f"out/{name}") for name in shards_in("out")] == [expected] * 3
    Path("packed").write_bytes(gzip.compress(f"{PETS}\n{ROYAL}\n".encode()))
    wv("classify", M, "packed", "-o", "out")
    assert gzip.decompress(Path("out/packed").read_bytes()) == wv("classify", M, "packed").stdout


def test_a_shard_of_which_nothing_is_kept_is_still_a_file_of_its_format(wv):
    for kind, write in WRITERS.items():
        save(f"in/a.{kind}.gz", write([{"id": "1", "text": ROYAL}]))
    save("in/empty.jsonl", "")
    wv(*TO_FOLDER, "--keep", "pets")
    assert [read(f"out/{name}") for name in shards_in("out")] == [[]] * 5
    assert gzip.decompress(Path("out/a.csv.gz").read_bytes()).count(b",topic") == 2


def test_only_what_changed_is_made_anew(wv, model):
    save_shards()
    every = ["0.jsonl", "1.jsonl", "2.jsonl"]
    assert remade(wv, *TO_FOLDER) == every
    assert remade(wv, *TO_FOLDER, "--threads", 5, "-q") == []
    shutil.copytree("in", "copy")
    os.utime("out/1.jsonl")
    assert remade(wv, "classify", M, "copy", *TO_FOLDER[3:]) == []
    assert remade(wv, *TO_FOLDER) == []

    before = os.stat(path := Path("in/1.jsonl"))
    path.write_text(path.read_text().replace("r1", "s1"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert remade(wv, *TO_FOLDER) == ["1.jsonl"] and read("out/1.jsonl")[1]["id"] == "s1"

    whole = contents("out")
    Path("out/0.jsonl").unlink()
    Path("out/2.jsonl").write_bytes(whole["2.jsonl"].replace(b"r1", b"s1"))
    assert remade(wv, *TO_FOLDER) == ["0.jsonl", "2.jsonl"] and contents("out") == whole

    for flags in (["--lowercase"], ["--drop", "food"], ["--drop", "pets"], []):
        assert remade(wv, *TO_FOLDER, *flags) == every
    Classifier.train([PETS, ROYAL], ["a", "b"], threads=1).save(M)
    assert remade(wv, *TO_FOLDER) == every


def test_a_bad_shard_is_named_and_the_others_are_finished(wv, model):
    save_shards()
    save("in/README.md", "# A corpus\n")
    save("in/broken.jsonl", jsonl(records(3)) + b"{oops\n")
    Path("in/cut.jsonl.gz").write_bytes(gzip.compress(jsonl(records(3000)))[:-20])
    with zipfile.ZipFile("in/more.zip", "w") as archive:
        archive.write("in/0.jsonl")
    os.symlink("nowhere", "in/link.jsonl")
    *errors, summary = wv(*TO_FOLDER, "--threads", 2, status=1, env={}).err.splitlines()
    assert summary == "wrote 3 of 8 shards (15 records); 5 failed" and len(errors) == 5
    for name in (
        "README.md",
        "broken.jsonl, line 4",
        "cut.jsonl.gz",
        "link.jsonl",
        "more.zip is an archive",
    ):
        assert any(line.startswith("error: ") and f"in/{name}" in line for line in errors)
    assert len(contents("out")) == 6 and read("out/1.jsonl") == annotated(model, records(5, 1))
    said = wv(*TO_FOLDER, "--errors", "ignore", status=1).err
    assert "warning: in/broken.jsonl: skipped 1 broken" in said
    assert "out/broken.jsonl is left from an earlier run" in wv(*TO_FOLDER, status=1).err


@pytest.mark.parametrize(
    ("named", "folder"),
    [("in", "in/"), ("in/0.jsonl", "in"), ("in", "link/"), ("in", "in/sub/"), ("in", "hard/")],
)
def test_a_folder_never_overwrites_its_inputs(wv, named, folder):
    save_shards()
    save("in/sub/0.jsonl", jsonl(records(1)))
    os.symlink("in", "link")
    os.mkdir("hard")
    os.link("in/2.jsonl", "hard/0.jsonl")
    before = contents(".")
    assert "also an input" in wv("classify", M, named, *ANNOTATE, "-o", folder, status=1).err
    assert contents(".") == before


def test_a_file_that_is_no_shard_is_never_replaced(wv):
    save("crawl/a.txt", whole := f"{PETS}\n{ROYAL}\n")
    wv("classify", M, "crawl", "--keep", "pets", "-o", "kept/")
    swapped = wv("classify", M, "kept", "--keep", "pets", "-o", "crawl/", status=1)
    assert "no shard that wv wrote" in swapped.err
    assert Path("crawl/a.txt").read_text() == whole


def test_a_csv_file_of_one_column_gets_commas(wv):
    save("one.csv", f'text\n{PETS}\n"dog, cat"\nking, queen\n')
    wv("classify", M, "one.csv", *ANNOTATE, "-o", "out.csv")
    rows = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["text", PETS, "dog, cat", "king, queen"]
    assert [row[1] for row in rows] == ["topic", "pets", "pets", "royal"]


def test_an_output_folder_within_the_input_is_not_read_again(wv):
    save_shards()
    for _ in range(2):
        wv("classify", M, "in", *ANNOTATE, "-o", "in/out/")
    assert shards_in("in/out") == ["0.jsonl", "1.jsonl", "2.jsonl"]


def test_jobs_share_a_folder_and_never_take_each_others_names(wv):
    names = ["de/0.jsonl", "en/0.jsonl"]
    for seed, name in enumerate(names):
        save(f"in/{name}", jsonl(records(3, seed)))
    job = ["classify", M, *ANNOTATE, "-o"]
    assert "would both become" in wv(*job, "flat/", "in/de", "in/en", status=2).err
    wv(*job, "flat/", "in/de/0.jsonl")
    first = contents("flat")
    assert "--relative-to" in wv(*job, "flat/", "in/en/0.jsonl", status=1).err
    assert contents("flat") == first
    for name in names:
        wv(*job, "out/", f"in/{name}", "--relative-to", "in")
    assert shards_in("out") == names and remade(wv, *TO_FOLDER) == []


@pytest.mark.parametrize("step", ["begin_receipt", "replace", "finish_receipt"])
def test_a_kill_between_any_two_steps_of_a_shard_loses_nothing(wv, monkeypatch, step):
    """The shard before and the new one have the same size, so no size can tell them apart."""
    save_shards(1)
    flags = [*TO_FOLDER[:-1], "out/", "--threads", 1, "--score"]
    wv(*flags, "pets")
    first = contents("out")

    def kill(*_):
        raise KeyboardInterrupt

    for again in ("pets", "royal"):
        wv(*flags, "pets")
        with monkeypatch.context() as patch:
            patch.setattr(output.os if step == "replace" else writing, step, kill)
            wv(*flags, "royal", status=130)
        wv(*flags, again)
        assert (contents("out")["0.jsonl"] == first["0.jsonl"]) == (again == "pets")


@pytest.mark.parametrize(
    ("number", "kills_all"),
    [(signal.SIGKILL, True), (signal.SIGKILL, False), (signal.SIGTERM, False)],
)
def test_a_killed_run_ends_with_the_files_of_an_unbroken_one(wv, number, kills_all):
    for shard in range(6):
        save(f"in/{shard % 2}/{shard}.jsonl.gz", jsonl(records(500, shard)) * 60)
    wv(*TO_FOLDER[:-1], "unbroken/", "--threads", 1)
    process = start(*WV, *TO_FOLDER, "--threads", 2)
    wait_until(
        lambda: list(Path("out").glob("*/*.gz")) and list(Path("out").glob("*/*.partial")), process
    )
    workers = psutil.Process(process.pid).children()
    for each in [process, *workers] if kills_all else [process]:
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)
    process.communicate()  # The workers hold its pipe, so this waits for their end too.
    assert len(workers) == 2 and 0 < len(shards_in("out")) < 6
    assert kills_all or not list(Path("out").rglob("*.partial"))
    assert "as finished" in wv(*TO_FOLDER, env={}).err
    assert contents("out") == contents("unbroken")


@pytest.mark.parametrize("kind", ["csv.zst", "parquet"])
def test_a_large_shard_has_the_same_bytes_on_any_threads(wv, kind):
    draw = random.Random(1)
    rows = [row | {"noise": draw.randbytes(200).hex()} for row in records(2000) * 5]
    save(f"in/a.{kind}", WRITERS["csv"](rows))
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), "in/a.parquet")
    for threads in (1, 4):
        wv(*TO_FOLDER[:-1], f"{threads}/", "--drop", "food", "--threads", threads)
    assert contents("1") == contents("4")


def test_the_work_of_another_job_is_left_alone(wv):
    save_shards(2)
    os.mkdir("out")
    partials = [output._partial_path(Path(f"out/{n}.jsonl"), "0123abcd") for n in range(2)]
    for each in partials:
        each.touch()
    wv("classify", M, "in/0.jsonl", *ANNOTATE, "-o", "out/")
    assert [each.exists() for each in partials] == [False, True]


@pytest.mark.parametrize(
    ("sizes", "threads"),
    [([900], [8]), ([100] * 4, [2] * 4), ([10] * 10, [1] * 8 + [4, 8]), ([1, 90, 1], [8, 1, 1])],
)
def test_shards_get_threads_for_their_share_of_the_work(sizes, threads):
    shards = [ShardPaths("", "", "", size << 20) for size in sizes]
    assert [task.threads for task in writing._tasks(shards, 8, min(8, len(sizes)))] == threads


def test_small_shards_go_in_groups_that_leave_none_out():
    shards = [ShardPaths(str(number), "", "", number % 50) for number in range(1000)]
    tasks = list(writing._tasks(shards, 8, 8))
    assert sorted(shard for task in tasks for shard in task.shards) == sorted(shards)
    assert 16 < len(tasks) < 100 and {task.threads for task in tasks} == {1}


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_packing_gives_the_same_bytes_on_any_threads(monkeypatch, suffix):
    packers = {name: (pack, 1 << 14) for name, (pack, _) in compression._PACKERS.items()}
    monkeypatch.setattr(compression, "_PACKERS", packers)
    data, packed = jsonl(records(2000)) * (100 if suffix == "zst" else 1), set()
    for threads, step in ((1, len(data)), (3, 1 << 14), (2, 50_001)):
        with output.open_output(f"out.{suffix}", threads=threads) as file:
            file.writelines(data[at : at + step] for at in range(0, len(data), step))
        packed.add(Path(f"out.{suffix}").read_bytes())
    unpack = {
        "gz": lambda own: zlib.decompress(own, 31),  # which reads only one member
        "bz2": bz2.decompress,
        "xz": lzma.decompress,
        "zst": lambda own: pa.decompress(own, len(data), "zstd", asbytes=True),
    }
    assert list(map(unpack[suffix], packed)) == [data]


# ---- Partitions, mistakes and pipes


@pytest.mark.parametrize(
    ("named", "columns"),
    [
        ("run=7/set", ["text", "day"]),
        ("run=7/set/day=mon", ["text", "day"]),
        ("run=7/set/day=mon/a.parquet", ["text"]),
        ("run=7", ["text", "run", "day"]),
    ],
)
def test_folders_above_the_named_one_are_no_partitions(wv, named, columns):
    save("run=7/set/day=mon/a.parquet", WRITERS["parquet"]([{"text": PETS}]))
    flags = ["--field", "text", "--keep", "pets", "-o", "out.parquet"]
    for path in (named, Path(named).absolute()):
        wv("classify", M, path, *flags)
        assert pq.read_schema("out.parquet").names == columns


@pytest.mark.parametrize("field", ["text", "txet"])
def test_a_mistake_among_parquet_files_is_one_line(wv, field):
    save("in/a.parquet", WRITERS["parquet"](records(3000)))
    save("in/readme.md", "# A corpus\n\nOf texts.\n")
    flags = ["--field", field, "--keep", "pets", "-o", "out.parquet"]
    [line] = wv("classify", M, "in", *flags, status=1, env={}).err.splitlines()
    assert f"has no field '{field}'" in line


@pytest.mark.parametrize(
    ("flags", "header", "line", "answer"),
    [
        ("--threads 1", "", PETS, "pets\t"),
        ("--keep pets --threads 3", "", PETS, PETS),
        ("--field text --json --threads 3", "", f'{{"text": "{PETS}"}}', '{"label": "pets"'),
        ("--field text --annotate t --threads 3", "id,text\n", f"1,{PETS}", f"1,{PETS},pets,"),
    ],
)
def test_a_pipe_that_stays_open_is_answered_when_it_pauses(wv, flags, header, line, answer):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*WV, "classify", M, *flags.split()], **pipes) as process:
        # Each write ends within the next line.
        for text in (f"{header}{line}\n{line[:3]}", *[f"{line[3:]}\n{line[:3]}"] * 2):
            process.stdin.write(text.encode())
            assert select.select([process.stdout], [], [], 100)[0]
            if text.startswith("id,"):
                assert process.stdout.readline() == b"id,text,t,t_probability\n"
            assert process.stdout.readline().decode().startswith(answer)
        assert process.communicate(line[3:].encode())[0].decode().startswith(answer)


def test_an_error_ends_the_command_while_its_pipe_stays_open(wv):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*WV, "classify", M, *ANNOTATE, "--threads", "2"], **pipes) as process:
        process.stdin.write(b'{"text": "a"}\n{oops\n')
        assert process.wait(100) == 1 and len(process.stderr.read().splitlines()) == 1
