"""The tests' own tools: commands that run in this process, and the guard rows of tables."""

import copy
import ctypes
import gc
import logging
import os
import pkgutil
import signal
import sys
import warnings
from importlib import import_module
from pathlib import Path

import guard_rows
import numpy as np
import pytest
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.kernels import tile
from wv_cli.vectors.bags import Bags

TEXT = as_text(topic_sentences())
COMMANDS = [
    ("train - -o v.bin --size 8 --epochs 1 --checkpoint run.safetensors -q", 0),
    ("similar v.bin a1 nowhere", 1),
    ("export v.bin -o v.txt --top 0", 2),
    ("classic word2vec -train absent -output w", 1),
    ("vocab - -o /dev/stdout", 0),
]


def process_state():
    log = logging.getLogger("wv_cli")
    variables = {
        (name, variable): copy.copy(value)
        for name, module in list(sys.modules.items())
        if name.startswith("wv_cli.")
        for variable, value in vars(module).items()
        if variable[:2] != "__" and type(value) in (type(None), bool, int, str, set, list, dict)
    }
    return variables | {
        "log": (list(log.handlers), list(log.filters), log.level, log.propagate),
        "streams": (sys.stdin, sys.stdout, sys.stderr, [os.fstat(n).st_ino for n in range(3)]),
        "signals": list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGALRM))),
        "others": (dict(os.environ), os.getcwd(), gc.get_threshold(), list(sys.argv)),
    }


def test_a_command_leaves_the_process_as_it_was(wv):
    for name in ("io.output", "io.guard", "cli.console", "runtime.progress", "training.run"):
        import_module(f"wv_cli.{name}")
    before = process_state()
    for command, status in COMMANDS:
        wv(*command.split(), stdin=TEXT, status=status)
    after = process_state()
    assert {name: after[name] for name in before} == before
    wv_cli.load("v.bin").save("v.bin")  # a program may replace what it has read


def test_a_command_gives_the_same_here_as_in_a_process_of_its_own(wv):
    wv("train", "-", "-o", "v.bin", "--size", 8, "--epochs", 1, stdin=TEXT)
    for command, status in COMMANDS[1:]:
        given = {"stdin": TEXT * 20, "status": status}  # more than a pipe holds
        assert wv(*command.split(), **given) == wv(*command.split(), **given, env={})


def test_a_warning_or_a_crash_reaches_the_test(wv, monkeypatch):
    def warns():
        warnings.warn("overflow", RuntimeWarning, stacklevel=1)

    monkeypatch.setattr("wv_cli.cli.main.watch_inputs", warns)
    assert "RuntimeWarning: overflow" in wv("--version").err
    monkeypatch.setattr("wv_cli.cli.main.watch_inputs", lambda: 1 / 0)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        wv("--version", status=1)


def test_no_module_can_make_a_table_without_guard_rows():
    for found in pkgutil.walk_packages(wv_cli.__path__, "wv_cli."):
        if "aligned_zeros" in Path(found.module_finder.find_spec(found.name).origin).read_text():
            assert guard_rows.unguarded_zeros not in vars(import_module(found.name)).values()


@pytest.mark.parametrize("offset", [-4, 3 * 16 * 4])
@pytest.mark.parametrize("is_freed", [False, True])
def test_a_write_beside_a_table_is_noticed(offset, is_freed):
    row = tile.aligned_zeros(3, 16)[0]
    row += 1
    assert guard_rows.damaged_tables() == []
    ctypes.memset(row.ctypes.data + offset, 0, 4)
    if is_freed:
        del row
    assert guard_rows.damaged_tables() == [(3, 16)]


def test_the_plain_outputs_of_kernels_have_guard_rows_too():
    sums = Bags(np.array([0, 1]), np.zeros(1, np.int32)).sums(np.ones((1, 5), np.float32))
    ctypes.memset(sums.ctypes.data + sums.nbytes, 0, 4)
    assert guard_rows.damaged_tables() == [(1, 5)]
