"""The skip-gram job in the original C program, and in fastText without subwords."""

from benchmarks.bench import (
    ALPHA,
    EPOCHS,
    MIN_COUNT,
    NEGATIVE,
    SAMPLE,
    SIZE,
    WINDOW,
    Bench,
    Trained,
)
from benchmarks.process import Absent, find, original_program
from benchmarks.report import beside_skipgram, note, speed_up


def original(bench: Bench) -> Trained:
    output = bench.scratch / "original.bin"
    flags = (
        f"-cbow 0 -size {SIZE} -window {WINDOW} -negative {NEGATIVE} -sample {SAMPLE} -binary 1 "
        f"-min-count {MIN_COUNT} -iter {EPOCHS} -alpha {ALPHA} -threads {bench.threads} -debug 0"
    )
    command = [original_program("word2vec"), "-train", bench.corpus, "-output", output]
    return Trained(bench.measure_peer([*command, *flags.split()]), output)


def fasttext(bench: Bench) -> Trained:
    stem = bench.scratch / "fasttext"
    flags = (
        f"-maxn 0 -bucket 0 -dim {SIZE} -ws {WINDOW} -neg {NEGATIVE} -t {SAMPLE} "
        f"-minCount {MIN_COUNT} -epoch {EPOCHS} -lr {ALPHA} -thread {bench.threads} -verbose 0"
    )
    program = find("fasttext", install="apt install fasttext")
    command = [program, "skipgram", "-input", bench.corpus, "-output", stem]
    return Trained(bench.measure_peer([*command, *flags.split()]), stem.with_suffix(".vec"))


def run(bench: Bench) -> None:
    table = beside_skipgram(bench)
    table.add_wv(bench, also_at=())
    remarks = []
    for name, train in (("original C", original), ("fastText", fasttext)):
        try:
            peer = train(bench)
        except Absent as absent:
            remarks.append(f"Skipped: {absent}")
        else:
            table.add(name, peer)
            remarks.append(f"wv's speed is {speed_up(bench.wv_train().run, peer.run)} {name}'s.")
    note(" ".join(remarks))
