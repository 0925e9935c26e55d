"""The benchmark's own arithmetic and checks. Nothing here depends on how fast anything is."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import report
from benchmarks.bench import Bench
from benchmarks.changes import random_parts, with_swaps
from benchmarks.peak import pairs_per_epoch
from benchmarks.process import Failed, Run, run_once, run_warm
from benchmarks.quality import shared_neighbours

CHECKOUT = Path(__file__).parents[2]


def test_peak_memory_is_the_programs_own():
    ballast = b"x" * (200 * 2**20)
    assert run_once([sys.executable, "-c", "pass"]).mib < 50
    assert 200 < run_once([sys.executable, "-c", f"b'x' * {len(ballast)}"]).mib < 250


def test_a_failed_program_gives_no_figure():
    with pytest.raises(Failed, match="status 3: no luck"):
        run_once(["sh", "-c", "echo no luck >&2; exit 3"])


def test_a_run_that_compiles_gives_no_figure():
    with pytest.raises(Failed, match="compiled twice"):
        run_warm(["sh", "-c", "echo Compiling for this CPU. >&2"])


def test_runs_are_shared_between_sections(tmp_path):
    bench = Bench(tmp_path, threads=2, runs=3, peer_runs=1, big_words=1)
    command = ["sh", "-c", f"echo run >> {tmp_path}/log"]
    counted = [bench.measure_peer(command), bench.measure(command), bench.measure(command)]
    assert [run.runs for run in counted] == [1, 3, 3]
    assert (tmp_path / "log").read_text() == "run\n" * 3


def test_a_long_run_is_not_repeated(tmp_path):
    bench = Bench(tmp_path, threads=2, runs=3, peer_runs=1, big_words=1, long_run=0)
    assert bench.measure(["true"]).runs == 1


def test_the_summary_gives_the_peers_time_over_ours(capsys, monkeypatch):
    monkeypatch.setattr(report, "_summary", [])
    report.summarise("a job", "a peer", Run(123.4, 1, "", ""), Run(5.678, 1, "", ""), "Q .1, .2")
    report.print_summary()
    assert capsys.readouterr().out.endswith(
        "| a job | a peer | 123 s | 5.68 s | 21.7× | Q .1, .2 |\n"
    )


def test_pairs_are_counted_by_the_chance_that_the_window_reaches(tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("rare " + "a b c\n" * 5)
    # Each line has four pairs at distance 1, and two at distance 2, which 4 radii in 5 reach.
    assert pairs_per_epoch(corpus, sample=1) == pytest.approx(5 * (4 + 2 * 0.8))


def test_shared_neighbours_are_counted_by_word_whatever_the_order_of_rows(tmp_path):
    def circle(name, places):
        rows = [f"w{word} {np.cos(at / 9)} {np.sin(at / 9)}\n" for word, at in places]
        (tmp_path / name).write_text(f"{len(rows)} 2\n" + "".join(rows))
        return tmp_path / name

    two_groups = [(word, word + 17 * (word > 10)) for word in range(22)]
    first, reordered = circle("a.txt", two_groups), circle("b.txt", two_groups[::-1])
    assert shared_neighbours(first, reordered) == 10
    # Two words change groups: they keep no neighbour, and the twenty others lose one.
    moved = circle("c.txt", [({0: 11, 11: 0}.get(word, word), at) for word, at in two_groups])
    assert shared_neighbours(first, moved) == pytest.approx(20 * 9 / 22)


def test_planted_swaps_change_only_the_second_period_and_only_their_words():
    lines = [[f"w{(7 * line + place) % 600}" for place in range(10)] for line in range(400)]
    parts = random_parts(lines, (1000, 2000), random.Random(1))
    (first, second), partners = with_swaps(parts, 5, random.Random(1))
    assert first == parts[0] and len(partners) == 10 and 190 < len(second) < 210
    changed = {
        (a, b)
        for old, new in zip(parts[1], second, strict=True)
        for a, b in zip(old, new, strict=True)
        if a != b
    }
    assert changed and changed <= partners.items()


def test_a_failing_section_does_not_stop_the_next(tmp_path):
    (tmp_path / "empty.txt").touch()
    sections = ["queries", "big-queries", "--big-words", "50", "--runs", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", tmp_path / "empty.txt", *sections],
        cwd=CHECKOUT,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "error: these sections failed: queries\n")
    assert "FAILED: `wv train" in done.stdout
    assert "| one, of 50 × 300, `.safetensors` | " in done.stdout
