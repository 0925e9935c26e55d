"""Paragraphs, token patterns and saved phrases, and the fingerprint of what was read."""

import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import documents_in

import wv_cli
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.phrases import PhraseCorpus
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources import shards, source
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.training_data import read_data, vocabulary_rule
from wv_cli.io import decoding
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions
from wv_cli.text.phrase_file import phrase_file
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import WordTable


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shards, "_BYTES_PER_THREAD_SHARD", 700)
    monkeypatch.setattr(source, "_LARGE_FILE_BYTES", 2000)


def text_source(text, copies=1, **options):
    Path("text").write_bytes(text.encode())
    return source_of(["text"] * copies, TextOptions(**options))


def sentences_of(data):
    sentences = []
    for word in data.spool.read(0, len(data)).tolist():
        sentences += [[]] * (word < 0)
        sentences[-1].append(data.vocabulary.words[max(word, ~word)])
    return sentences


def prose(tokens=4000):
    random = np.random.default_rng(0)
    words = [
        "New York",
        "New York City,",
        "a--b",
        "--",
        "end.",
        '"Go!"',
        "\n",
        "new. York",
        "x" * 1100,
    ]
    words += [f"w{n}" for n in range(40)]
    return " ".join(random.choice(words, tokens)) + "\n"


@given(st.text("ab \n\n\r\xa0", max_size=30), st.integers(1, 8))
def test_only_a_blank_line_ends_a_paragraph(text, block):
    lines = re.sub("\r\n?", "\n", text).strip()
    expected = [each.split() for each in re.split(r"\n\s*\n", lines) if each]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK_CHARACTERS", block)
        assert list(documents_in(text_source(text, 12, paragraphs=True))) == expected * 12


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("her--and her—and “don't,” l’eau", "her and her and don't l’eau"),
        ("_so_ new_york well-known 'tis dogs' a/b", "so new_york well-known tis dogs a b"),
        ("$3.14, 1,200. end.Next ... ☺️", "3.14 1,200 end Next"),
        ("हिन्दी, (தமிழ்) مُحَمَّد، שָׁלוֹם! می‌روم", "हिन्दी தமிழ் مُحَمَّد שָׁלוֹם می‌روم"),
        ("cafe\u0301!", "café"),
    ],
)
def test_the_pattern_for_prose(text, words):
    assert Tokenizer(token_pattern="words").words(text) == words.split()


@pytest.mark.parametrize("threads", [1, 3])
def test_a_pattern_gives_its_whole_matches_and_sentences_still_end(threads):
    options = {"lowercase": True, "split_sentences": True, "threads": threads}
    corpus = text_source(text := prose(), token_pattern=r"([A-Za-z])\w*|", **options)
    lines = re.split(r'\n|\. |!" ', text.replace("x" * 1100, "").lower())
    expected = list(filter(None, (re.findall(r"[a-z]\w*", line) for line in lines)))
    assert sentences_of(read_data(corpus, vocabulary_rule(0))) == expected


def test_a_pattern_runs_once_for_each_distinct_token(monkeypatch):
    seen = []
    monkeypatch.setattr(Tokenizer, "parts", lambda _, token: seen.append(token) or [token])
    scan(text_source("a b a\nb a c", token_pattern="words"))
    assert seen == ["a", "b", "c"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": True, "strip_punctuation": True, "split_sentences": True},
        {"token_pattern": "words", "split_sentences": True},
    ],
)
def test_saved_phrases_give_what_the_joined_text_gives(options):
    phrases = PhraseCorpus(text_source(text := prose(), **options))
    for _ in range(2):
        phrases.join_pairs(3, 1.5)
    Path("joined").write_bytes(joined := b"".join(phrases.text()))
    Path("saved").write_bytes(phrase_file(phrases.tokenizer))
    assert b"new_york_city" in joined.lower()
    settings = {"min_count": 1, "size": 8, "threads": 1, "epochs": 1}
    piped, direct = (
        wv_cli.train("joined", **settings),
        wv_cli.train("text", phrases="saved", **settings),
    )
    assert piped.words == direct.words and (piped.matrix == direct.matrix).all()

    direct.save("model.safetensors")
    Path("saved").unlink()
    form = Tokenizer.of(wv_cli.load("model.safetensors").settings)
    words = [word for word in joined.decode().split() if len(word) < 1000]
    assert [word for word in form.words(text) if len(word) < 1000] == words
    again = source_of(["text"], TextOptions(**form.settings, threads=3))
    assert [w for each in sentences_of(read_data(again, vocabulary_rule(0))) for w in each] == words
    ids = np.concatenate(list(Documents(again).in_ids_of(table := WordTable())))
    assert list(table.words.at(ids[ids >= 0])) == words
    assert np.count_nonzero(ids == -1) == text.count("\n")


def test_the_pipeline_keeps_its_text_options(wv):
    Path("text").write_text(prose())
    learn = ["--lowercase", "--strip-punctuation", "--threshold", 3]
    joined = wv("phrases", "text", *learn, "--save", "saved").out
    assert wv("phrases", "text", "--phrases", "saved", "--threshold", 0).out == joined
    wv_cli.train("text", phrases="saved", size=8).save("first.safetensors")
    wv_cli.train("text", init="first.safetensors").save("model.safetensors")
    vectors = wv_cli.load("model.safetensors")
    assert "New" not in vectors.words and (vectors["New York,"] == vectors["new_york"]).all()


def test_other_text_options_than_the_saved_ones_get_a_warning(caplog):
    Path("saved").write_bytes(phrase_file(Tokenizer(joins=[[("a", "b")]])))
    vectors = wv_cli.train([["A", "b", "c"]], phrases="saved", lowercase=True, min_count=1)
    assert vectors.words == ["a_b", "c"] and "another `lowercase`" in caplog.text


def test_the_first_version_of_the_file_is_read():
    Path("saved").write_text(
        '{"wv_phrases": 1, "options": {"lowercase": true}, '
        '"passes": [[["a", "a"]], [["a_a", "a"]]]}'
    )
    vectors = wv_cli.train([["A", "a", "a", "b"]], phrases="saved", min_count=1)
    assert vectors.words == ["a_a_a", "b"]


@pytest.mark.parametrize(
    "change",
    [
        {"wv_phrases": 2},
        {"options": []},
        {"options": {"token_pattern": "("}},
        *({"passes": [[pair]]} for pair in (["a"], ["a", 1], ["a", ""], ["a\n", "b"], 5)),
    ],
)
def test_a_damaged_file_of_phrases_is_refused(change):
    Path("saved").write_text(json.dumps({"wv_phrases": 1, "options": {}, "passes": []} | change))
    with pytest.raises(DataError, match="saved is not a file of phrases"):
        wv_cli.train([["a", "b"]], phrases="saved")


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_fingerprint_is_that_of_the_file(threads):
    data = read_data(text_source(text := prose(), 2, threads=threads), vocabulary_rule(1))
    assert data.text == (2 * len(text), zlib.crc32(2 * text.encode()))


@pytest.mark.parametrize("size", [0, 1, 65_536, 3_000_001])
def test_fingerprints_add_up(size):
    first, second = (Fingerprint().with_block(block) for block in (b"abc", b"x" * size))
    assert first.followed_by(second) == first.with_block(b"x" * size)


@given(
    st.lists(
        st.sampled_from(
            [b"a", b" ", b"\r", b"\n", b"\0", b"\xff", b"BZh1", *map(str.encode, "\ufeffé\xa0")]
        )
    )
)
def test_the_short_way_for_small_files_changes_nothing(pieces):
    Path("text").write_bytes(b"".join(pieces))
    outcomes = []
    for unsampled in (0, 1):  # the first files go the long way, to be sampled
        (lines := source_of(["text"], TextOptions()))._files_to_sample = unsampled
        try:
            outcomes.append(list(documents_in(lines)))
        except DataError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]
