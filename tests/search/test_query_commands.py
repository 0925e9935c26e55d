"""`similar` and `analogy`, as a user runs them."""

import json
import signal
import subprocess
import sys

import pytest
from vector_samples import binary, put, random_vectors, text

from wv_cli import Vectors

WORDS = ["man", "woman", "king", "queen", "-ing", "a\tb", "cut\udcc3"]
ROWS = [[1, 0, 0], [0, 1, 0], [3, 0, 4], [0, 3, 4], [-1, 0, 0], [0, -1, 0], [0, 0, -1]]


@pytest.fixture(autouse=True)
def vectors(wv):
    put("v.bin", binary(WORDS, ROWS))


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-m", "wv_cli", *arguments], **pipes)


def test_each_argument_is_a_query(wv):
    assert wv("similar", "v.bin", "king", "woman", "-k", 2).rows == [
        ["king", "queen", "0.640000"],
        ["king", "man", "0.600000"],
        ["woman", "queen", "0.600000"],
        ["woman", "man", "0.000000"],
    ]


def test_sums_and_differences(wv):
    expected = [["king woman", "queen", "0.924241"]]  # (0.6 + 0.64) / sqrt(1.8)
    options = ("--minus", "man", "-k", 1)
    assert wv("similar", "v.bin", "king", "woman", *options).rows == expected
    assert wv("similar", "v.bin", *options, stdin="king  woman").rows == expected
    assert wv("similar", "v.bin", "king woman", "--minus", "man", "--to", "queen").rows == expected


def test_odd_words_in_and_out(wv):
    done = wv("similar", "v.bin", "--to", "a\tb", "--", "-ing", "cut\udcc3", env={"LC_ALL": "C"})
    assert done.stdout == b"-ing\ta\\tb\t0.000000\ncut\xc3\ta\\tb\t0.000000\n"


def test_candidates_can_be_limited(wv):
    put("list.txt", "queen\nwoman\nking\n")
    assert [row[1] for row in wv("similar", "v.bin", "king", "--top", 2).rows] == ["man", "woman"]
    done = wv("similar", "v.bin", "king", "--among", "list.txt", "--json")
    assert list(map(json.loads, done.out.splitlines())) == [
        {"query": "king", "neighbour": "queen", "cosine": 0.64},
        {"query": "king", "neighbour": "woman", "cosine": 0},
    ]


def test_an_unknown_word_does_not_stop_the_others(wv):
    done = wv("similar", "v.bin", "-k", 1, stdin="quen\nking\nman -ing\nman\n", status=1)
    assert [row[0] for row in done.rows] == ["king", "man"]
    assert "did you mean 'queen'" in done.err and "zero vector" in done.err


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        (b"\xef\xbb\xbfking\r\n\r\n man \rwoman", ()),
        ("king\nman\nwoman\n".encode("utf-16"), ("--encoding", "utf-16")),
    ],
)
def test_queries_as_windows_saves_them(wv, typed, options):
    done = wv("similar", "v.bin", "-k", 1, *options, stdin=typed)
    assert [row[:2] for row in done.rows] == [
        ["king", "queen"],
        ["man", "king"],
        ["woman", "queen"],
    ]


def test_undecodable_or_endless_queries_are_refused(wv):
    assert "--encoding" in wv("similar", "v.bin", stdin="king".encode("utf-16"), status=1).err
    assert "characters long" in wv("similar", "v.bin", stdin="a" * 2_000_000, status=1).err


def test_analogy(wv):
    expected = ["man king woman", "queen", "1.240000"]
    assert wv("analogy", "v.bin", "man", "king", "woman").rows[0] == expected
    done = wv("analogy", "v.bin", "-k", 1, stdin="man king\nman king woman\n", status=1)
    assert done.rows == [expected] and "not three words" in done.err
    by_product = wv("analogy", "v.bin", "man", "king", "woman", "--method", "mul", "--top", 4)
    assert by_product.rows[0][1:] == ["queen", "1.309381"]  # 0.82 * 0.8 / 0.501


@pytest.mark.parametrize(
    "arguments",
    [("analogy", "v.bin", "man", "king"), ("similar", "-"), ("similar", "v.bin", "man", "-k", 0)],
)
def test_usage_errors(wv, arguments):
    assert wv(*arguments, stdin=text(), status=2).out == ""


def test_a_coprocess_gets_each_answer_at_once_and_can_interrupt():
    with start("similar", "v.bin", "-k", "1") as process:
        for word, answer in [(b"king", b"queen"), (b"man", b"king")]:
            process.stdin.write(word + b"\n")
            process.stdin.flush()
            assert process.stdout.readline().split(b"\t")[:2] == [word, answer]
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")


def test_a_closed_pipe_ends_quietly():
    words, rows = random_vectors(3000, 4)
    put("many.bin", binary(words, rows))
    with start("similar", "many.bin", *words) as process:
        assert process.stdout.readline().startswith(b"w0\t")
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_an_answer_does_not_depend_on_its_batch(wv):
    words, rows = random_vectors(1500, 50)
    put("many.bin", binary(words, rows))
    together = wv("similar", "many.bin", stdin="\n".join(words)).rows
    assert [row[0] for row in together[::10]] == words
    assert wv("similar", "many.bin", "w1400").rows == together[14_000:14_010]


@pytest.mark.parametrize(
    "command",
    [
        "similar v.bin king",
        "analogy v.safetensors man king woman",
        "export v.safetensors -o v.txt --center",
        "eval v.bin ratings.txt",
    ],
)
def test_queries_import_neither_numba_nor_scipy(wv, command):
    Vectors(WORDS, ROWS).save("v.safetensors")
    put("ratings.txt", "man king 3\nman woman 1\n")
    imports = wv(*command.split(), env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "numpy" in imports and "numba" not in imports and "scipy" not in imports


def test_a_sum_goes_on_without_an_unknown_word_and_says_so(wv):
    expected = wv("similar", "v.bin", "king woman").rows
    for asked in (["king quen woman"], ["king", "woman", "--minus", "quen"]):
        done = wv("similar", "v.bin", *asked)
        assert [row[1:] for row in done.rows] == [row[1:] for row in expected]
        assert "warning: going on without" in done.err and "did you mean 'queen'" in done.err
    done = wv("similar", "v.bin", "--reply", "-k", 1, stdin="king quen\nquen kign\n")
    partly, unanswered = map(json.loads, done.out.splitlines())
    assert partly["answers"] and "'quen' is not in" in partly["warning"] and not done.err
    assert list(unanswered) == ["query", "error"]
    assert wv("analogy", "v.bin", "man", "king", "wman", status=1).out == ""


def test_the_known_words_of_a_mistyped_title_are_no_query(wv):
    Vectors(["Toy Story", "Toy", "Heat"], [[1, 0], [0, 1], [1, 1]]).save("films.safetensors")
    done = wv("similar", "films.safetensors", "Toy Stroy", status=1)
    assert done.out == "" and "did you mean 'Toy Story'" in done.err


def test_other_names_for_the_number_of_answers_get_a_hint(wv):
    for command in ("similar v.bin king", "analogy v.bin man king woman", "drift v.bin v.bin"):
        assert "for 5 answers, give -k 5" in wv(*command.split(), "--top", 5).err
        assert "give -k" not in wv(*command.split(), "--top", 5, "-k", 2).err
        assert "give -k" not in wv(*command.split(), "--top", 30000).err
        assert "as -k" in wv(*command.split(), "--topn=5", status=2).err
    assert "as -k" in wv("recommend", "v.bin", "--top", 5, status=2).err
    assert "'--topn' is not in" in wv("similar", "v.bin", "--", "--topn", status=1).err
