"""What a document is, and what it is called."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import labelled_texts
from record_files import keys_of, source, use_blocks_of
from samples import documents_in

import wv_cli
from wv_cli import Classifier
from wv_cli.corpus import documents, examples
from wv_cli.runtime.errors import DataError
from wv_cli.vectors import features, row_map

PETS, ROYAL = "my dog and cat", "the king and queen"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    texts, labels = zip(*labelled_texts(300), strict=True)
    Classifier.train(texts, labels, threads=1).save(folder / "topics.safetensors")
    words = wv_cli.train(texts=texts, size=8, threads=1, lists="items")
    words.save(folder / "words.safetensors")
    return folder


@pytest.fixture(autouse=True)
def models(stored, tmp_path, monkeypatch):
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_a_file_is_one_document_under_its_path(wv):
    write({"d/a": "my dog\nand cat", "d/b": "", "d/c": "the king\n\nand queen\n"})
    rows = wv("embed", "words.safetensors", "d", "--by-file").rows
    expected = wv_cli.load("words.safetensors").embed([PETS, "", ROYAL])
    assert [row[0] for row in rows] == ["d/a", "d/b", "d/c"]
    assert np.array([row[1:] for row in rows], float) == pytest.approx(expected, abs=1e-5)
    [[(_, pets)], [(_, royal)]] = Classifier.load("topics.safetensors").predict([PETS, ROYAL])
    flags = ["classify", "topics.safetensors", "d", "--by-file"]
    assert wv(*flags).rows == [
        ["d/a", "pets", f"{pets:.6f}"],
        ["d/b"],
        ["d/c", "royal", f"{royal:.6f}"],
    ]
    assert wv(*flags, "--keep", "royal").out == "d/c\n"


def test_rows_open_with_their_id_whatever_lies_between_the_records(wv):
    records = [{"k": 7, "t": PETS}, {"k": "a\tb", "t": None}, {"k": "z", "t": ROYAL}]
    Path("r.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    flags = ["r.jsonl", "--field", "t", "--id", "k"]
    rows = wv("classify", "topics.safetensors", *flags).rows
    assert [row[:2] for row in rows] == [["7", "pets"], ["a\\tb"], ["z", "royal"]]
    first = wv("classify", "topics.safetensors", *flags, "--json").out.splitlines()[0]
    assert list(json.loads(first).items())[:2] == [("id", 7), ("label", "pets")]
    assert [row[0] for row in wv("search", *flags, "--query", "king").rows] == ["z"]
    like = [*flags, "--vectors", "words.safetensors", "--like"]
    assert [row[0] for row in wv("search", *like, "z").rows] == ["7"]
    assert "no documents have the id 'y'" in wv("search", *like, "y", status=1).err
    assert "--field" in wv("classify", "topics.safetensors", "--id", "k", status=2).err


def test_folders_name_the_labels_of_files_and_of_records(wv):
    pairs = labelled_texts(90)
    write({f"{label}/{n}": text.replace(" ", "\n", 2) for n, (text, label) in enumerate(pairs)})
    folders = sorted({label for _, label in pairs})
    wv("train", *folders, "--folder-labels", "--prose", "-o", "m.safetensors")
    assert Classifier.load("m.safetensors").predict([ROYAL.upper()])[0][0][0] == "royal"
    write({"test/pets/a.csv": f"t\n{PETS}\n{ROYAL}\n", "test/royal/b.csv": f"t\n{ROYAL}\n" * 1})
    flags = ["test/pets", "test/royal", "--folder-labels", "--field", "t"]
    assert wv("eval", "m.safetensors", *flags).rows[0][2:] == ["precision@1", "0.666667", "3", "3"]


def test_a_history_has_its_true_line_in_a_file_and_on_stdin(wv):
    Path("h.csv").write_text(text := "# histories\nItem 1,Item 2\ndog,cat\n\nking\n")
    flags = ["recommend", "words.safetensors", "--delimiter", ",", "-k", 1]
    from_file = wv(*flags, "h.csv").rows
    assert [row[0] for row in from_file] == ["3", "4", "5"]
    assert wv(*flags, stdin=text).rows == from_file


def test_a_paragraph_is_named_by_its_first_line(wv):
    Path("p").write_text("\nred\nfox\n\n\n\nblue\nhen\n\nred hen\n")
    flags = ["search", "p", "--lines", "--paragraphs"]
    assert {row[0] for row in wv(*flags, "--like", "p:10").rows} == {"p:2", "p:7"}
    assert "begins on line 3" in wv(*flags, "--like", "p:3", status=1).err


@given(st.text("ab \n", max_size=40), st.integers(1, 9))
def test_paragraphs_and_their_lines_do_not_depend_on_blocks(text, size):
    expected, is_open = {}, False
    for number, line in enumerate(text.split("\n"), 1):
        if line.split():
            expected.setdefault(max(expected) if is_open else number, []).extend(line.split())
        is_open = bool(line.split())
    with pytest.MonkeyPatch.context() as patch:
        use_blocks_of(size, patch)
        patch.setattr(documents, "BATCH_BYTES", size)
        for encoding in ("utf-8", "latin-1"):  # a small file of UTF-8 is read at once
            paragraphs = source(text, paragraphs=True, encoding=encoding)
            assert list(documents_in(paragraphs)) == list(expected.values())
            assert keys_of(paragraphs) == list(expected)


def test_prose_is_three_options_and_is_named_where_it_would_help(wv):
    Path("t").write_text("The end. Is the end near, or not?\n" + "a b c d e f g h\n" * 4)
    said = wv("vocab", "t").err
    assert "--prose" not in said  # one token in forty
    Path("t").write_text("The end. Is the end near, or near?\n")
    assert "12% of the tokens are another word plus" in (said := wv("vocab", "t").err)
    assert "'end.'; --prose" in said
    done = wv("pairs", "t", "--prose")
    flags = ["--lowercase", "--token-pattern", "words", "--split-sentences"]
    assert done.out == wv("pairs", "t", *flags).out and "--prose" not in done.err
    vectors = wv_cli.train("t", prose=True, min_count=1, size=4, sample=0)
    assert vectors.tokenize("The END.") == ["the", "end"]


@pytest.mark.parametrize("options", [{}, {"field": "t"}, {"delimiter": ","}])
def test_one_file_in_another_encoding_is_to_be_converted(options):
    contents = "t\ncafé\n".encode(), "t\ncafé\n".encode("latin-1")
    with pytest.raises(DataError, match=r"file1 is not utf-8 .* convert that file") as refusal:
        list(documents_in(source(*contents, **options)))
    assert "`encoding`" not in str(refusal.value)
    with pytest.raises(DataError, match="`encoding`"):
        list(documents_in(source(contents[1], **options)))


@pytest.mark.parametrize(
    "line",
    ["你好,我的卡还没到", "a cat<|endoftext|>", "app::db started", "%PDF-1.4 is a header", "a\0b"],
)
def test_any_line_is_a_text_to_a_classifier(wv, line):
    [[(label, chance)]] = Classifier.load("topics.safetensors").predict(line)
    rows = wv("classify", "topics.safetensors", stdin=f"{line}\n" * 5).rows
    assert rows == [[label, f"{chance:.6f}"]] * 5


def test_half_a_character_is_labelled_too():
    model = Classifier.load("topics.safetensors")
    assert [own[0][0] for own in model.predict([f"{PETS} \ud83d", f"\udc80 {ROYAL}"])] == [
        "pets",
        "royal",
    ]


def test_lists_cuts_labels_and_a_label_that_may_be_missing_is_asked_about(wv):
    rows = [f"{PETS} {n},pets|nan" for n in range(9)] + [f"{ROYAL} {n},nan" for n in range(9)]
    Path("t.csv").write_text("\n".join(["t,y", *rows]))
    flags = ["train", "t.csv", "--field", "t", "--label", "y", "--lists", "|", "-o", "m.bin"]
    assert "line 11: 'nan' may be" in wv(*flags, status=1).err
    wv(*flags, "--nulls", "")
    assert Classifier.load("m.bin").labels == ["nan", "pets"]


def test_a_long_text_is_labelled_in_pieces_as_it_would_be_whole(monkeypatch):
    ours = Classifier.load("topics.safetensors")
    theirs = Classifier.load(Path(__file__).parents[1] / "formats" / "fasttext" / "hs.ftz")
    long = f"{PETS} " * 2500 + f"{ROYAL} " * 2000
    texts = [ROYAL, long, "", f"{PETS} " * 1000 + "</s> " + long, PETS]
    whole = [model.predict(texts, k=-1) for model in (ours, theirs)]
    for module in (features, row_map):
        monkeypatch.setattr(module, "LONGEST_TEXT", 5000)
    for model, expected in zip((ours, theirs), whole, strict=True):
        found = model.predict(texts, k=-1)
        assert list(map(dict, found)) == [pytest.approx(dict(e), abs=2e-3) for e in expected]


def test_a_long_text_takes_a_few_times_its_size(monkeypatch, caplog):
    for module in (features, row_map, examples):
        monkeypatch.setattr(module, "LONGEST_TEXT", 5000)
    texts, labels = zip(*labelled_texts(60), (f"{ROYAL} " * 200_000, "royal"), strict=True)
    Classifier.train(texts[:-1], labels[:-1], buckets=999).predict(PETS)  # which loads the kernels
    tracemalloc.start()
    [[(label, _)]] = Classifier.train(texts, labels, buckets=999, threads=1).predict(texts[-1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert label == "royal" and peak < 15 * len(texts[-1])
    assert "only the first 5,000 words of 1 texts" in caplog.text
