import os
import tempfile

import numpy as np
import pytest

from wv_cli.io import spool
from wv_cli.runtime import machine
from wv_cli.runtime.errors import DataError

MIB = 1 << 20
LAYOUTS = {
    "docker, version 2": (
        "0::/\n",
        {
            "cpu.max": "250000 100000",
            "memory.max": 90 * MIB,
            "memory.current": 50 * MIB,
            "memory.stat": f"anon 1\ninactive_file {10 * MIB}",
        },
    ),
    "slurm, version 2": (
        "0::/job/step/task\n",
        {
            "job/cpu.max": "300000 100000",
            "job/memory.max": 70 * MIB,
            "job/memory.current": 20 * MIB,
            "job/step/task/cpu.max": "max 100000",
            "job/step/task/memory.max": "max",
            "job/step/task/memory.current": MIB,
        },
    ),
    "version 1, listed in another order than it is mounted": (
        "5:memory:/\n4:cpuacct,cpu:/\n",
        {
            "cpu/cpu.cfs_quota_us": 300000,  # a link to cpu,cpuacct
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": 60 * MIB,
            "memory/memory.usage_in_bytes": 10 * MIB,
        },
    ),
    "version 1, with the own group mounted as the root": (
        "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n0::/\n",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 300000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": 60 * MIB,
            "memory/memory.usage_in_bytes": 10 * MIB,
        },
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_control_groups_limit_cores_and_memory(tmp_path, monkeypatch, layout):
    membership, files = LAYOUTS[layout]
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(machine, "_MOUNT", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert (machine.usable_cores(), machine.available_memory()) == (3, 50 * MIB)


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs a tmpfs")
def test_a_spool_on_tmpfs_counts_as_memory(monkeypatch):
    monkeypatch.setattr(spool, "_BYTES_PER_CHECK", 100)
    monkeypatch.setattr(machine, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(machine, "available_memory", lambda: 150)
    assert not machine.is_held_in_memory("/proc")
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        pytest.raises(DataError, match=r"held in memory.*`temp_dir`"),
    ):
        spool.Spool(folder).append(np.arange(99))
