import numpy as np
import pytest
from vector_samples import put, random_vectors

from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model
from wv_cli.vectors.word_lists import WordList, listed_rows

VOCABULARY = ["the", "king", "café", "new_york", ",", "1,000", '"', "#tag", "\u00a0", "word"]


@pytest.fixture
def listed(tmp_path):
    vectors = Model(VOCABULARY, random_vectors(len(VOCABULARY), 2)[1])

    def read(content, encoding="utf-8"):
        rows = listed_rows(vectors, put(tmp_path / "list", content), TableOptions(encoding))
        return [VOCABULARY[row] for row in rows]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "king\ncafé\nnew_york",
        "\ufeffking\r\ncafé\r\n\r\nnew_york\r\n",
        " king \rcafe\u0301\u00a0\rnew_york\t\rking\r",
        "# my list\nKing\nCAFÉ\nNew York\n",
        'Word\n"king"\n"café"\n"new york"\n',
        'My list\n""\nword\nking\ncafé\nnew_york\n',
        "Words,\nterm,n\nking,1\ncafé,2\nnew_york,3\n",
        "king,\ncafé,\n,\nnew_york,\n",
        "king, café, new york\n",
        "king 12\ncafé 7\nnew_york 5\n",
        "sep=;\nword;score\nking;1,5\ncafé;2\n;\nnew_york;3\n",
        "id\tnote\tterm\n1\troyal\tking\n2\t\tcafé\n3\tcity\tnew_york\n",
        "token,count\nking,12\ncafé,7\nnew_york,5\n",
    ],
)
def test_lists_as_people_save_them(listed, content):
    assert listed(content) == ["king", "café", "new_york"]


def test_punctuation_is_a_word(listed):
    assert listed("\n".join(VOCABULARY)) == VOCABULARY
    assert listed("x\ny\nz\n1,000\n") == ["1,000"]
    assert listed(",\n1,000\n") == [",", "1,000"]


def test_another_encoding_must_be_named(listed):
    with pytest.raises(DataError, match="`encoding`"):
        listed("café\n".encode("cp1252"))
    assert listed("café\n".encode("utf-16"), "utf-16") == ["café"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "holds no words"),
        ("king,royal\nthe,small\n", "columns"),
        ("kong\n", "'kong'"),
        ("Wort,Zahl\nking,1\nthe,2\n", "`header`"),
    ],
)
def test_a_useless_list_is_refused(listed, content, message):
    with pytest.raises(DataError, match=message):
        listed(content)


def test_unknown_words_get_one_warning(listed, caplog):
    assert listed("kong\nking\nkang\n") == ["king"]
    assert len(caplog.records) == 1 and "2 of 3" in caplog.text


def test_a_list_keeps_the_words_that_the_first_model_lacks(tmp_path):
    listed = WordList(put(tmp_path / "list", 'words\n"She"\n her \nher\n'), TableOptions())
    assert listed.words(Model(["a"], np.ones((1, 1), np.float32))) == ["She", "her"]


@pytest.mark.parametrize(
    "words", [["Matrix, The", "Amelie, The"], ["phone 12", "route 66"], ["# x", "a;1"]]
)
def test_lines_that_are_words_of_the_vocabulary_are_words(tmp_path, words):
    vectors = Model(["Matrix", "phone", "a", *words], random_vectors(5, 2)[1])
    assert listed_rows(
        vectors, put(tmp_path / "list", "\n".join(words)), TableOptions()
    ).tolist() == [3, 4]
