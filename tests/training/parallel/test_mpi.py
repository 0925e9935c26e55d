import gzip
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import WV, start, wait_for_new_version
from samples import as_text, topic_purity, topic_sentences

import wv_cli
from wv_cli.corpus.sources.shards import divided, plan_shards
from wv_cli.corpus.sources.source import source_of
from wv_cli.settings.reading import TextOptions

MPIEXEC = shutil.which("mpiexec", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
TEXT = as_text(topic_sentences())
TRAIN = (*WV, "train", "--mpi", "--sample", "0", "--size", "24", "--threads", "1")


@pytest.fixture(autouse=True)
def corpus(wv):
    Path("c.txt").write_text(TEXT)


def mpi(*arguments, ranks=2, stdin=""):
    command = [MPIEXEC, "-n", str(ranks), *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=280)


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_agree_on_the_vocabulary_of_one_reader_and_learn(wv, ranks):
    parts = [as_text(topic_sentences(400, seed)) + f"Tie{seed} tie{seed} " * 3 for seed in range(5)]
    Path("big.gz").write_bytes(gzip.compress(TEXT.encode()))
    for index in range(4):
        Path(f"{index}.gz").write_bytes(gzip.compress(parts[index].encode()))
    sources = ["1.gz", "c.txt", "-", "big.gz", "0.gz", "2.gz", "3.gz", "--lowercase"]

    done = mpi(*TRAIN, *sources, "--epochs", 1, "-o", "m.safetensors", ranks=ranks, stdin=parts[4])

    assert done.returncode == 0, done.stderr
    vectors = wv_cli.load("m.safetensors")
    listed = "".join(map("{} {}\n".format, vectors.words, vectors.counts))
    assert listed == wv("vocab", *sources, stdin=parts[4]).out
    assert done.stderr.count("epoch 1/1") == 1
    assert f"{vectors.counts.sum():,} words," in done.stderr
    assert topic_purity(vectors) > 0.9


def test_a_rank_with_bad_input_ends_the_job_with_its_message():
    Path("c.txt").write_bytes(TEXT.encode() + b"caf\xe9\n")
    done = mpi(*TRAIN, "c.txt", "-o", "v.bin")
    assert done.returncode != 0
    assert "rank 1: c.txt is not utf-8" in done.stderr
    assert not Path("v.bin").exists()


def test_resume_continues_a_job_that_lost_a_rank():
    train = (*TRAIN, "c.txt", "--epochs", 30)
    saving = ("--checkpoint", "ck", "--resume", "-o", "v.bin")
    assert mpi(*train, "-o", "whole.bin").returncode == 0
    job = start(MPIEXEC, "-n", 2, *train, *saving, "--checkpoint-every", 0)
    for _ in range(3):
        wait_for_new_version("ck", job)
    psutil.Process(job.pid).children(recursive=True)[-1].send_signal(signal.SIGKILL)
    assert job.wait(timeout=60) != 0
    assert "ranks" in mpi(*train, *saving, ranks=3).stderr
    log = mpi(*train, *saving).stderr
    assert "resuming" in log and "0 epochs and 0 steps" not in log
    assert Path("v.bin").read_bytes() == Path("whole.bin").read_bytes()


@pytest.mark.skipif(psutil.virtual_memory().available < 6 << 30, reason="needs 6 GiB")
def test_a_message_may_pass_2_to_the_31_bytes():
    program = """
import numpy as np
from wv_cli.training.parallel.mpi import join_ranks
with join_ranks(mpi=True) as team:
    big = np.zeros(2**31 + 9 if team.leads else 1, np.uint8)
    big[-1] = 7
    received = team.exchange([None, big])[0]
    if not team.leads:
        print(len(received), received[-1])
"""
    assert mpi(sys.executable, "-c", program).stdout == f"{2**31 + 9} 7\n"


@given(st.text("ab \n", max_size=60), st.integers(2, 9))
def test_shards_hold_every_token_once(tmp_path_factory, text, readers):
    path = tmp_path_factory.getbasetemp() / "shared"
    path.write_text(text)
    source = source_of([str(path)] * 2, TextOptions())
    shards, streams = plan_shards(source.paths, source.can_cut, readers)
    places = sorted(place for own in shards for place in own)
    blocks = [b"".join(source.stretch(str(path), p.start, p.stop, True, True)) for p in places]
    assert (b"".join(blocks).decode().split(), streams) == (text.split() * 2, [])
    halves = [text[:20].encode(), text[20:].encode() + b"\n"]
    parts = [part for each in divided(halves, source.separators, readers) for part in each]
    assert b"".join(parts).decode().split() == text.split()
