"""The job with fastText's defaults: rate 0.05, sample 1e-4, n-grams of 3 to 6 characters."""

from pathlib import Path

from benchmarks.bench import Bench, Trained
from benchmarks.process import Failed, find, run_once
from benchmarks.report import TrainingTable, note, speed_up, timing_row, timing_table

UNSEEN = "unkingliness"


def fasttext(bench: Bench, program: str, model: str) -> Trained:
    stem = bench.scratch / f"fasttext-{model}"
    flags = ["-input", bench.corpus, "-output", stem, "-thread", bench.threads, "-verbose", 0]
    return Trained(bench.measure_peer([program, model, *flags]), stem.with_suffix(".vec"))


def compare_queries(bench: Bench, program: str, theirs: Path) -> None:
    ours = bench.scratch / "converted.safetensors"
    run_once(["wv", "export", theirs, "-o", ours])
    trained = bench.wv_train("--subwords", "--format", "model").vectors
    timing_table("Speed ÷ fastText's")
    peer = bench.measure([program, "nn", theirs], f"{UNSEEN}\n")
    timing_row("`fasttext nn`, one unseen word", peer)
    expected = peer.out.replace("Query word?", "").split()[::2]
    cases = {"fastText's file": theirs, "that, converted": ours, "wv's own model file": trained}
    for case, path in cases.items():
        found = bench.measure(["wv", "similar", path, UNSEEN])
        if path != trained and found.out.split()[1::3] != expected:
            raise Failed(f"wv and fastText found different neighbours in {case}")
        timing_row(f"`wv similar` on {case}", found, speed_up(found, peer))


def run(bench: Bench) -> None:
    program = find("fasttext", install="apt install fasttext")
    for model, flags in (("skipgram", ()), ("cbow", ("--model", "cbow"))):
        ours = bench.wv_subwords(*flags)
        table = TrainingTable(f"gensim FastText, {model}", bench.gensim_subwords(sg=int(not flags)))
        table.add(f"`wv train --subwords`, {model}", ours)
        if model == "skipgram":
            table.add("with `--preset quality`", bench.wv_subwords("--preset", "quality", runs=1))
            table.add(
                "with `--deterministic --threads 8`",
                bench.wv_subwords("--deterministic", threads=8, runs=1),
            )
        table.add(f"fastText, {model}", peer := fasttext(bench, program, model))
        note(f"wv's speed is {speed_up(ours.run, peer.run)} fastText's.")
        if model == "skipgram":
            compare_queries(bench, program, peer.vectors.with_suffix(".bin"))
