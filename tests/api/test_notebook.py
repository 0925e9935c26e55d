"""What a notebook's user does: columns with gaps, scores, the display and Ctrl-C."""

import gc
import signal
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
from samples import topic_sentences
from scipy.sparse import csr_array

from wv_cli import Vectors, train
from wv_cli.io.spool import Spool
from wv_cli.runtime.errors import DataError, OptionError

SMALL = {"size": 8, "epochs": 2, "threads": 1, "min_count": 1}
TEXTS = ["The King, alas.", "A QUEEN rules!"] * 20


class NAType:
    """Stands for pandas.NA."""


def test_missing_texts_are_left_out_of_training_and_embed_as_zeros(caplog):
    gaps = [None, float("nan"), np.float32("nan"), NAType()]
    whole = train(texts=TEXTS, **SMALL)
    for column in (np.array(gaps + TEXTS, object), pa.chunked_array([[None] * 4, TEXTS], "str")):
        caplog.clear()
        assert (train(texts=column, **SMALL).matrix == whole.matrix).all()
        assert "4 of 44 texts are missing" in caplog.text
    assert whole.embed([*gaps, "The"]).any(axis=1).tolist() == [False] * 4 + [True]


def test_tokenize_gives_the_words_that_embed_averages():
    vectors = train(texts=TEXTS, lowercase=True, strip_punctuation=True, **SMALL)
    assert vectors.tokenize("“Queen”, the\nUNSEEN!") == ["queen", "the", "unseen"]
    assert vectors.tokenize(np.nan) == []
    plain = Vectors(["new_york", "in"], np.eye(2))
    assert plain.tokenize("In New York.") == ["in", "new_york"]
    assert plain.embed("In New York.").tolist() == [0.5, 0.5]
    with pytest.raises(TypeError, match="one string"):
        plain.tokenize(["in"])


def test_evaluate_gives_the_commands_rows(wv):
    sentences = topic_sentences()
    (vectors := train(sentences, **SMALL)).save("m.safetensors")
    a, b, c, d = vectors.words[:4]
    Path("pairs").write_text(f"{a};{b};1\n{a};{c};3\n{b};{d};2\n{a};zzz;4\n")
    Path("questions").write_text(f": one\n{a} {b} {c} {vectors.analogy(a, b, c)[0][0]}\n")
    Path("log").write_text("".join(",".join(each) + "\n" for each in sentences[:30]))
    for found, arguments in [
        (vectors.evaluate([Path("pairs"), "questions"]), "pairs questions"),
        (
            vectors.evaluate("log", next=True, repeats=True, k=3, delimiter=","),
            "log --next --repeats -k 3 --delimiter ,",
        ),
    ]:
        printed = wv("eval", "m.safetensors", *arguments.split()).rows
        assert [[*s[:3], f"{s.value:.6f}", str(s.covered), str(s.total)] for s in found] == printed
    assert vectors.evaluate("questions")[0].value == 1
    for options, error, cause in [
        ({"k": 3}, OptionError, "without `next`"),
        ({"lowercase": True}, OptionError, "without `next`"),
        ({"size": 3}, TypeError, "no option 'size'"),
        ({"top": 0}, OptionError, "at least 1"),
    ]:
        with pytest.raises(error, match=cause):
            vectors.evaluate("pairs", **options)
    with pytest.raises(DataError, match="no such file"):
        vectors.evaluate("absent")


@pytest.mark.parametrize("as_matrix", [np.asarray, csr_array])
def test_the_display_shows_the_first_words_as_text(as_matrix):
    words, rows = ["<img src=x>", "$a$", *"bcdefghi"], as_matrix(np.eye(10) / 4)
    vectors = Vectors(words, rows, counts=np.arange(1009, 999, -1), settings={"model": "<b>"})
    page = ElementTree.fromstring(vectors._repr_html_())
    cells = [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]
    assert cells[1][:4] == ["<img src=x>", "1,009", "0.250", "0.000"] and cells[2][0] == "$a$"
    assert cells[9:] == [["…"], ["model", "<b>"]]
    assert "10 words, size 10" in "".join(page.itertext())
    assert "0 words" in Vectors([], np.ones((0, 3)))._repr_html_()


def spools():
    return sum(isinstance(each, Spool) for each in gc.get_objects())


def test_ctrl_c_leaves_nothing_behind_while_its_error_is_kept(tmp_path):
    def interrupt(*_):
        signal.raise_signal(signal.SIGINT)

    gc.collect()
    before = set(threading.enumerate()), spools(), signal.getsignal(signal.SIGINT)
    options = SMALL | {"threads": 2, "epochs": 9}
    with pytest.raises(KeyboardInterrupt) as kept:
        train(topic_sentences(), on_epoch=interrupt, **options)
    assert (set(threading.enumerate()), spools(), signal.getsignal(signal.SIGINT)) == before
    options["checkpoint"] = tmp_path / "run"
    with pytest.raises(KeyboardInterrupt, match="resume") as kept:
        train(topic_sentences(), on_epoch=interrupt, **options)
    assert kept and len(train(topic_sentences(), resume=True, **options).losses) == 9


def test_an_error_between_epochs_leaves_no_threads():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError) as kept:
        train(topic_sentences(), on_epoch=lambda *_: 1 / 0, **SMALL | {"threads": 2, "epochs": 9})
    assert kept and set(threading.enumerate()) == before


def test_ctrl_c_waits_until_llvm_has_returned():
    llvm = {"__name__": "llvmlite.binding.engine", "signal": signal}
    exec("def callback():\n  signal.raise_signal(signal.SIGINT)\n  return 'returned'", llvm)
    events = []

    def compile_then_train(*_):
        events.append(llvm["callback"]())
        for _ in range(6000):
            threading.Event().wait(0.01)

    with pytest.raises(KeyboardInterrupt):
        train(texts=TEXTS, on_epoch=compile_then_train, **SMALL)
    assert events == ["returned"]


@pytest.mark.parametrize("lowercase", [False, True])
def test_a_string_that_is_one_item_is_not_cut_up(lowercase):
    baskets = [["Toy Story (1995)", "Toy", "Heat"]] * 20
    films = train(baskets, lowercase=lowercase, **SMALL)
    story, toy, heat = (word.lower() if lowercase else word for word in baskets[0])
    assert films.tokenize("Toy Story (1995)\n") == [story]
    assert films.tokenize("Toy Heat") == [toy, heat]
    expected = [films[story], (films[toy] + films[heat]) / 2]
    assert np.allclose(films.embed(["Toy Story (1995)", "Toy Heat"]), expected)
    assert np.allclose(films.embed("Toy Story (1995)"), expected[0])


def test_embed_refuses_a_whole_table():
    class DataFrame:
        columns = ("text",)

        def __array__(self, dtype=None, copy=None):
            return np.array([["a\nb"]], object)

    with pytest.raises(TypeError, match="DataFrame"):
        Vectors(["a", "b"], np.eye(2)).embed(DataFrame())


def test_texts_are_not_paths(tmp_path):
    (path := tmp_path / "corpus.txt").write_text("a b\n")
    for given in (str(path), path, str(tmp_path), [str(path)] * 2):
        with pytest.raises(DataError, match=r"`texts` takes the text itself, not a path.*train\("):
            train(texts=given, **SMALL)
    assert len(train(texts=[str(path), "a b"], **SMALL)) == 3
    assert len(train(texts="a b " * 2000, **SMALL)) == 2
