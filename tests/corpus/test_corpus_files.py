"""Corpora as people really store them."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from samples import as_text, topic_sentences
from xopen import xopen

import wv_cli

CLEAN = "é b c\nd é\n"
CLEAN_PAIRS = "é\tb\nb\té\nb\tc\nc\tb\nd\té\né\td\n"
CORPUS = as_text(topic_sentences(300)).encode()


def zstd_compress(data):
    with xopen("scratch.zst", "wb", threads=0) as file:
        file.write(data)
    return Path("scratch.zst").read_bytes()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd_compress]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (CLEAN.encode(), []),
        (CLEAN.rstrip().encode(), []),
        (("\ufeff" + CLEAN.replace("\n", "\r\n\r\n")).encode(), []),
        (CLEAN.replace("\n", "\r").replace(" ", " \t\u00a0\u2009\u3000").encode(), []),
        (CLEAN.encode("latin-1"), ["--encoding", "latin-1"]),
        (CLEAN.encode("utf-16"), ["--encoding", "utf-16"]),
        (("\ufeff" + CLEAN).encode("utf-16-le"), ["--encoding", "utf-16-le"]),
        (b"\xff" + CLEAN.encode(), ["--errors", "ignore"]),
        ("É b c. d, é".encode(), ["--split-sentences", "--strip-punctuation", "--lowercase"]),
    ],
)
def test_every_spelling_of_a_corpus_gives_the_same_pairs(wv, data, options):
    result = wv("pairs", "-", "--window", 1, *options, stdin=data, env={"LC_ALL": "C"})
    assert result.stdout == CLEAN_PAIRS.encode()


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_not_guessed(wv, encoding):
    Path("c.txt").write_bytes((CLEAN if encoding == "latin-1" else "a b").encode(encoding))
    error = wv("vocab", "c.txt", status=1).err
    assert all(part in error for part in ("c.txt", "--encoding", "--errors"))


def test_sentences_end_at_a_full_stop_but_not_inside_a_number(wv):
    rows = wv("pairs", "-", "--split-sentences", stdin="3.14 up. a b! c").rows
    assert rows == [["3.14", "up."], ["up.", "3.14"], ["a", "b!"], ["b!", "a"]]


def test_folders_are_read_in_order_and_windows_stop_at_the_end_of_a_file(wv):
    Path("texts/deep").mkdir(parents=True)
    Path("texts/b.txt").write_text("c d")
    Path("texts/a.txt").write_text("a b")
    Path("texts/deep/z.gz").write_bytes(gzip.compress(b"e f"))
    Path("texts/.DS_Store").write_bytes(b"\0\1")
    assert ["".join(row) for row in wv("pairs", "texts").rows] == [
        "ab",
        "ba",
        "cd",
        "dc",
        "ef",
        "fe",
    ]


def trained_bytes(corpus):
    return wv_cli.train(corpus, size=8, epochs=1, threads=1).matrix.tobytes()


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compression_is_recognised_by_content(wv, compress):
    Path("plain.gz").write_bytes(CORPUS)
    Path("packed.txt").write_bytes(compress(CORPUS))
    assert trained_bytes("packed.txt") == trained_bytes("plain.gz")


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_compressed_file_cut_short_is_an_error(wv, compress):
    Path("cut").write_bytes(compress(CORPUS)[:-5])
    assert "cut short" in wv("train", "cut", "-o", "v.bin", status=1).err
    assert not Path("v.bin").exists()


def test_stdin_and_a_fifo_give_the_vectors_of_the_file(wv):
    Path("c.txt").write_bytes(CORPUS)
    os.mkfifo("fifo")
    threading.Thread(target=Path("fifo").write_bytes, args=[CORPUS], daemon=True).start()
    results = {
        wv("train", source, "-o", "-", "--threads", 1, stdin=gzip.compress(CORPUS)).stdout
        for source in ("c.txt", "-", "fifo")
    }
    assert len(results) == 1


def test_the_end_of_a_long_line_is_trained_like_its_start():
    line = [f"a{i % 50}" for i in range(25_000)] + [f"z{i % 50}" for i in range(5000)]
    vectors = wv_cli.train([line], size=16, sample=0, threads=1)
    assert vectors.counts[vectors.words.index("z7")] == 100
    assert vectors.similar("z7", k=1)[0][0].startswith("z")
    assert abs(vectors["z7"]).max() > 0.1


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("", ["empty"]),
        (" \n\n", ["empty"]),
        ("a b a a", ["highest count: 3", "--min-count"]),
        ("a\nb\n" * 9, ["no pairs"]),
    ],
)
def test_a_corpus_with_nothing_to_learn_names_the_cause(wv, text, causes):
    error = wv("train", "-", "-o", "v.bin", stdin=text, status=1).err
    assert all(cause in error for cause in causes)


def test_overlong_tokens_are_skipped_with_one_warning(wv):
    result = wv("vocab", "-", stdin=f"a {'x' * 1001} {'y' * 1000} {'z' * 3_000_000} a")
    assert result.out == f"a 2\n{'y' * 1000} 1\n"
    assert result.err.count("warning") == 1
    assert "2 tokens" in result.err


def test_memory_stays_bounded_without_any_whitespace():
    program = """
import itertools, tracemalloc
from samples import source_of_blocks
from wv_cli.corpus.scan import scan
scan(source_of_blocks([b"warm up "]))
tracemalloc.start()
scan(source_of_blocks(itertools.repeat(b"x" * 2**20, 300)))
print(tracemalloc.get_traced_memory()[1])
"""
    assert (
        int(subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[1]))
        < 20 * 2**20
    )
