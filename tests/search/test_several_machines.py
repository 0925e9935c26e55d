"""The manual's Slurm array and datatrove pipeline, run on this machine."""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from labelled import labelled_texts
from record_files import jsonl

from wv_cli import Classifier

PAGE = (Path(__file__).parents[2] / "docs" / "corpora.md").read_text("utf-8")
NAMES = ["a/0.jsonl.gz", "a/1 b.jsonl.gz", "b/0.jsonl.gz", "c.jsonl.gz"]
# What datatrove's Slurm executor does: a new process takes the pipeline from a pickle.
PICKLED = """
import dill, subprocess, sys
with open("executor.pik", "wb") as file:
    executor = LocalPipelineExecutor(pipeline, logging_dir="logs")
    dill.dump(executor, file, fmode=dill.CONTENTS_FMODE)
launch = [sys.executable, "-m", "datatrove.tools.launch_pickled_pipeline", "executor.pik"]
subprocess.run(launch, check=True)
"""


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]


def records_in(folder):
    files = sorted(Path(folder).rglob("*.gz"))
    return [json.loads(line) for path in files for line in gzip.open(path)]


@pytest.fixture(autouse=True)
def crawl(wv):
    model = Classifier.train(*zip(*labelled_texts(300), strict=True), threads=1)
    for suffix in ("safetensors", "bin"):
        model.save(f"topics.{suffix}")
    for seed, name in enumerate(NAMES):
        texts = enumerate(labelled_texts(20, seed))
        (path := Path("crawl", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            gzip.compress(jsonl({"id": f"{seed}.{n}", "text": t} for n, (t, _) in texts))
        )


def test_the_tasks_of_a_slurm_array_make_the_shards_of_one_run(wv):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "SLURM_ARRAY_TASK_COUNT": "3"}
    tasks = [
        subprocess.Popen(["bash", "-c", example("bash")], env=env | {"SLURM_ARRAY_TASK_ID": task})
        for task in "012"
    ]
    assert [task.wait() for task in tasks] == [0, 0, 0] and len(records_in("labelled")) == 80
    flags = ["--field", "text", "--annotate", "topic", "-o", "labelled/"]
    assert "skipped 4 as finished" in wv("classify", "topics.safetensors", "crawl", *flags).err


@pytest.mark.parametrize("is_pickled", [False, True])
def test_datatrove_keeps_the_documents_that_wv_keeps(wv, tmp_path, is_pickled):
    """The package that datatrove asks for is one that fails, so only the drop-in can serve."""
    (about := Path("fasttext_numpy2_wheel-0.9.2.dist-info")).mkdir()
    (about / "METADATA").write_text("Name: fasttext-numpy2-wheel\nVersion: 0.9.2\n")
    Path("fasttext").mkdir()
    Path("fasttext/__init__.py").write_text("raise RuntimeError('not the drop-in')")
    script = example("py")
    Path("job").write_text(script.partition("if __name__")[0] + PICKLED if is_pickled else script)
    env = os.environ | {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "job"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    flags = ["--field", "text", "--annotate", "p", "--score", "pets", "--keep", "pets"]
    wv("classify", "topics.bin", "crawl", *flags, "--threshold", 0.5, "-o", "ours/")
    ours = {each["id"]: each["p"] for each in records_in("ours")}
    theirs = {each["id"]: each["metadata"]["__label__pets"] for each in records_in("pets")}
    assert len(ours) > 10 and theirs == pytest.approx(ours, abs=1e-4)
