import zlib
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from analysis_files import numbered, unit, write_vectors
from fontTools.ttLib import TTFont
from map_pages import numbers, page_data, points_of, topics
from pytest import approx
from scipy import sparse

from wv_cli.analysis.plots.layout import Part
from wv_cli.analysis.plots.packing import packed_vectors
from wv_cli.api.vectors import Vectors
from wv_cli.vectors.model import Model

MATRIX = topics(120, 12)


@pytest.fixture
def model(wv):
    return write_vectors("m.txt", numbered(MATRIX))


def lists(data, model=0):
    """For each word, its (neighbour, cosine)."""
    words, own = data["words"], data["models"][model]
    places = numbers(own["neighbours"], "<u2").reshape(len(words), -1)
    cosines = numbers(own["cosines"], "<i2").reshape(len(words), -1) / 1000
    return {
        word: [(words[p], c) for p, c in zip(*row, strict=True) if p != 0xFFFF]
        for word, *row in zip(words, places, cosines, strict=True)
    }


def test_neighbours_lie_together_in_one_colour_and_the_file_repeats(wv, model):
    wv("plot", model, "-o", "map.html")
    data, topic = page_data(), np.arange(120) % 6
    points = points_of(data)
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, :10]
    assert (topic[nearest] == topic[:, None]).all()
    assert len(set(zip(topic, numbers(data["groupOf"], "<u2"), strict=True))) == 6
    assert wv("plot", model, "-o", "-", "--format", "html").stdout == Path("map.html").read_bytes()


@pytest.mark.parametrize("as_matrix", [np.asarray, sparse.csr_array])
def test_lists_hold_the_nearest_among_the_pages_words(wv, as_matrix):
    rows = np.vstack([np.zeros(12), MATRIX[1:]])
    Vectors(list(numbered(rows)), as_matrix(rows)).save("m.safetensors")
    wv("plot", "m.safetensors", "--top", 40, "-k", 4, "-o", "map.html")
    found, cosines = lists(page_data()), unit(MATRIX[:40]) @ unit(MATRIX[:40]).T
    cosines[:, 0] = 0
    assert list(found) == [f"w{row}" for row in range(40)] and found["w0"] == []
    for row in range(1, 40):
        best = np.argsort(-cosines[row])[1:5]
        assert found[f"w{row}"] == [(f"w{b}", approx(cosines[row, b], abs=51e-5)) for b in best]


def test_several_models_bring_their_own_words(wv, model):
    write_vectors("few.txt", {"new": (1, 0, 0), "W1": (1, 1, 0), "w2": (0, 1, 3)})
    wv("plot", model, "few.txt", "--top", 30, "-o", "map.html")
    data = page_data()
    assert data["words"][:5] == ["w0", "new", "w1", "W1", "w2"] and len(data["words"]) == 30
    assert [each["name"] for each in data["models"]] == ["m", "few"]
    assert lists(data, 0)["new"] == lists(data, 0)["W1"] == lists(data, 1)["w0"] == []
    assert lists(data, 1)["new"] == [("W1", 0.707), ("w2", 0)]
    assert np.isfinite(points_of(data)).all()
    wv("plot", model, "few.txt", "new", "w5", "-o", "map.html")
    assert page_data()["words"] == ["new", "w5"]


def test_the_options_of_a_picture_apply(wv, model):
    Path("groups").write_text("w30\tone\nw31\ttwo\n")
    wv("plot", model, "--groups", "groups", "--arrows", "w7:w8", "--title", "T", "-o", "map.html")
    data = page_data()
    named = dict(zip(data["words"], numbers(data["groupOf"], "<u2").tolist(), strict=True))
    assert (len(named), named["w30"], named["w31"], named["w0"]) == (120, 0, 1, 0xFFFF)
    assert [data["words"][end] for end in data["arrows"][0]] == ["w7", "w8"]
    assert data["groups"] == ["one", "two"] and "<h1>T</h1>" in Path("map.html").read_text("utf-8")
    wv("plot", model, "--near", "w4", "-k", 2, "-o", "map.html")
    data = page_data()
    assert data["words"] == [f"w{row}" for row in np.argsort(-unit(MATRIX) @ MATRIX[4])[:3]]
    assert data["opensAt"] == 0


def test_size_two_keeps_its_shape(wv):
    rows = np.array([(x, x * x % 7) for x in range(12)], float)
    wv("plot", write_vectors("m.txt", numbered(rows)), "-o", "map.html")
    assert points_of(page_data()) == approx((rows - (5.5, 2)) / 11 * (1, -1), abs=1e-6)


@pytest.mark.parametrize("rows", [np.ones((1, 3)), np.ones((40, 3)), np.zeros((12, 1))])
def test_degenerate_vectors_still_get_places(wv, rows):
    assert wv("plot", write_vectors("m.txt", numbered(rows)), "-o", "map.html").err == ""
    assert np.abs(points_of(page_data())).max() <= 0.5


def test_a_font_file_travels_with_just_the_pages_letters(wv):
    write_vectors("far.txt", {"ⓐ": (1, 2)})
    font = Path(matplotlib.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf")
    assert wv("plot", "far.txt", "--font", font, "-o", "map.html").err == ""
    Path("cut.ttf").write_bytes(numbers(page_data()["fontFile"], "u1"))
    assert set(TTFont("cut.ttf").getBestCmap()) == set(map(ord, "ⓐfar.txt"))


def test_refusals_write_nothing(wv, model):
    Vectors([f"w{n}" for n in range(50_001)], np.ones((50_001, 3))).save("big.bin")
    for arguments, cause in [
        (("big.bin", "--top", 60_000), "at most 50,000 words, not 50,001"),
        ((model, "missing.bin"), "cannot read missing.bin"),
        (("big.bin", model, "w999"), "m.txt has none of the map's words"),
    ]:
        assert cause in wv("plot", *arguments, "-o", "map.html", status=1).err
    models = ("big.bin", model, "missing.bin")  # the output is checked before any is read
    assert "also an input" in wv("plot", *models, "--format=html", "-o", model, status=1).err
    assert not Path("map.html").exists()


def test_without_scikit_learn_the_install_line_is_given(wv, model):
    Path("sklearn.py").write_text("raise ImportError('No module named sklearn')")
    assert "pip install '.[plot]'" in wv("plot", model, "-o", "map.html", status=1).err


def part_of(rows):
    return Part(Model(list(numbered(rows)), rows), np.arange(len(rows)))


@pytest.mark.parametrize(
    "shape, room", [((300, 50), 10**6), ((300, 50), 11_000), ((20, 900), 10**6)]
)
def test_packed_vectors_fit_their_room_and_keep_their_cosines(shape, room):
    rows = topics(*shape)
    [packed] = packed_vectors([part_of(rows)], len(rows), room)
    low, high = np.frombuffer(zlib.decompress(packed.data), np.uint8).reshape(2, -1).astype(int)
    zigzag = low + 256 * high
    columns = np.where(zigzag % 2, -(zigzag + 1) // 2, zigzag // 2).reshape(-1, len(rows))
    errors = columns.T @ columns * packed.step**2 - unit(rows) @ unit(rows).T
    assert len(packed.data) <= room and errors.std() < packed.step / 2
    assert packed.step < 1e-4 or len(packed.data) > 0.9 * room


def test_vectors_without_room_are_left_out_from_the_last():
    parts = [part_of(topics(300, 50, seed=seed)) for seed in range(2)]
    first, second = packed_vectors(parts, 300, 9000)
    assert first.step < 0.03 and second is None
    assert packed_vectors(parts, 300, -1) == [None, None]
