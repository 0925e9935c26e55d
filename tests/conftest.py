import math
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings

from wv_cli.kernels import tile
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.models import learner

# A background job, as CI may be, inherits an ignored Ctrl-C and would pass that on.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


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


@pytest.fixture
def wv(tmp_path, monkeypatch):
    """Run `wv` as a user does, in a scratch folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b"", status=0, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "wv_cli", *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env=os.environ | (env or {}),
            timeout=300,
            **options,
        )
        result = Result(done.returncode, done.stdout, done.stderr.decode())
        assert "Traceback" not in result.err and "error: unexpected" not in result.err, result.err
        assert result.status == status, result.err
        return result

    return run


GUARD = np.uint32(
    0x7FA00001
)  # a signalling NaN: reading it spoils results, adding to it changes it


@pytest.fixture(autouse=True)
def guard_rows(monkeypatch):
    """Kernels use raw addresses, so every table gets two rows on each side that must not change."""
    guards = []

    def guarded_zeros(*shape):
        size, margin = math.prod(shape), 32 * -(-shape[-1] // 16)
        bits = aligned_zeros(size + 2 * margin).view(np.uint32)
        bits[:margin] = bits[-margin:] = GUARD
        if len(guards) < 500:
            guards.extend((bits[:margin], bits[-margin:]))
        return bits[margin:-margin].view(np.float32).reshape(shape)

    for module in (learner, tile):
        monkeypatch.setattr(module, "aligned_zeros", guarded_zeros)
    yield
    assert all((guard == GUARD).all() for guard in guards), "a kernel wrote outside its table"
