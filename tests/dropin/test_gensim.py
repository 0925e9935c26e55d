"""gensim itself is the reference: the same calls must give its vocabulary, steps and errors."""

import copy
import gzip
import inspect
import logging
import os
import pickle
import random
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from gensim import utils
from gensim.models import fasttext, word2vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence
from hypothesis import example, given
from hypothesis import strategies as st

from wv_cli.dropin.gensim import FastText, Word2Vec, models, texts
from wv_cli.dropin.gensim.models import GensimFastText, GensimWord2Vec
from wv_cli.runtime.progress import warn_once

SMALL = {"vector_size": 20, "min_count": 1, "workers": 1, "epochs": 2}
THEIRS = {Word2Vec: GensimWord2Vec, FastText: GensimFastText}
EXTRA = {Word2Vec: {}, FastText: {"bucket": 500}}


def topical(sentences, seed=0, stems=("apple", "river", "stone")):
    """Each sentence has words of one topic, whose frequencies follow Zipf's law."""
    chance = random.Random(seed)
    topics = [[f"{stem}{n}" for n in range(12)] for stem in stems]
    weights = [1 / (n + 1) for n in range(12)]
    return [
        chance.choices(chance.choice(topics), weights, k=chance.randint(3, 12))
        for _ in range(sentences)
    ]


CORPUS = topical(600)


@pytest.fixture(autouse=True)
def gensim_jobs(monkeypatch):
    """Lists the jobs that gensim's own loops have trained for a model of ours."""
    jobs = []

    def spy_on(module, name):
        original = getattr(module, name)

        def spy(model, *args):
            if isinstance(model, Word2Vec):
                jobs.append(name)
            return original(model, *args)

        monkeypatch.setattr(module, name, spy)

    for name in ("train_batch_sg", "train_batch_cbow", "train_epoch_sg", "train_epoch_cbow"):
        spy_on(word2vec, name)
    spy_on(fasttext, "train_batch_any")
    warn_once.cache_clear()
    yield jobs
    assert not jobs, "gensim did the training"


def arrays_of(model):
    names = ("vectors_vocab", "vectors_ngrams") if hasattr(model.wv, "bucket") else ("vectors",)
    found = {name: getattr(model.wv, name) for name in names}
    found |= {name: getattr(model, name) for name in ("syn1", "syn1neg") if hasattr(model, name)}
    return {name: array.copy() for name, array in found.items()}


def steps_of(model, corpus, **more):
    """Train gently from a fixed place, so that the change is the objective's gradient."""
    before = arrays_of(model)
    rates = {"epochs": 60, "start_alpha": 2e-6, "end_alpha": 2e-6, "total_examples": len(corpus)}
    words = model.train(corpus, **rates | more)
    return {name: array - before[name] for name, array in arrays_of(model).items()}, words


def scrambled(model):
    noise = np.random.default_rng(1)
    for name, array in arrays_of(model).items():
        owner = model if name.startswith("syn1") else model.wv
        getattr(owner, name)[:] = noise.normal(0, 0.2, array.shape)
    return model


def assert_same_steps(theirs, corpus=CORPUS, **more):
    ours = models.adopted(copy.deepcopy(scrambled(theirs)))
    expected, their_words = steps_of(theirs, corpus, **more)
    found, our_words = steps_of(ours, corpus, **more)
    for name, step in expected.items():
        assert np.linalg.norm(found[name] - step) <= 0.12 * np.linalg.norm(step), name
        assert np.array_equal(found[name].any(axis=1), step.any(axis=1)), name
    assert our_words[1] == their_words[1]
    assert our_words[0] == pytest.approx(their_words[0], rel=0.02)
    assert ours.min_alpha_yet_reached == pytest.approx(theirs.min_alpha_yet_reached, rel=0.1)
    return theirs, ours


def prepared(kind=Word2Vec, corpus=CORPUS, **settings):
    model = THEIRS[kind](**SMALL | EXTRA[kind] | {"sample": 0.01} | settings)
    model.build_vocab(corpus)
    return model


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hs": 1, "negative": 0},
        {"hs": 1, "negative": 2, "sorted_vocab": 0},
        {"shrink_windows": False, "window": 2, "sample": 0},
        {"ns_exponent": -0.5, "negative": 9},
        {"window": 9, "sample": 20},
        {"window": 10**7},
    ],
    ids=str,
)
def test_steps_and_loss_are_gensims(sg, settings):
    theirs, ours = assert_same_steps(prepared(sg=sg, **settings), compute_loss=True)
    assert ours.get_latest_training_loss() == pytest.approx(theirs.get_latest_training_loss(), 0.03)


@pytest.mark.parametrize("settings", [{"sg": 1}, {"hs": 1, "negative": 0}, {"max_n": 0}], ids=str)
def test_fasttexts_steps_are_gensims(settings):
    corpus = topical(600, stems=("</s>", "größer", "日本語の"))
    corpus = [[word.removesuffix("0") for word in sentence] for sentence in corpus]
    _, ours = assert_same_steps(prepared(FastText, corpus, min_n=2, **settings), corpus)
    composed = ours.wv.vectors.copy()
    ours.wv.adjust_vectors()
    assert np.array_equal(composed, ours.wv.vectors)


def test_an_update_has_gensims_steps():
    model, more = prepared(sg=1, hs=1), topical(400, 1, ("river", "cloud"))
    model.build_vocab(more, update=True)
    assert_same_steps(model, more)


@pytest.mark.parametrize(
    "total", [{"total_examples": 2400}, {"total_examples": None, "total_words": 4500}]
)
@pytest.mark.parametrize("batch_words", [100, 10_000])
def test_rates_fall_as_in_gensim(total, batch_words):
    model = prepared(sg=1, sample=0, shrink_windows=False, negative=20, batch_words=batch_words)
    assert_same_steps(model, epochs=2, start_alpha=4e-5, end_alpha=4e-6, **total)


@pytest.mark.parametrize("sg", [0, 1])
def test_lock_factors_scale_each_rows_steps(sg):
    model = prepared(sg=sg)
    model.wv.vectors_lockf = np.array([0, 1, 0.25, 2, 1], np.float32)  # gensim repeats them
    assert_same_steps(model)
    model = prepared(FastText, sg=sg, min_n=2)
    model.wv.vectors_ngrams_lockf = np.tile(np.float32([0, 2]), 250)
    assert_same_steps(model)


def left_to_gensim(name):
    if name == "vectors_vocab_lockf":
        model = prepared(FastText)
        model.wv.vectors_vocab_lockf = np.float32([0, 1])
    elif name == "syn1neg":
        model = prepared(hs=1)
        model.syn1 = model.syn1neg  # as gensim loads fastText's files
    else:
        model = prepared(cbow_mean=0)
    return model


@pytest.mark.parametrize("name", ["cbow_mean=0", "vectors_vocab_lockf", "syn1neg"])
def test_what_the_kernels_lack_is_left_to_gensim_and_said_once(name, gensim_jobs, caplog):
    theirs = left_to_gensim(name)
    ours = models.adopted(copy.deepcopy(theirs))
    for model in (theirs, ours):
        model.train(CORPUS, total_examples=len(CORPUS), epochs=2)
    assert np.array_equal(ours.wv.vectors, theirs.wv.vectors)
    [said] = [record.message for record in caplog.records if record.name == "wv_cli"]
    assert name in said
    gensim_jobs.clear()


def test_a_subclass_keeps_its_own_training(gensim_jobs):
    class Counting(Word2Vec):
        jobs = 0

        def _do_train_job(self, *args):
            self.jobs += 1
            return super()._do_train_job(*args)

    assert Counting(CORPUS, **SMALL).jobs == len(gensim_jobs) == 2
    gensim_jobs.clear()


@pytest.mark.parametrize("from_file", [False, True])
def test_a_few_words_for_a_large_model_are_left_to_gensim(from_file, gensim_jobs, tmp_path):
    model = Word2Vec(**SMALL, sample=0)
    model.build_vocab_from_freq({f"w{n}": 5 for n in range(3000)})
    (path := tmp_path / "few.txt").write_text("w1 w2 w3\n")
    corpus = {"corpus_file": str(path)} if from_file else {"corpus_iterable": [["w1", "w2", "w3"]]}
    assert model.train(**corpus, total_words=3, epochs=2) == (6, 6)
    assert len(gensim_jobs) == 2 and model.syn1neg.any()
    gensim_jobs.clear()
    many = [[f"w{n}" for n in range(start, start + 10)] for start in range(0, 3000, 10)]
    assert model.train(many, total_words=3000, epochs=1) == (3000, 3000)


def vocabulary_of(model):
    expandos = {name: model.wv.expandos[name].tolist() for name in ("count", "sample_int")}
    return model.wv.index_to_key, expandos, model.corpus_count, model.corpus_total_words


KEYS = st.sampled_from(
    ["a", "b", "", "a b", "\n", "\0", "\ud800", 0, 1, 7, "7", (1, 2), b"a", None]
)


@given(st.lists(st.lists(KEYS, max_size=6), max_size=8), st.sampled_from([1, 3, 1000]))
@example([["a", "\n", "a b"], ["", "b", "a"], ["b", "\n"]], 1)
@example([["b\0a", ""], ["a", "b"]], 1)
def test_any_keys_give_gensims_vocabulary(sentences, piece):
    sentences, settings = [["x", "y"], *sentences], SMALL | {"sample": 0}
    expected = Word2Vec(sentences, **settings).wv.vectors
    with patch.object(texts, "_TOKENS_PER_PIECE", piece):
        theirs, ours = (kind(sentences, **settings) for kind in (GensimWord2Vec, Word2Vec))
    assert vocabulary_of(ours) == vocabulary_of(theirs)
    assert np.array_equal(ours.wv.vectors, expected)


@given(st.text("ab é\n\r\t\0\x1c\xa0\u2028\ufeff", max_size=60), st.sampled_from([1, 3, 10_000]))
def test_a_file_is_cut_as_gensim_cuts_it(tmp_path_factory, text, longest):
    path = tmp_path_factory.mktemp("lines") / "text"
    path.write_bytes(f"x y\n{text}".encode())
    lines = LineSentence(path, longest)
    from_file, from_lists = (Word2Vec(each, **SMALL, sample=0) for each in (lines, list(lines)))
    assert vocabulary_of(from_file) == vocabulary_of(GensimWord2Vec(lines, **SMALL, sample=0))
    assert np.array_equal(from_file.wv.vectors, from_lists.wv.vectors)


def keeps_apples(word, count, min_count):
    if word == "river0":
        return utils.RULE_DISCARD
    return utils.RULE_KEEP if word.startswith("apple") else utils.RULE_DEFAULT


@pytest.mark.parametrize(
    "settings",
    [
        {"trim_rule": keeps_apples, "min_count": 100},
        {"max_vocab_size": 20},
        {"max_final_vocab": 9},
        {"null_word": 1, "sorted_vocab": 0},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_the_vocabulary_is_chosen_as_in_gensim(settings):
    theirs, ours = (kind(CORPUS, **SMALL | settings) for kind in (GensimWord2Vec, Word2Vec))
    assert vocabulary_of(ours) == vocabulary_of(theirs)
    assert ours.cum_table == pytest.approx(theirs.cum_table, abs=1)
    assert ours.cum_table.dtype == theirs.cum_table.dtype
    assert vars(ours).keys() == vars(theirs).keys()


class Restartable:
    """It fills one list again and again, and counts its passes."""

    passes = 0

    def __iter__(self):
        self.passes += 1
        held = []
        for sentence in CORPUS:
            held[:] = sentence
            yield held


@pytest.mark.parametrize("kind", THEIRS)
def test_one_worker_repeats_itself_whatever_holds_the_corpus(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "_BYTES_PER_PIECE", 1000)
    monkeypatch.setattr(texts, "_TOKENS_PER_PIECE", 100)
    settings, path = SMALL | EXTRA[kind] | {"min_count": 50}, tmp_path / "text"
    path.write_text("\n".join(map(" ".join, CORPUS)))
    (packed := tmp_path / "text.gz").write_bytes(gzip.compress(path.read_bytes()))
    in_steps, again = kind(**settings), Restartable()
    in_steps.build_vocab(corpus_file=str(path))
    in_steps.train(CORPUS, total_examples=in_steps.corpus_count, epochs=2)
    expected = kind(CORPUS, **settings).wv.vectors
    for model in (
        in_steps,
        kind(again, **settings),
        kind(LineSentence(packed), **settings),
        kind(corpus_file=str(path), **settings),
        kind(CORPUS, **settings, callbacks=[CallbackAny2Vec()]),
    ):
        assert np.array_equal(model.wv.vectors, expected)
    assert again.passes == 3  # it might have given other sentences each time
    assert not np.array_equal(kind(CORPUS, **settings, seed=2).wv.vectors, expected)


@pytest.mark.parametrize("kind", THEIRS)
@pytest.mark.parametrize("sg", [0, 1])
def test_several_workers_find_the_topics(kind, sg):
    keys = [[hash(word) if kind is Word2Vec else word for word in each] for each in CORPUS]
    model = kind(keys, **SMALL | EXTRA[kind] | {"workers": 3, "epochs": 8}, sg=sg, sample=0)
    topics = {
        key: word[:5]
        for pair in zip(keys, CORPUS, strict=True)
        for key, word in zip(*pair, strict=True)
    }
    assert all(topics[model.wv.most_similar(key)[0][0]] == topics[key] for key in topics)


class After(CallbackAny2Vec):
    def __init__(self, action):
        self.on_epoch_end = action


def test_callbacks_see_each_epoch_and_may_change_the_model():
    seen = []

    def note_and_lock(model):
        seen.append((model.wv.vectors.copy(), model.get_latest_training_loss()))
        if len(seen) == 2:
            model.wv.vectors[0], model.wv.vectors_lockf[:] = 0.5, 0

    model = Word2Vec(
        CORPUS, **SMALL | {"epochs": 3}, compute_loss=True, callbacks=[After(note_and_lock)]
    )
    (first, a), (second, b), (third, c) = seen
    assert 0 < a < b < c and not np.array_equal(first, second)
    assert np.array_equal(second[1:], third[1:]) and (model.wv.vectors[0] == 0.5).all()
    assert Word2Vec(CORPUS, **SMALL).get_latest_training_loss() == 0


@pytest.mark.parametrize("from_file", [False, True])
def test_callbacks_may_change_the_corpus(from_file, tmp_path):
    sentences, path = [["a", "b"], ["b", "c"]], tmp_path / "text"
    path.write_text("a b\nb c\n")

    def lengthen(_):
        sentences[0].append("c")
        path.write_text("\n".join(map(" ".join, sentences)))

    model = Word2Vec(sentences, **SMALL, sample=0)
    corpus = {"corpus_file": str(path)} if from_file else {"corpus_iterable": sentences}
    assert model.train(**corpus, total_words=4, epochs=3, callbacks=[After(lengthen)]) == (15, 15)


def test_an_error_leaves_what_was_learned(monkeypatch):
    model = models.adopted(prepared())

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Word2Vec, "_log_epoch_end", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.train(CORPUS, total_examples=len(CORPUS), epochs=2)
    assert model.syn1neg.any()


MISTAKES = {
    "generator": lambda kind, _: kind(each for each in CORPUS),
    "not iterable": lambda kind, _: kind(5),
    "unhashable": lambda kind, _: kind([[["a"]]]),
    "no sentence": lambda kind, _: kind([None]),
    "empty": lambda kind, _: kind([]),
    "all rare": lambda kind, _: kind([["a", "b"]]),
    "no file": lambda kind, path: kind(corpus_file=f"{path}.absent"),
    "both": lambda kind, path: kind(CORPUS, corpus_file=path),
    "not UTF-8": lambda kind, path: kind(corpus_file=path),
    "no objective": lambda kind, _: kind(CORPUS, negative=0),
    "no epochs": lambda kind, _: kind(CORPUS).train(CORPUS, total_examples=1),
    "no total": lambda kind, _: kind(CORPUS).train(CORPUS, epochs=1),
    "no words": lambda kind, path: kind(CORPUS).train(corpus_file=path, total_examples=1, epochs=1),
    "no corpus": lambda kind, _: kind(CORPUS).train(total_examples=1, epochs=1),
    "old name": lambda kind, _: kind(CORPUS, size=10),
    "odd name": lambda kind, _: kind(CORPUS).train(CORPUS, total_examples=1, epochs=1, odd=1),
    "early update": lambda kind, _: kind().build_vocab(CORPUS, update=True),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_raise_what_gensim_raises(mistake, tmp_path):
    (path := tmp_path / "text").write_bytes(b"caf\xe9 a\n")
    with pytest.raises(Exception) as expected:
        MISTAKES[mistake](GensimWord2Vec, str(path))
    with pytest.raises(expected.type):
        MISTAKES[mistake](Word2Vec, str(path))


@pytest.mark.parametrize("settings", [{"window": 0}, {"negative": -1}], ids=str)
def test_settings_under_which_gensim_cannot_train_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Word2Vec(CORPUS, **settings)


def test_no_workers_means_every_core(caplog):
    assert Word2Vec(CORPUS, workers=-1).syn1neg.any()
    assert caplog.text.count("workers=-1") == 1


def test_gensims_warnings_are_given(caplog):
    with caplog.at_level(logging.WARNING):
        model = Word2Vec(["plain text", "and more"], **SMALL)
        model.train([["a", "n"]], total_examples=7, epochs=1)
        Word2Vec(map(list, CORPUS), **SMALL)
    for part in ("instead plain <class 'str'>", "expected count (7)", "an empty iterator"):
        assert part in caplog.text


@pytest.mark.parametrize("kind", THEIRS)
def test_signatures_are_gensims(kind):
    for name in ("__init__", "train", "build_vocab"):
        found, expected = (
            [
                (p.name, p.default)
                for p in inspect.signature(getattr(each, name)).parameters.values()
            ]
            for each in (kind, THEIRS[kind])
        )
        assert found == expected


def test_the_example_in_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (Path(__file__).parents[2] / "docs" / "migration.md").read_text("utf-8"), {}
    exec(re.search(r"## gensim's `Word2Vec`.*?```python\n(.*?)```", page, re.S)[1], names)
    assert len(names["nearest"]) == 6 and Word2Vec.load("king.model").train_count == 1


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


OPENS_WITHOUT_WV = """
import glob, pickle, sys
sys.modules["wv_cli"] = None
import gensim.models
for path in glob.glob("*.model") + glob.glob("*.pickle"):
    kind = getattr(gensim.models, path.split(".")[0])
    model = kind.load(path) if path.endswith("model") else pickle.load(open(path, "rb"))
    assert type(model) is kind
    assert model.train([["apple0", "apple1"]], total_examples=1, epochs=1)[1] == 2
assert path
"""


def test_what_is_saved_opens_without_wv_and_loads_as_ours(tmp_path):
    for kind in THEIRS:
        stem = tmp_path / kind.__name__
        midway = After(lambda model, stem=stem: model.save(f"{stem}.midway.model"))
        model = kind(CORPUS, **SMALL | EXTRA[kind])
        model.train(CORPUS, total_examples=len(CORPUS), epochs=1, callbacks=[midway])
        model.save(f"{stem}.model", sep_limit=1)
        Path(f"{stem}.pickle").write_bytes(pickle.dumps(model))
        for twin in (kind.load(f"{stem}.model"), copy.deepcopy(model), copy.copy(model)):
            assert type(twin) is kind and np.array_equal(twin.wv.vectors, model.wv.vectors)
    python(OPENS_WITHOUT_WV, tmp_path)


INSTALLS = """
import copy, pickle
import gensim.models
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import common_texts as texts, datapath

earlier = gensim.models.Word2Vec(texts, min_count=1)
import wv_cli.dropin
wv_cli.dropin.install()
wv_cli.dropin.install()

from gensim.models import FastText, Word2Vec
from gensim.models.word2vec import Word2Vec as by_module
from wv_cli.dropin import gensim as ours
assert Word2Vec is by_module is ours.Word2Vec
assert FastText is gensim.models.fasttext.FastText is ours.FastText
assert type(gensim.models.fasttext.load_facebook_model(datapath("toy-model.bin"))) is FastText

assert copy.copy(earlier).wv is earlier.wv and copy.deepcopy(earlier).wv is not earlier.wv
earlier.save("Word2Vec.earlier.model")
for model in Word2Vec(texts, min_count=1), FastText(texts, min_count=1, bucket=50):
    model.save(f"{type(model).__name__}.model")
    open(f"{type(model).__name__}.pickle", "wb").write(pickle.dumps(model))
    assert type(pickle.loads(pickle.dumps(model))) is type(model)
documents = gensim.models.Doc2Vec([TaggedDocument(each, [0]) for each in texts], min_count=1)
documents.save("Doc2Vec.kept")
assert gensim.models.Doc2Vec.load("Doc2Vec.kept").syn1neg.any()
"""


def test_install_reaches_every_import_and_leaves_the_rest_of_gensim_working(tmp_path):
    python(INSTALLS, tmp_path)
    python(OPENS_WITHOUT_WV, tmp_path)


@pytest.mark.parametrize(
    ("suite", "chosen"),
    [
        ("test_word2vec", "not (evaluate or old_models or script or sg_ or cbow_ or parallel)"),
        ("test_fasttext", "TestFastTextModel and (persistence or online_learning or vocab)"),
    ],
)
def test_gensims_own_tests_pass(suite, chosen, tmp_path):
    """With WHOLE_SUITES=1 all run. The others are slow, or judge the luck of racing threads."""
    paths = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-m", "pytest", "-q", "-p", "with_dropins", "--pyargs"]
    command += [f"gensim.test.{suite}", "-k", "" if os.environ.get("WHOLE_SUITES") else chosen]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:]
