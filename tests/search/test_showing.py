"""`wv search --show`."""

import gzip
import json
from pathlib import Path

from analysis_files import write_vectors
from running import on_terminal

PLAIN = ("--lowercase", "--strip-punctuation")
LINES = ["The KING, sadly,  left.", "A dog\tbarks!", "Long live the “Queen”."]


def test_lines_from_stdin_and_compressed_files_are_shown_as_written(wv):
    Path("a.gz").write_bytes(gzip.compress("\n".join(LINES).encode()))
    options = ("--lines", *PLAIN, "--query", "king", "--query", "queen", "--query", "dog")
    plain, shown = (wv("search", "a.gz", *options, *more).rows for more in ((), ("--show",)))
    assert [row[:2] for row in shown] == plain
    assert [row[2] for row in shown] == [LINES[0], LINES[2], "A dog\\tbarks!"]
    piped = wv("search", "-", *options, "--show", "--json", stdin="\n".join(LINES)).out
    assert json.loads(piped.splitlines()[2])["text"] == LINES[1]


def test_a_file_shows_its_best_passage(wv):
    filler = " ".join(f"x{number}" for number in range(400))
    Path("a").write_text(f"KING\n{filler}\nThe King met the Queen, at last.\nA queen.\n")
    Path("b").write_text(f"{filler} a Whale, white {filler}")
    Path("c").write_text("He met nobody at last.")
    options = ("search", "a", "b", "c", *PLAIN, "--show", "-k", 1)
    king, whale = wv(*options, "--query", "king queen", "--query", "white whale").rows
    assert king[2] == wv(*options, "--like", "c").rows[0][2] == "The King met the Queen, at last."
    assert "a Whale, white" in whale[2] and len(whale[2]) <= 280


def test_records_show_their_field_and_baskets_their_items(wv):
    Path("r.csv").write_text('id,body\n1,"Dear Sir,\nMy card, alas, is LOST."\n2,Thanks!\n')
    rows = wv("search", "r.csv", "--field", "body", *PLAIN, "--query", "lost", "--show").rows
    assert [(row[0], row[2]) for row in rows] == [("r.csv:1", "My card, alas, is LOST.")]
    Path("b").write_text("whole milk;tea\nrice;salt\n")
    rows = wv("search", "b", "--lines", "--delimiter", ";", "--query", "tea", "--show").rows
    assert rows[0][2] == "whole milk;tea"


def test_by_meaning_the_nearest_passage_is_shown(wv):
    write_vectors("v.txt", {"king": (1, 0), "queen": (0.9, 0.1), "dog": (-1, 0.5)})
    Path("a").write_text("No known words\nA dog!\nThe Queen.\n")
    Path("b").write_text("No known words\nOne DOG\n")
    rows = wv("search", "a", "b", "--vectors", "v.txt", "--query", "king", "--show").rows
    assert [row[2] for row in rows] == ["The Queen.", "One DOG"]


def test_a_terminal_always_shows_the_text_and_never_obeys_it(wv):
    Path("a").write_text("king [red]x \x1b]0;t\x07\ndog\n")
    shown = on_terminal("search", "a", "--lines", "--query", "king")
    assert r"king [red]x \x1b]0;t\x07" in shown and "\x07" not in shown


def test_a_name_counts_records_as_the_help_says(wv):
    Path("r.csv").write_text('id,body\n1,"Dear Sir,\nThanks!"\n2,lost card\n')
    assert wv("search", "r.csv", "--field", "body", "--query", "lost").rows[0][0] == "r.csv:2"
    for command in ("search", "drift"):
        assert "counts records" in " ".join(wv(command, "--help").out.replace("│", " ").split())
