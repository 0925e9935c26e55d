"""The recipes of docs/text.md that need something installed, on small stand-ins."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

PAGE = (Path(__file__).parents[2] / "docs/text.md").read_text("utf-8")


def neighbours(title, folder):
    script = re.search(rf"## {title}.*?```(?:bash|sh\npip .*?)\n(.*?)```", PAGE, re.S)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path, "TMPDIR": str(folder), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return {row.split("\t")[1] for row in done.stdout.splitlines()}


def test_a_parquet_dump(tmp_path):
    (tmp_path / "20231101.en").mkdir()
    row = {"id": "1", "url": "u", "title": "T", "text": 'The King (a "ruler").\n\nThe queen--too.'}
    for part in range(2):
        path = tmp_path / f"20231101.en/train-0000{part}-of-00002.parquet"
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row] * 10), path)
    assert neighbours("A Hugging Face", tmp_path) == {"the", "a", "ruler", "queen", "too"}


def test_chinese(tmp_path):
    pytest.importorskip("jieba")
    (tmp_path / "chinese.txt").write_text("我们喜欢北京。他们喜欢上海！\n" * 5, "utf-8")
    assert neighbours("Chinese", tmp_path) == {"我们", "他们", "喜欢", "上海"}
