import os
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import guard_rows
import pytest
from hypothesis import settings
from in_process import run_in_process
from running import WV

guard_rows.install()

# A background job, as CI may be, inherits an ignored Ctrl-C and would pass that on.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

TIMEOUT = 300  # seconds for one command


@dataclass
class Result:
    status: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode("utf-8", "surrogateescape")

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.split("\n")[:-1]]


def _needs_own_process(arguments):
    starts_mpi = "--mpi" in arguments
    may_block = any(Path(each).is_fifo() for each in arguments if os.path.exists(each))
    shadows_modules = any(Path().glob("*.py"))  # `python -m` imports from the current folder
    shares_streams = threading.current_thread() is not threading.main_thread()
    return starts_mpi or may_block or shadows_modules or shares_streams


@pytest.fixture
def wv(tmp_path, monkeypatch):
    """Run `wv` as a user does, in a scratch folder, and check its exit status.

    It runs in this process, where what a test has patched holds for it too. Give `env`, even an
    empty one, or any option of `subprocess.run` for a process of its own.
    """
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b"", status=0, env=None, **options):
        words, data = list(map(str, arguments)), stdin.encode() if isinstance(stdin, str) else stdin
        if env is None and not options and not _needs_own_process(words):
            code, out, err = run_in_process(words, data, TIMEOUT)
        else:
            options |= {"env": os.environ | (env or {}), "timeout": TIMEOUT}
            done = subprocess.run([*WV, *words], input=data, capture_output=True, **options)
            code, out, err = done.returncode, done.stdout, done.stderr
        result = Result(code, out, err.decode())
        assert "Traceback" not in result.err and "error: unexpected" not in result.err, result.err
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture(autouse=True)
def intact_guard_rows():
    yield
    assert not guard_rows.damaged_tables(), "a kernel wrote outside a table of this shape"
