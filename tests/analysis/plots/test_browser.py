"""The page in Chromium, loaded as a file."""

import re
import shutil
import subprocess
import time
from base64 import b64encode
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from analysis_files import unit
from map_pages import numbers, page_data, points_of, topics
from playwright.sync_api import expect, sync_playwright
from pytest import approx
from running import WV

from wv_cli.api.vectors import Vectors

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="the map was not tested in a browser: put chromium on PATH"
)

MARKUP = ["</script>", "<img src=x onerror=alert(1)>", "<!--<script>", "$title", "a&b=c#d%"]
SCRIPTS = ["猫", "कुत्ता", "مرحبا", "🙂", "Café", "new_york", "كِتَاب", "שָׁלוֹם"]
LOOKALIKES = ["plowman", "frequently", "woman", "queen"]
WORDS = [*MARKUP, *SCRIPTS, *LOOKALIKES, *(f"w{number}" for number in range(389))]
EARLY, LATE = topics(len(WORDS), 20), topics(len(WORDS), 7, seed=1)

# Keeps the boxes of the labels in the last frame, which begins with the background.
WATCH_LABELS = """
const canvas = CanvasRenderingContext2D.prototype, {fillRect, fillText} = canvas;
canvas.fillRect = function (x, y, ...size) {
  if (x === 0 && y === 0) window.labels = [];
  fillRect.call(this, x, y, ...size);
};
canvas.fillText = function (text, x, y) {
  const height = parseFloat(this.font.match(/[0-9.]+px/));
  window.labels.push({text, x, y, width: this.measureText(text).width, height});
  fillText.call(this, text, x, y);
};
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    Vectors(WORDS, EARLY).save(folder / "early.safetensors")
    Vectors(WORDS[:-1], LATE[:-1]).save(folder / "late.safetensors")
    (folder / "groups").write_text("w1\t<b>one</b>\nw2\t<b>one</b>\nw3\ttwo\n")
    plot = [*WV, "plot", "early.safetensors", "late.safetensors", "--groups", "groups"]
    plot += ["--title", "</title><i>$x", "-o", "map.html"]
    subprocess.run(plot, cwd=folder, stdin=subprocess.DEVNULL, check=True)
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, folder):
    """Open the page. It may raise no error, open no dialog and ask for nothing but itself."""
    url, faults, contexts = (folder / "map.html").as_uri(), [], []

    def open_page(address="", **options):
        contexts.append(browser.new_context(**{"reduced_motion": "reduce"} | options))
        page = contexts[-1].new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
        page.add_init_script(WATCH_LABELS)
        page.goto(url + address)
        page.wait_for_function("window.labels?.length")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def labels(page):
    """Those in view, by their text, once the frame is drawn."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = page.locator("#map").bounding_box()
    return {
        each["text"]: each | {"at": (box["x"] + each["x"], box["y"] + each["y"])}
        for each in page.evaluate("labels")
        if 0 < each["x"] < box["width"] and 0 < each["y"] < box["height"]
    }


def overlap(one, other):
    return all(
        2 * abs(one[axis] - other[axis]) < one[side] + other[side]
        for axis, side in (("x", "width"), ("y", "height"))
    )


def rows(page, lists, model):
    table = page.locator(f"#{lists} table").nth(model)
    expect(table).to_be_visible()
    cells = table.locator("td").all_text_contents()
    return [(word, float(score)) for word, score in zip(cells[::2], cells[1::2], strict=True)]


def search(page, text):
    page.fill("#search", text)
    page.keyboard.press("Enter")


def test_a_click_shows_what_wv_similar_prints_for_each_model_side_by_side(visit, folder, wv):
    page = visit()
    word, label = next((w, each) for w, each in labels(page).items() if w in WORDS[17:-1])
    page.mouse.click(*label["at"])
    expect(page.locator("#name")).to_have_text(word)
    for model, name in enumerate(("early", "late")):
        printed = wv("similar", folder / f"{name}.safetensors", word).rows
        expected = [(other, approx(float(cosine), abs=51e-5)) for _, other, cosine in printed]
        assert rows(page, "neighbours", model) == expected
    left, right = (table.bounding_box() for table in page.locator("#neighbours table").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    search(page, "w388")
    expect(page.locator("#neighbours table").nth(1)).to_contain_text("lacks the word")


def test_analogies_agree_with_plain_arithmetic(visit):
    page = visit()
    page.focus("#a")
    for word in ("W1", "w2", "w9"):
        page.keyboard.type(word)
        page.keyboard.press("Enter")
    asked = [WORDS.index(word) for word in ("w1", "w2", "w9")]
    for model, matrix in enumerate((EARLY, LATE[:-1])):
        a, b, c = unit(matrix)[asked]
        scores = unit(matrix) @ (b - a + c)
        best = [row for row in np.argsort(-scores) if row not in asked][:5]
        assert rows(page, "answers", model) == [
            (WORDS[row], approx(scores[row], abs=8e-4)) for row in best
        ]
    page.fill("#c", "zzz")
    page.keyboard.press("Enter")
    expect(page.locator("#remark")).to_contain_text("is not on this map")
    expect(page.locator("#answers table")).to_have_count(0)


def test_completion_by_keyboard_ignores_case_accents_and_spaces(visit):
    page = visit()
    options = page.get_by_role("option")
    for typed, offered in [("cafe", ["Café"]), ("New Y", ["new_york"]), ("york", ["new_york"])]:
        page.fill("#search", typed)
        expect(options).to_have_text(offered)
    page.focus("#map")
    page.keyboard.type("/w38")
    expect(options).to_have_text(["w38", *(f"w38{digit}" for digit in range(7))])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("w380")
    nearest = rows(page, "neighbours", 0)[0][0]
    for key in ("Tab",) * 6 + ("Enter",):  # past the map, its three buttons and "close"
        page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text(nearest)
    page.keyboard.press("Escape")
    expect(page.locator("#chosen")).to_be_hidden()


def test_markup_and_every_script_stay_text(visit):
    page = visit()
    for word in MARKUP + SCRIPTS:
        search(page, word)
        expect(page.locator("#name")).to_have_text(word)
        assert word in labels(page)
    assert page.title() == page.text_content("h1") == "</title><i>$x"
    expect(page.locator("#legend bdi")).to_have_text(["<b>one</b>", "two"])
    assert page.locator("img, b, i").count() == 0 and page.locator("script").count() == 2


def test_zooming_adds_labels_that_never_overlap(visit):
    page, shares = visit(), []
    search(page, "w5")
    expect(page.locator("#name")).to_have_text("w5")
    assert not any(overlap(*pair) for pair in combinations(labels(page).values(), 2))
    page.keyboard.press("Escape")
    page.click("#fit")
    far = labels(page)
    page.mouse.move(*next(iter(far.values()))["at"])
    for _ in range(3):
        page.mouse.wheel(0, -200)
        page.mouse.move(*next(iter((shown := labels(page)).values()))["at"])
        assert not any(overlap(*pair) for pair in combinations(shown.values(), 2))
        shares.append(len(shown.keys() - far.keys()))
    assert 10 < len(far) < len(WORDS) and max(shares) > 10


def test_dragging_and_keys_move_the_map(visit):
    page = visit()
    word, before = next(iter(labels(page).items()))
    page.mouse.move(700, 300)
    page.mouse.down()
    page.mouse.move(730, 310, steps=2)
    page.mouse.up()
    page.mouse.move(5, 5)
    assert labels(page)[word]["at"] == approx(np.add(before["at"], (30, 10)))
    expect(page.locator("#chosen")).to_be_hidden()
    for key in ("0", "ArrowUp", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    assert labels(page)[word]["at"] == approx(np.add(before["at"], (60, 0)), abs=10)
    page.keyboard.press("Enter")
    expect(page.locator("#chosen")).to_be_visible()


def test_the_address_keeps_the_view_and_back_returns(visit):
    page = visit("#a=w1&b=w2&c=w9")
    search(page, "a&b=c#d%")
    expect(page.locator("#name")).to_have_text("a&b=c#d%")
    before = page.url
    page.locator("#map").press("ArrowRight")
    page.wait_for_url(lambda url: url != before)
    page.focus("#search")
    again = visit("#" + page.url.partition("#")[2])
    expect(again.locator("#name")).to_have_text("a&b=c#d%")
    assert rows(again, "answers", 0) == rows(page, "answers", 0)
    assert labels(again)["a&b=c#d%"]["at"] == approx(labels(page)["a&b=c#d%"]["at"], abs=0.1)
    search(page, "w7")
    expect(page.locator("#name")).to_have_text("w7")
    page.go_back()
    expect(page.locator("#name")).to_have_text("a&b=c#d%")


def test_a_sandboxed_preview_works(visit, folder):
    page = visit()
    show = """html => document.body.replaceChildren(Object.assign(document.createElement("iframe"),
        {sandbox: "allow-scripts", srcdoc: html, width: 900, height: 600}))"""
    page.evaluate(show, (folder / "map.html").read_text("utf-8"))
    frame = page.frame_locator("iframe")
    frame.locator("#legend button").first.click()
    expect(frame.locator("#legend button").first).to_have_attribute("aria-pressed", "true")


def test_a_broken_address_shows_the_whole_map(visit):
    assert labels(visit("#word=%E0%zz&view=1,x&group=9&a=w1")) == labels(visit())


def test_a_group_of_the_legend_is_shown_alone(visit):
    page = visit()
    page.click("#legend button")
    expect(page.locator("#legend button").first).to_have_attribute("aria-pressed", "true")
    assert set(labels(page)) == {"w1", "w2"}


def test_dots_that_are_copied_lie_where_their_words_are(browser, wv):
    rows = np.vstack([(-50, -30), (50, 30), np.random.default_rng(0).normal(size=(1600, 2))])
    Vectors([f"w{number}" for number in range(len(rows))], rows).save("flat.bin")
    wv("plot", "flat.bin", "-o", "flat.html")
    page = browser.new_page(device_scale_factor=2)
    page.add_init_script(WATCH_LABELS)
    page.goto(Path("flat.html").resolve().as_uri() + "#view=0.05,0.02,0.7")
    page.wait_for_function("window.labels?.length")
    pixel = "([x, y]) => [...document.getElementById('map').getContext('2d')"
    pixel += ".getImageData(2 * x, 2 * y, 1, 1).data]"
    for word in ("w0", "w1"):
        x, y = (labels(page)[word][axis] for axis in "xy")
        paper, dot, beside = (
            page.evaluate(pixel, at) for at in ([0, 0], [x, y + 11], [x + 6, y + 11])
        )
        assert dot != paper == beside
    page.close()


def test_a_dark_phone_is_tapped_and_pinched(visit):
    size = {"width": 360, "height": 700}
    page = visit(viewport=size, color_scheme="dark", has_touch=True, is_mobile=True)
    pixel = "document.getElementById('map').getContext('2d').getImageData(0, 0, 1, 1).data[0]"
    assert page.evaluate(pixel) < 40 and page.evaluate("document.body.scrollWidth") == 360
    word, label = next(iter(labels(page).items()))
    page.touchscreen.tap(*label["at"])
    expect(page.locator("#name")).to_have_text(word)
    expect(page.locator("#neighbours tr").first).to_be_in_viewport()
    page.click("#fit")
    touch = page.context.new_cdp_session(page)
    for kind, apart in [("touchStart", 30), ("touchMove", 90), ("touchEnd", 0)]:
        fingers = [{"x": 180 + side * apart, "y": 250} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait_for_url(lambda url: url.endswith(",3"))


@pytest.mark.parametrize("width, height", [(1280, 720), (360, 700)])
def test_a_word_is_framed_with_its_neighbours_however_it_is_chosen(browser, wv, width, height):
    rows = np.random.default_rng(0).uniform(-1, 1, (1600, 2))  # neighbours lie all along a ray
    Vectors([f"w{number}" for number in range(len(rows))], rows).save("flat.bin")
    wv("plot", "flat.bin", "-o", "flat.html")
    page = browser.new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
    page.add_init_script(WATCH_LABELS)

    def out_of_sight(word):
        expect(page.locator("#name")).to_have_text(word)
        cosines = unit(rows) @ unit(rows)[int(word[1:])]
        return {f"w{row}" for row in np.argsort(-cosines)[:11]} - labels(page).keys()

    page.goto((url := Path("flat.html").resolve().as_uri()) + "#word=w1")
    assert not out_of_sight("w1")
    search(page, "w2")
    assert not out_of_sight("w2")
    page.goto(url + "#word=w3&view=0.3,0.3,20")
    assert len(out_of_sight("w3")) > 5
    word, label = next(iter(labels(page).items()))
    page.mouse.click(*label["at"])
    assert not out_of_sight(word)
    page.close()


def test_long_names_are_shown_whole(browser, wv):
    titles = [f"Film of a Long Name, The (Part {number} of Many) (1995)" for number in range(400)]
    Vectors(titles, EARLY[:400]).save("films.safetensors")
    wv("plot", "films.safetensors", "-o", "films.html")
    page = browser.new_page()
    page.goto(Path("films.html").resolve().as_uri())
    search(page, titles[0])
    expect(page.locator("#name")).to_have_text(titles[0])
    is_cut = "all => all.some(each => each.scrollWidth > each.clientWidth)"
    assert not page.locator("#legend bdi, td a, #panel").evaluate_all(is_cut)
    typical = page.locator("#legend bdi").first.text_content().split(" · ")
    assert len(typical) == 3 and set(typical) <= set(titles)
    page.close()


@pytest.mark.parametrize("typed, meant", [("wman", "woman"), ("quen", "queen"), ("qeuen", "queen")])
def test_a_typo_opens_no_other_word_and_gets_close_spellings(visit, typed, meant):
    page = visit()
    search(page, typed)
    expect(page.locator("#missing")).to_contain_text(f"is not on this map. Did you mean {meant}?")
    expect(page.locator("#chosen")).to_be_hidden()
    expect(page.locator("#search")).to_have_value(typed)
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text(meant)
    expect(page.locator("#missing")).to_be_empty()
    for field, text in zip("abc", ("w1", "w2", typed), strict=True):
        page.fill(f"#{field}", text)
    page.keyboard.press("Enter")
    expect(page.locator("#remark")).to_contain_text("is not on this map")
    expect(page.locator("#answers table")).to_have_count(0)
    page.keyboard.press("Escape")
    page.click("#remark a")
    expect(page.locator("#c")).to_have_value(meant)
    expect(page.locator("#answers table")).to_have_count(2)


def test_an_address_with_a_word_that_the_map_lacks_says_what_typing_does(visit):
    typed = visit()
    search(typed, "harpsichord")
    expect(typed.locator("#missing")).to_contain_text("is not on this map")
    page = visit("#word=harpsichord&a=w1&b=oboe&c=w2")
    expect(page.locator("#missing")).to_have_text(typed.text_content("#missing"))
    expect(page.locator("#search")).to_have_value("harpsichord")
    expect(page.locator("#remark")).to_have_text(re.compile("oboe.* is not on this map"))


@pytest.mark.parametrize("field, text", [("#c", "w10"), ("#a", "")])
def test_answers_go_when_a_field_of_their_analogy_changes(visit, field, text):
    page = visit("#a=w1&b=w2&c=w9")
    expect(page.locator("#answers table")).to_have_count(2)
    page.fill(field, text)
    expect(page.locator("#answers table")).to_have_count(0)
    expect(page.locator("#remark")).to_be_empty()
    assert "b=w2" not in page.url


@pytest.mark.parametrize("is_phone", [False, True])
def test_a_double_click_opens_the_word_that_was_under_it(visit, is_phone):
    page = visit(has_touch=is_phone)
    word, label = list(labels(page).items())[3]
    touch = page.context.new_cdp_session(page)
    kind, device = ("Touch", ("touchStart", "touchEnd"))
    if not is_phone:
        kind, device = "Mouse", ("mousePressed", "mouseReleased")
    spot, began = dict(zip("xy", label["at"], strict=True)), time.time()
    for click in (1, 2):  # The stamps make a pair of them, however busy this machine is.
        for step in device:
            event = spot | {"button": "left", "clickCount": click}
            if is_phone:
                event = {"touchPoints": [spot] * (step == "touchStart")}
            event |= {"type": step, "timestamp": began + 0.1 * click}
            touch.send(f"Input.dispatch{kind}Event", event)
        assert labels(page)[word]["at"] != approx(label["at"], abs=20)
        expect(page.locator("#name:visible")).to_have_text(word)


def test_a_double_click_in_the_panel_counts_once(visit):
    page = visit("#word=w1")
    nearest = rows(page, "neighbours", 0)[0][0]
    page.locator("#neighbours a").first.dblclick(delay=50)
    labels(page)
    expect(page.locator("#name")).to_have_text(nearest)


def test_a_cluster_fills_the_view_whatever_its_strays(browser, wv):
    Vectors([f"w{number}" for number in range(400)], EARLY[:400]).save("v.bin")
    wv("plot", "v.bin", "-o", "map.html")
    data, html = page_data(), Path("map.html").read_text("utf-8")
    own, points = np.flatnonzero(numbers(data["groupOf"], "<u2") == 0), points_of(data).copy()
    points[own] = np.random.default_rng(0).uniform(0.1, 0.2, (len(own), 2))
    points[own[:2]] = (-0.5, -0.5), (0.5, -0.5)
    Path("map.html").write_text(html.replace(data["points"], b64encode(points).decode()), "utf-8")
    page = browser.new_page(reduced_motion="reduce")
    page.add_init_script(WATCH_LABELS)
    page.goto(Path("map.html").resolve().as_uri())
    page.click("#legend button")
    page.wait_for_url(re.compile("group="))
    spots = np.array([label["at"] for label in labels(page).values()])
    assert np.ptp(spots, axis=0).min() > 200 and len(spots) > len(own) / 2
    page.close()


def test_a_search_releases_the_group(visit):
    page = visit()
    page.click("#legend button")
    expect(page.locator("#legend button").first).to_have_attribute("aria-pressed", "true")
    search(page, "w50")
    expect(page.locator("#legend button").first).to_have_attribute("aria-pressed", "false")
    assert len(labels(page)) > 25


def test_each_step_back_is_a_change_and_the_search_box_follows(visit):
    page = visit()
    for word in ("w1", "w7", "w7", "w7"):
        search(page, word)
        page.wait_for_url(re.compile(f"word={word}&"))
        labels(page)
    page.go_back()
    expect(page.locator("#name")).to_have_text("w1")
    expect(page.locator("#search")).to_have_value("w1")
    page.go_back()
    expect(page.locator("#chosen")).to_be_hidden()
    expect(page.locator("#search")).to_have_value("")


def test_optional_vowel_marks_need_not_be_typed_but_other_vowels_count(visit):
    page = visit()
    for typed, word in [("كتاب", "كِتَاب"), ("שלום", "שָׁלוֹם"), ("مَرْحَبًا", "مرحبا")]:
        search(page, typed)
        expect(page.locator("#name")).to_have_text(word)
    search(page, "कत्ता")
    expect(page.locator("#missing")).to_contain_text("is not on this map")
    expect(visit("#word=cafe").locator("#name")).to_have_text("Café")


def test_a_narrow_phone_shows_every_score_and_the_field_that_is_typed_in(visit):
    page = visit("#word=w1", viewport={"width": 320, "height": 568}, has_touch=True, is_mobile=True)
    boxes = [cell.bounding_box() for cell in page.locator("#neighbours td").all()]
    assert len(boxes) == 40 and max(box["x"] + box["width"] for box in boxes) <= 320 - 16
    for field in "abc":
        page.fill(f"#{field}", "w1")
        for _ in range(2):
            expect(page.locator(f"#{field}")).to_be_in_viewport(ratio=0.98)
            expect(page.locator("[aria-selected=true]:visible")).to_be_in_viewport(ratio=0.98)
            page.keyboard.press("ArrowUp")
