import json
from collections import Counter
from pathlib import Path

import pytest
from pyarrow.parquet import read_table
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.corpus.vocabulary_file import read_vocabulary_file


def test_vocab_is_exact_with_ties_in_first_seen_order(wv):
    text = "z y x y z w\nw w v\n"
    assert wv("vocab", "-", stdin=text).out == "w 3\nz 2\ny 2\nx 1\nv 1\n"
    assert wv("vocab", "-", "--max-vocab", 3, stdin=text).out == "w 3\nz 2\ny 2\n"
    as_json = wv("vocab", "-", "--min-count", 3, "--json", stdin=text).out
    assert json.loads(as_json) == {"word": "w", "count": 3}


def test_the_ten_pairs_of_i_hold_a_dog(wv):
    rows = wv("pairs", "-", "--window", 2, stdin="I hold a dog").rows
    assert " ".join(map("-".join, rows)) == (
        "I-hold I-a hold-I hold-a hold-dog a-I a-hold a-dog dog-hold dog-a"
    )


def test_each_pair_is_followed_by_exactly_k_negatives_that_are_not_its_target(wv):
    rows = wv("pairs", "-", "--negative", 3, "--window", 1, stdin="a a a a a a b c\n" * 300).rows
    assert [row[2] for row in rows] == ["1", "0", "0", "0"] * 14 * 300
    negatives = Counter((target, context) for target, context, label in rows if label == "0")
    assert set(negatives) == {(a, b) for a in "abc" for b in "abc" if a != b}
    assert negatives["b", "a"] / negatives["b", "c"] == pytest.approx(6**0.75, rel=0.15)


def test_drawn_pairs_follow_the_seed(wv):
    text = as_text(topic_sentences(100))
    first, again, other = (
        wv("pairs", "-", "--sample", 0.001, "--dynamic-window", "--seed", seed, stdin=text).rows
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert 100 < len(first) < 2000  # of 7,000 in the full windows


def test_a_saved_vocabulary_gives_the_same_vectors(wv):
    Path("c.txt").write_text(as_text(topic_sentences(200)))
    wv("vocab", "c.txt", "-o", "vocab.txt")
    train = ("train", "c.txt", "-o", "-", "--threads", 1, "--min-count", 20)
    assert wv(*train, "--vocab", "vocab.txt").stdout == wv(*train).stdout


@pytest.mark.parametrize(
    "listing",
    [
        "b 5000000000\na 9000000000\nrare 1\n",
        "\ufeffword\tcount\r\nb\t5000000000\r\n\r\na\t9000000000 \r\n",
        'Word;Count\n"b";5000000000\na;9000000000;\n;\n',
        "b,5000000000\na,4000000000\na,5000000000",
    ],
)
def test_vocabulary_files_as_people_save_them(tmp_path, listing):
    (tmp_path / "v").write_bytes(listing.encode())
    vectors = wv_cli.train([["a", "b", "c"]] * 9, vocab=tmp_path / "v", size=2, sample=0)
    assert list(vectors.words) == ["a", "b"]
    assert vectors.counts.tolist() == [9_000_000_000, 5_000_000_000]


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        ("a 9\nb\n", "line 2"),
        ("a 9\nb -1\n", "line 2"),
        ("a 1.5\n", "line 1"),
        ("q 9\n", "no word"),
    ],
)
def test_a_wrong_vocabulary_file_is_explained(tmp_path, listing, cause):
    (tmp_path / "v").write_text(listing)
    with pytest.raises(ValueError, match=cause):
        wv_cli.train([["a", "b"]] * 9, vocab=tmp_path / "v")


def test_listed_words_that_the_corpus_lacks_get_a_warning(wv):
    Path("v").write_text("a 9\nb 9\nabsent 9\n")
    assert "lacks 1 of" in wv("train", "-", "--vocab", "v", "-o", "out", stdin="a b").err


def test_the_name_chooses_the_format_of_rows(wv):
    Path("c.txt").write_text('=1+1 a,"b =1+1\n')
    for name in ("w.csv", "w.tsv", "w.jsonl", "w.parquet"):
        wv("vocab", "c.txt", "-o", name)
    assert Path("w.csv").read_text() == 'word,count\n\'=1+1,2\n"a,""b",1\n'
    assert Path("w.tsv").read_text() == '=1+1\t2\na,"b\t1\n'
    assert Path("w.jsonl").read_text().startswith('{"word": "=1+1", "count": 2}\n')
    assert read_table("w.parquet").to_pydict() == {"word": ["=1+1", 'a,"b'], "count": [2, 1]}
    assert list(read_vocabulary_file("w.csv").words) == ["=1+1", 'a,"b']
    wv("pairs", "c.txt", "--window", 1, "-o", "p.csv")
    assert Path("p.csv").read_text().startswith('target,context\n\'=1+1,"a,""b"\n')
    assert set(wv_cli.train("p.csv", pairs=True, min_count=1, size=2)) == {"=1+1", 'a,"b'}
    wv("vocab", "c.txt", "--json", "-o", "w.csv", status=2)
