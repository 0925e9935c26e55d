"""Training on merged replicas: repeatable threads, and MPI ranks of one thread each."""

from benchmarks.bench import Bench
from benchmarks.process import Run, find
from benchmarks.report import beside_skipgram, note, speed_up


def pass_on_rounds(case: str, run: Run) -> None:
    """Print the last line of each kind that wv wrote about its rounds."""
    last = {line.partition(":")[0]: line for line in run.err.splitlines() if "round" in line}
    for line in last.values():
        print(f"- {case}: {line}", flush=True)


def run(bench: Bench) -> None:
    table = beside_skipgram(bench)
    plain = bench.wv_train(threads=1)
    table.add("`wv train --threads 1`", plain)
    threaded = {}
    for threads in (2, 8, 32):
        runs = bench.runs if threads == 2 else 1
        trained = bench.wv_train("--deterministic", threads=threads, runs=runs)
        table.add(f"`wv train --deterministic --threads {threads}`", trained)
        threaded[threads] = trained.run
    note(f"Two repeatable threads: {speed_up(threaded[2], plain.run)} one plain thread's speed.\n")
    for threads, measured in threaded.items():
        pass_on_rounds(f"{threads} threads", measured)

    mpiexec = find("mpiexec", install="pip install mpich")
    table = beside_skipgram(bench)
    ranked = {}
    for ranks in (1, 2, 4, 8):
        runs = bench.runs if ranks <= 2 else 1
        trained = bench.wv_train("--mpi", threads=1, runs=runs, under=[mpiexec, "-n", ranks])
        table.add(f"`mpiexec -n {ranks} wv train --mpi --threads 1`", trained)
        ranked[ranks] = trained.run
    note(f"Two ranks: {speed_up(ranked[2], ranked[1])} one rank's speed. Memory is per rank.\n")
    for ranks, measured in ranked.items():
        pass_on_rounds(f"`-n {ranks}`", measured)
