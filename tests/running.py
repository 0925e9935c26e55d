"""Commands that are interrupted while they run, or that write to a terminal."""

import os
import subprocess
import sys
import time
from contextlib import suppress

WV = [sys.executable, "-m", "wv_cli"]


def start(*command):
    words = list(map(str, command))
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True)


def wait_until(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def wait_for_new_version(path, process):
    def version():
        return os.stat(path).st_mtime_ns if os.path.exists(path) else None

    before = version()
    wait_until(lambda: version() != before, process)


def on_terminal(*arguments):
    """What `wv` shows when its output is a wide terminal."""
    import pty

    ours, theirs = pty.openpty()
    command, shown = [*WV, *map(str, arguments)], b""
    with subprocess.Popen(command, stdout=theirs, env=os.environ | {"COLUMNS": "200"}) as process:
        os.close(theirs)
        with suppress(OSError):  # which is how Linux says that the other end has closed
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    assert process.returncode == 0
    return shown.decode()
