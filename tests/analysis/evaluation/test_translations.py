"""Bilingual dictionaries as test sets, against a plain ranking."""

import numpy as np
import pytest
from vector_samples import put, unit

from wv_cli import Vectors
from wv_cli.analysis.evaluation.comparison import evaluate
from wv_cli.analysis.evaluation.scores import ScoredModel, ignoring_case
from wv_cli.analysis.evaluation.test_sets import RelatedPairs
from wv_cli.runtime.errors import DataError
from wv_cli.vectors.model import Model

ENGLISH, NOISE = np.random.default_rng(1).normal(size=(2, 200, 8))
GERMAN = ENGLISH + 0.8 * NOISE


@pytest.fixture
def languages(wv):
    Vectors([f"de{n}" for n in range(200)], GERMAN).save("de.bin")
    Vectors([f"en{n}" for n in range(200)], ENGLISH).save("en.bin")
    lines = (f"de{n} en{n}\nDe{n} en{n + 100}\n" for n in range(100))
    put("de-en", "".join(lines) + "Hund en1\nde150 dog\n")


def test_precision_counts_each_word_once_and_any_translation_is_right(wv, languages):
    nearest = np.argsort(-unit(GERMAN[:100]) @ unit(ENGLISH).T)
    right = nearest % 100 == np.arange(100)[:, None]
    first, tenth = (right[:, :k].any(axis=1).mean() for k in (1, 10))
    assert 0.2 < first < tenth < 1
    *rows, low, high = wv("eval", "de.bin", "de-en", "--in", "en.bin", "--intervals").rows
    assert rows == [
        ["de-en", "all", "precision@1", f"{first:.6f}", "100", "102"],
        ["de-en", "all", "precision@10", f"{tenth:.6f}", "100", "102"],
    ]
    assert float(low[3]) < first < float(high[3]) < tenth


def test_a_word_that_is_spelled_alike_is_an_answer(wv, languages):
    put("same", "en1 en1\nen2 en2\n")
    assert wv("eval", "en.bin", "same", "--in", "en.bin", "-k", 1).rows == [
        ["same", "all", "precision@1", "1.000000", "2", "2"]
    ]


def test_what_cannot_be_translated_is_refused(wv, languages):
    assert "--in" in wv("eval", "de.bin", "de-en", status=1).err
    assert "--columns 2,1" in wv("eval", "en.bin", "de-en", "--in", "de.bin", status=1).err
    assert "0 of 102 words" in wv("eval", "de.bin", "de-en", "--in", "de.bin", status=1).err
    Vectors(["en1"], [[1, 2]]).save("small.bin")
    assert "sizes 8 and 2" in wv("eval", "de.bin", "de-en", "--in", "small.bin", status=1).err


def covered(pairs):
    model = Model([f"en{n:03}" for n in range(200)], np.float32(ENGLISH))
    related = RelatedPairs([(f"en{n:03}", [partner]) for n, partner in pairs])
    return evaluate([ScoredModel(model, None, ignoring_case)], related, "t")[0][0].covered


@pytest.mark.parametrize(
    "pairs",
    [
        [(n, f"EN{n:03}") for n in range(50)],
        [(n, f"en{n + 50:03}" if n < 5 else f"de{n}") for n in range(40)],
        [(n, f"en{n:03}" if n < 5 else f"de{n}") for n in range(50)],
        [(n // 2, f"en{n + 50:03}") for n in range(40)],
    ],
    ids=["capitals", "loan words", "names", "a line for each"],
)
def test_a_dictionary_is_no_list_of_analogies(pairs):
    with pytest.raises(DataError, match=r"looks like translations.*`in`"):
        covered(pairs)


def test_analogies_whose_partners_are_mostly_unknown_are_still_scored():
    assert covered([(n, f"en{n + 50:03}" if n < 5 else f"cub{n}") for n in range(50)]) == 20
    assert covered([(n, f"en{n + 50:03}" if n < 5 else f"en{n:03}ish") for n in range(30)]) == 20


@pytest.fixture
def unrelated(wv):
    """A rotation can learn 20 pairs of these models by heart, and no others."""
    for language, rows in zip(
        ("de", "en"), np.random.default_rng(2).normal(size=(2, 200, 32)), strict=True
    ):
        Vectors([f"{language}{n}" for n in range(200)], rows).save(f"{language}.bin")
    for name, numbers in {"seen": range(20), "some": range(10), "all": range(200)}.items():
        put(name, "".join(f"de{n} en{n}\n" for n in numbers))
    return ["export", "de.bin", "--align-to", "en.bin", "--dictionary", "seen", "-o"]


@pytest.mark.parametrize("name", ["a.safetensors", "a.bin", "a.txt"])
def test_the_pairs_that_aligned_a_model_are_refused_as_its_test(wv, unrelated, name):
    wv(*unrelated, name)
    assert "these very pairs" in wv("eval", name, "seen", "--in", "en.bin", status=1).err
    backwards = wv("eval", "en.bin", "seen", "--in", name, "--columns", "2,1", status=1)
    assert "these very pairs" in backwards.err


def test_a_model_file_leaves_those_pairs_out_of_any_dictionary(wv, unrelated):
    wv(*unrelated, "a.safetensors")
    wv("export", "a.safetensors", "--top", 150, "--normalize", "--float16", "-o", "b.safetensors")
    assert "very pairs" in wv("eval", "b.safetensors", "some", "--in", "en.bin", status=1).err
    done = wv("eval", "b.safetensors", "all", "--in", "en.bin", "-k", 1)
    assert "left out 20 pairs" in done.err and done.rows[0][4:] == ["130", "180"]
    assert float(done.rows[0][3]) < 0.04


def test_a_perfect_alignment_is_still_tested_on_other_pairs(wv, unrelated):
    turn = np.linalg.qr(np.random.default_rng(3).normal(size=(8, 8)))[0]
    Vectors([f"en{n}" for n in range(200)], ENGLISH).save("en.bin")
    Vectors([f"de{n}" for n in range(200)], ENGLISH @ turn).save("de.bin")
    wv(*unrelated, "a.bin")
    assert wv("eval", "a.bin", "all", "--in", "en.bin").rows[0][3] == "1.000000"
