import re
from itertools import pairwise

import numpy as np
import pytest

import wv_cli
from wv_cli.settings.resolve import resolve_settings
from wv_cli.training.fitted import fitted

SENTENCES = [
    [f"{topic}{n}" for n in np.random.default_rng(line).integers(9, size=4)]
    for line, topic in enumerate("ab" * 30)
]


def text(tokens):
    """Zipf's counts, down to 5."""
    words = int(tokens / 5 / np.log(tokens / 50))
    return 5.0 * words / np.arange(1, words + 1)


def fit(counts, study=False, **given):
    """test_weight_decay.py checks the decay."""
    values = fitted(np.array(counts, float), resolve_settings(given, {}), given, for_study=study)
    return {name: value for name, value in values.items() if name != "weight_decay"}


def test_a_long_text_keeps_the_usual_numbers_and_a_short_one_is_repeated():
    assert fit(text(8e6)) == fit(text(8e7)) == {"epochs": 5, "sample": 1e-3}
    assert fit(text(8e7)[:20_000])["epochs"] == 5
    assert fit(text(8e6), subwords=True) == {"epochs": 5, "sample": 1e-4}
    assert fit(text(2e5)) == {"epochs": 50, "sample": 1e-4, "alpha": 0.04}


def test_only_very_short_text_gets_a_higher_rate_and_only_beside_fitted_decay():
    assert 0.025 < fit(text(5e5))["alpha"] < 0.04
    others = {"alpha": 0.02, "weight_decay": 0, "epochs": 50, "model": "cbow", "lists": "items"}
    for name, value in others.items():
        assert "alpha" not in fit(text(2e5), **{name: value})
    assert "alpha" not in fit(text(2e6)) and "alpha" not in fit([10] * 3000)


@pytest.mark.parametrize(("tokens", "epochs"), [(1e5, 25), (5e5, 12), (2e6, 5), (2e7, 5)])
def test_a_study_takes_fewer_epochs_and_keeps_frequent_words(tokens, epochs):
    assert fit(text(tokens), study=True) == {"epochs": pytest.approx(epochs, abs=1), "sample": 1e-3}
    assert fit(text(tokens), study=True, model="glove") == fit(text(tokens), model="glove")


def test_the_rules_are_smooth():
    found = [fit(text(tokens)) for tokens in np.geomspace(1e3, 2e7, 120)]
    for before, after in pairwise(found):
        assert abs(after["epochs"] - before["epochs"]) <= 1 + 0.1 * before["epochs"]
        assert after["sample"] == pytest.approx(before["sample"], rel=0.25)


def test_even_counts_get_few_epochs_and_lose_nothing():
    assert fit([800] * 2400)["epochs"] == 1
    assert fit([250] * 200) == {"epochs": 3, "sample": 2.5e-3}


@pytest.mark.parametrize("tokens", [1e4, 3e5, 2e6, 2e7])
def test_the_preset_takes_no_fewer_epochs_and_subwords_and_updates_no_more(tokens):
    epochs = fit(text(tokens))["epochs"]
    assert fit(text(tokens), preset="quality")["epochs"] >= epochs
    assert 5 <= fit(text(tokens), subwords=True)["epochs"] <= min(epochs, 19)
    assert fit(text(tokens), init="old")["epochs"] == 5


def test_only_what_the_model_has_and_the_user_left_out_is_fitted():
    counts = text(3e5)
    assert fit(counts, epochs=5) == {"sample": 1e-3}
    assert fit(counts, epochs=5, sample=0.0) == fit(counts, model="svd") == {}
    assert [list(fit(counts, model=model)) for model in ("glove", "softmax")] == [["epochs"]] * 2


def test_fitted_values_are_said_and_recorded_but_not_inherited(wv):
    said = wv("train", "-", "--size", 4, "-o", "m.safetensors", stdin="a b c\n" * 5).err
    assert "fitted to the corpus: --epochs 50, --sample 0.17, --weight-decay " in said
    first = wv_cli.load("m.safetensors")
    assert (first.settings["epochs"], first.settings["sample"]) == (50, 0.17)
    assert first.losses[-1] < 0.9 * first.losses[0]
    assert wv_cli.train([list("abc")] * 5, init="m.safetensors").settings["epochs"] == 5


def test_a_resumed_run_keeps_its_values(tmp_path):
    run = {"checkpoint": tmp_path / "run.safetensors", "resume": True, "size": 4, "threads": 1}
    wv_cli.train(SENTENCES, **run, epochs=3, sample=0.5, on_epoch=lambda *_: False)
    settings = wv_cli.train(SENTENCES, **run).settings
    assert (settings["epochs"], settings["sample"]) == (3, 0.5)


def test_a_tiny_corpus_is_learned_with_no_options():
    vectors = wv_cli.train(SENTENCES, threads=1)
    assert all(vectors.similar(word, k=1)[0][0][0] == word[0] for word in vectors.words)


def test_the_preset_gives_short_text_twice_the_epochs_and_thins_it_less():
    assert fit(text(8e6), preset="quality") == {"epochs": 15, "sample": 1e-4}
    assert fit(text(8e6), preset="quality", epochs=40) == {"sample": 1e-4}
    short = fit(text(2e6), preset="quality")
    assert short == {"epochs": pytest.approx(2 * fit(text(2e6))["epochs"], abs=1), "sample": 3e-4}


def test_a_resumed_run_keeps_a_fitted_rate(tmp_path):
    lines = np.random.default_rng(0).zipf(1.3, (300, 10)).tolist()
    run = {"checkpoint": tmp_path / "run.safetensors", "resume": True, "size": 4, "threads": 1}
    started = wv_cli.train(lines, **run, on_epoch=lambda *_: False).settings
    assert wv_cli.train(lines, **run).settings == started and started["alpha"] > 0.025


def test_fitted_epochs_log_a_handful_of_lines_and_given_ones_each_their_own(wv):
    def logged(*options):
        text = "".join(" ".join(words) + "\n" for words in SENTENCES)
        log = wv("train", "-", "-o", "v.bin", *options, stdin=text).err
        return list(map(int, re.findall(r"epoch (\d+)/", log)))

    assert logged() == [1, 13, 25, 37, 50]
    assert logged("--epochs", 7) == [1, 2, 3, 4, 5, 6, 7]
