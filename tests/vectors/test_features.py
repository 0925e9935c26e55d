"""`wv embed`, `Vectors.embed` and `wv search --vectors`, against plain float64 arithmetic."""

import csv
import gzip
import io
import json
import random
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from running import WV
from scipy.sparse import csr_array
from vector_samples import put, random_vectors, unit

import wv_cli
from wv_cli import Vectors, load
from wv_cli.api.vectors import model_of
from wv_cli.corpus import documents
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import Needs, source_of
from wv_cli.formats import parquet
from wv_cli.formats.text_vectors import check_text_output, save_texts
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.search.documents import EmbeddedSearch
from wv_cli.settings.reading import TextOptions
from wv_cli.vectors import features
from wv_cli.vectors.features import Features
from wv_cli.vectors.model import Model

WORDS, ROWS = random_vectors(50, 7)
COUNTS = 100_000 // np.arange(1, 51) ** 2


def some_lines(count, seed=0):
    rng, tokens = random.Random(seed), [*WORDS, "unknown", "x" * 1500]
    return [" ".join(rng.choices(tokens, k=rng.choice([0, 1, 3, 30]))) for _ in range(count)]


def expected(lines, weights=None):
    rows = dict(zip(WORDS, ROWS.astype(float) * (1 if weights is None else weights), strict=True))
    known = [[rows[word] for word in line.split() if word in rows] for line in lines]
    return np.array([np.mean(each, axis=0) if each else np.zeros(7) for each in known])


def assert_close(found, wanted):
    np.testing.assert_allclose(found, wanted, atol=2e-6)


def embedded(paths, output, id_field=None, vectors=None, **options):
    format = check_text_output(output, False, bool(id_field), paths)
    embedder = Features(model_of(vectors or Vectors(WORDS, ROWS)))
    source = source_of(paths, TextOptions(**options), Needs(key=id_field))
    save_texts(embedder, source, output, format, normalize=False)
    return output


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(documents, "BATCH_BYTES", 64)
    monkeypatch.setattr(features, "_NUMBERS_PER_BATCH", 21)


@pytest.mark.parametrize("threads", [1, 3])
def test_each_line_of_each_file_gets_its_mean(small_blocks, caplog, threads):
    lines = [*some_lines(150), *[""] * 9, "w1"]
    put("a", "\r\n".join(lines[:100]) + "\r\n")
    put("b.gz", gzip.compress("\n".join(lines[100:]).encode()))
    found = np.load(embedded(["a", put("empty", ""), "b.gz"], "out.npy", threads=threads))
    assert_close(found, wanted := expected(lines))
    zeros = np.flatnonzero(~wanted.any(axis=1))
    assert f"{len(zeros)} of 160 lines" in caplog.text
    assert f"skipped {' '.join(lines).count('x' * 1500)} tokens" in caplog.text
    assert f"number {zeros[0] + 1}" in caplog.text


def test_no_block_holds_more_than_its_share_of_rows(small_blocks):
    lines = Documents(source_of([put("blank", "\n" * 100)], TextOptions()))
    assert max(len(each.rows) for each in Features(Model(WORDS, ROWS)).embed(lines)) == 3


@pytest.mark.parametrize("weight", ["mean", "sif"])
def test_a_text_s_vector_is_the_same_in_any_company(small_blocks, weight, monkeypatch):
    monkeypatch.setattr("wv_cli.api.embedding._MOST_TEXTS", 0)  # its texts fit a block of full size
    vectors, lines = Vectors(WORDS, ROWS), some_lines(60)
    alone = [vectors.embed(line, weight) for line in lines]
    np.testing.assert_array_equal(vectors.embed(lines, weight), alone)


@pytest.mark.parametrize("counts", [COUNTS, None])
def test_sif_weighs_words_and_removes_the_average_text(counts):
    amounts = 1 / np.arange(1, 51) if counts is None else counts
    p = (amounts / amounts.sum())[:, None]
    weights = 0.001 / (0.001 + p)
    common = unit((p * weights * ROWS).sum(axis=0))
    means = expected(lines := some_lines(40), weights)
    found = Vectors(WORDS, ROWS, counts=counts).embed(lines, "sif")
    assert_close(found, means - np.outer(means @ common, common))


@pytest.mark.parametrize("form", [csr_array, np.asfortranarray])
@pytest.mark.parametrize("weight", ["mean", "sif"])
def test_any_kind_of_matrix_serves(form, weight):
    found = Vectors(WORDS, form(ROWS)).embed(lines := some_lines(20), weight)
    assert_close(found, Vectors(WORDS, ROWS).embed(lines, weight))


@pytest.mark.parametrize("size", [1, 20])
def test_long_lines_and_large_numbers_keep_their_digits(size):
    vectors = Vectors(["a", "huge"], [[0.1] * size, [3e38] * size])
    found = vectors.embed(["a " * 400_001, "huge " * 9])
    np.testing.assert_allclose(found, vectors.matrix, rtol=2e-7)


def test_words_are_found_as_queries_find_them():
    words = ["a\nb", "cafe\u0301", "e\u0301", "\u00e9", "New York", "", "7", "7"]
    texts = ["a", "caf\u00e9", "\u00e9", ["New York"], "New York", [7], []]
    found = Vectors(words, np.arange(1.0, 9)[:, None]).embed(texts)
    assert found.ravel().tolist() == [0, 2, 4, 5, 5, 7, 0]


def test_a_model_s_text_options_phrases_and_ngrams_apply():
    text = put("text", "New York, is far--from old York.\n" * 20)
    joins = [[["new", "york"]]]
    options = {"lowercase": True, "token_pattern": "words", "joins": joins, "subwords": True}
    wv_cli.train(text, **options, size=6, buckets=10_000, sample=0, threads=1).save("m.safetensors")
    vectors = load("m.safetensors")
    assert "olds" not in vectors
    wanted = np.mean([vectors[word] for word in ("new_york", "olds", "far")], axis=0)
    found = vectors.embed(["NEW YORK: Olds--far жжж", ""])
    np.testing.assert_allclose(found, [wanted, np.zeros(6)], atol=1e-7)


@pytest.mark.parametrize("subwords", [False, True])
def test_a_line_end_in_a_string_parts_a_phrase_as_in_a_record(subwords):
    options = {"joins": [[["new", "york"]]], "size": 6, "sample": 0, "threads": 1}
    options |= {"subwords": True, "buckets": 1, "min_n": 1} if subwords else {}
    vectors = wv_cli.train([["new", "york", "york", "new"]] * 20, **options)
    wanted = [vectors[["new", "york"]].mean(axis=0)] * 2 + [vectors["new_york"]]
    texts = ["new\nyork", "new\r\nyork\n", "new york"]
    assert_close(vectors.embed(texts), wanted)
    records = put("records", "".join(json.dumps({"text": text}) + "\n" for text in texts))
    embedded([records], "out.npy", vectors=vectors, field="text", joins=options["joins"])
    assert_close(np.load("out.npy"), wanted)


def test_wrong_arguments_say_what_is_wanted():
    vectors = Vectors(WORDS, ROWS)
    assert vectors.embed(iter([])).shape == (0, 7)
    assert vectors.embed([None]).tolist() == [[0] * 7]
    for texts in (None, [b"w1"], [[1.5]]):
        with pytest.raises(TypeError, match="give a"):
            vectors.embed(texts)
    with pytest.raises(OptionError, match="mean, sif"):
        vectors.embed("w1", "tfidf")
    with pytest.raises(DataError, match="nan"):
        Vectors(["a"], [[np.nan]]).embed("a")


def ids_and_rows(name):
    """By readers that are not ours."""
    if name.endswith(".parquet"):
        table = pq.read_table(name).to_pydict()
        return table.get("id"), table["vector"]
    content = gzip.decompress(Path(name).read_bytes()) if ".gz" in name else Path(name).read_bytes()
    if ".npy" in name:
        listed = Path(f"{name}.words")
        ids = listed.read_text().splitlines() if listed.exists() else None
        return ids, np.load(io.BytesIO(content))
    if ".jsonl" in name:
        records = list(map(json.loads, content.splitlines()))
        ids = [record["id"] for record in records if "id" in record]
        return ids or None, [record["vector"] for record in records]
    rows = list(csv.reader(content.decode().splitlines(), delimiter="\t,"[".csv" in name]))
    if rows[0][0] == "id":
        return [row[0] for row in rows[1:]], np.array([row[1:] for row in rows[1:]], float)
    return None, np.array(rows[".csv" in name :], float)


@pytest.mark.parametrize("suffix", ["npy", "npy.gz", "tsv", "csv", "jsonl", "parquet"])
def test_every_output_with_and_without_ids(suffix):
    ids, texts = ["=1+1", 'a, "b"', "c"], ["w1\nw2", None, "w3"]
    records = [{"key": key, "text": text} for key, text in zip(ids, texts, strict=True)]
    put("in.jsonl", "\n".join(map(json.dumps, records)))
    wanted = expected([text or "" for text in texts])
    no_ids, rows = ids_and_rows(embedded(["in.jsonl"], f"plain.{suffix}", field="text"))
    assert no_ids is None
    assert_close(rows, wanted)
    found, rows = ids_and_rows(name := embedded(["in.jsonl"], f"a.{suffix}", "key", field="text"))
    assert found == ["'=1+1" if "sv" in suffix else "=1+1", *ids[1:]]
    assert_close(rows, wanted)
    assert load(name).words == ids


def test_no_text_gives_no_rows():
    assert np.load(embedded([put("empty", "")], "out.npy")).shape == (0, 7)
    assert pq.read_table(embedded(["empty"], "out.parquet")).shape == (0, 1)


def test_ids_keep_their_type_or_the_old_output_stays(small_blocks, monkeypatch):
    def records(*ids):
        return [put("in.jsonl", "\n".join(json.dumps({"n": n, "t": "w1"}) for n in ids))]

    monkeypatch.setattr(parquet, "_BYTES_PER_GROUP", 1)
    for name in ("out.jsonl", "out.parquet"):
        assert ids_and_rows(embedded(records(0, None, -5, 9), name, "n", field="t"))[0] == [
            0,
            None,
            -5,
            9,
        ]
    with pytest.raises(DataError, match="one type"):
        embedded(records(1, 2, 3, "x"), "out.parquet", "n", field="t")
    assert pq.read_table("out.parquet")["id"][0].as_py() == 0


def test_the_command(wv):
    Vectors(WORDS, ROWS).save("v.bin")
    done = wv("embed", "v.bin", "--normalize", "--lowercase", stdin="W1 w2\n\nw3")
    assert_close(np.array(done.rows, float), unit(expected(["w1 w2", "", "w3"])))
    assert done.err.count("warning") == 1
    put("in.csv", "n,text\na\tb,w1\n")
    [[name, *numbers]] = wv(
        "embed", "v.bin", "in.csv", "--field=text", "--id=n", "--delimiter=,"
    ).rows
    assert name == "a\\tb"
    assert_close(np.array(numbers, float), ROWS[1])
    assert "--field" in wv("embed", "v.bin", "--id", "n", status=2).err
    assert "standard input" in wv("embed", "-", status=2).err


def test_outputs_are_checked_before_any_work():
    with pytest.raises(OptionError, match=r"\.npy, \.csv"):
        check_text_output("out.bin", False, False, [])
    with pytest.raises(OptionError, match="different formats"):
        check_text_output("out.npy", True, False, [])
    with pytest.raises(DataError, match="also an input"):
        check_text_output("v.npy", False, False, [put("v.npy", "")])
    assert check_text_output("-", True, False, []) == "jsonl"


def test_rows_come_while_the_input_has_no_end():
    Vectors(WORDS, ROWS).save("v.bin")
    script = 'yes "w1 w2" | "$@" embed v.bin --threads 2 | head -1'
    done = subprocess.run(["sh", "-c", script, "sh", *WV], capture_output=True, timeout=300)
    assert_close(np.array(done.stdout.split(), float), expected(["w1 w2"])[0])
    assert b"error" not in done.stderr


def index_of(paths, lines):
    source = source_of(paths, TextOptions(by_file=not lines))
    return EmbeddedSearch(Model(WORDS, ROWS), "mean", Documents(source))


def test_search_ranks_lines_by_cosine_with_ties_in_order(small_blocks, caplog):
    lines = some_lines(40) * 2
    index, units = index_of([put("a", "\n".join(lines))], lines=True), unit(expected(lines))
    like = int(units.any(axis=1).argmax())
    for sought, query in (("w1 w2 other", unit(ROWS[1] + ROWS[2])), (like, units[like])):
        cosines = (units * query).sum(axis=1)
        rows = [r for r in np.argsort(-cosines, kind="stable") if units[r].any() and r != sought]
        found, scores = index.rank(index.query(sought), 1000, [like] if sought == like else [])
        assert found.tolist() == rows
        assert_close(scores, cosines[rows])
    assert "the vectors lack 'other'" in caplog.text
    for sought in ("other", "", lines.index("")):
        with pytest.raises(DataError, match=r"zero vector|no known word"):
            index.query(sought)
    with pytest.raises(DataError, match="no word of the documents"):
        index_of([put("b", "other\n")], lines=True)


def test_search_takes_files_whole_and_names_those_in_archives(wv):
    texts = {"one": "w1\nw2 w2\n", "empty": "", "two": "w3\n\nw1"}
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    Vectors(WORDS, ROWS).save("v.bin")
    one, _, two = unit(expected(texts.values()))
    [[name, cosine]] = wv("search", "a.zip", "--vectors=v.bin", "--like=a.zip/one").rows
    assert (name, float(cosine)) == ("a.zip/two", pytest.approx(one @ two, abs=1e-6))
    assert wv("search", "a.zip", "--lines", "--query=w3").rows[0][0] == "a.zip/two:1"


def test_search_finds_related_words_with_the_model_s_text_options(wv):
    words, rows = ["wildfire", "bushfire", "cricket"], [[1, 0.1], [1, 0.2], [0, 1]]
    Vectors(words, rows, settings={"lowercase": True}).save("m.safetensors")
    put("news.jsonl", '{"text": "Cricket"}\n{"text": "Bushfire"}\n')
    found = wv("search", "news.jsonl", "--field=text", "--vectors=m.safetensors", stdin="WILDFIRE")
    assert [name for name, _ in found.rows] == ["news.jsonl:2", "news.jsonl:1"]
