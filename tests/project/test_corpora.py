import subprocess
import sys
from pathlib import Path

CORPORA = Path(__file__).parents[2] / "corpora"


def test_the_script_reproduces_the_sample():
    made = subprocess.run(
        [sys.executable, CORPORA / "make_sample.py"], capture_output=True, check=True
    )
    assert made.stdout.splitlines() == (CORPORA / "sample.txt").read_bytes().splitlines()
