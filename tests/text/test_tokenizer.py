"""Training, queries and `embed` cut any text into the same words."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wv_cli import Vectors
from wv_cli.api.vectors import model_of
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.encoded import encode_corpus
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.sources.strings import Strings
from wv_cli.corpus.vocabulary import choose_vocabulary
from wv_cli.search.typed_words import name_of, trained_words
from wv_cli.settings.reading import TextOptions
from wv_cli.text.word_table import WordTable

PIECES = [
    *[
        "new",
        "York",
        "NEW",
        "york",
        "city",
        "café",
        "cafe\u0301",
        "İzmir",
        "U.S.",
        "Mr.",
        "e.g.",
        "\ufeff",
        "don't",
        "well-known",
        "3.14",
        "東京",
    ],
    *(" ", " ", " ", "  ", "\u00a0", "\u2003", "\n", "\r\n", ".", ",", "!", '"', "--", "_"),
    "x" * 600,
]
PAIRS = [["new", "york"], ["new", "York"], ["york", "city"], ["café", "café"]]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)
OPTIONS = st.fixed_dictionaries(
    {
        "lowercase": st.booleans(),
        "strip_punctuation": st.booleans(),
        "split_sentences": st.booleans(),
        "lemmatize": st.sampled_from([None, None, "en"]),
        "token_pattern": st.sampled_from([None, "words", r"[a-z]+|\W"]),
        "joins": st.sampled_from([None, [PAIRS], [PAIRS, [["new_york", "city"]]]]),
    }
)


@settings(max_examples=300)
@given(TEXTS, OPTIONS)
def test_training_queries_and_embed_agree(tmp_path_factory, text, options):
    path = tmp_path_factory.getbasetemp() / "text"
    text = "a " + text.replace("\0", "")  # no file of text holds a NUL
    path.write_text(text, "utf-8", newline="")
    source = source_of([str(path)], TextOptions(**options, plain_text=True))

    scanned = scan(source)
    corpus = encode_corpus(scanned, choose_vocabulary(scanned.lexicon.words, 1, None))
    ids = corpus.spool.read(0, len(corpus))
    trained = [corpus.vocabulary.words[id] for id in np.maximum(ids, ~ids).tolist()]
    assert source.tokenizer.words(text) == trained

    streamed = np.concatenate(list(Documents(source).in_ids_of(table := WordTable())))
    assert list(table.words.at(streamed[streamed >= 0])) == trained

    words = list(corpus.vocabulary.words)
    vectors = Vectors(words, np.eye(len(words)), settings=options)
    shares = [trained.count(word) / len(trained) for word in words]
    np.testing.assert_allclose(vectors.embed(text), shares, atol=1e-6)

    if len(text) < 250 and not re.search("[\t\r\n]", text):  # as a query is typed
        model = model_of(vectors)
        assert [name_of(model, word) for word in trained_words(model, text)] == trained


@pytest.mark.parametrize(
    ("text", "pattern", "sentences"),
    [
        ("Mr. Li left the U.S. in May. He ran.", None, "Mr. Li left the U.S. in May.|He ran."),
        ("Mr. Li left the U.S. in May. He ran.", "words", "Mr Li left the U.S. in May|He ran"),
        ("(Dr. J. Li, Ph.D. e.g. at 5 p.m.) Go", "words", "Dr J Li Ph.D. e.g. at 5 p.m.|Go"),
        (
            "the U.S.A and U.K.'s U.S.-led z.B. т.е. x",
            "words",
            "the U.S.A and U.K.'s U.S. led z.B. т.е. x",
        ),
        (
            "So do I. It's 1st. See a.com. No. IBM. x",
            None,
            "So do I.|It's 1st.|See a.com.|No.|IBM.|x",
        ),
    ],
)
def test_abbreviations_stay_whole_and_end_no_sentence(text, pattern, sentences):
    source = Strings.of([text], TextOptions(split_sentences=True, token_pattern=pattern))
    ids = np.concatenate(list(Documents(source).in_ids_of(table := WordTable())))
    words = " ".join(table.words[id] if id >= 0 else "|" for id in ids.tolist())
    assert words.replace(" | ", "|").strip(" |") == sentences
    assert source.tokenizer.words(text) == sentences.replace("|", " ").split()
