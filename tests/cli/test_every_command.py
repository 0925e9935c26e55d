"""The rules that hold for every command."""

import errno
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
from wv_cli.io.output import open_output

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


@pytest.mark.parametrize("command", ["phrases", "walks", "phrases -o /dev/stdout", "vocab --json"])
def test_no_word_can_steer_a_terminal(wv, command):
    Path("c.txt").write_text("\x1b]0hi\x07x \x9bé\n")
    shown = on_terminal(*command.split(), "c.txt", "-q")
    assert "\\x9bé" in shown and "]0hi" in shown
    assert not re.search("[\x1b\x07\x9b]", shown)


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


def test_the_first_screen_of_train_has_what_most_users_need(wv):
    shown = wv("train", "--help", env={"COLUMNS": "80"}).out
    screen = re.match(r".*?Common options:\n.*?\n\n", shown, re.S)[0].splitlines()
    assert len(screen) <= 40 and max(map(len, screen)) <= 80
    flags = {line.split()[0] for line in screen if line.startswith("  --")}
    assert {"--field", "--group-by", "--size", "--model"} <= flags and len(flags) <= 12


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_a_run_even_where_exceptions_are_swallowed(wv, stop):
    """As they are in the callbacks and destructors that run while kernels load."""
    Path("swallow.py").write_text(f"""
import os, wv_cli.cli.main as cli
from wv_cli.__main__ import main
from wv_cli.io.output import open_output
class Dying:
    def __del__(self):
        os.kill(os.getpid(), {int(stop)})
def command():
    with open_output("out"):
        Dying()
cli.main = command
main()
""")
    done = subprocess.run([sys.executable, "swallow.py"], capture_output=True)
    assert (done.returncode, done.stderr, os.listdir()) == (128 + stop, b"", ["swallow.py"])


def test_nohup_is_obeyed(wv):
    Path("c.txt").write_text(TEXT)
    process = start("nohup", *WV, "train", "c.txt", "-o", "v", "--epochs", 50)
    next(line for line in process.stderr if line.startswith("epoch"))
    process.send_signal(signal.SIGHUP)
    assert "epoch 50/50" in process.communicate()[1]


def test_a_damaged_or_unwritable_cache_only_costs_compiling_again(wv):
    def count(**more):
        done = wv("vocab", "-", stdin="a", env={"NUMBA_CACHE_DIR": "cache"} | more)
        assert done.out == "a 1\n"
        return done.err

    count()
    entries = set(Path("cache").rglob("*.nbc"))
    for entry in entries:
        data = entry.read_bytes()
        entry.write_bytes(
            data[: len(data) // 8] + bytes(len(data) // 2) + data[-len(data) * 3 // 8 :]
        )
    assert "Compiling" in count() and count() == ""
    for entry in entries:
        entry.unlink()
        entry.mkdir()
    assert "NUMBA_CACHE_DIR" in count()
    if os.environ.get("NUMBA_CPU_NAME") != "generic":
        count(NUMBA_CPU_NAME="generic")
        assert set(Path("cache").rglob("*.nbc")) > entries


def test_windows_reports_a_closed_pipe_as_an_invalid_argument(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(BrokenPipeError), open_output("-"):
        raise OSError(errno.EINVAL, "Invalid argument")
