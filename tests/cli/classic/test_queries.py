"""The exact output of `distance`, `word-analogy` and `compute-accuracy`."""

import pytest
from vector_samples import binary, put, random_vectors

WORDS = ["man", "woman", "king", "queen", "café", "zero"]
ROWS = [[1, 0, 0], [0, 1, 0], [3, 0, 4], [0, 3, 4], [0, -1, 0], [0, 0, 0]]


@pytest.fixture(autouse=True)
def vectors(wv):
    put("v.bin", binary(WORDS, ROWS))


def test_distance(wv):
    prompt = "Enter word or sentence (EXIT to break): "
    assert wv("classic", "distance", "v.bin", stdin="woman\nking  King\nEXIT\nman\n").out == (
        f"{prompt}\nWord: woman  Position in vocabulary: 1\n"
        f"\n{' ' * 46}Word       Cosine distance\n{'-' * 72}\n"
        f"{' ' * 45}queen\t\t0.600000\n"
        f"{' ' * 47}man\t\t0.000000\n"
        f"{' ' * 46}king\t\t0.000000\n"
        f"{' ' * 45}café\t\t-1.000000\n"
        f"{prompt}\nWord: king  Position in vocabulary: 2\n"
        f"\nWord: King  Position in vocabulary: -1\nOut of dictionary word!\n{prompt}"
    )


def test_distance_lists_forty_and_stops_at_the_end_of_input(wv):
    put("many.bin", binary(*random_vectors(100, 5)))
    assert wv("classic", "distance", "many.bin", stdin="w0 w1").out.count("\t\t") == 40
    assert "Zero vector" in wv("classic", "distance", "v.bin", stdin="zero\n").out


def test_word_analogy_accepts_row_0_and_lists_only_positive_cosines(wv):
    typed = "man king\nman king woman queen\nman king woman\n"
    _, few, many, answer, last = wv("classic", "word-analogy", "v.bin", stdin=typed).out.split(
        "Enter three words (EXIT to break): "
    )
    assert few.startswith("Only 2 words were entered..") and many.startswith("4 words") and not last
    assert answer.startswith("\nWord: man  Position in vocabulary: 0\n")
    assert answer.endswith(
        f"\n{' ' * 46}Word{' ' * 14}Distance\n{'-' * 72}\n{' ' * 45}queen\t\t0.924241\n"
    )


def test_compute_accuracy(wv):
    questions = (
        ": gram1\nMAN king woman queen\nman king woman\nman king woman café\n"
        ": empty\nman king woman CAFÉ\n: family\nwoman queen man king\nEXIT\n: unread\n"
    )
    totals = "Total accuracy: {} %   Semantic accuracy: {} %   Syntactic accuracy: 50.00 % \n"
    done = wv("classic", "compute-accuracy", "v.bin", stdin=questions)
    assert "line 3" in done.err
    assert done.out == (
        f"gram1:\nACCURACY TOP1: 50.00 %  (1 / 2)\n{totals.format('50.00', '0.00')}"
        f"empty:\nACCURACY TOP1: 0.00 %  (0 / 0)\n{totals.format('50.00', '0.00')}"
        f"family:\nACCURACY TOP1: 100.00 %  (1 / 1)\n{totals.format('66.67', '100.00')}"
        "Questions seen / total: 3 4   75.00 % \n"
    )
    limited = wv("classic", "compute-accuracy", "v.bin", 4, stdin=questions)
    assert limited.out.endswith("Questions seen / total: 2 4   50.00 % \n")


def test_usage_and_exit_statuses(wv):
    assert wv("classic", "distance").out.startswith("Usage:")
    assert "absent" in wv("classic", "word-analogy", "absent", status=255).err
    assert "'many'" in wv("classic", "compute-accuracy", "v.bin", "many", status=2).err
