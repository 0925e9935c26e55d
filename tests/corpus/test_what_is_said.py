"""Whatever is skipped, guessed or left untrained is said."""

import json
from pathlib import Path

import pytest
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.corpus.sources.lines import what_else

PROSE = "It was 3,000 years, he said; <unk> were there. </s>\nYes, and the [sic] end\n"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (json.dumps({"id": 1, "text": "a b c"}) + "\n", "JSON"),
        ('id,text\n1,"a b c"\n2,d e f\n', "CSV"),
        ("milk,whole bread\ntea,sugar\n", "CSV"),
        ("17\ta b c\n", "tabs"),
        ('<?xml version="1.0"?>\n<doc id="1">\n<p>a b c</p>\n</doc>\n', "XML"),
        ("今天天气很好我们去公园散步然后回家吃饭\n", "segmenter"),
    ],
)
def test_markup_is_read_as_it_is_with_one_warning(wv, text, named):
    Path("c").write_text(text * 5)
    done = wv("vocab", "c", "c")
    assert done.out and done.err.count("warning") == 1 and named in done.err


@pytest.mark.parametrize(
    "text", [PROSE, "今天 天气 很 好\n", "12 7 12 9\n", "a\tb\tc\n", "<s> a b </s>\n"]
)
def test_plain_text_gets_none(text):
    assert what_else(text * 9) is None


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
