"""Training a classifier: what it learns, from what, and what it refuses."""

import json
import pickle
import random
import re
import signal
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from labelled import TOPICS, as_lines, labelled_texts
from running import WV, start, wait_until

import wv_cli
from wv_cli import Classifier
from wv_cli.corpus import examples
from wv_cli.corpus.sources.source import Needs
from wv_cli.corpus.sources.strings import Strings
from wv_cli.models import classifier
from wv_cli.settings.reading import TextOptions
from wv_cli.training.classifier import calibration, shape

PAIRS = labelled_texts(200)
ONE_THREAD = ["--threads", 1, "-o", "m.safetensors"]


def trained(pairs, **settings):
    return Classifier.train(*zip(*pairs, strict=True), **{"threads": 1, **settings})


def answers(model, pairs):
    """Whether each best label is right, and its probability."""
    best = model.predict([text for text, _ in pairs])
    return np.array([(a == b, p) for [(a, p)], (_, b) in zip(best, pairs, strict=True)]).T


@pytest.mark.parametrize("count", [600, 9000])  # a mean of models, and one model
def test_probabilities_are_how_often_the_label_is_right(count):
    model = trained(labelled_texts(count, wrong=0.45))
    right, chances = answers(model, labelled_texts(4000, seed=2, wrong=0.45))
    assert (
        0.55 < right.mean() < 0.73 and abs(chances.mean() - right.mean()) < 1.5 / count**0.5 + 0.015
    )
    assert sum(p for _, p in model.predict("a dog", -1)[0]) == pytest.approx(1)


def test_several_labels_each_have_their_own_probability():
    pairs = [(text, [label, *["old"] * ("old" in text)]) for text, label in labelled_texts(500)]
    found = trained(pairs).predict(["the old dog and cat", "the new dog and cat"], -1, 0.5)
    assert [{label for label, _ in row} for row in found] == [{"pets", "old"}, {"pets"}]


@pytest.mark.parametrize("threads", [1, 16])
def test_a_sorted_file_trains_as_well_as_a_shuffled_one(threads):
    pairs, test = labelled_texts(9000, wrong=0.3), labelled_texts(1000, seed=2)
    model = trained(sorted(pairs, key=lambda pair: pair[1]), threads=threads)
    assert answers(model, test)[0].mean() > 0.9


def test_few_threads_write_at_once_until_the_steps_are_small(monkeypatch):
    inside, seen, step = [], [], classifier.learn_labels

    def slow_step(texts, *more):
        inside.append(texts)
        seen.append(len(inside))
        time.sleep(0.03)
        inside.pop()
        return step(texts, *more)

    monkeypatch.setattr(classifier, "learn_labels", slow_step)
    trained(labelled_texts(8800), threads=16, epochs=2)
    assert max(seen[:4]) <= 2 < max(seen)


def test_texts_beyond_memory_are_shuffled_evenly_and_none_is_lost(monkeypatch):
    monkeypatch.setattr(examples, "_IDS_PER_PILE", 500)
    pairs = [
        (f"{at} " * (at % 5 + 1), ["ab"[at >= 1000], *["c"] * (at % 7 == 0)]) for at in range(2000)
    ]
    data = examples.read_examples(
        Strings(pairs, TextOptions(), Needs(label="labels", whole_texts=True)), 1
    )
    found = []
    for at in range(data.count):
        ids = data.read(at, at + 1).tolist()
        labels = [data.labels.words[examples.FIRST_LABEL - each] for each in ids if each < -1]
        found.append(("".join(data.tokens.words[n] + " " for n in ids if n >= 0), sorted(labels)))
    assert sorted(found) == sorted(pairs)
    shares = np.mean(np.reshape([labels[0] == "a" for _, labels in found], (10, -1)), axis=1)
    assert np.abs(shares - 0.5).max() < 0.12


def test_a_label_that_only_held_out_texts_have_is_learned():
    rare = [(f"only{at}x {at * 7919:x}", f"label{at}") for at in range(40)]
    assert answers(trained(labelled_texts(8000) + rare), rare)[0].mean() > 0.95


def test_capitals_and_punctuation_need_no_preparation():
    test = labelled_texts(200, seed=2)
    model = trained(PAIRS)
    for change in (str.upper, str.title, lambda text: text.replace(" ", ", ") + "?"):
        assert answers(model, [(change(text), label) for text, label in test])[0].mean() > 0.97


def test_long_texts_without_spaces():
    rng, scripts = random.Random(1), {"a": "王后城冠", "b": "犬猫馬兎"}
    pairs = [
        ("".join(rng.choices(scripts[label] + "的一是不了人我在有他" * 3, k=400)), label)
        for label in "ab" * 30
    ]
    assert answers(trained(pairs[:40]), pairs[40:])[0].all()


def test_the_model_keeps_within_its_budget(monkeypatch, tmp_path):
    monkeypatch.setattr(shape, "_MOST_BYTES", 2_000_000)
    pairs = [(f"{at:x}q {at * 31:x}z {at * 77:x}y", at % 2) for at in range(15000)]
    trained(pairs).save(tmp_path / "m.safetensors")
    assert 1_500_000 < (tmp_path / "m.safetensors").stat().st_size < 2_100_000


def test_every_kind_of_file_gives_the_same_model(wv):
    records = [{"text": text, "topic": label} for text, label in PAIRS]
    Path("l.txt").write_text(as_lines(PAIRS))
    Path("windows.txt").write_text("\ufeff" + as_lines(PAIRS), newline="\r\n")
    Path("last.txt").write_text("\n\n".join(f"{text}\t__label__{label}" for text, label in PAIRS))
    Path("r.csv").write_text(
        "topic,text\n" + "".join(f'{b} ,"{a.replace(" ", chr(10), 1)}"\n' for a, b in PAIRS)
    )
    Path("r.jsonl").write_text(
        "".join(json.dumps(r | {"topic": [r["topic"]] * 2}) + "\n" for r in records)
    )
    pq.write_table(pa.Table.from_pylist(records), "r.parquet")
    expected = trained(PAIRS).predict(["my dog", "the king's rice"], -1)
    for name in ("l.txt", "windows.txt", "last.txt", "r.csv", "r.jsonl", "r.parquet"):
        flags = (
            ["--field", "text", "--label", "topic"] if "r." in name else ["--model", "classifier"]
        )
        assert "warning" not in wv("train", name, *flags, *ONE_THREAD).err
        assert (
            Classifier.load("m.safetensors").predict(["my dog", "the king's rice"], -1) == expected
        )


def test_text_options_are_kept_and_spare_the_labels(wv):
    text = as_lines((text, f"{label.title()}!") for text, label in PAIRS) + "no label\nnone\n\n"
    flags = ["--model", "classifier", "--lowercase", "--strip-punctuation", "--word-ngrams", 1]
    said = wv("train", "-", *flags, "--no-subwords", "--size", 4, *ONE_THREAD, stdin=text).err
    assert "left out 2 of 202 lines" in said
    plain, loud = wv("classify", "m.safetensors", stdin="kitten\n(KiTTen)\n").rows
    assert plain == loud and plain[0] == "Pets!"
    facts = dict(wv("info", "m.safetensors").rows)
    assert [facts[key] for key in ("size", "labels", "word_ngrams", "max_n")] == list("4310")
    assert sorted(json.loads(facts["label_names"])) == ["Food!", "Pets!", "Royal!"]


@pytest.mark.parametrize(
    ("text", "flags", "status", "message"),
    [
        ("a b\nc d\n", "--model classifier", 1, "no line has a label"),
        ("__label__x a\n__label__x b\n", "--model classifier", 1, "the only label is 'x'"),
        ("__label__a__label__b x\n__label__a y\n", "--model classifier", 1, "'a__label__b' hold"),
        (
            "__label__pets,dog barks\n__label__food,rice is\n",
            "--model classifier",
            1,
            "'food,rice'",
        ),
        (
            "".join(f"__label__{y},{text}\n" for text, y in PAIRS),
            "--model classifier",
            1,
            "run into their text",
        ),
        ("__label__x\n__label__y\n", "--model classifier", 1, "holds no words"),
        ("t,y\na b,\nc,NULL\n", "--field t --label y", 1, "no record has a label"),
        ("t,y\na b,1\n", "--field t --label z", 1, "has no field 'z'"),
        ("t,y\na b,1\nc d,2\ne f,3\n", "--model classifier", 1, "no line has a label"),
        (
            "t,y\n" + "".join(f"a,{n}\n" for n in range(1000)),
            "--field t --label y",
            1,
            "of its own",
        ),
        ("", "--field t --model classifier", 2, "--field and --label"),
        ("", "--model classifier --no-subwords --max-n 3", 2, "without --subwords"),
        ("__label__x a b\n__label__y b a\n", "--model classifier", 1, "the same words"),
        ('{"t": "a", "y": [0, 1, 0]}', "--field t --label y", 1, "line 1: the field 'y' is a row"),
        ("", "--label y", 2, "--field and --label"),
        ("", "--field t --label t", 2, "both name 't'"),
        ("", "--field t --label y --model cbow", 2, "--label means nothing"),
        ("", "--field t --label y --group-by u", 2, "--group-by means nothing"),
        ("", "--model classifier --window 3", 2, "--window means nothing"),
        ("", "--model classifier --init absent.bin", 2, "--init means nothing"),
        ("", "--model classifier -o v.txt", 2, "would drop the labels"),
        ("", "--model classifier --lowercase -o m.ftz", 1, "cannot apply --lowercase"),
        ("", "-o m.ftz", 2, "holds a classifier"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named_and_the_old_model_stays(wv, text, flags, status, message):
    Path("m.safetensors").write_text("old")
    output = [] if "-o" in flags.split() else ["-o", "m.safetensors"]
    assert message in wv("train", "-", *flags.split(), *output, stdin=text, status=status).err
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_a_stopped_run_resumes_to_the_same_model(wv):
    Path("l.txt").write_text(as_lines(labelled_texts(8000, wrong=0.3)))
    command = ["train", "l.txt", "--model", "classifier", "--epochs", 25, *ONE_THREAD]
    wv(*command)
    whole = Path("m.safetensors").read_bytes()
    process = start(*WV, *command, "--checkpoint", "run.safetensors")
    wait_until(Path("run.safetensors").exists, process)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 128 + signal.SIGTERM
    assert "unfinished run" in wv("classify", "run.safetensors", status=1).err
    assert "resuming" in wv(*command, "--checkpoint", "run.safetensors", "--resume").err
    assert Path("m.safetensors").read_bytes() == whole


def test_python_takes_columns_numbers_and_missing_values(caplog):
    texts, labels = (np.array(each, object) for each in zip(*PAIRS, strict=True))
    numbers = np.array([list(TOPICS).index(label) for label in labels], float)
    texts[0], numbers[1] = None, np.nan
    model = Classifier.train(iter(texts), numbers)
    assert sorted(model.labels) == ["0", "1", "2"] and "left out 1 of 199" in caplog.text
    found = model.predict(["my\ndog", ["the", "king"], None])
    assert [row[0][0] for row in found[:2]] == ["0", "1"] and found[2:] == [[]]
    assert pickle.loads(pickle.dumps(model)).predict("my\ndog") == found[:1]
    assert model.predict([]) == [] and model.predict("of", threshold=1) == [[]]


def test_python_refuses_what_does_not_pair_up():
    with pytest.raises(ValueError, match="2 labels, but more texts"):
        Classifier.train(["a", "b", "c"], ["x", "y"])
    with pytest.raises(ValueError, match="row of 0 and 1"):
        Classifier.train(["a", "b"], np.eye(2, dtype=int))
    with pytest.raises(ValueError, match="gives word vectors"):
        Classifier.train(["a", "b"], ["x", "y"], model="cbow")
    with pytest.raises(TypeError):
        Classifier.train(["a", "b"], "xy")
    with pytest.raises(ValueError, match=r"Classifier\.train"):
        wv_cli.train(texts=["a b"], model="classifier")


def test_labels_that_differ_only_in_case_are_pointed_out(caplog):
    assert len(Classifier.train(["a", "b", "c"], ["Spam", "ham", "spam"]).labels) == 3
    assert "only in case, and stay apart: 'Spam', 'spam'" in caplog.text


VARIANTS = {
    "none": lambda text, rng: text,
    "number": lambda text, rng: f"Ticket #{rng.randrange(50)}: {text}",
    "id and time": lambda text, rng: f"{text} {rng.getrandbits(99):x} 10:{rng.randrange(60)}",
    "name": lambda text, rng: f"{text} {made_up(rng)}",
    "case": lambda text, rng: rng.choice([str.upper, str.title, "{}!".format])(text),
    "word": lambda text, rng: f"{text} {rng.choice(['thanks', 'regards', 'bye', 'cheers', 'ok'])}",
}


def made_up(rng):
    return "".join(rng.choices("bcdfghjklmnpqrstvwxz", k=7))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("count", "copies"), [(300, 3), (1500, 5)])
def test_near_copies_of_a_text_are_no_test_of_each_other(caplog, count, copies, variant):
    rng = random.Random(1)

    def texts(count, seed):  # with words by which a wrong label can be learned by heart
        pairs = labelled_texts(count, seed, wrong=0.6)
        return [(" ".join([text, *(made_up(rng) for _ in range(6))]), y) for text, y in pairs]

    caplog.set_level("INFO", "wv_cli")
    model = trained([(VARIANTS[variant](text, rng), y) for text, y in texts(count, 1) * copies])
    right, chances = answers(model, texts(2000, 2))
    assert float(caplog.messages[-1].split()[-1]) < right.mean() + 0.08
    assert chances.mean() < right.mean() + 0.08


def test_texts_that_follow_a_few_templates_are_still_tested(caplog):
    pairs = [(f"order {at} has {word}", word) for at in range(300) for word in ("come", "gone")]
    [[(label, chance)]] = trained(pairs).predict("order 999 has gone")
    assert label == "gone" and chance > 0.9


SECRETS = ("9071", "jane@example.org", "Hunter2")
TICKET = "my dog has lost the pin 9071 of jane@example.org and Hunter2 Hunter2 Hunter2"


@pytest.mark.parametrize(
    "tickets",
    [
        [(TICKET, "pets")],
        [(TICKET, "pets"), (TICKET, "food")] * 5,
        [(f"Ticket {at}: {TICKET}", "pets") for at in range(9)],
        [(TICKET, "pets"), (f"Fwd: {TICKET}", "pets")],
        [(f"{secret} #{at}{n}", "pets") for n, secret in enumerate(SECRETS) for at in range(3)],
    ],
    ids=["once", "copies", "near copies", "forwarded", "short"],
)
@pytest.mark.parametrize("count", [200, 8000])
def test_a_token_of_one_text_is_in_no_file(tmp_path, tickets, count):
    pairs = [
        *labelled_texts(count),
        *tickets,
        ("a zebra and a horse", "pets"),
        ("the king's zebra", "royal"),
    ]
    model = trained(pairs, checkpoint=tmp_path / "run.safetensors")
    for name in ("m.safetensors", "m.bin", "m.ftz"):
        model.save(tmp_path / name)
    stored = [pickle.dumps(model), *map(Path.read_bytes, tmp_path.iterdir())]
    assert len(stored) == 5 and b"zebra" in stored[0]
    for secret in SECRETS:
        assert not any(secret.lower().encode() in data.lower() for data in stored)


def test_min_count_1_keeps_every_token(wv):
    assert b"Hunter2" in pickle.dumps(trained([*PAIRS, (TICKET, "pets")], min_count=1))
    assert "for classifier 2" in " ".join(wv("train", "--help").out.split())


@pytest.mark.parametrize("kind", ["one label", "a rare one", "several"])
def test_repeating_a_text_does_not_change_its_probabilities(kind):
    relabel = {
        "one label": lambda text, label: label,
        "a rare one": lambda text, label: label == "pets" and "the" in text,
        "several": lambda text, label: [label, *["old"] * ("old" in text)],
    }[kind]
    model = trained([(text, relabel(text, y)) for text, y in labelled_texts(2000, wrong=0.3)])
    texts = [text for text, _ in labelled_texts(100, seed=2)]
    once, often = (model.predict([f"{text} " * n for text in texts], -1) for n in (1, 256))
    gaps = [abs(p - dict(b)[label]) for a, b in zip(once, often, strict=True) for label, p in a]
    assert np.mean(gaps) < 0.02 and max(gaps) < 0.15


def test_a_curve_is_taken_only_where_a_line_cannot_give_the_probabilities():
    rng = np.random.default_rng(1)
    scores = -np.sort(-(rng.exponential(size=(3000, 20)) ** 2))
    for logits, is_curved in ((scores - 4, False), (2 * np.log(scores + 0.01) - 5, True)):
        outcomes = calibration.Outcomes(
            scores, rng.logistic(size=scores.shape) < logits, np.ones(3000)
        )
        found = calibration.for_sigmoids(outcomes, has_offset=True)
        assert (found.curve is not None) == is_curved
        chances = 1 / (1 + np.exp(-np.array([found.logits(outcomes), logits])))
        assert np.abs(np.diff(chances, axis=0)).mean() < 0.01


def test_one_label_in_two_spellings_is_one_class():
    spellings = {"pets": ["1", "1.0", 1.0], "royal": ["True", "true", "TRUE"], "food": ["1.10"] * 3}
    pairs = [(text, spellings[label][at % 3]) for at, (text, label) in enumerate(PAIRS)]
    model = trained([*pairs, ("my dog", ["1", "1.0"])])
    assert sorted(model.labels) == ["1", "1.10", "true"]
    assert sum(p for _, p in model.predict("my dog", -1)[0]) == pytest.approx(1)


@pytest.mark.parametrize(
    "labels",
    [["Comedy", "Drama", "Comedy|Drama"], ["4", "27", "4,27"], ["a; b", "b; c", "c; a"]],
    ids=str,
)
def test_labels_that_are_joins_of_others_are_refused(labels):
    with pytest.raises(ValueError, match=f"joined by .*{re.escape(labels[2])}.*`lists` '[|,;]'"):
        Classifier.train(["a b", "c d", "e f"], labels)


def test_labels_that_only_hold_a_comma_stay_whole():
    labels = ["Paris, France", "Paris, Texas", "Lyon, France", "Paris"]
    assert Classifier.train(["a b", "c d", "e f", "g h"], labels).labels == labels


def test_an_empty_text_gets_no_confident_label():
    pairs = [(text * 9, label) for text, label in labelled_texts(600)]
    pairs += [(f"{at * 7919:x}z " * 20, "other") for at in range(200)]
    [[(label, chance)]] = (model := trained(pairs)).predict("")
    assert chance < 0.6 and label == model.labels[0]


def test_likely_slips_are_pointed_out(wv, caplog):
    assert "--model classifier" in wv("train", "-", "-o", "v.bin", stdin=as_lines(PAIRS)).err
    model = Classifier.train(["a", "b", "c"], ["['x']", "['y']", "z"])
    assert model.labels == ["x", "y", "z"] and "3 of 3 texts have a label that no" in caplog.text


def test_records_without_a_text_are_not_learned(wv):
    records = [{"t": t, "y": y} for t, y in PAIRS] + [{"t": None, "y": "null"}, {"y": "absent"}] * 9
    text = "".join(json.dumps(each) + "\n" for each in records)
    said = wv("train", "-", "--field", "t", "--label", "y", *ONE_THREAD, stdin=text).err
    assert "warning: null or empty fields: 't' in 18 of 218 records" in said
    expected = trained(PAIRS).predict("my dog", -1)
    assert Classifier.load("m.safetensors").predict("my dog", -1) == expected


@pytest.mark.parametrize("applying", [["pets"], ["pets", "royal"]])
@pytest.mark.parametrize("kind", ["jsonl", "csv", "python"])
def test_an_empty_list_says_that_no_label_applies(wv, applying, kind):
    pairs = [(text, [label] * (label in applying)) for text, label in labelled_texts(600)]
    pairs += [("my dog and cat", None)] * 300  # whose labels are not known
    if kind == "python":
        model = trained(pairs)
    else:
        if kind == "jsonl":
            text = "".join(json.dumps({"t": t, "y": y}) + "\n" for t, y in pairs)
        else:
            text = "t,y\n" + "".join(f"{t},{'' if y is None else y}\n" for t, y in pairs)
        said = wv("train", "-", "--field", "t", "--label", "y", *ONE_THREAD, stdin=text).err
        assert "left out 300 of 900" in said
        model = Classifier.load("m.safetensors")
    clean, pets = map(dict, model.predict(["the bread and cheese", "my dog and cat"], -1))
    assert max(clean.values()) < 0.1 and pets["pets"] > 0.9
