"""A word that training never met has a zero vector, which is no answer."""

import numpy as np
import pytest

import wv_cli

SENTENCES = [list(np.random.default_rng(n).permutation(list("abcdef"))) for n in range(30)]
QUICK = {"size": 4, "threads": 1}


@pytest.fixture
def vocab(tmp_path):
    (path := tmp_path / "vocab").write_text(
        "".join(f"{word} 30\n" for word in ["unicorn", *"abcdef"])
    )
    return path


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model": "cbow"},
        {"model": "glove"},
        {"model": "softmax"},
        {"model": "svd"},
        {"vectors": "w+c"},
        {"vectors": "c"},
        {"tied": True},
        {"subwords": True},
        {"preset": "quality"},
    ],
    ids=str,
)
def test_a_listed_word_that_the_corpus_lacks(vocab, settings):
    vectors = wv_cli.train(SENTENCES, vocab=vocab, **QUICK, **settings)
    assert not vectors["unicorn"].any() and vectors[list("abcdef")].any(axis=1).all()
    with pytest.raises(ValueError, match="zero"):
        vectors.similar("unicorn")


def test_a_listed_word_that_the_pairs_lack(vocab, tmp_path):
    (pairs := tmp_path / "pairs").write_text("".join(f"{s[0]}\t{s[1]}\n" for s in SENTENCES * 5))
    vectors = wv_cli.train(pairs, pairs=True, header=False, vocab=vocab, **QUICK)
    assert not vectors["unicorn"].any() and vectors[list("abcdef")].any(axis=1).all()


def test_an_update_keeps_the_old_words_that_its_text_lacks(vocab):
    old = wv_cli.train(SENTENCES, **QUICK)
    new = wv_cli.train([["a", "b"]] * 30, init=old, vocab=vocab, **QUICK)
    assert np.array_equal(new["f"], old["f"]) and not new["unicorn"].any()
