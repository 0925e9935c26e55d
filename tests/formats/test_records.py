"""JSON Lines and Parquet, and names that every table has to hold."""

import csv
import gzip
import json
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vector_samples import put, random_vectors

from wv_cli import Vectors, load
from wv_cli.formats import parquet
from wv_cli.formats.reading import read_vectors
from wv_cli.runtime.errors import DataError

ROWS = [[0.5, 0.25, 1], [2, -1, 0.125]]
WORDS = ["cat", "New York"]
AWKWARD = st.lists(st.sampled_from([*" ,;\"'=+-@\t\\#{}1é", "=1+1", "word", "nan"]), min_size=1)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def independently_read(path, format):
    if format == "parquet":
        return tuple(pq.read_table(path).to_pydict().values())
    with open(path, encoding="utf-8", newline="") as file:
        if format == "jsonl":
            records = list(map(json.loads, file))
            return [r["word"] for r in records], [r["vector"] for r in records]
        _, *rows = csv.reader(file, delimiter="," if format == "csv" else "\t")
    assert not any(row[0].startswith(tuple("=+-@\t")) for row in rows)
    guarded = [row[0].lstrip("'").startswith(tuple("=+-@\t")) for row in rows]
    words = [row[0][1:] if guard else row[0] for row, guard in zip(rows, guarded, strict=True)]
    return words, [list(map(float, row[1:])) for row in rows]


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet"])
@given(words=st.lists(AWKWARD.map("".join), min_size=2, max_size=2, unique=True))
def test_awkward_names_come_back_as_they_were(tmp_path_factory, format, words):
    Vectors(words, ROWS).save(path := tmp_path_factory.getbasetemp() / "awkward", format)
    back, found = read_vectors(path)
    assert (back.words, back.matrix.tolist(), found) == (words, ROWS, format)
    assert independently_read(path, format) == (words, ROWS)


@pytest.mark.parametrize("name", ["v", "v.gz"])
def test_parquet_keeps_every_bit_across_row_groups(monkeypatch, name):
    monkeypatch.setattr(parquet, "_BYTES_PER_GROUP", 1000)
    words, rows = random_vectors(6000, 100)
    Vectors(words, rows).save(name, "parquet")
    assert name != "v" or pq.ParquetFile(name).num_row_groups > 1
    assert load(name).words == words
    np.testing.assert_array_equal(load(name).matrix, rows)
    assert read_vectors(name, limit=3)[0].words == words[:3]


def test_stray_bytes_survive_json_and_are_refused_by_parquet():
    vectors = Vectors(["caf\udce9", "two\nlines"], ROWS)
    vectors.save("v", "jsonl")
    assert load("v").words == vectors.words
    with pytest.raises(DataError, match="not UTF-8"):
        vectors.save("v", "parquet")


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet"])
def test_the_name_chooses_a_table_s_format(format):
    Vectors(["a", "b"], ROWS).save(f"named.{format}")
    Vectors(["a", "b"], ROWS).save("asked", format)
    assert Path(f"named.{format}").read_bytes() == Path("asked").read_bytes()


@pytest.mark.parametrize(
    "columns",
    [
        {"token": WORDS, "embedding": ROWS},
        {"features": ROWS, "title": WORDS},
        {"id": [7, 8], "Word": WORDS, "vector": ROWS, "other": [[1.5], [2.5]]},
    ],
)
def test_other_programs_name_their_columns_otherwise(columns):
    pq.write_table(table := pa.table(columns), "v.parquet")
    lines = "".join(json.dumps(record) + "\r\n\r\n" for record in table.to_pylist())
    for path in ("v.parquet", put("v.jsonl.gz", gzip.compress(lines.encode("utf-8-sig")))):
        assert (load(path).words, load(path).matrix.tolist()) == (WORDS, ROWS)


def test_a_data_frame_has_a_column_for_each_number():
    numbers = {str(n): np.array(ROWS)[:, n] for n in range(3)}
    index = {"__index_level_0__": pa.array(WORDS).dictionary_encode()}
    pq.write_table(pa.table(numbers | index), "v")
    assert (load("v").words, load("v").matrix.tolist()) == (WORDS, ROWS)
    pq.write_table(pa.table(numbers | index | {"norm": [1.5, 2.5]}), "v")
    with pytest.raises(DataError, match="'norm' is no part of a vector"):
        load("v")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"word": WORDS, "vector": [[0.5, 1.5], [0.5]]}, "row 2 has"),
        ({"word": WORDS, "vector": [[0.5, 1.5], None]}, "row 2 has"),
        ({"word": WORDS, "vector": [[0.5, 1.5], [0.5, None]]}, "row 2"),
        ({"word": WORDS, "vector": [[0.5, None], [0.5, 1.5]]}, "row 1"),
        ({"word": WORDS, "vector": [[0.5, 1.5], [0.5, 1e99]]}, "row 2.*beyond"),
        ({"word": ["a", None], "vector": ROWS}, "row 2 has no"),
        ({"en": WORDS, "de": WORDS, "vector": ROWS}, "any of 'en', 'de'"),
        ({"vector": ROWS}, "no word"),
        ({"text": WORDS}, "no vector.*--field"),
    ],
)
def test_records_that_are_not_vectors_are_refused(columns, message):
    pq.write_table(table := pa.table(columns), "v.parquet")
    for path in ("v.parquet", put("v.jsonl", "\n".join(map(json.dumps, table.to_pylist())))):
        with pytest.raises(DataError, match=message):
            load(path)


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_document_is_named_as_such(indent):
    with pytest.raises(DataError, match="JSON of another layout"):
        load(put("v.json", json.dumps([{"word": "a", "vector": ROWS[0]}], indent=indent)))


def test_files_that_were_cut_short():
    for format in ("parquet", "jsonl"):
        Vectors(WORDS, ROWS).save("v", format)
        put("v", Path("v").read_bytes()[:-5])
        with pytest.raises(DataError, match="fetch it again"):
            load("v")
    assert load("v", partial=True).words == WORDS[:1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_a_mutated_file_gives_finite_vectors_or_a_clean_error(format):
    Vectors(WORDS, ROWS).save("v", format)
    content, rng, refused = Path("v").read_bytes(), random.Random(format), 0
    for _ in range(300):
        at = rng.randrange(len(content))
        try:
            vectors = load(put("v", content[:at] + rng.randbytes(1) + content[at + 1 :]))
            assert np.isfinite(vectors.matrix).all()
        except DataError:
            refused += 1
    assert 0 < refused < 300
