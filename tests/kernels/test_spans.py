"""The loops over spans of strings, beside Python's own string methods."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wv_cli.corpus.sources.fields import FieldStrings, lines_of
from wv_cli.kernels.spans import IS_TEXT, cut_minutes
from wv_cli.text.spans import Spans

PARTS = [*"ab|é😀 \t\r\n\0\x01\x1c\xa0\u3000\ufeffｱ", "plain  words!~\x7f", " " * 9]
STRINGS = st.lists(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), max_size=6)
BLANKS = " \t\r\n\0\x1c\xa0\u3000\ufeff"
TIME_PARTS = ["9", "12", "9:05", ":59", ":07", ":60", ".25", "+", " ", "T"]


def spans_of(strings):
    edges = np.cumsum([0, *(len(each.encode()) for each in strings)])
    return Spans.between(np.frombuffer("".join(strings).encode(), np.uint8), edges)


def listed(spans):
    return [spans.text(place) for place in range(len(spans))]


@given(STRINGS)
def test_trimming_cutting_and_packing(strings):
    spans = spans_of(strings)
    assert listed(spans.trimmed()) == [each.strip(BLANKS) for each in strings]
    assert spans.have_spaces().tolist() == [bool(re.search(r"[\s\0]", each)) for each in strings]
    assert spans.at(slice(None, None, -1)).packed().tobytes() == "".join(strings[::-1]).encode()
    parts, owners = spans.cut_at("|")
    expected = [(part, n) for n, each in enumerate(strings) for part in each.split("|")]
    assert list(zip(listed(parts), owners.tolist(), strict=True)) == expected
    wanted = ("a", "ab")
    assert spans.places_among(wanted).tolist() == [n for n, s in enumerate(strings) if s in wanted]


@pytest.mark.parametrize("paragraphs", [False, True])
@given(STRINGS)
def test_text_is_cut_as_python_cuts_it(paragraphs, strings):
    tokens = FieldStrings(spans_of(strings), np.full(len(strings), IS_TEXT, np.uint8), None)
    lines = listed(lines_of([tokens], len(strings), paragraphs=paragraphs))
    for line, text in zip(lines, strings, strict=True):
        text = re.sub("\r\n?", "\n", text).replace("\0", " ").replace("\ufeff", "")
        sentences = re.split(r"\n\s*\n" if paragraphs else "\n", text)
        found = [list(filter(None, each.split("\0"))) for each in line[:-1].split("\r")]
        assert line.index("\n") == len(line) - 1 and found == list(map(str.split, sentences))


@given(st.lists(st.lists(st.sampled_from(TIME_PARTS), max_size=7).map("".join), max_size=9))
def test_minutes_are_set_aside(times):
    clock = re.compile(r"(?<![\d+-])(\d\d?):([0-5]\d)(?!\d)(?::([0-5]\d)(?!\d)(\.\d+)?)?")
    spans, passed = spans_of(times), np.empty(len(times), np.int64)
    out = np.empty(len(spans.data) + len(times), np.uint8)
    size = cut_minutes(spans.data, spans.begins, spans.ends, out, passed)
    assert out[:size].tobytes().decode() == "".join(
        clock.sub(r"\1:00", each, 1) + "\n" for each in times
    )
    for found, nanoseconds in zip(map(clock.search, times), passed, strict=True):
        seconds = 60 * int(found[2]) + float((found[3] or "0") + (found[4] or "")) if found else 0
        assert nanoseconds / 1e9 == pytest.approx(seconds)
