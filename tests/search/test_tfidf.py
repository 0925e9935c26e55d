"""`wv search`."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from count_references import (
    PLAY_COUNTS,
    PLAYS,
    pairwise_cosines,
    random_sentences,
    write_sentences,
)

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import source_of
from wv_cli.counts import cooccurrence as counter
from wv_cli.search.tfidf import TfIdfSearch
from wv_cli.settings.reading import TextOptions


@pytest.fixture
def plays(wv):
    for place, play in enumerate(PLAYS):
        Path(play).write_text("".join(f"{w} " * n[place] + "\n" for w, n in PLAY_COUNTS.items()))
    return PLAYS


def scores(done):
    return {name: float(cosine) for name, cosine in done.rows}


def test_four_plays_counts(wv, plays):
    rows = wv("search", *plays, "--matrix", "count").rows
    cells = {(term, play): int(count) for term, play, count in rows}
    table = [[cells.get((term, play), 0) for play in plays] for term in PLAY_COUNTS]
    assert table == list(PLAY_COUNTS.values()) and len(rows) == 15
    expected = [0.9499, 0.9449, 0.9490, 0.8090, 0.8216, 0.9991]
    np.testing.assert_allclose(pairwise_cosines(np.transpose(table)), expected, atol=1e-4)


def test_four_plays_weights(wv, plays):
    done = wv("search", *plays, "--matrix", "tfidf")
    assert [row[:2] for row in done.rows] == [["battle", plays[i]] for i in (0, 2, 3)]
    assert [float(row[2]) for row in done.rows] == pytest.approx([0.1249, 0.2305, 0.2641], abs=1e-4)
    assert "twelfth-night has a zero tf-idf vector" in done.err


def test_a_zero_document_is_named_and_never_ranked(wv, plays):
    done = wv("search", *plays, "--like", "./henry-v")
    assert done.rows == [["as-you-like-it", "1.000000"], ["julius-caesar", "1.000000"]]
    assert "twelfth-night" in done.err
    done = wv("search", *plays, "--like", "twelfth-night", status=1)
    assert done.out == "" and "each of its words is in every document" in done.err


def test_four_plays_among_thirty_seven(wv, plays):
    others = {"battle": 21 - 3, "good": 37 - 4, "fool": 36 - 4, "wit": 34 - 4}
    Path("others").mkdir()
    for number in range(33):
        Path(f"others/{number}").write_text(" ".join(w for w, n in others.items() if number < n))
    found = []
    for place, play in enumerate(plays[:3]):
        ranked = scores(wv("search", *plays, "others", "--like", play, "-k", 99))
        found += [ranked[other] for other in plays[place + 1 :]]
    assert found == pytest.approx([0.3426, 0.9707, 0.9714, 0.1067, 0.1098, 0.9999], abs=1e-4)


@pytest.mark.parametrize("lines", [True, False])
def test_rankings_match_the_reference_across_batch_edges(monkeypatch, tmp_path, lines):
    monkeypatch.setattr(counter, "_SMALLEST_BATCH", 7)
    monkeypatch.setattr(counter, "_LARGEST_BATCH", 100)
    sentences = [sentence for sentence in random_sentences(80, 150) if sentence]
    groups = [sentences[start : start + 5] for start in range(0, len(sentences), 5)]
    files = [str(write_sentences(group, tmp_path / f"f{i}")) for i, group in enumerate(groups)]
    documents = {}
    for file, group in zip(files, groups, strict=True):
        for number, sentence in enumerate(group, 1):
            documents.setdefault(f"{file}:{number}" if lines else file, []).extend(sentence)
    names, query = list(documents), ["t0w1", "t0w1", "t0w4", "t3w0"]
    terms = sorted({word for sentence in sentences for word in sentence})
    counts = np.array([[words.count(t) for t in terms] for words in (*documents.values(), query)])
    weights = np.where(counts, 1 + np.log10(counts.clip(1)), 0)
    weights *= np.log10(len(names) / np.count_nonzero(counts[:-1], axis=0))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    stream = Documents(source_of(files, TextOptions(by_file=not lines)))
    index, every = TfIdfSearch(stream), stream.names.of(np.arange(len(stream)))
    for row, asked in ((-1, " ".join(query)), (9, 9)):
        cosines = weights[:-1] @ weights[row]
        order = sorted(np.flatnonzero(cosines), key=lambda i: -round(cosines[i], 10))
        expected = [(names[i], pytest.approx(cosines[i])) for i in order if i != row]
        own = [row] if row >= 0 else []
        assert index.rank(index.query(asked), 1000, own).named(every) == expected
        assert index.rank(index.query(asked), 3, own).named(every) == expected[:3]


def test_blank_lines_keep_their_numbers_and_change_no_score(wv):
    Path("clean").write_text("red fox\nred hen\nblue hen hen\n")
    Path("messy").write_bytes(
        gzip.compress(b"\xef\xbb\xbfred  fox\r\n\r\nred\then\r \rblue hen hen")
    )
    clean, messy = (
        wv("search", f, "--lines", "--like", f"{f}:{n}") for f, n in (("clean", 2), ("messy", 3))
    )
    assert [name for name, _ in messy.rows] == ["messy:5", "messy:1"]
    assert list(scores(messy).values()) == list(scores(clean).values())
    assert messy.err == ""


def test_text_options_apply_to_queries(wv):
    options = "--lines", "--lowercase", "--strip-punctuation", "--json", "--show-query"
    done = wv("search", "-", *options, "--query", "CAFE\u0301?", stdin="tea\nCaf\xe9!\n")
    assert json.loads(done.out) == {"query": "CAFE\u0301?", "document": "-:2", "cosine": 1.0}


def test_bad_queries_get_messages_and_the_others_answers(wv, plays):
    done = wv("search", *plays, "-k", 1, stdin="good wit\nzebra\n\nzebra battle\nzebra", status=1)
    assert done.rows == [["as-you-like-it", "1.000000"]]
    assert "error: the query 'good wit' has a zero tf-idf vector: each of its words" in done.err
    assert done.err.count("zero tf-idf vector: no document holds 'zebra'") == 2
    assert "warning: no document holds 'zebra'; searching by the other words" in done.err


def test_each_typed_query_is_answered_before_the_next(wv):
    Path("docs").write_text("fox\nhen\n")
    command = [sys.executable, "-m", "wv_cli", "search", "docs", "--lines"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number, word in enumerate((b"fox\n", b"hen\n"), 1):
            process.stdin.write(word)
            process.stdin.flush()
            assert process.stdout.readline() == f"docs:{number}\t1.000000\n".encode()
    assert process.returncode == 0


def test_a_file_named_twice_is_one_document(wv, plays):
    done = wv("search", *plays, "./henry-v", "--query", "battle")
    assert list(scores(done)) == [plays[0], *plays[2:]]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("one --query a", 1, "there is only one document; name more files, or add --lines"),
        ("empty --query a", 1, "the documents are empty"),
        ("one empty --like empty", 1, "it holds no words"),
        ("one --like empty", 1, "--like empty is not among the files"),
        ("one --lines --like one", 1, "a document is FILE:NUMBER"),
        ("one --lines --like one:3", 1, "one has no line 3: its last is 2"),
        ("one --lines --like one:1", 0, "no other document shares a weighted word with one:1"),
        ("one --query a --like one", 2, "--query and --like ask for different things"),
        ("one --matrix count -k 2", 2, "mean nothing with --matrix"),
        ("one --split-sentences", 2, "--split-sentences means nothing"),
        ("- --lines", 2, "standard input holds the documents"),
    ],
)
def test_messages(wv, arguments, status, message):
    Path("one").write_text("a b\nc\n")
    Path("empty").touch()
    done = wv("search", *arguments.split(), status=status)
    assert message in done.err and done.out == ""
