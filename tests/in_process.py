"""Running a command inside the test's process, as if it had a process of its own.

That spares each command the imports and the loading of kernels.
"""

import atexit
import fcntl
import gc
import io
import logging
import os
import signal
import sys
import tempfile
import threading
import traceback
import warnings
from contextlib import ExitStack, contextmanager, suppress

import pytest

from wv_cli.cli import console
from wv_cli.cli.main import main
from wv_cli.io import guard
from wv_cli.runtime import progress

_HIDDEN_BY_DEFAULT = DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning


class _Unseekable(io.FileIO):
    """A file holds the output, since it never fills up. To the command it must be like a pipe."""

    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation("a pipe cannot seek")

    tell = truncate = seek


def _feed(pipe, data):
    with suppress(BrokenPipeError), open(pipe, "wb") as file:
        file.write(data)


def _pipe_with(data):
    """Return the reading end. What fits in the pipe is there before the command starts."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    rest = data[os.write(writing, data) :]
    os.set_blocking(writing, True)
    if rest:
        threading.Thread(target=_feed, args=(writing, rest), daemon=True).start()
    else:
        os.close(writing)
    return reading


@contextmanager
def _standard_streams(patch, descriptors):
    """Replace descriptors 0, 1 and 2 as well as Python's objects, since commands use both."""
    with ExitStack() as undo:
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            undo.callback(os.close, saved := os.dup(number))
            undo.callback(os.dup2, saved, number)
            os.dup2(descriptors[number], number)
            raw = _Unseekable(number, "w" if number else "r", closefd=False)
            buffer = io.BufferedWriter(raw) if number else io.BufferedReader(raw)
            stream = io.TextIOWrapper(buffer, "utf-8", line_buffering=name == "stderr")
            patch.setattr(sys, name, undo.enter_context(stream))
        yield


@contextmanager
def _reports_on_stderr(patch):
    """Take warnings, logs and stray exceptions back from pytest, so that a test can see them."""

    def show(message, category, filename, lineno, file=None, line=None):
        sys.stderr.write(warnings.formatwarning(message, category, filename, lineno, line))

    patch.setattr(threading, "excepthook", threading.__excepthook__)
    patch.setattr(sys, "unraisablehook", sys.__unraisablehook__)
    patch.setattr(sys, "excepthook", sys.__excepthook__)
    patch.setattr(logging.root, "handlers", [])
    with warnings.catch_warnings():
        warnings.resetwarnings()
        for category in _HIDDEN_BY_DEFAULT:
            warnings.simplefilter("ignore", category)
        warnings.showwarning = show
        yield


def _clear_caches():
    """Some functions are cached so that they say a thing once. Kernels stay loaded."""
    for name, module in list(sys.modules.items()):
        if name.startswith("wv_cli.") and not name.startswith("wv_cli.kernels"):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear"):
                    value.cache_clear()


@contextmanager
def _fresh_state(patch):
    """All that a command changes for its whole process starts anew, and is put back afterwards."""
    log, environment = progress.log, dict(os.environ)
    for owner, name, value in [
        (guard, "_read", None),
        (guard, "_rewritten", set()),
        (console, "flags", {}),
        (console.messages, "saw_error", False),
        (progress, "_display", None),
        (log, "handlers", []),
        (log, "filters", list(log.filters)),
        (log, "propagate", True),
    ]:
        patch.setattr(owner, name, value)
    with ExitStack() as undo:
        undo.callback(log.setLevel, log.level)
        undo.callback(os.chdir, os.getcwd())
        undo.callback(gc.set_threshold, *gc.get_threshold())
        undo.callback(atexit.unregister, gc.freeze)
        undo.callback(os.environ.update, environment)
        undo.callback(lambda: [os.environ.pop(name) for name in os.environ.keys() - environment])
        undo.callback(_clear_caches)
        _clear_caches()
        yield


@contextmanager
def _time_limit(seconds):
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"wv ran for {seconds} s"))
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def _exit_status():
    """Run the command, and end as Python would."""
    threads = set(threading.enumerate())
    try:
        main()
    except SystemExit as end:
        status = end.code or 0
    except Exception:
        traceback.print_exc()
        status = 1
    else:
        status = 0
    # A thread that outlived the command must not read the next one's input.
    for thread in set(threading.enumerate()) - threads:
        with suppress(AssertionError, RuntimeError):  # A library's own thread cannot be joined.
            thread.join(1)
    return status


@contextmanager
def _appended_file():
    """It stays in order when the command also opens it anew, as /dev/stdout."""
    with tempfile.TemporaryFile() as file:
        fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
        yield file


def run_in_process(arguments, stdin, timeout):
    """Return the exit status, and the bytes of stdout and of stderr."""
    with (
        open(_pipe_with(stdin), "rb") as source,
        _appended_file() as out,
        _appended_file() as err,
    ):
        with (
            pytest.MonkeyPatch.context() as patch,
            _fresh_state(patch),
            _standard_streams(patch, [file.fileno() for file in (source, out, err)]),
            _reports_on_stderr(patch),
            _time_limit(timeout),
        ):
            patch.setattr(sys, "argv", ["wv", *arguments])
            status = _exit_status()
        out.seek(0)
        err.seek(0)
        return status, out.read(), err.read()
