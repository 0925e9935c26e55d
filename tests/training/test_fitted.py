import re
from itertools import pairwise

import numpy as np
import pytest

import wv_cli
from wv_cli.settings.resolve import resolve_settings
from wv_cli.training import preset
from wv_cli.training.fitted import fitted

SENTENCES = [
    [f"{topic}{n}" for n in np.random.default_rng(line).integers(9, size=4)]
    for line, topic in enumerate("ab" * 30)
]


def text(tokens):
    """Zipf's counts, down to 5."""
    words = int(tokens / 5 / np.log(tokens / 50))
    return 5.0 * words / np.arange(1, words + 1)


def fit(counts, **given):
    return fitted(np.array(counts, float), resolve_settings(given, {}), given)


def test_a_long_text_keeps_the_usual_numbers_and_a_short_one_is_repeated():
    assert fit(text(8e6)) == fit(text(8e7)) == {"epochs": 5, "sample": 1e-3}
    assert fit(text(8e7)[:20_000])["epochs"] == 5
    assert fit(text(8e6), subwords=True) == {"epochs": 5, "sample": 1e-4}
    assert fit(text(3e5)) == {"epochs": 50, "sample": 1e-4}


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
    assert "fitted to the corpus: --epochs 50, --sample 0.17\n" in said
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


def test_the_preset_softens_many_epochs_and_a_resumed_run_keeps_that(tmp_path):
    assert fit(text(8e6), preset="quality").keys() == {"epochs", "sample"}
    run = {"checkpoint": tmp_path / "run.safetensors", "resume": True, "preset": "quality"}
    wv_cli.train(SENTENCES, **run, window=2, on_epoch=lambda *_: False)
    settings = wv_cli.train(SENTENCES, **run, window=2).settings
    assert [settings[name] for name in ("epochs", "alpha", "negative", "window")] == [
        50,
        0.015,
        4,
        2,
    ]


def test_fitted_epochs_log_a_handful_of_lines_and_given_ones_each_their_own(wv):
    def logged(*options):
        text = "".join(" ".join(words) + "\n" for words in SENTENCES)
        log = wv("train", "-", "-o", "v.bin", *options, stdin=text).err
        return list(map(int, re.findall(r"epoch (\d+)/", log)))

    assert logged() == [1, 13, 25, 37, 50]
    assert logged("--epochs", 7) == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(("epochs", "rate"), [(5, 0.025), (15, 0.025), (20, 0.0188), (50, 0.015)])
def test_the_preset_never_raises_the_rate_on_top_of_the_rare_rows_boost(epochs, rate):
    assert {"alpha": 0.025, **preset.QUALITY, **preset.for_many_epochs(epochs)}["alpha"] == rate
