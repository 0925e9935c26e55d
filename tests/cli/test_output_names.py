"""Plain text is never written under a name that promises another format."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "command, name",
    [
        ("walks", "out.parquet"),
        ("walks", "out.csv"),
        ("phrases", "out.CSV.gz"),
        ("phrases", "out.jsonl"),
        ("vocab", "out.xlsx"),
        ("pairs", "out.npy"),
    ],
)
def test_the_name_of_another_format_is_refused(wv, command, name):
    Path("in.txt").write_text("=1+1 b\nb c\n" * 5)
    assert ".txt" in wv(command, "in.txt", "-o", name, status=2).err
    assert not Path(name).exists()
    wv(command, "in.txt", "-o", "out.list")
    assert "=1+1" in Path("out.list").read_text()
