import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("parser", "rounds"), [("tables", 5000), ("vectors", 3000), ("checkpoints", 400)]
)
def test_a_mutated_file_gives_sound_data_or_one_error(tmp_path, parser, rounds):
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), parser, str(rounds)]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread's buffer counts against the cap
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    read, refused = map(int, done.stdout.split())
    assert min(read, refused) > rounds / 50
