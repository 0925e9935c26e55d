"""`wv classify`, its filters, and `wv eval` of a classifier."""

import gzip
import json
import shutil
import unicodedata
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from labelled import TOPICS, as_lines, labelled_texts
from running import on_terminal
from sklearn.metrics import precision_recall_fscore_support

import wv_cli
from wv_cli import Classifier

M = "m.safetensors"
THEIRS = Path(__file__).parents[1] / "formats" / "fasttext" / "hs.ftz"
PETS, ROYAL = "my dog and cat", "the king and queen"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("classifier") / M
    pairs = labelled_texts(300, wrong=0.1) + [("crème brûlée", "food")] * 5
    Classifier.train(*zip(*pairs, strict=True), threads=1).save(path)
    return path


@pytest.fixture(autouse=True)
def model(wv, stored):
    shutil.copy(stored, M)
    return Classifier.load(M)


def test_every_line_gets_its_row_in_order(wv, model):
    texts = [text for text, _ in labelled_texts(12000, seed=2)]
    texts[5:9] = ["", "  ", "dog\rcat", "cat " * 100_000]
    rows = wv("classify", M, "-k", 2, "--threads", 3, stdin="\n".join(texts)).rows
    assert rows == [[c for a, p in row for c in (a, f"{p:.6f}")] for row in model.predict(texts, 2)]


def test_a_threshold_shortens_rows_and_keeps_their_places(wv):
    flags, text = ["classify", M, "-k", -1, "--threshold", 0.8], f"of\n{PETS}\n"
    none, (label, chance) = wv(*flags, stdin=text).rows
    assert (none, label) == ([""], "pets")
    wv(*flags, "-o", "r.parquet", stdin=text)
    as_json = list(map(json.loads, wv(*flags, "--json", stdin=text).out.splitlines()))
    assert list(map(list, as_json)) == [["label", "probability"]] * 2
    for first, second in (as_json, pq.read_table("r.parquet").to_pylist()):
        assert first["label"] is second.get("label_2") is None
        assert second["probability"] == pytest.approx(float(chance), abs=1e-6)


def test_files_as_they_are_saved_give_the_same_rows(wv):
    text = f"{PETS}\ncrème\xa0brûlée\n{ROYAL}\n"
    expected = wv("classify", M, stdin=text.replace("\xa0", " ")).out
    forms = [text.replace("\n", end) for end in ("\r\n", "\r")]
    for form in (*forms, "\ufeff" + text, unicodedata.normalize("NFD", text), f"__label__x {text}"):
        assert wv("classify", M, stdin=form).out == expected
    assert wv("classify", M, "--encoding", "utf-16", stdin=text.encode("utf-16")).out == expected
    for path in (M, THEIRS):
        assert "--encoding" in wv("classify", path, stdin=text.encode("utf-16"), status=1).err


def kept(wv, data, *flags, name="in", **options):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return wv("classify", M, name, *flags, **options)


def test_keep_and_drop_share_out_the_lines_unchanged(wv, model):
    texts = [f" {text}  é" for text, _ in labelled_texts(9000, seed=3)] + [PETS + "\rcat"]
    data = gzip.compress("\r\n".join(texts).encode())
    chances = list(map(dict, model.predict(texts, -1)))
    for flags, rule in {
        "--keep pets --keep __label__food": lambda p: max(p, key=p.get) != "royal",
        "--drop royal": lambda p: max(p, key=p.get) != "royal",
        "--keep pets --threshold 0.03": lambda p: p["pets"] >= 0.03,
        "--keep pets --drop food --threshold 0.03": lambda p: p["pets"] >= 0.03 > p["food"],
    }.items():
        kept(wv, data, *flags.split(), "-o", "out.gz")
        ends = ["\r\n"] * (len(texts) - 1) + [""]
        expected = [t + e for t, e, p in zip(texts, ends, chances, strict=True) if rule(p)]
        assert gzip.decompress(Path("out.gz").read_bytes()).decode() == "".join(expected)


@pytest.mark.parametrize(
    "parts",
    [
        ("\ufeffSales\r\nid;text\r\n", f'1;"{ROYAL}\r\n""x"""\r\n', f'2;"{PETS}\r\n\r\n"\r\n', ""),
        ("id,text\n", f"1,{ROYAL}\n\nid,text\n", f"2,{PETS}\n", f"3,{ROYAL}"),
        ("", f'{{"text": "{ROYAL}"}}\n\n', f'{{"n":1.50,  "text": "{PETS} \\u00e9é"}}\r\n', ""),
        ("[\n", f'{{"text": "{ROYAL}"}},', f'{{"text":\n "{PETS} é"}}\n]\n', ""),
        ("id,text\n", "", "", ""),
    ],
    ids=["spreadsheet", "joined", "jsonl", "array", "only a header"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_records_are_kept_as_they_were_written(wv, parts, encoding):
    flags = ["--field", "text", "--keep", "pets", "--encoding", encoding]
    written = kept(wv, "".join(parts).encode(encoding), *flags).stdout
    assert written.decode(encoding) == parts[0] + parts[2]


def test_several_files_share_one_header_or_are_refused(wv):
    Path("a.csv").write_text(f"id,text\n1,{PETS}")
    Path("b.csv").write_text(f"\ufeffid,text\n2,{ROYAL}\n3,{PETS}\n")
    Path("c.csv").write_text(f"text,id\n{PETS},4\n")
    flags = ["classify", M, "--field", "text", "--keep", "pets", "a.csv"]
    assert wv(*flags, "b.csv").out == f"id,text\n1,{PETS}\n3,{PETS}\n"
    assert "other columns" in wv(*flags, "c.csv", "-o", "out.csv", status=1).err
    assert "holds a table" in wv(*flags, "-o", "out.parquet", status=1).err
    assert "has no tabs" in wv(*flags, "-o", "out.tsv", status=1).err
    assert "also an input" in wv(*flags, "-o", "a.csv", status=1).err
    assert not list(Path().glob("out*"))


def test_parquet_stays_parquet(wv):
    rows = [{"id": n, "tags": [n], "text": ROYAL if n % 3 else PETS} for n in range(9000)]
    pq.write_table(table := pa.Table.from_pylist(rows), "in.parquet", row_group_size=5000)
    flags = ["classify", M, "--field", "text", "--keep"]
    wv(*flags, "pets", "in.parquet", "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == rows[::3]
    piped = wv(*flags, "food", stdin=Path("in.parquet").read_bytes()).stdout
    assert pq.read_table(pa.BufferReader(piped)).equals(table[:0])
    assert "holds Parquet" in wv(*flags, "pets", "in.parquet", "-o", "out.csv", status=1).err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (f"{M} --keep dogs", 1, "no label 'dogs'; it has"),
        (f"{M} --keep pets --drop pets", 2, "both"),
        (f"{M} --keep pets -k 2", 2, "-k means nothing"),
        (f"{M} --threshold 50", 2, "from 0 to 1"),
        (f"{M} -k 0", 2, "1 or more"),
        (f"{M} --field body", 1, "no field 'body'"),
        (M, 1, "is JSON"),
        ("v.txt", 1, "holds word vectors"),
    ],
)
def test_mistakes_are_named(wv, arguments, status, message):
    Path("v.txt").write_text("1 2\na 1 2\n")
    done = wv("classify", *arguments.split(), stdin='{"text": "a"}\n', status=status)
    assert message in done.err and not done.out


def test_scores_are_scikit_learns_and_an_unknown_label_is_a_miss(wv, model):
    pairs = labelled_texts(300, seed=4, wrong=0.4) + [(PETS, "sport")] * 20
    Path("t.txt").write_text(as_lines(pairs) + "no label\n")
    true, given = [b for _, b in pairs], [a for [(a, _)] in model.predict([t for t, _ in pairs])]
    done = wv("eval", M, "t.txt")
    found = {(section, metric): float(value) for _, section, metric, value, *_ in done.rows}
    names = sorted(set(true))
    *scores, _ = precision_recall_fscore_support(true, given, labels=names, zero_division=0)
    right = sum(map(str.__eq__, true, given)) / len(true)
    expected = {("all", "precision@1"): right, ("all", "recall@1"): right}
    expected["all", "macro-f1"] = scores[2].mean()
    for metric, values in zip(("precision", "recall", "f1"), scores, strict=True):
        expected |= {(name, metric): value for name, value in zip(names, values, strict=True)}
    assert found == pytest.approx(expected, abs=1e-6)
    assert done.rows[0][-2:] == ["300", "320"] and "left out 1 " in done.err
    assert "below --at-least" in wv("eval", M, "t.txt", "--at-least", right + 0.01, status=1).err


def test_scores_of_several_labels_in_records(wv):
    records = [{"t": f"{PETS} {ROYAL}", "y": ["pets", "royal", "sport"]}, {"t": PETS, "y": "pets"}]
    text, flags = (
        "".join(json.dumps(each) + "\n" for each in records),
        ["eval", M, "-", "--field", "t"],
    )
    rows = wv(*flags, "--label", "y", "-k", 2, stdin=text).rows
    assert [row[2:4] for row in rows[:2]] == [["precision@2", "0.750000"], ["recall@2", "0.750000"]]
    assert "--label" in wv(*flags, stdin=text, status=2).err
    assert "has no label" in wv("eval", M, "-", stdin=PETS, status=1).err


def test_a_terminal_shows_the_most_confused_labels():
    Path("t.txt").write_text(as_lines([(PETS, "food")] * 7 + [(ROYAL, "pets")] * 2))
    _, confusions = on_terminal("eval", M, "t.txt").split("taken for")
    rows = [line.split()[1:] for line in confusions.splitlines() if "t.txt" in line]
    assert rows == [["food", "pets", "7"], ["pets", "royal", "2"]]


def test_its_words_have_vectors(wv):
    nearest = {row[1] for row in wv("similar", M, "dog", "-k", 5).rows}
    assert len(nearest.intersection(TOPICS["pets"].split())) >= 3
    assert len(wv("embed", M, stdin="doggy king\n").rows[0]) == 16
    assert "no labels" in wv("export", M, "-o", "v.txt").err
    assert "dog " in Path("v.txt").read_text() and "DOG" not in Path("v.txt").read_text()
    assert "would lose its labels" in wv("export", M, "-o", M, "--top", 5, status=1).err


def test_exports_by_name_keep_the_labels(wv):
    for name, *flags in (["m.bin"], ["m.ftz"], ["half.safetensors", "--float16"]):
        wv("export", M, "-o", name, *flags)
        assert [row[0] for row in wv("classify", name, stdin=f"{PETS}\n{ROYAL}").rows] == [
            "pets",
            "royal",
        ]


def test_a_folders_partitions_stay_as_columns(wv):
    rows = [{"text": text, "day": day} for day in ("mon", "tue") for text in (PETS, ROYAL)]
    pq.write_to_dataset(pa.Table.from_pylist(rows), "days", partition_cols=["day"])
    wv("classify", M, "days", "--field", "text", "--keep", "pets", "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == rows[::2]


def test_truths_and_whole_numbers_match_however_a_format_spells_them(wv):
    Classifier.train([PETS, ROYAL, "rice"], [True, 1.0, "all"]).save(M)
    text = f"t,y\n{PETS},TRUE\n{ROYAL},1.0\nrice,all\n"
    rows = wv("eval", M, "-", "--field", "t", "--label", "y", stdin=text).rows
    assert {row[3] for row in rows} == {"1.000000"}
    assert [row[1] for row in rows[::3]] == ["all", "1", "__label__all", "true"]
    assert wv("classify", M, "--keep", "True", stdin=f"{PETS}\nrice\n").out == f"{PETS}\n"


def test_a_threshold_is_scored_as_it_is_served(wv):
    text = as_lines([(PETS, "pets"), ("of", "food")])
    rows = wv("eval", M, "-", "-k", -1, "--threshold", 0.8, stdin=text).rows
    assert [row[2:4] for row in rows[:2]] == [["precision@3", "1.000000"], ["recall@3", "0.500000"]]


def test_joined_files_never_shift_what_is_kept(wv):
    flags, part = ["--field", "text", "--keep", "pets"], f"\ufeffid,text\n1,{ROYAL}\n2,{PETS}"
    assert "line 3: expected 2 fields" in kept(wv, part * 2, *flags, "-o", "out.csv", status=1).err
    Path("next.csv").write_text(f"id,text\n3,{PETS}\n")
    turned = f"{part}\ntext,id\n{PETS},4\n"
    assert "another order" in kept(wv, turned, "next.csv", *flags, "-o", "out.csv", status=1).err
    mixed = f"{ROYAL}\r" * 1000 + f"{PETS}\r\n{ROYAL}\n{PETS}\n"
    assert kept(wv, mixed, "--keep", "pets").out == f"{PETS}\r\n{PETS}\n"
    assert len(wv("classify", M, stdin=f"{ROYAL}\r" * 100 + f"\n{PETS}\n").rows) == 2


def test_a_record_without_a_text_gets_an_empty_row_and_is_never_kept(wv):
    good, bad = f'{{"text":"{PETS}"}}\n', '{"text":null}\n{"body":"my dog"}\n{"text":" "}\n'
    Path("in.jsonl").write_text((good + bad) * 9000)
    Path("in.csv").write_text("id,text\n" + f"1,{PETS}\n2,\n3,NULL\n4,\\N\n" * 9000)
    pq.write_table(pa.table({"text": [PETS, None, None, None] * 9000}), "in.parquet")
    for name in ("in.jsonl", "in.csv", "in.parquet"):
        done = wv("classify", M, name, "--field", "text", "--threads", 3)
        assert [row[0] for row in done.rows] == ["pets", "", "", ""] * 9000
        assert "warning: null or empty fields: 'text' in 27,000 of 36,000 records" in done.err
    for flags in (
        "--keep pets --keep food --keep royal",
        "--drop food",
        "--keep pets --threshold 0",
    ):
        done = wv("classify", M, "in.jsonl", "--field", "text", *flags.split())
        assert done.out == good * 9000 and "'text' in 27,000 of 36,000 records" in done.err


def test_eval_counts_a_label_where_none_applies_and_skips_what_is_null(wv):
    records = [(PETS, ["pets"]), (PETS, []), (PETS, None), (None, ["food"])]
    text = "".join(json.dumps({"t": t, "y": y}) + "\n" for t, y in records)
    done = wv("eval", M, "-", "--field", "t", "--label", "y", stdin=text)
    assert [row[2:] for row in done.rows[:2]] == [
        ["precision@1", "0.500000", "2", "2"],
        ["recall@1", "1.000000", "2", "2"],
    ]
    assert "left out 1 " in done.err and "'t' in 1 of 4 records" in done.err


def test_a_terminal_shows_a_line_for_each_of_many_labels():
    pairs = [
        (f"{text} w{at % 40}x", f"topic{at % 40}")
        for at, (text, _) in enumerate(labelled_texts(800))
    ]
    Classifier.train(*zip(*pairs, strict=True), threads=1).save(M)
    Path("t.txt").write_text("w7x\n\nw9x\n")

    def shown(*flags):
        lines = map(str.split, on_terminal("classify", M, "t.txt", *flags).splitlines())
        return [line[:2] for line in lines if line and line[0].isdecimal()]

    assert shown("-k", -1, "--threshold", 0.5) == [["1", "topic7"], ["2"], ["3", "topic9"]]
    assert len({tuple(line) for line in shown("-k", 20)}) == 60


@pytest.mark.parametrize("name", [M, "m.bin"])
def test_a_filter_knows_that_no_label_may_apply(wv, name):
    texts, labels = zip(*labelled_texts(300), strict=True)
    Classifier.train(texts, [["pets"] * (each == "pets") for each in labels]).save(name)
    for flag, expected in (("--keep", PETS), ("--drop", ROYAL)):
        assert wv("classify", name, flag, "pets", stdin=f"{PETS}\n{ROYAL}\n").out == f"{expected}\n"


def test_eval_asks_how_to_cut_labels_that_are_joins_of_the_models(wv):
    flags = ["eval", M, "-", "--field", "t", "--label", "y"]
    assert "--lists '|'" in wv(*flags, stdin=f"t,y\n{PETS},pets|royal\n", status=1).err


def test_the_words_of_two_labels_have_no_cosines(wv):
    texts, labels = zip(*labelled_texts(300), strict=True)
    Classifier.train(texts, [label == "pets" for label in labels]).save(M)
    Path("t.txt").write_text("dog cat 5\nking dog 1\nking queen 4\n")
    commands = [
        "similar {} dog",
        "similar {} dog --to cat",
        "analogy {} dog cat king",
        "eval {} t.txt --next",
    ]
    commands += [
        "plot {} -o map.html --top 9",
        "drift {0} {0}",
        "search t.txt --vectors {} --query dog",
    ]
    for command in commands:
        assert "under three labels" in wv(*command.format(M).split(), status=1).err
    vectors = wv_cli.load(M)
    for ask in (vectors.similar, lambda word: vectors.similarity(word, "cat")):
        with pytest.raises(ValueError, match="under three labels"):
            ask("dog")
    assert vectors.embed("my dog").any()
