"""The rules that hold for every command."""

import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from running import WV, start
from samples import as_text, topic_sentences

import wv_cli
from wv_cli.cli.main import COMMANDS

TEXT = as_text(topic_sentences())


def on_terminal(*arguments):
    leader, follower = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = subprocess.Popen([*WV, *arguments], stdout=follower, stderr=follower, env=env)
    os.close(follower)
    shown = b""
    with suppress(OSError):
        while block := os.read(leader, 65536):
            shown += block
    assert process.wait() == 0, shown
    return shown.decode()


def test_version(wv):
    assert wv("--version").out == f"wv {wv_cli.__version__}\n"


def test_help_imports_neither_numpy_nor_numba(wv):
    imported = wv("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "typer" in imported
    assert not re.search(r"\b(numpy|numba)\b", imported)


def test_a_terminal_gets_a_table_in_which_words_are_only_text(wv):
    Path("c.txt").write_text("[bold]x[/bold] \x1b[31mred :smile:\n")
    shown = on_terminal("vocab", "c.txt")
    assert all(text in shown for text in ("count", "[bold]x[/bold]", "\\x1b[31mred", ":smile:"))
    assert "\x1b[31mred" not in shown


def test_a_terminal_gets_a_progress_bar(wv):
    Path("c.txt").write_text(TEXT)
    shown = on_terminal("train", "c.txt", "-o", "v.bin")
    assert re.search(r"Training.*100%.*words/s  loss \d.*left", shown)


def test_quiet_says_nothing(wv):
    wv("train", "-", "-o", "v.bin", stdin=TEXT)  # any compiling happens here
    assert wv("train", "-", "-o", "v.bin", "--quiet", stdin=TEXT).err == ""


@pytest.mark.parametrize("command", [["pairs"], ["train", "-o", "-", "--size", "500"]])
def test_a_closed_pipe_ends_a_command_quietly(wv, command):
    Path("c.txt").write_text(TEXT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([*WV, *command, "c.txt", "-q"], **pipes)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_exits_with_130_and_leaves_nothing(wv, threads):
    Path("c.txt").write_text(TEXT)
    process = start(*WV, "train", "c.txt", "-o", "v", "--epochs", 10**7, "--threads", threads)
    next(line for line in process.stderr if line.startswith("epoch"))
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, os.listdir()) == (130, ["c.txt"])


def test_outputs_keep_their_mode_and_their_links(wv):
    Path("real").touch(mode=0o640)
    os.symlink("real", "link")
    wv("vocab", "-", "-o", "link", stdin="a")
    assert Path("link").is_symlink()
    assert (Path("real").read_text(), Path("real").stat().st_mode & 0o777) == ("a 1\n", 0o640)


def test_shell_completion(wv):
    words = {"COMP_WORDS": "wv train --mod", "COMP_CWORD": "2"}
    assert wv(env={"_WV_COMPLETE": "complete_bash"} | words).out.split() == ["--model"]


def test_a_missing_extra_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "simplemma", None)
    with pytest.raises(ValueError, match=r"pip install '\.\[lemma\]'"):
        wv_cli.train([["a"]], lemmatize="sv")


@pytest.fixture
def own_copy(wv):
    """Commands run from the scratch folder import this copy."""
    shutil.copytree(wv_cli.__path__[0], "wv_cli", ignore=shutil.ignore_patterns("__pycache__"))


def test_kernels_compile_once_and_again_after_any_of_them_changes(wv, own_copy):
    def compiles():
        return "Compiling" in wv("vocab", "-", stdin="a", env={"NUMBA_CACHE_DIR": "cache"}).err

    assert [compiles(), compiles()] == [True, False]
    with open("wv_cli/kernels/scalars.py", "a") as helper_file:
        helper_file.write("# upgraded\n")
    assert compiles()


def test_without_a_writable_cache_it_runs_and_says_how_to_keep_one(wv, own_copy):
    Path("wv_cli/kernels/__pycache__").touch()  # unlike a mode, this stops root too
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), "/dev/null") | {"NUMBA_CACHE_DIR": ""}
    result = wv("vocab", "-", stdin="a", env=nowhere)
    assert result.out == "a 1\n"
    assert "NUMBA_CACHE_DIR" in result.err


@pytest.mark.parametrize("command", ["train c.txt -o v", "classic word2vec -train c.txt -output v"])
@pytest.mark.parametrize("ending", ["2>&1 | true", ">&- 2>&- <&-"])
def test_training_outlives_the_reader_of_its_log(wv, command, ending):
    Path("c.txt").write_text(TEXT)
    line = f"{shlex.join(WV)} {command} {ending}"
    subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)
    assert "a1" in wv_cli.load("v")


@pytest.mark.parametrize("removed", ["FunctionCache._load_overload", "rtsys.initialize"])
def test_a_change_to_numbas_private_cache_costs_only_time(wv, removed):
    """Numba's own code goes on working, as it would in a release that made the change."""
    Path("changed.py").write_text(f"""
import inspect
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from wv_cli.cli.main import main
def only_for_numba(*arguments, original={removed}):
    assert "wv_cli" not in inspect.stack(0)[1].filename
    return original(*arguments)
{removed} = only_for_numba
main()
""")
    wv("vocab", "-", stdin="a")
    command = [sys.executable, "changed.py", "vocab", "-"]
    done = subprocess.run(command, input="a", capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("a 1\n", "")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_no_ranges_and_no_long_list(wv, command):
    shown = wv(command, "--help").out
    assert not re.search(r"x[<>]=?\d|(?i:integer range)", shown)
    assert max(group.count("\n  -") for group in shown.split("\n\n")) <= 13
    assert command != "train" or shown.index("\n  --size") < shown.index("\n  --negative")
