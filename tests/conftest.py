import os
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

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
