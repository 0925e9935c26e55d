"""What would hold many cores back: the GIL, the merging of ranks, and counting successors."""

import json
import sys
from pathlib import Path

from benchmarks.bench import MIN_COUNT, SAMPLE, Bench, as_the_peers
from benchmarks.large import FLAGS as LARGE
from benchmarks.large import large_corpus
from benchmarks.process import HERE, Command, find, run_once, run_warm
from benchmarks.report import row, seconds, speed_up, table

TIMES, SAMPLES_PER_SECOND = 10, 100


def share_with_gil(bench: Bench, corpus: Path, flags: Command) -> str:
    """Sample the thread that holds the GIL. One that loses its core meanwhile still counts."""
    copies, samples = bench.scratch / f"copies{corpus.suffix}", bench.scratch / "samples.txt"
    copies.write_bytes((corpus.read_bytes().rstrip(b"\n") + b"\n") * TIMES)
    rest = [*as_the_peers(*flags), "--threads", bench.threads, "-o", bench.scratch / "gil.bin"]
    run_once(["wv", "train", corpus, *rest, "--epochs", 1])
    spy = [find("py-spy", install="pip install py-spy"), "record", "--gil", "--nonblocking"]
    spy += ["--rate", str(SAMPLES_PER_SECOND), "--format", "raw", "-o", str(samples), "--"]
    script = "import atexit, time, wv_cli.__main__ as m; "
    script += "atexit.register(lambda: print('\\nCPU', time.process_time())); m.main()"
    train = ["train", copies, *rest, "--min-count", MIN_COUNT * TIMES]
    # py-spy ends with 1 if the program is gone before its last look, so its status is dropped.
    done = run_once(["sh", "-c", '"$@"; true', "sh", *spy, sys.executable, "-c", script, *train])
    copies.unlink()
    held = sum(int(line.split()[-1]) for line in samples.read_text().splitlines())
    cpu = float(done.out.split("\nCPU")[1].split()[0])
    return f"{held / SAMPLES_PER_SECOND / cpu:.1%} of {cpu:.0f} s"


def run(bench: Bench) -> None:
    with (records := bench.scratch / "records.jsonl").open("w") as file:
        lines = bench.corpus.read_text("utf-8").split("\n")
        file.writelines(json.dumps({"text": line}) + "\n" for line in lines)
    table("Case", "Figure")
    for name, corpus, flags in (
        ("plain text", bench.corpus, []),
        ("JSON Lines", records, ["--field", "text"]),
    ):
        case = f"CPU time with the GIL held, on the corpus {TIMES} times over as {name}"
        row(case, share_with_gil(bench, corpus, flags))

    corpus, output = large_corpus(bench.scratch), bench.scratch / "large.safetensors"
    items = [sys.executable, HERE / "phases.py", "--lists", "items", "--threads", bench.threads]
    items += ["--epochs", 1, "--sample", SAMPLE, "-o", output]
    run_once([*items, bench.tiny_corpus])
    counting, epoch = map(float, run_warm([*items, corpus]).out.split())
    case = "the large job's words as items, at size 100: counting successors, and one epoch"
    row(case, f"{counting:.1f} s and {epoch:.1f} s")
    output.unlink()

    alone = ["wv", "train", *LARGE, "--threads", 1, "-o", output := output.with_suffix(".bin")]
    ranks = [find("mpiexec", install="pip install mpich"), "-n", 2, *alone, "--mpi"]
    run_once([*ranks, bench.tiny_corpus])
    one = run_warm([*alone, corpus])
    output.unlink()
    two = run_warm([*ranks, corpus])
    output.unlink()
    case = "the large job on one thread, and on two MPI ranks of one thread"
    row(case, f"{seconds(one)} and {seconds(two)}: {speed_up(two, one)}")
