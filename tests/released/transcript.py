"""Transcripts: shell commands after `$ `, each followed by what it must print.

`python tests/released/transcript.py FILE` renews one from the installed `wv`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

STORED = Path(__file__).parent / "version1"
DECIMAL = re.compile(r"(-?\d+\.\d{6})\b")


def cases(path):
    """The opening comment, and each command with its output."""
    comment, *blocks = re.split(r"^\$ ", Path(path).read_text("utf-8"), flags=re.M)
    return comment, [tuple(block.split("\n", 1)) for block in blocks]


def output_of(command):
    """Kernels for the generic CPU round alike on every x86-64 machine."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(STORED, folder, dirs_exist_ok=True)
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=folder,
            env=os.environ | {"PATH": path, "NUMBA_CPU_NAME": "generic"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
    assert done.returncode == 0, done.stderr
    return done.stdout


if __name__ == "__main__":
    comment, listed = cases(sys.argv[1])
    renewed = "".join(f"$ {command}\n{output_of(command)}" for command, _ in listed)
    Path(sys.argv[1]).write_text(comment + renewed, "utf-8")
