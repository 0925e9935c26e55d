"""Vector files as other tools write them, and as they arrive damaged."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import threading
import tracemalloc

import numpy as np
import pytest
from vector_samples import ROWS, WORDS, binary, put, random_vectors, text

from wv_cli import load
from wv_cli.api.vectors import as_vectors
from wv_cli.formats import format as reading
from wv_cli.formats.reading import read_vectors
from wv_cli.runtime.errors import DataError


@pytest.fixture
def loaded(tmp_path):
    return lambda content, **options: load(put(tmp_path / "v", content), **options)


SAME_VECTORS = {
    "C binary": binary(),
    "gensim binary": binary(end=b""),
    "binary, blank line last": binary() + b"\n",
    "C text": text(end=b" \n"),
    "gensim text": text(number="%g"),
    "GloVe": text(header=False),
    "GloVe, BOM": b"\xef\xbb\xbf" + text(header=False),
    "BOM": b"\xef\xbb\xbf" + text(),
    "CRLF": text(end=b" \n").replace(b"\n", b"\r\n"),
    "CR": text().replace(b"\n", b"\r"),
    "exponents": text(number="%.4E"),
    "signs": text(number="%+.3f"),
    "aligned columns": text(number="%9.3f"),
    "blank lines": b"\n" + text(end=b"\n\n") + b"  \n",
    "no final newline": text()[:-1],
    "Ctrl-Z": text() + b"\x1a",
    "gzip": gzip.compress(binary()),
    "bzip2": bz2.compress(text()),
    "xz": lzma.compress(text(header=False)),
}


@pytest.mark.parametrize("block", [7, 1 << 20])
@pytest.mark.parametrize("kind", SAME_VECTORS)
def test_every_layout_gives_the_same_vectors(loaded, monkeypatch, caplog, kind, block):
    if block == 7:
        monkeypatch.setattr(reading, "_HEAD_BYTES", 50)
        monkeypatch.setattr(reading, "_BLOCK_BYTES", block)
    vectors = loaded(SAME_VECTORS[kind])
    assert vectors.words == WORDS and not caplog.text
    np.testing.assert_array_equal(vectors.matrix, ROWS)


def test_content_decides_not_the_name(wv):
    assert wv("info", put("v.txt", binary())).rows[0] == ["format", "binary"]
    assert wv("info", put("v.bin.gz", text())).rows[0] == ["format", "text"]


def test_standard_input_and_fifo(wv):
    wv("export", "-", "-o", "v.safetensors", stdin=gzip.compress(binary()))
    with open("v.safetensors", "rb") as model:
        assert wv("export", "-", "-o", "-", stdin=model.read()).stdout == text()
    os.mkfifo("fifo")
    writer = threading.Thread(target=put, args=("fifo", binary()))
    writer.start()
    assert load("fifo").words == WORDS
    writer.join()


def test_binary_numbers_may_hold_spaces_and_line_feeds(loaded):
    rows = np.frombuffer(b"\n\n\n>   ?" * 3 + b" \n >\n \n?" * 2, "<f4").reshape(5, 2)
    for end in (b"", b"\n"):
        np.testing.assert_array_equal(loaded(binary(rows=rows, end=end)).matrix, rows)


@pytest.mark.parametrize("size", [1, 2, 3, 50])
@pytest.mark.parametrize("count", [1, 2, 30])
def test_small_binary_files_are_not_taken_for_text(loaded, count, size):
    for seed in range(30):
        words, rows = random_vectors(count, size, seed)
        np.testing.assert_array_equal(loaded(binary(words, rows)).matrix, rows)


ODD_WORDS = ["\u00a0", "caf\udcc3", "a\u0085b", "\u2028", "a\tb", "\t", "a\rb", "#", "12", "nan"]


@pytest.mark.parametrize("write", [text, binary])
@pytest.mark.parametrize("name", ["out.txt", "out.bin", "out.safetensors"])
def test_odd_words_keep_their_bytes(loaded, tmp_path, write, name):
    rows = np.arange(20.0).reshape(10, 2)
    loaded(write(ODD_WORDS, rows)).save(tmp_path / name)
    assert load(tmp_path / name).words == ODD_WORDS
    assert b"caf\xc3" in (tmp_path / name).read_bytes()


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("words", [[". . .", "b", "c"], ["a", "at name@x.org", "c"]])
def test_a_word_may_hold_spaces(loaded, words, header):
    vectors = loaded(text(words, ROWS[:3, :2], header=header))
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, ROWS[:3, :2])


def test_a_word_that_ends_in_a_number_gets_a_warning(loaded, caplog):
    assert loaded(text(["a", "b 66", "c"], ROWS[:3], number="%g")).words[1] == "b 66"
    assert "row 2" in caplog.text and "too many numbers" in caplog.text


@pytest.mark.parametrize("write", [text, binary, lambda *given: text(*given, header=False)])
def test_the_first_of_two_equal_words_wins(loaded, caplog, write):
    vectors = loaded(write(["a", "b", "a", "c", "b"], ROWS))
    assert vectors.words == ["a", "b", "c"]
    np.testing.assert_array_equal(vectors.matrix, ROWS[[0, 1, 3]])
    assert len(caplog.records) == 1 and "2 duplicate" in caplog.text


def test_a_limit_counts_distinct_words(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_HEAD_BYTES", 1)
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 9)
    path = put(tmp_path / "v", text(["a", "a", "b", "c", "d"]))
    vectors = as_vectors(read_vectors(path, limit=3)[0])
    assert vectors.words == ["a", "b", "c"]
    np.testing.assert_array_equal(vectors.matrix, ROWS[[0, 2, 3]])


def with_value(value):
    rows = ROWS.astype(float)
    rows[2, 1] = value
    return rows


def npy():
    np.save(file := io.BytesIO(), ROWS)
    return file.getvalue()


REFUSED = {
    "nan in text": (text(rows=with_value(np.nan)), "row 3 on line 4 .*queen.* nan"),
    "inf in binary": (binary(rows=with_value(-np.inf)), "row 3 .*inf"),
    "beyond float32": (text(rows=with_value(1e39), header=False), "row 3 .*float32"),
    "too few numbers": (b"2 2\na 0.1 0.2\nb 0.3\n", "row 2 .* 1 numbers, not 2"),
    "too few, first row": (b"1 2\na 0.123456\n", "row 1 .* 1 numbers, not 2"),
    "no numbers": (b"a 0.1 0.2\nb 0.1 0.2\nc\n", "row 3 .* 0 numbers"),
    "not a number": (b"1 2\na 0.1 abc\n", "row 1 .*'abc'"),
    "decimal commas": (text().replace(b".", b","), "row 1 .*decimal points"),
    "size too small": (b"5 2" + text()[3:], "more than the 2 numbers that the header"),
    "row missing": (text(declared=6), "5 whole rows.* declares 6.*--partial"),
    "rows over": (binary(declared=4), "5 whole rows.* declares 4"),
    "cut in a row": (binary()[:-6], "4 whole rows, then part.* declares 5"),
    "wrong binary size": (b"5 2" + binary()[3:], "row 2 does not start with a word"),
    "no rows": (b"0 3\n", "no vectors"),
    "size 0": (b"1 0\na\n", "size 1 to"),
    "size too large": (b"1 2000000\na 0.1\n", "size 1 to 1,000,000"),
    "long word": (text(["a" * 100_001], ROWS[:1]), "over 100,000 bytes"),
    "endless binary word": (binary() + b"\1" * 200_000, "row 6"),
    "cut gzip": (gzip.compress(text())[:-9], "cut short"),
    "empty": (b"", "empty"),
    "fastText": (b"\xba\x16\x4f\x2f\x0c\0\0\0" + bytes(60), "fastText"),
    "old fastText": (np.array([100, 5, 5, 1, 5, 1, 2, 2, 9], "<i4").tobytes(), "fastText"),
    "pickle": (pickle.dumps({"vectors": [1.0]}), "pickle.*gensim"),
    "npy": (npy(), "NumPy"),
    "zip": (b"PK\x03\x04\x14\0\0\0", "zip"),
    "corpus": (b"the king is here\nthe queen is there\n", "corpus"),
    "corpus with a number": (b"it was 1984\nand the clocks\nwere striking\n", "corpus"),
    "vocabulary": (b"the 12\nking 3\n", "vocabulary"),
    "UTF-16": (text().decode().encode("utf-16"), "UTF-16"),
    "title": (b"My vectors\n" + text(header=False), "title"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(loaded, kind):
    content, message = REFUSED[kind]
    with pytest.raises(DataError, match=message):
        loaded(content)


@pytest.mark.parametrize("declared", [999_999_999_999, 2_000_000_000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_huge_header_is_refused_before_allocating(loaded, declared, pack):
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=str(declared)):
            loaded(pack(b"%d 300\nword " % declared + bytes(18)))
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "content",
    [binary()[:-6], text()[:-12], text(declared=6)[:-3], text(WORDS[:4], ROWS[:4], declared=5)],
)
def test_partial_loads_the_whole_rows(loaded, caplog, content):
    vectors = loaded(content, partial=True)
    assert vectors.words == WORDS[:4] and "4 whole rows" in caplog.text
    np.testing.assert_array_equal(vectors.matrix, ROWS[:4])


def test_the_option_that_the_message_names_works(wv):
    put("cut.bin", binary()[:-6])
    assert "--partial" in wv("similar", "cut.bin", "king", status=1).err
    assert wv("similar", "cut.bin", "king", "--partial").rows[0][1] == "queen"


def test_a_large_binary_file_is_queried_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_LARGE_FILE_BYTES", 0)
    words, rows = random_vectors(3000, 101)
    words[7] = words[2]
    path = put(tmp_path / "v.bin", binary(words, rows))
    mapped, copied = as_vectors(read_vectors(path, for_queries=True)[0]), load(path)
    assert not isinstance(mapped.matrix, np.ndarray)
    np.testing.assert_array_equal(mapped.matrix[:], np.delete(rows, 7, axis=0))
    assert mapped.similar(["w5", "w2999"]) == copied.similar(["w5", "w2999"])
    question = ("w1", "w9", "w70")
    assert mapped.analogy(*question, method="mul") == copied.analogy(*question, method="mul")


@pytest.mark.parametrize(("name", "share"), [("v.bin", 1.4), ("v.safetensors", 0.3)])
def test_a_query_makes_no_second_copy_of_the_matrix(tmp_path, name, share):
    from wv_cli import Vectors

    words, rows = random_vectors(20_000, 400)
    Vectors(words, rows).save(tmp_path / name)
    tracemalloc.start()
    try:
        assert len(load(tmp_path / name).similar("w1")) == 10
        assert tracemalloc.get_traced_memory()[1] < share * rows.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["e.csv", "e.tsv", "e.txt", "e.jsonl", "e.parquet", "e.npy"])
def test_embedded_rows_without_ids_are_no_vector_file(wv, name):
    wv("embed", put("v.bin", binary()), "-o", name, stdin="the\nking\nunknown\n")
    assert "--id" in wv("info", name, status=1).err


@pytest.mark.parametrize("header", ["0,1,2\n", "V1,V2,V3\n", ""])
def test_a_table_of_numbers_alone_has_no_words(tmp_path, header):
    with pytest.raises(DataError, match="without words"):
        load(put(tmp_path / "v", header + "0.5,1.5,2.5\n-0.25,0.5,1.0\n0.75,0.5,1.0\n"))
    assert load(put(tmp_path / "v", "word,x,y\n0.5,1.5,2.5\n1.5,0.5,1.0\n")).words == ["0.5", "1.5"]


@pytest.mark.parametrize("header", ["2 3\n", ""])
def test_sparse_text_is_named(tmp_path, header):
    with pytest.raises(DataError, match="sparse vectors"):
        load(put(tmp_path / "v", header + "cat 1:0.5 2:1.25\ndog 2:0.5\n"), partial=True)


def test_a_surplus_number_is_no_part_of_a_word(tmp_path):
    with pytest.raises(DataError, match=r"row 3 .* more than 2 numbers"):
        load(put(tmp_path / "v", "a 0.1 0.2\nb 0.1 0.2\nc 0.1234 0.2 0.3\nd 0.1 0.2\n"))


def test_parquet_files_that_are_run_together_are_refused(tmp_path):
    load(put(tmp_path / "v", binary())).save(path := tmp_path / "v.parquet")
    with pytest.raises(DataError, match="run together"):
        load(put(path, 2 * path.read_bytes()))


def test_the_name_of_another_format_does_not_get_text(tmp_path):
    with pytest.raises(DataError, match=r"no \.json format"):
        load(put(tmp_path / "v", binary())).save(tmp_path / "v.json")


@pytest.mark.parametrize("format", ["text", "glove", "csv", "tsv", "jsonl", "projector"])
def test_short_vectors_keep_their_digits(tmp_path, format):
    rows = ROWS * np.float32([[1e-9], [1], [1e-7], [0], [1]])
    load(put(tmp_path / "v", binary(WORDS, rows))).save(tmp_path / "w", format)
    np.testing.assert_allclose(load(tmp_path / "w").matrix, rows, rtol=1e-5)


def test_a_word_file_may_come_from_windows(tmp_path):
    np.save(tmp_path / "v.npy", ROWS)
    put(tmp_path / "v.npy.words", "\ufeff" + "".join(f"{word}\r\n" for word in WORDS))
    assert load(tmp_path / "v.npy").words == WORDS
