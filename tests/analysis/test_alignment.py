"""Aligning two languages by a dictionary, against SciPy's Procrustes."""

import logging
import re

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from vector_samples import put, random_vectors, unit

from wv_cli.analysis.alignment import align
from wv_cli.analysis.dictionary import Dictionary
from wv_cli.formats.writing import save
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model

SIZE = 8
ROWS = random_vectors(120, SIZE)[1]
TURN = np.linalg.qr(random_vectors(SIZE, SIZE, seed=1)[1]).Q
ENGLISH = Model([f"en{n}" for n in range(120)], ROWS)
NOISY = ROWS @ TURN + 0.1 * random_vectors(120, SIZE, seed=2)[1]
GERMAN = Model([f"dé{n}" for n in range(120)][::-1], 3 * NOISY[::-1])


def lines(layout="dé{0} en{0}\n", count=60):
    return "".join(map(layout.format, range(count)))


@pytest.fixture
def aligned(tmp_path, caplog):
    caplog.set_level(logging.INFO, "wv_cli")

    def by(content, vectors=GERMAN, **options):
        path = put(tmp_path / "pairs.txt", content)
        return align(vectors, ENGLISH, Dictionary.read(path, TableOptions(**options))).matrix

    return by


def rotation_of(rows):
    return orthogonal_procrustes(unit(NOISY[rows]), unit(ROWS[rows]))[0]


def fit_in(text):
    found = re.search(r"on (\d+) anchors; fit: (\S+), the share of (\S+) held", text)
    return list(map(float, found.groups()))


def test_the_rotation_matches_the_reference(aligned):
    expected = GERMAN.matrix @ rotation_of(np.arange(60))
    np.testing.assert_allclose(aligned(lines()), expected, atol=1e-4)


def test_the_fit_is_the_share_of_held_out_anchors_that_find_their_partner(caplog):
    caplog.set_level(logging.INFO, "wv_cli")
    # All point one way, as after too little training, so any two have a cosine near 1.
    base, other = ROWS + 5, (ROWS + 5 + 0.5 * random_vectors(120, SIZE, seed=4)[1])[:60] @ TURN
    align(Model(ENGLISH.words[:60], other), Model(ENGLISH.words, base))
    found = []
    for fold in range(5):
        fitted, held = np.flatnonzero(np.arange(60) % 5 != fold), np.arange(fold, 60, 5)
        turn = orthogonal_procrustes(unit(other[fitted]), unit(base[fitted]))[0]
        found += list((other[held] @ turn @ unit(base).T).argmax(axis=1) == held)
    assert 0.2 < np.mean(found) < 0.9
    assert fit_in(caplog.text) == pytest.approx([60, np.mean(found), 60], abs=6e-4)


def test_the_fit_shows_that_unrelated_models_do_not_align(aligned, caplog):
    aligned(lines(count=15), Model(GERMAN.words, random_vectors(120, SIZE, seed=3)[1]))
    assert fit_in(caplog.text)[1] < 0.1 and "ties only" not in caplog.text


def test_any_translation_of_a_word_is_its_partner(aligned, caplog):
    aligned(lines(count=120) + "dé1 en0\ndé1 en2\n", Model(GERMAN.words, (ROWS @ TURN)[::-1]))
    assert fit_in(caplog.text) == [122, 1, 120]


def test_too_few_anchors_are_warned_of(aligned, caplog):
    aligned(lines(count=SIZE))
    assert "ties only 8 words" in caplog.text


def test_shared_words_are_reported_as_anchors_too(caplog):
    caplog.set_level(logging.INFO, "wv_cli")
    align(Model(ENGLISH.words[:50], ROWS[:50] @ TURN), ENGLISH)
    assert fit_in(caplog.text) == [50, 1, 50]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (lines("dé{0}\ten{0}\r\n") + lines(count=9), {}),
        ("\ufeffSource;Target\n" + lines('"DÉ{0}"; en{0};\n\n'), {}),
        ("target,note,source\n" + lines("en{0},checked,dé{0}\n"), {}),
        ("n,English,German\n" + lines("{0},en{0},dé{0}\n"), {"columns": "German,English"}),
    ],
)
def test_dictionaries_as_people_save_them(aligned, caplog, content, options):
    assert (aligned(content, **options) == aligned(lines())).all()
    assert "WARNING" not in caplog.text


def test_what_is_skipped_is_said(aligned, caplog):
    zeroed = Model(GERMAN.words, GERMAN.matrix * (np.arange(120) > 0)[:, None])
    aligned(lines() + "dé1 en2\nHund dog\ndé119 en119\ndé70 ice cream\n", zeroed)
    assert fit_in(caplog.text)[0] == 61
    assert "2 of 63 pairs" in caplog.text and "line 64: 'dé70 ice cream'" in caplog.text


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "holds no pairs"),
        (lines("dé{0}\n"), "line 1: 'dé0' is not two words"),
        (lines("dé{0}\ten{0}\t0.9\n"), "choose the two with `columns`"),
        (lines("en{0} dé{0}\n") + lines(count=3), "the other way"),
        ("Hund dog\n", "no pair of"),
    ],
)
def test_useless_dictionaries_are_refused(aligned, content, says):
    with pytest.raises(ValueError, match=says):
        aligned(content)


def test_words_outside_the_dictionary_are_translated(wv):
    save(ENGLISH, "en.bin")
    save(GERMAN, "de.bin")
    put("de-en.txt", lines())
    export = ("export", "de.bin", "--dictionary", "de-en.txt", "-o", "aligned.bin")
    assert "--align-to" in wv(*export, status=2).err
    assert "aligned on 60 anchors" in wv(*export, "--align-to", "en.bin").err
    rows = wv("similar", "aligned.bin", "--in", "en.bin", "--all", "-k", 1).rows
    assert [row[:2] for row in rows] == [[f"dé{n}", f"en{n}"] for n in range(120)][::-1]
