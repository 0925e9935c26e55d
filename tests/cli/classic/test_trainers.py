import re
from pathlib import Path

import pytest
from gensim.models import KeyedVectors
from samples import as_text, topic_purity, topic_sentences

import wv_cli

TRAIN = ("classic", "word2vec", "-train", "c.txt")


@pytest.fixture(autouse=True)
def corpus(wv):
    Path("c.txt").write_text(as_text(topic_sentences()))


def test_text_output_has_the_original_layout(wv):
    result = wv(*TRAIN, "-output", "v.bin", "-size", 20, "-size", 7, "-sample", 0)
    totals = "Vocab size: 97\nWords in train file: 33000\n"
    assert result.out.startswith(f"Starting training using file c.txt\n{totals}\rAlpha: 0.0")
    header, *rows = Path("v.bin").read_text().splitlines()
    assert header == "97 20"
    assert rows[0].startswith("</s> ")
    assert all(re.fullmatch(r"\S+ (-?\d+\.\d{6} ){20}", row) for row in rows)
    assert topic_purity(wv_cli.load("v.bin")) > 0.97


def test_binary_output_is_read_by_gensim_whatever_its_name(wv):
    flags = ("-binary", 1, "-cbow", 0, "-hs", 1, "-negative", 0, "-debug", 0)
    assert wv(*TRAIN, "-output", "v.txt", *flags).out == "Starting training using file c.txt\n"
    assert KeyedVectors.load_word2vec_format("v.txt", binary=True).index_to_key[0] == "</s>"
    assert topic_purity(wv_cli.load("v.txt")) > 0.97


def test_the_default_is_cbow_with_the_original_gradient(wv):
    wv(*TRAIN, "-output", "v", "-binary", 1, "-threads", 1)
    settings = {"cbow_gradient": "original", "alpha": 0.05, "min_alpha": 0.05 * 1e-4, "threads": 1}
    expected = wv_cli.train(
        "c.txt", model="cbow", as_original=True, epochs=5, sample=1e-3, weight_decay=0, **settings
    )
    assert wv_cli.load("v").matrix[1:].tobytes() == expected.matrix.tobytes()


def test_tokens_are_raw_bytes(wv):
    long = b"x" * 300
    Path("c.txt").write_bytes(b"caf\xe9 a\xc2\xa0b\tc\rd </s> caf\xe9\r\n" + long + b" " + long * 4)
    result = wv(*TRAIN, "-min-count", 1, "-save-vocab", "vocab")
    assert Path("vocab").read_bytes() == b"</s> 2\ncaf\xe9 2\na\xc2\xa0b 1\ncd 1\n" + long + b" 1\n"
    assert "skipped 1 token" in result.err


def test_a_read_vocabulary_knows_the_sentence_mark_by_name(wv):
    Path("given").write_text("a1 7\n</s> 2\nb1 9\na2 8\nrare 1\n")
    wv(*TRAIN, "-read-vocab", "given", "-save-vocab", "saved", "-output", "v")
    assert Path("saved").read_text() == "</s> 2\nb1 9\na2 8\na1 7\n"
    assert list(wv_cli.load("v").words) == ["</s>", "b1", "a2", "a1"]


def test_classes_replace_vectors(wv):
    wv(*TRAIN, "-output", "k", "-classes", 8, "-binary", 1, "-sample", 0)
    classes = dict(line.split(" ") for line in Path("k").read_text().splitlines())
    assert next(iter(classes)) == "</s>"
    assert set(classes.values()) <= set("01234567")
    assert len({(word[0], number) for word, number in classes.items()}) < 20


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("-sise 5", 2, "unknown flag -sise"),
        ("-size big", 2, "-size must be"),
        ("-window 0", 2, ": -window must be"),
        ("-iter 0", 2, ": -iter must be"),
        ("-size", 1, "-size needs a value"),
        ("-output no/such/v", 1, "cannot write"),
        ("-output c.txt", 1, "also an input"),
        ("-min-count 9999 -output v", 1, "try -min-count"),
    ],
)
def test_wrong_flags_are_refused(wv, flags, status, message):
    assert message in wv(*TRAIN, *flags.split(), status=status).err


@pytest.mark.parametrize("program", ["word2vec", "word2phrase"])
def test_usage_and_a_missing_corpus(wv, program):
    assert "-min-count" in wv("classic", program).out
    wv("classic", program, "-train", "absent", "-output", "out", status=1)


def test_word2phrase_puts_a_space_before_every_token(wv):
    Path("c.txt").write_bytes(b"".join(b"new york \xff%d\n" % i for i in range(9)) + b"\nlast")
    result = wv("classic", "word2phrase", "-train", "c.txt", "-output", "p", "-threshold", 1)
    assert "Words in train file: 28\n" in result.out
    expected = b"".join(b" new_york \xff%d\n" % i for i in range(9)) + b"\n last"
    assert Path("p").read_bytes() == expected
