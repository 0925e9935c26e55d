"""What the kernels assume of Numba."""

import subprocess
import sys

import pytest

QUICK_START = """
import sys
from wv_cli.kernels.tokens import count_tokens
from wv_cli.text.word_table import WordTable

WordTable().add(["a"])
print(sum(count_tokens.stats.cache_hits.values()), type(count_tokens._cache).__name__)
print("numba.np.arraymath" in sys.modules)
"""


def test_a_cached_kernel_starts_without_loading_the_compiler():
    """This rests on Numba's private cache, so a release that changes that must be noticed."""
    for _ in range(2):  # the first run may have to compile
        printed = subprocess.check_output([sys.executable, "-c", QUICK_START], text=True)
    assert printed.split() == ["1", "QuickCache", "False"]


@pytest.mark.parametrize("command", ["vocab -", "train - -o v.bin", "embed v.txt"])
def test_a_disabled_compiler_is_named(wv, tmp_path, command):
    (tmp_path / "v.txt").write_text("1 2\na 1 2\n")
    settings = {"stdin": "a b\n", "env": {"NUMBA_DISABLE_JIT": "1"}}
    assert "NUMBA_DISABLE_JIT is set" in wv(*command.split(), **settings, status=1).err
    assert wv("similar", "v.txt", "a", "--to", "a", **settings).rows == [["a", "a", "1.000000"]]
