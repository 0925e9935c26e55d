"""Commands that are interrupted while they run."""

import os
import subprocess
import sys
import time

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
