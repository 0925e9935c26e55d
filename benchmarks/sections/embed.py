"""The mean vector of each line of the corpus, from the vectors of the skip-gram job to .npy."""

from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.process import Absent, Failed, find, peer_script
from benchmarks.report import note, speed_up, timing_row, timing_table

TIMES = 10


def difference(ours: Path, theirs: Path) -> float:
    mine, other = np.load(ours), np.load(theirs)
    if mine.shape != other.shape or not (largest := float(np.abs(mine - other).max())) < 1e-4:
        raise Failed(f"wv and {theirs.stem} gave different vectors")
    return largest


def run(bench: Bench) -> None:
    vectors, corpus = bench.wv_train(runs=1).vectors, bench.corpus
    outputs = {name: bench.scratch / f"{name}.npy" for name in ("wv", "gensim", "fse", "ten")}
    embed = ["wv", "embed", vectors, "--threads", bench.threads]

    timing_table("Speed ÷ gensim's")
    gensim = bench.measure_peer([*peer_script("gensim_embed"), vectors, corpus, outputs["gensim"]])
    timing_row("gensim, `get_mean_vector`", gensim)
    ours = bench.measure([*embed, corpus, "-o", outputs["wv"]])
    remarks = [
        f"No number is over {difference(outputs['wv'], outputs['gensim']):.0e} from gensim's."
    ]
    timing_row("`wv embed`", ours, speed_up(ours, gensim))
    for flags in (["--weight", "sif"], ["--lowercase", "--strip-punctuation"]):
        other = bench.measure([*embed, corpus, *flags, "-o", outputs["ten"]])
        timing_row(f"`wv embed {' '.join(flags)}`", other)
    try:
        python = find("fse-python", install="pip install fse")
    except Absent as absent:
        remarks.append(f"Skipped: {absent} fse-python must start the Python that has it.")
    else:
        script = peer_script("fse_embed")[-1]
        fse = bench.measure_peer([python, script, vectors, corpus, outputs["fse"], bench.threads])
        difference(outputs["wv"], outputs["fse"])
        timing_row("fse, `Average`", fse, speed_up(fse, gensim))
        remarks.append(f"wv's speed is {speed_up(ours, fse)} fse's.")
    note(" ".join(remarks))

    timing_table("Beside the corpus once")
    text = corpus.read_bytes().rstrip(b"\n") + b"\n"
    for shape, once in (("lines", text), ("one line", text.replace(b"\n", b" "))):
        (path := bench.scratch / f"ten as {shape}.txt").write_bytes(once * TIMES)
        ten = bench.measure([*embed, path, "-o", outputs["ten"]], runs=1)
        growth = f"{ten.seconds / ours.seconds:.1f}× time, {ten.mib / ours.mib - 1:+.0%} memory"
        timing_row(f"`wv embed`, ten times, as {shape}", ten, growth)
        path.unlink()
    for path in outputs.values():
        path.unlink(missing_ok=True)
