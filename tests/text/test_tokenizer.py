"""Training, queries and `embed` cut any text into the same words."""

import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wv_cli import Vectors
from wv_cli.api.vectors import model_of
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.encoded import encode_corpus
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import source_of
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
    source = source_of([str(path)], TextOptions(**options))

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
