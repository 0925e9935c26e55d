"""`similar` with --all, --rank, --pairs, --contexts and --in, and --reply."""

import json
import queue
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from running import WV
from vector_samples import put, random_vectors, ranked, unit, vectors_of

from wv_cli import Vectors, train
from wv_cli.api.vectors import model_of
from wv_cli.cli.queries import open_search, questions_from, typed
from wv_cli.cli.rows import print_rows
from wv_cli.search.neighbours import Search
from wv_cli.search.pair_scores import PairScores
from wv_cli.search.queries import Query
from wv_cli.search.typed_words import sum_query
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model

WORDS = ["man", "woman", "king", "queen", "Toy Story", "zero"]
ROWS = np.array([[1, 0, 0], [0, 1, 0], [3, 0, 4], [0, 3, 4], [0, 0, 2], [0, 0, 0]], np.float32)
CONTEXTS = np.array([[9, 0, 0], [0, 1, 0], [9, 0, 9], [0, 0, 1], [-1, 0, 0], [1, 1, 1]], np.float32)


@pytest.fixture(autouse=True)
def model(wv):
    vectors_of(Model(WORDS, ROWS, None, CONTEXTS), {}).save("v.safetensors")


def as_lists(answers):
    return [answer.named(range(9)) for answer in answers]


def search_of(path, method, **others):
    plain = {"top": None, "among": None, "options": TableOptions(), "partial": False, "threads": 1}
    return open_search(path, method, **plain | others)


def test_all_gives_what_asking_for_each_word_gives(wv):
    words, rows = random_vectors(2100, 10)
    Vectors(words, rows).save("many.bin")
    done = wv("similar", "many.bin", "--all", "--rank", "-k", 3)
    assert done.out == wv("similar", "many.bin", "--rank", "-k", 3, stdin="\n".join(words)).out
    best = ranked(unit(rows) @ unit(rows[-1]), {2099}, 3)
    assert [(row[0], row[1], row[3]) for row in done.rows[-3:]] == [
        ("w2099", words[row], rank) for row, rank in zip(best, "123", strict=True)
    ]


def test_all_skips_zero_vectors_and_takes_limits(wv):
    done = wv(
        "similar", "-", "--all", "--top", 1, "--json", stdin=Path("v.safetensors").read_bytes()
    )
    rows = list(map(json.loads, done.out.splitlines()))
    assert [row["query"] for row in rows] == WORDS[1:-1] and "skipped 1 " in done.err
    assert rows[1] == {"query": "king", "neighbour": "man", "cosine": 0.6}


def test_pairs_give_one_row_for_each_line(wv):
    lines = [
        ("king queen", ["king", "queen", "0.640000"]),
        ("  king   man \r", ["king", "man", "0.600000"]),
        ("Toy Story\t king \t", ["Toy Story", "king", "0.800000"]),
        ("king\tToy Stor", ["king", "Toy Stor", "nan"]),
        ("zero king", ["zero", "king", "nan"]),
        ("\tking", ["", "king", "nan"]),
        ("", ["", "", "nan"]),
        ("king", ["king", "", "nan"]),
        ("king\tqueen\t8.5", ["king", "queen 8.5", "nan"]),
        ("man man", ["man", "man", "1.000000"]),
    ]
    done = wv("similar", "v.safetensors", "--pairs", stdin="\n".join(line for line, _ in lines))
    assert done.rows == [row for _, row in lines]
    unknown, malformed = done.err.splitlines()
    assert "3 of 10 lines" in unknown and "'Toy Stor'" in unknown
    assert "3 of 10 lines" in malformed and "not two items" in malformed


def test_pairs_of_a_word_and_a_context_as_json(wv):
    done = wv("similar", "v.safetensors", "--pairs", "--contexts", "--json", stdin="king man\nx y")
    assert done.out.splitlines() == [
        '{"first": "king", "second": "man", "score": 27.0}',
        '{"first": "x", "second": "y", "score": null}',
    ]


def test_contexts_rank_by_the_dot_product(wv):
    done = wv("similar", "v.safetensors", "king", "--contexts", "-k", 3, "--json")
    assert list(map(json.loads, done.out.splitlines())) == [
        {"query": "king", "context": context, "score": score}
        for context, score in [("man", 27), ("zero", 7), ("queen", 4)]
    ]
    done = wv("similar", "v.safetensors", "king", "--minus", "man", "--contexts", "--to", "king")
    assert done.rows == [["king", "king", "54.000000"]]


@pytest.mark.parametrize("role", ["w", "c", "w+c"])
def test_contexts_do_not_depend_on_the_vectors_shown(role):
    vectors_of(Model(WORDS, ROWS, None, CONTEXTS), {"vectors": role}).save("role.safetensors")
    assert as_lists(search_of("role.safetensors", "dot").best([Query((2,))], 2)) == [
        [(0, 27), (5, 7)]
    ]


def test_contexts_of_their_own_are_never_left_out():
    weights = Model(["1", "2"], ROWS[:2], None, CONTEXTS[:2], c_words=["1", "2"])
    vectors_of(weights, {}).save("users.safetensors")
    assert as_lists(search_of("users.safetensors", "dot").best_for_all(1)) == [[(0, 9)], [(1, 1)]]


def test_another_model_answers(wv):
    Vectors(["Königin", "king", "Frau"], ROWS[[3, 2, 1]]).save("de.bin")
    assert wv("similar", "v.safetensors", "king", "--in", "de.bin", "-k", 2).rows == [
        ["king", "king", "1.000000"],  # spelled alike, and still an answer
        ["king", "Königin", "0.640000"],
    ]
    put("list.txt", "Frau\n")
    search = search_of("v.safetensors", "cos", other="de.bin", among="list.txt")
    assert as_lists(search.best([Query((3,))], 5)) == [[(2, pytest.approx(0.6))]]
    assert search.scores(Query((2, 1), (0,)), [0]) == [pytest.approx(0.924241)]
    assert PairScores(search).rows(["queen Frau"]) == [("queen", "Frau", pytest.approx(0.6))]


def test_models_that_cannot_answer_are_refused():
    Vectors(["a"], [[1, 2]]).save("small.bin")
    with pytest.raises(ValueError, match="sizes 3 and 2"):
        search_of("v.safetensors", "cos", other="small.bin")
    Vectors(["a"], [[1, 2]]).save("small.safetensors")
    for name in ("small.bin", "small.safetensors"):
        with pytest.raises(ValueError, match=f"{name} holds no context vectors"):
            search_of(name, "dot")


@pytest.mark.parametrize(
    "options", ["--all king", "--pairs --rank", "--contexts --in v.safetensors", "--in -"]
)
def test_options_that_conflict(wv, options):
    assert wv("similar", "v.safetensors", *options.split(), status=2).out == ""


@contextmanager
def coprocess(*arguments):
    """Send one line, and wait for one. Nobody reads stderr meanwhile."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*WV, *arguments], **pipes) as process:
        replies = queue.SimpleQueue()
        reader = threading.Thread(target=lambda: list(map(replies.put, process.stdout)))
        reader.start()

        def ask(line):
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            return json.loads(replies.get(timeout=60))

        try:
            yield ask
            process.stdin.close()
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()
            reader.join()
        assert replies.empty()


def test_a_coprocess_gets_one_reply_to_any_line():
    with coprocess("similar", "v.safetensors", "--reply", "-k", "1") as ask:
        for line, says in [
            (b"quen", "did you mean 'queen'"),
            (b"Toy Stroy\tking", "did you mean 'Toy Story'"),
            (b"", "at least one word"),
            (b" \t", "at least one word"),
            (b"zero", "zero vector"),
            (b"x\ry", "'y' is not"),
            (b"\0\xff\xe2\x80\xa8", "not in the vocabulary"),
        ]:
            reply = ask(line)
            assert reply.keys() == {"query", "error"} and says in reply["error"]
            assert reply["query"].encode("utf-8", "surrogateescape") == line
        assert "characters long" in ask(b"king " * 600_000)["error"]
        assert ask(b"Toy Story\r") == {
            "query": "Toy Story",
            "answers": [{"neighbour": "king", "cosine": 0.8}],
        }


def test_a_coprocess_for_analogies():
    with coprocess("analogy", "v.safetensors", "--reply", "--rank", "-k", "1") as ask:
        assert "not three words" in ask(b"")["error"]
        assert "not three words" in ask(b"man king")["error"]
        assert ask(b"man king woman")["answers"] == [{"answer": "queen", "score": 1.24, "rank": 1}]
        assert ask(b"Toy Story\tking\twoman")["answers"][0]["answer"] == "man"


def test_replies_to_waiting_lines_keep_their_order(wv):
    done = wv("similar", "v.safetensors", "--reply", "--top", 1, stdin="x\nking\n\nman\nqueen")
    assert [(r["query"], r.get("answers")) for r in map(json.loads, done.out.splitlines())] == [
        ("x", None),
        ("king", [{"neighbour": "man", "cosine": 0.6}]),
        ("", None),
        ("man", []),
        ("queen", [{"neighbour": "man", "cosine": 0}]),
    ]


def test_queries_are_cut_and_joined_as_the_corpus_was(wv):
    words = ["new_york", "new", "york", "her", "and", "new_york_times", "Big Apple"]
    joins = [[["new", "york"]], [["new_york", "times"]]]
    settings = {"lowercase": True, "token_pattern": "words", "joins": joins}
    vectors = Vectors(words, random_vectors(7, 4)[1], settings=settings)
    assert [vectors.index(word) for word in ("New York", "New York Times", "her,")] == [0, 5, 3]
    assert "her--and" not in vectors and "new\tyork" not in vectors
    for line, rows in {
        "Her--and New York": [3, 4, 0],
        "new\tyork": [1, 2],
        "Big Apple\tnew york and": [6, 0, 4],
    }.items():
        assert list(map(vectors.index, typed(model_of(vectors), line).words)) == rows
    assert typed(model_of(vectors), "--").words == ["--"]

    vectors.save("joined.safetensors")
    done = wv("similar", "joined.safetensors", "New York and", "-k", 1)
    assert done.rows[0][:2] == ["New York and", vectors.similar(["new_york", "and"])[0][0]]
    done = wv("analogy", "joined.safetensors", "-k", 1, stdin="new york her\nnew york her and")
    assert [float(row[2]) for row in done.rows] == [
        pytest.approx(vectors.analogy(*three)[0][1], abs=1e-6)
        for three in (["new", "york", "her"], ["new_york", "her", "and"])
    ]


def test_an_unseen_word_is_composed_once(wv, monkeypatch):
    sentences = [["walking", "talking", "running"]] * 20
    vectors = train(sentences, size=4, subwords=True, buckets=100, threads=1)
    vectors.save("sub.safetensors")
    said = wv("similar", "sub.safetensors", "--minus", "walks", stdin="walking\ntalking\n").err
    assert said.count("'walks' is not in the vocabulary") == 1

    model, calls, real = model_of(vectors), [], Model.composed
    monkeypatch.setattr(Model, "composed", lambda *a: calls.append(a[1]) or real(*a))
    batch = [typed(model, line) for line in ("talks", "talks running")]
    questions = questions_from(model, batch, lambda words: sum_query(model, words))
    assert calls == [["talks"]] and all(question.query for question in questions)
    [(_, _, cosine)] = PairScores(Search(model, model)).rows(["talks walking"])
    assert cosine == pytest.approx(unit(vectors["talks"]) @ unit(vectors["walking"]))


def test_columns_of_one_kind_and_mixed_ones_are_spelled_alike():
    rows = [("a\tb", -1e-9, 1, None), ("c\n", -10.0, 2, 0.5), ("", float("nan"), 3, "x\ty")]
    print_rows("abcd", rows, output="rows.tsv")
    with open("rows.tsv") as file:
        assert file.read().split("\n") == [
            "a\\tb\t0.000000\t1\t",
            "c\\n\t-10.000000\t2\t0.500000",
            "\tnan\t3\tx\\ty",
            "",
        ]
