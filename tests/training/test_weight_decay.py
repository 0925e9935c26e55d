"""Weight decay: its arithmetic under each scheduler, updates, checkpoints and its fitted value."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from samples import as_text, encoded, topic_purity, topic_sentences

import wv_cli
from wv_cli.api.vectors import model_of
from wv_cli.models.learner import LossStats
from wv_cli.models.word2vec import Word2vec
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.resolve import resolve_settings
from wv_cli.training.fitted import fitted
from wv_cli.training.fitted_decay import edge_repeats
from wv_cli.training.parallel import decay, replicas

RELEASED = Path(__file__).parents[1] / "released"
SENTENCES = topic_sentences(600)
SMALL = {"size": 16, "sample": 0, "threads": 1}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipf_lines(tokens, words, seed=0):
    chances = 1 / np.arange(1, words + 1)
    ids = np.random.default_rng(seed).choice(words, (tokens // 10, 10), p=chances / chances.sum())
    return ids.tolist()


def without_learning(monkeypatch):
    """Then all that moves a row is its decay."""
    monkeypatch.setattr(
        Word2vec, "learn", lambda self, tables, chunk: LossStats(chunk.stop - chunk.start, 0.5, 1)
    )


def expected_factors(counts, weight_decay, alpha, epochs, most_rate=3):
    """From the manual's formulas, in float64, for a rate that falls to 0."""
    steps = np.maximum(counts * float(epochs), 1)
    usual = max(np.exp(np.average(np.log(steps), weights=steps)) / 2, 400)
    rates = np.minimum((usual / steps) ** 0.3, most_rate)
    return np.exp(-weight_decay * np.sqrt(counts / 50) * rates * alpha / 2 * epochs)


@pytest.mark.parametrize(
    ("more", "alpha"),
    [({}, 0.025), ({"threads": 3}, 0.025), ({"threads": 4, "deterministic": True}, 0.0375)],
    ids=["one thread", "racing", "replicas"],
)
def test_each_row_shrinks_as_the_formula_says(monkeypatch, more, alpha):
    without_learning(monkeypatch)
    monkeypatch.setattr(decay, "_ROWS_PER_BLOCK", 600)
    monkeypatch.setattr(decay, "_FEWEST_SWEEPS", 40)  # what follows a block's last sweep is slight
    lines = zipf_lines(60_000, 1500)
    settings = SMALL | {"epochs": 8, "min_alpha": 0, "min_count": 1} | more
    start, shrunk = (wv_cli.train(lines, **settings, weight_decay=each) for each in (0, 4))
    factors = expected_factors(np.array(start.counts), 4, alpha, 8)
    assert len(start) > 1200 and factors.min() < 0.3 and factors.max() > 0.7
    np.testing.assert_allclose(shrunk.matrix, start.matrix * factors[:, None], rtol=3e-3)


def test_decay_gives_replicas_nothing_to_merge(monkeypatch):
    without_learning(monkeypatch)
    changed, apply_changes = [], replicas.apply_changes

    def counting(agreed, copies, changes):
        changed.append(len(changes.rows))
        apply_changes(agreed, copies, changes)

    monkeypatch.setattr(replicas, "apply_changes", counting)
    wv_cli.train(SENTENCES, size=16, threads=2, deterministic=True, weight_decay=5)
    assert set(changed) == {0}


def test_rare_rows_are_swept_seldom_and_busy_ones_often():
    decays = (9 * np.sqrt(1e6 / np.arange(1, 200_001) / 50)).astype(np.float32)
    sweeps, swept = decay.Decay({"w": decays}, resolve_settings({}, {}), 200), np.zeros(len(decays))
    for done in range(5 * 200):
        for _, rows, factors in sweeps._due(done):
            swept[rows] += 1
            assert factors.min() > 0.6
    assert swept.mean() < 6 and swept.min() >= 4 and swept[0] > 300


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"model": "cbow"},
        {"hs": True, "negative": 0},
        {"tied": True},
        {"subwords": True},
        {"threads": 2},
        {"threads": 2, "deterministic": True},
    ],
    ids=str,
)
def test_every_objective_learns_shorter_vectors_with_it(more):
    plain, decayed = (
        wv_cli.train(SENTENCES, **SMALL | more, epochs=20, weight_decay=each) for each in (0, 10)
    )
    for name in model_of(plain).tables.keys() - {"w"} or {"w"}:
        tables = (model_of(each).tables[name] for each in (plain, decayed))
        assert np.divide(*map(np.linalg.norm, tables)) > 1.03
    assert topic_purity(decayed) > 0.95


def test_two_seeds_agree_more_on_text_that_is_mostly_chance():
    random = np.random.default_rng(0)
    places = random.normal(size=(400, 3))
    chances = np.exp(random.normal(size=(1500, 3)) @ places.T) / np.arange(1, 401)
    lines = [random.choice(400, 10, p=row / row.sum()).tolist() for row in chances]

    def shared(**given):
        one, other = (wv_cli.train(lines, size=32, threads=1, seed=s, **given) for s in (1, 2))
        neighbours = [[dict(m.similar(w, k=10)).keys() for w in one.words] for m in (one, other)]
        return np.mean([len(a & b) for a, b in zip(*neighbours, strict=True)])

    assert shared() > shared(weight_decay=0) + 0.3


@pytest.mark.parametrize(
    "more",
    [{}, {"threads": 3}, {"threads": 2, "deterministic": True}, {"model": "cbow"}, {"tied": True}],
    ids=str,
)
def test_an_update_keeps_the_decay_and_leaves_untrained_rows_as_they_were(more):
    old = wv_cli.train(SENTENCES, **SMALL | more | {"weight_decay": 20})
    night = [line for line in topic_sentences(300, 1) if line[0] < "c"]
    running = {name: more[name] for name in more.keys() & {"threads", "deterministic"}}
    new = wv_cli.train(night, init=old, keep_rows=True, **SMALL | running)
    assert new.settings["weight_decay"] == 20
    for name in ("w", "c"):
        same = (getattr(model_of(new), name) == getattr(model_of(old), name)).all(axis=1)
        assert same.tolist() == [word >= "c" for word in old.words]


def test_new_text_bears_only_its_share_of_an_old_words_decay(monkeypatch):
    old = wv_cli.train(SENTENCES, **SMALL)
    without_learning(monkeypatch)
    monkeypatch.setattr(decay, "_FEWEST_SWEEPS", 40)
    update = {"init": old, "keep_rows": True, "epochs": 40, "min_alpha": 0, "weight_decay": 5}
    new = wv_cli.train(SENTENCES[:60], **SMALL, **update)
    added = np.subtract(new.counts, old.counts)
    factors = expected_factors(added, 5 * np.sqrt(added / new.counts), 0.025, 40, most_rate=1)
    assert factors.min() < 0.7
    np.testing.assert_allclose(new.matrix, old.matrix * factors[:, None], rtol=3e-3)


def test_frozen_rows_do_not_decay():
    old = wv_cli.train(SENTENCES, **SMALL)
    night = [["new", *line] for line in SENTENCES[:200]]
    new = wv_cli.train(night, init=old, freeze=True, keep_rows=True, weight_decay=30, threads=1)
    assert np.array_equal(new.matrix[:-1], old.matrix)


def test_an_update_takes_a_fitted_decay_and_fits_none():
    old = wv_cli.train(SENTENCES, **SMALL)
    old.save("old.bin")

    def of_update(init, **more):
        return wv_cli.train(SENTENCES[:99], init=init, **SMALL, **more).settings["weight_decay"]

    assert of_update(old) == old.settings["weight_decay"] > 0
    assert of_update(old, weight_decay=0) == of_update(old, model="cbow") == 0
    assert of_update("old.bin") == of_update(wv_cli.train(SENTENCES, **SMALL, weight_decay=0)) == 0


@pytest.mark.parametrize("more", [{}, {"threads": 2, "deterministic": True}], ids=str)
def test_a_resumed_run_decays_as_an_unbroken_one(more):
    settings = SMALL | {"epochs": 9} | more
    saving = {"checkpoint": "run.safetensors", "resume": True}
    whole = wv_cli.train(SENTENCES, **settings, weight_decay=7)
    wv_cli.train(SENTENCES, **settings, **saving, weight_decay=7, on_epoch=lambda n, *_: n < 4)
    with pytest.raises(ValueError, match=r"`weight_decay` was 7\.0 and is now 3\.0"):
        wv_cli.train(SENTENCES, **settings, **saving, weight_decay=3)
    assert np.array_equal(wv_cli.train(SENTENCES, **settings, **saving).matrix, whole.matrix)


def test_a_checkpoint_from_before_weight_decay_resumes_without_it():
    shutil.copy(RELEASED / "version1/topics-checkpoint.safetensors", "run.safetensors")
    stored = wv_cli.load("run.safetensors").settings
    given = {name: stored[name] for name in ("size", "min_count")}
    corpus = RELEASED / "version1/topics.txt"
    assert wv_cli.train(corpus, **given).settings["weight_decay"] > 0
    resumed = wv_cli.train(corpus, **given, checkpoint="run.safetensors", resume=True)
    assert resumed.settings["weight_decay"] == 0


def test_the_flag_overrides_the_fitted_value_and_is_recorded(wv):
    Path("c.txt").write_text(as_text(SENTENCES))
    train = ("train", "c.txt", "--size", 8, "-o", "m.safetensors")
    assert "--weight-decay" in wv(*train).err
    assert "--weight-decay" not in wv(*train, "--weight-decay", 2.5).err
    assert wv_cli.load("m.safetensors").settings["weight_decay"] == 2.5
    assert "means nothing" in wv(*train, "--weight-decay", 1, "--model", "svd", status=2).err


def test_the_classic_program_has_none(wv):
    Path("c.txt").write_text(as_text(SENTENCES))
    flags = ("-train", "c.txt", "-size", 8, "-threads", 1, "-cbow", 0, "-sample", 0, "-iter", 20)
    wv("classic", "word2vec", *flags, "-binary", 1, "-output", "v.bin")
    same = {"size": 8, "threads": 1, "sample": 0, "epochs": 20, "as_original": True}
    found, plain, decayed = (
        np.linalg.norm(each.matrix)
        for each in (
            wv_cli.load("v.bin"),
            wv_cli.train(SENTENCES, **same, weight_decay=0),
            wv_cli.train(SENTENCES, **same),
        )
    )
    assert abs(found - plain) < abs(plain - decayed) / 4


def test_the_vocabulary_of_a_longer_text_brings_no_more_decay(monkeypatch):
    without_learning(monkeypatch)
    own = wv_cli.train(SENTENCES, **SMALL, epochs=2, weight_decay=2)
    listed = zip(own.words, own.counts * 100, strict=True)
    Path("vocab").write_text("".join(f"{word} {count}\n" for word, count in listed))
    monkeypatch.setattr(Word2vec, "_rates", lambda self, steps: dict.fromkeys(steps, np.ones(1)))
    plain, other = (
        wv_cli.train(SENTENCES, **SMALL, epochs=2, weight_decay=2, **more)
        for more in ({}, {"vocab": "vocab"})
    )
    assert list(other.words) == list(plain.words)
    assert np.allclose(other.matrix, plain.matrix, rtol=1e-4)


def test_the_vocabulary_of_a_longer_text_does_not_wipe_out_pairs(monkeypatch):
    without_learning(monkeypatch)
    Path("pairs").write_text("a\tb\nb\ta\n" * 50)
    Path("vocab").write_text("a 9000000000\nb 5000000000\n")
    trained = wv_cli.train("pairs", pairs=True, vocab="vocab", epochs=2, weight_decay=4, **SMALL)
    assert np.abs(trained.matrix).max() > 0.5 / SMALL["size"]


def test_a_decay_that_leaves_nothing_is_an_error():
    with pytest.raises(ValueError, match="`weight_decay` 1000 shrank the vectors to nothing"):
        wv_cli.train(SENTENCES, **SMALL, epochs=20, weight_decay=1000)


def fit(counts, repeats=0.0, **given):
    settings = resolve_settings(given, {})
    return fitted(np.array(counts, float), settings, given, lambda: repeats)["weight_decay"]


TEXT = 5.0 * 20_000 / np.arange(1, 20_001)


def test_text_gets_more_the_more_often_it_is_repeated():
    found = [fit(TEXT, epochs=epochs) for epochs in (1, 5, 15, 100, 500)]
    assert found == sorted(found) and found[1] < 6 and found[-1] == found[-2]
    assert fit(TEXT, epochs=10, alpha=0.0125) == found[1]
    assert fit(TEXT, model="cbow") < fit(TEXT, window=2) < fit(TEXT) == fit(TEXT, window=500)


def test_a_study_gets_more():
    def of_study(**given):
        return fitted(TEXT, resolve_settings(given, {}), given, for_study=True)["weight_decay"]

    assert of_study(epochs=1) == pytest.approx(3 * fit(TEXT, epochs=1), abs=0.2)
    assert of_study() == 12


def test_declared_items_and_subwords_get_none():
    assert fit(TEXT, delimiter="tab") == fit(TEXT, lists="items") == fit(TEXT, subwords=True) == 0


def test_long_walks_get_much_and_short_ones_little():
    assert fit([800] * 2400, repeats=80) > 30 > 3 > fit([80] * 2400, repeats=8, epochs=1)
    assert fit([800] * 2400, repeats=1e6) < 40


def test_walks_repeat_their_edges():
    random, nodes = np.random.default_rng(0), 200
    neighbours = (np.arange(nodes)[:, None] + [1, 7, 30, 90]) % nodes
    steps = [np.tile(np.arange(nodes), 10)]
    for _ in range(20):
        steps.append(neighbours[steps[-1], random.integers(4, size=len(steps[-1]))])
    # Each of 2,000 walks has 20 pairs at distance 1, of 800 kinds, and 19 at distance 2, of 2,000.
    expected = 2000 * 20 / 800 - 2000 * 19 / 2000
    assert edge_repeats(encoded(np.transpose(steps).tolist()), Ranks()) == pytest.approx(expected)


def test_small_vocabularies_and_templates_are_not_taken_for_walks():
    sample = (Path(__file__).parents[2] / "corpora/sample.txt").read_text().splitlines()
    for lines in (topic_sentences(), zipf_lines(40_000, 400), map(str.split, sample)):
        assert edge_repeats(encoded(lines), Ranks()) < 4
