import sys
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import source_of_blocks

from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.vocabulary import choose_vocabulary
from wv_cli.settings.reading import TextOptions

SPACES = [chr(code) for code in range(sys.maxunicode) if chr(code).isspace()]


def counted(source):
    lexicon = scan(source).lexicon
    vocabulary = choose_vocabulary(lexicon.words, 1, None)
    return list(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))


def counted_string(folder, text, **options):
    (folder / "c").write_bytes(text.encode())
    return counted(source_of([str(folder / "c")], TextOptions(**options)))


@given(st.text(st.sampled_from([*SPACES, *"ab\x01\x1b\x7fée\u0301\u200b\u2030漢😀"]), max_size=200))
def test_counts_and_order_are_those_of_str_split(tmp_path_factory, text):
    text = "x" + text
    expected = Counter(unicodedata.normalize("NFC", token) for token in text.split())
    assert counted_string(tmp_path_factory.getbasetemp(), text) == expected.most_common()


def test_only_whitespace_splits(tmp_path):
    text = " ".join(f"{code}{chr(code)}." for code in range(1, 0x3100))
    expected = Counter(unicodedata.normalize("NFC", token) for token in text.split())
    assert counted_string(tmp_path, text) == expected.most_common()


@given(st.lists(st.integers(1, 1500), min_size=1, max_size=12), st.integers(1, 2500))
def test_blocks_may_end_anywhere(lengths, size):
    tokens = ["ok", *("x" * length for length in lengths)]
    data = " ".join(tokens).encode()
    blocks = [data[start : start + size] for start in range(0, len(data), size)]
    expected = Counter(token for token in tokens if len(token) <= 1000)
    assert counted(source_of_blocks(blocks)) == expected.most_common()


def test_the_table_grows_and_tells_apart_words_with_long_common_starts(tmp_path):
    numbers = np.random.default_rng(0).integers(100_000, size=200_000)
    tokens = [f"{'prefix-' * (number % 4)}{number}" for number in numbers]
    assert counted_string(tmp_path, " ".join(tokens)) == Counter(tokens).most_common()


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("caf\u00e9 cafe\u0301", {}, {"caf\u00e9": 2}),
        ("a </s> b", {}, {"a": 1, "</s>": 1, "b": 1}),
        ("Dog dog ÉTÉ", {"lowercase": True}, {"dog": 2, "été": 1}),
        ("«a» ¿a? a。 ... don't $5", {"strip_punctuation": True}, {"a": 3, "don't": 1, "$5": 1}),
        ("holds held hold", {"lemmatize": "en"}, {"hold": 3}),
        (
            "Kinder, KIND",
            {"lemmatize": "de", "lowercase": True, "strip_punctuation": True},
            {"kind": 2},
        ),
    ],
)
def test_word_forms(tmp_path, text, options, expected):
    assert dict(counted_string(tmp_path, text, **options)) == expected
