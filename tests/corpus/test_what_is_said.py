"""Whatever is skipped, guessed or left untrained is said."""

from pathlib import Path

import pytest
from samples import as_text, topic_sentences

import wv_cli


def test_rare_words_and_words_that_stand_alone_are_counted(wv):
    text = "a b\nlonely\nlonely rare{}\nb\n"
    log = wv("train", "-", "-o", "v", "--sample", 0, stdin="".join(map(text.format, range(5)))).err
    assert "left out 5 of 30 tokens" in log and "--min-count" in log
    assert "warning: 1 of the words only ever stand alone" in log and "'lonely'" in log


def test_a_line_feed_in_a_file_name_stays_in_its_row(wv):
    Path("one\ntwo").write_text("a b")
    Path("other").write_text("b c")
    assert [row[0] for row in wv("search", ".", "--query", "a").rows] == ["one\\ntwo"]


@pytest.mark.parametrize("end", ["。", "।", "؟", '."', "!”)", "？」"])
def test_sentences_end_in_any_script(wv, end):
    assert len(wv("pairs", "-", "--split-sentences", stdin=f"a b{end} c d").rows) == 4


def test_word_forms_and_those_of_older_models(wv):
    german = ("--lemmatize", "de", "--lowercase")
    assert wv("vocab", "-", *german, stdin="Fragen Reisen").out == "frage 1\nreise 1\n"
    assert wv("vocab", "-", "--lowercase", stdin="İzmir izmir").out == "izmir 2\n"
    words, rows = ["frage", "fragen", "izmir", "i\u0307zmir"], [[0], [1], [2], [3]]
    older = wv_cli.Vectors(words, rows, settings={"lowercase": True, "lemmatize": "de"})
    newer = wv_cli.train([["Fragen", "İzmir"]] * 5, lowercase=True, lemmatize="de", sample=0)
    assert [older[word][0] for word in ("Fragen", "fragen", "İzmir", "i\u0307zmir")] == [0, 1, 2, 3]
    dotted = wv_cli.Vectors(words[3:], rows[3:], settings={"lowercase": True})
    assert dotted["İzmir"][0] == dotted.embed("İzmir")[0] == 3
    assert "Fragen" in newer and "İzmir" in newer and newer.words == ["frage", "izmir"]


def test_punctuation_joins_nothing_except_in_the_original(wv):
    text = as_text(topic_sentences(500)) + "walk , however\nnew york\n" * 9
    Path("c").write_text(text)
    assert wv("phrases", "c").out.endswith("walk , however\nnew_york\n")
    wv("classic", "word2phrase", "-train", "c", "-output", "p")
    assert "walk_," in Path("p").read_text()
