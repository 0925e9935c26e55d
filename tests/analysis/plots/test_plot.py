import gzip
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from analysis_files import numbered, svg_texts, unit, write_vectors
from PIL import Image
from pytest import approx
from scipy import sparse
from sklearn.decomposition import PCA

from wv_cli.analysis.plots.pictures import plan_picture
from wv_cli.analysis.plots.projection import project
from wv_cli.analysis.plots.selection import read_groups
from wv_cli.analysis.plots.word_map import WordMap, draw_word_map
from wv_cli.api.vectors import Vectors
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions

MATRIX = np.random.default_rng(3).normal(size=(60, 7)) + 2


@pytest.fixture
def model(wv):
    return write_vectors("m.txt", numbered(MATRIX))


def plotted(name="p.svg"):
    return {text for text in svg_texts(name) if text in numbered(MATRIX)}


def drawn(tmp_path, points, **options):
    words = [f"word{'s' * (number % 5)}{number}" for number in range(len(points))]
    word_map = WordMap(words, **{"groups": [None] * len(words)} | options)
    with plan_picture(str(tmp_path / "p.png"), []).figure() as figure:
        draw_word_map(figure, project(np.asarray(points)), word_map)
    figure.set_dpi(144)  # as the PNG has it
    figure.draw_without_rendering()
    return figure.axes[0]


@pytest.mark.parametrize("as_matrix", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(40, 5), (4, 30), (3, 3)])
def test_pca_agrees_with_scikit_learn(as_matrix, shape):
    rows = np.random.default_rng(1).normal(size=shape).clip(-0.5) + 0.5
    pca = PCA(2)
    expected, found = pca.fit_transform(rows), project(as_matrix(rows))
    assert found.points * np.sign(found.points[0] * expected[0]) == approx(expected)
    assert found.explained == approx(pca.explained_variance_ratio_)


@pytest.mark.parametrize(
    "rows", [[(1, 2, 3)], [(0, 0)], [(1, 2, 3)] * 3, [(1,), (2,)], [(1e-30, 0), (0, 1e-30)]]
)
def test_degenerate_points_are_still_labelled(tmp_path, rows):
    assert len(drawn(tmp_path, rows).texts) == len(rows)


def test_size_two_is_drawn_as_it_is_at_one_scale(tmp_path):
    points = [(10, 5), (13, 5.5), (11, 4)]
    axes = drawn(tmp_path, points)
    assert np.array(axes.collections[0].get_offsets()) == approx(np.array(points))
    across, up = np.diff(axes.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert across == approx(up) and axes.get_xlabel() == "dimension 1"


@pytest.mark.parametrize("count, spread", [(25, 0), (100, 0.08), (100, 0)])
def test_labels_cover_neither_each_other_nor_points(tmp_path, count, spread):
    rng = np.random.default_rng(count)
    points = rng.normal(size=(5, 2)).repeat(count // 5, axis=0) + rng.normal(0, spread, (count, 2))
    axes = drawn(tmp_path, points)
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == count
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert not any(box.count_contains(axes.transData.transform(points)) for box in boxes)


def test_arrows_close_into_a_parallelogram(tmp_path):
    corners = [[0, 0], [1, 2], [5, 0], [6, 2]]
    axes = drawn(tmp_path, corners, arrows=[(0, 1), (2, 3)], parallelograms=True)
    sides = [line.get_xydata().tolist() for line in axes.lines if line.get_linestyle() == ":"]
    assert len(axes.patches) == 2 and sides == [corners[::2], corners[1::2]]


def test_each_group_has_its_own_colour(tmp_path):
    axes = drawn(tmp_path, [(0, 0), (1, 2), (5, 0), (6, 2)], groups=["a", "b", "a", None])
    assert [len(dots.get_offsets()) for dots in axes.collections] == [2, 1, 1]
    assert len({tuple(dots.get_facecolor()[0]) for dots in axes.collections}) == 3


def test_labels_without_room_are_counted_in_a_warning(wv):
    write_vectors("heap.txt", numbered(np.ones((200, 2))))
    assert "of 200 labels had no room" in wv("plot", "heap.txt", "--top", 200, "-o", "p.svg").err


def test_formats_need_no_display_and_repeat_exactly(wv, model):
    wv("plot", model, "w1", "w2", "-o", "p.PNG", env={"DISPLAY": "", "MPLBACKEND": "TkAgg"})
    assert Image.open("p.PNG").format == "PNG"
    wv("plot", model, "w1", "w2", "-o", "p.pdf.gz")
    piped = wv("plot", model, "w1", "w2", "-o", "-", "--format", "pdf").stdout
    assert piped.startswith(b"%PDF") and piped == gzip.decompress(Path("p.pdf.gz").read_bytes())


@pytest.mark.parametrize(
    "arguments, stdin, rows",
    [
        (("w9", "--top", 2, "--words", "list"), "", [9, 0, 1, 20, 21]),
        ((), "\ufeffw5 w6\r\n\r\nw7\r\nw5", [5, 6, 7]),
        ((), "", range(50)),
        (("--arrows", "w1:w2, w3:w4", "--groups", "groups"), "", [1, 2, 3, 4, 30, 31]),
        (("w30", "w2", "--groups", "groups"), "", [30, 2]),
        (("--near", "w4", "-k", 3), "", np.argsort(-unit(MATRIX) @ MATRIX[4])[:4]),
    ],
)
def test_where_the_words_come_from(wv, model, arguments, stdin, rows):
    Path("list").write_text("w20\nw21\n")
    Path("groups").write_text("w30\tone\nw31\ttwo\n")
    wv("plot", model, *arguments, "-o", "p.svg", stdin=stdin)
    assert plotted() == {f"w{row}" for row in rows}


def test_axes_give_the_explained_variance_of_sparse_unit_vectors(wv):
    Vectors(list(numbered(MATRIX)), sparse.csr_array(MATRIX)).save("s.safetensors")
    wv("plot", "s.safetensors", "--top", 9, "--normalize", "-o", "p.svg")
    first, second = PCA(2).fit(unit(MATRIX[:9])).explained_variance_ratio_
    axes = {f"PC1 ({first:.1%} of variance)", f"PC2 ({second:.1%} of variance)"}
    assert axes <= set(svg_texts("p.svg"))


def test_words_stay_literal_whatever_the_users_matplotlib_settings(wv):
    words = ["$x$", r"$\frac$", "<b>&amp;", "[bold]", "a\x1bb", "12:30", "-x"]
    write_vectors("odd.txt", dict(zip(words, MATRIX, strict=False)))
    Path("groups").write_text("$x$\t_$g$\n")
    Path("matplotlibrc").write_text("text.usetex: True\n")
    options = ("--groups", "groups", "--arrows", "12:30:-x", "--title", "$5 or $6")
    assert wv("plot", "odd.txt", "--top", 9, *options, "-o", "p.svg").err == ""
    shown = {word.replace("\x1b", r"\x1b") for word in words} | {"_$g$", "$5 or $6"}
    assert shown <= set(svg_texts("p.svg"))


def test_missing_glyphs_get_one_warning_and_a_font_cures_it(wv):
    write_vectors("far.txt", dict(zip(["猫", "犬", "कुत्ता", "ⓐ"], MATRIX, strict=False)))
    [warning] = wv("plot", "far.txt", "--top", 4, "-o", "p.png").err.splitlines()
    assert "猫" in warning and "ⓐ" in warning and "--font" in warning
    font = Path(matplotlib.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf")
    assert wv("plot", "far.txt", "ⓐ", "--font", font, "-o", "p.png").err == ""


def test_an_unknown_word_is_reported_and_the_rest_drawn(wv, model):
    result = wv("plot", model, "w1", "w2x", "--arrows", "w3:zzz", "-o", "p.svg", status=1)
    assert "'w2x' is not in the vocabulary; did you mean" in result.err and "'zzz'" in result.err
    assert plotted() == {"w1", "w3"}


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (("-o", "p.jpg"), 2, ".png, .svg or .pdf"),
        (("--arrows", "w1-w2"), 2, "FROM:TO"),
        (("--font", "No Such Font"), 1, "neither an installed font"),
        (("zzz",), 1, "none of the words"),
        (tuple(map(str, range(2001))), 1, "at most 2,000"),
    ],
)
def test_refusals_write_nothing(wv, model, arguments, status, cause):
    output = () if "-o" in arguments else ("-o", "p.png")
    assert cause in wv("plot", model, *output, *arguments, status=status).err
    assert not list(Path().glob("p.*"))


def test_without_matplotlib_the_install_line_is_given(wv, model):
    Path("matplotlib.py").write_text("raise ImportError('No module named matplotlib')")
    assert "pip install '.[plot]'" in wv("plot", model, "-o", "p.png", status=1).err


@pytest.mark.parametrize(
    "text",
    [
        "dog\tsmall pets\nrome\tcity\n",
        "dog small pets\n\nrome   city",
        "\ufeffWord;Group\r\ndog;small pets\r\n;\r\nrome;city\r\n",
        'sep=,\nMy words,,\nid,group,word\n1,"small pets",dog\n2, city, rome\n',
        "dog,small pets,\nrome,city,\ndog,small pets,\n",
    ],
)
def test_groups_as_people_save_them(tmp_path, text):
    (tmp_path / "g").write_bytes(text.encode())
    assert read_groups(tmp_path / "g", TableOptions()) == {"dog": "small pets", "rome": "city"}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("dog\tpet\ncat\n", "line 2: 'cat' is not one word and one group"),
        ("pet,dog,cat\n", "line 1"),
        ("dog,pet\n\ndog,wolf\n", "line 3: 'dog' is in the groups 'pet' and 'wolf'"),
        ("\n", "holds no groups"),
    ],
)
def test_unclear_groups_are_refused(tmp_path, text, cause):
    (tmp_path / "g").write_text(text)
    with pytest.raises(DataError, match=cause):
        read_groups(tmp_path / "g", TableOptions())


def test_a_font_that_was_installed_after_matplotlibs_list_is_found(tmp_path, monkeypatch):
    from matplotlib import font_manager

    listed = font_manager.fontManager.ttflist
    path = next(entry.fname for entry in listed if entry.name == "STIXGeneral")
    monkeypatch.setattr(
        font_manager.fontManager, "ttflist", [e for e in listed if e.name != "STIXGeneral"]
    )
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [path])
    for font in ("stixgeneral", path):
        assert plan_picture(str(tmp_path / "p.png"), [], font=font).families[0] == "STIXGeneral"
