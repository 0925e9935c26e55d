"""`wv` gets the raw files and no options. fastText gets flags that were chosen on each test file,
and banking77 in lower case, spaced and shuffled. The scores are precision@1."""

import csv
import os
import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xopen import xopen

from benchmarks.bench import Bench
from benchmarks.items import data_file
from benchmarks.process import Failed, find, run_once, run_warm
from benchmarks.report import figure, mib, note, row, seconds, speed_up, summarise, table

TUNED = {
    "banking77": "-epoch 100 -lr 0.5 -wordNgrams 2 -minn 3 -maxn 5",
    "cooking": "-epoch 25 -lr 0.5 -wordNgrams 2 -loss ova",
    "lang": "-epoch 50 -lr 1 -minn 2 -maxn 4",
}
BYTES_TO_LABEL = 100_000_000
LABEL = re.compile(r"__label__(\S+) ?")


class Files(NamedTuple):
    raw: Path
    prepared: Path  # for fastText


def written(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def lines_in(path: Path) -> list[str]:
    with xopen(path, "rb", threads=0) as file:
        return file.read().decode().split("\n")[:-1]


def files(bench: Bench, name: str, part: str) -> Files:
    path = bench.scratch / f"{name}.{part}"
    if name != "banking77":
        return Files(written(path, lines_in(data_file(bench, f"{name}.{part}.xz"))), path)
    with xopen(data_file(bench, f"{name}_{part}.csv.xz"), newline="", threads=0) as file:
        records = [(r["category"], " ".join(r["text"].split())) for r in csv.DictReader(file)]
    written(path, (f"__label__{label} {text}" for label, text in records))
    random.Random(1).shuffle(records)
    spaced = ((label, re.sub(r"[.!?,'/()]", r" \g<0> ", text.lower())) for label, text in records)
    lines = (f"__label__{label} {text}" for label, text in spaced)
    return Files(path, written(path.with_suffix(f".{part}-prepared"), lines))


def hits(printed: str, test: Path) -> list[bool]:
    given = (line.removeprefix("__label__").split()[0] for line in printed.splitlines())
    return [own in LABEL.findall(line) for own, line in zip(given, lines_in(test), strict=True)]


def calibration_error(printed: str, test: Path) -> float:
    """The mean gap between confidence and precision, in ten bins of the best probability."""
    chances = np.array([float(line.split()[1]) for line in printed.splitlines()])
    gaps = np.bincount((10 * chances).astype(int).clip(max=9), hits(printed, test) - chances)
    return float(np.abs(gaps).sum() / len(chances))


def training(bench: Bench, fasttext: str, name: str) -> None:
    train, test = files(bench, name, "train"), files(bench, name, "test")
    ours, small = (bench.scratch / f"{name}.{end}" for end in ("safetensors", "ftz"))
    theirs = [fasttext, "supervised", "-input", train.prepared, "-thread", bench.threads, "-output"]
    tuned = [bench.scratch / name, "-dim", 50, "-bucket", 200_000, *TUNED[name].split()]
    peer = bench.measure_peer([*theirs, *tuned])
    run_once([*theirs, bench.scratch / f"{name}-defaults"])
    flags = ["--model", "classifier", "--threads", bench.threads]
    run = bench.measure(["wv", "train", train.raw, *flags, "-o", ours])
    run_warm(["wv", "export", ours, "-o", small])

    def in_fasttext(model: Path, text: Path) -> str:
        return figure(np.mean(hits(run_once([fasttext, "predict", model, text]).out, text)).item())

    printed = run_warm(["wv", "classify", ours, test.raw]).out
    score = figure(np.mean(hits(printed, test.raw)).item())
    peer_score = in_fasttext(bench.scratch / f"{name}.bin", test.prepared)
    row(
        name,
        in_fasttext(bench.scratch / f"{name}-defaults.bin", test.prepared),
        f"{peer_score} in {seconds(peer)}",
        f"{score} in {seconds(run)}",
        speed_up(run, peer),
        figure(calibration_error(printed, test.raw)),
        f"{ours.stat().st_size / 1e6:.0f} MB",
        f"{in_fasttext(small, test.raw)}, {small.stat().st_size / 1e6:.1f} MB",
    )
    if name == "cooking":
        quality = f"precision@1 {peer_score}, {score}"
        summarise("training a classifier of 735 labels", "fastText, tuned", peer, run, quality)


def labelling(bench: Bench, fasttext: str, case: str, model: Path, name: str) -> None:
    lines = [LABEL.sub("", line) for line in lines_in(files(bench, name, "test").prepared)]
    once = written(bench.scratch / "once.txt", lines)
    (text := bench.scratch / f"{name}-repeated.txt").write_bytes(
        once.read_bytes() * (BYTES_TO_LABEL // once.stat().st_size)
    )
    classify = ["wv", "classify", "--threads", bench.threads, model]
    start_up = run_warm([*classify, written(bench.scratch / "line.txt", lines[:1])])
    peer, run = (
        bench.measure_peer([fasttext, "predict", model, text]),
        bench.measure([*classify, text]),
    )
    if LABEL.findall(peer.out) != [line.partition("\t")[0] for line in run.out.splitlines()]:
        raise Failed(f"wv and fastText gave different labels with {model.name}")
    row(case, seconds(peer), seconds(run), speed_up(run, peer), mib(peer), mib(run), mib(start_up))
    if model.suffix == ".ftz":
        summarise("the language of each line of 100 MB", "fastText", peer, run, "the same labels")
    text.unlink()


def language_model(bench: Bench) -> Path | None:
    folders = filter(None, [bench.data, *map(Path, os.get_exec_path())])
    return next(filter(Path.is_file, (folder / "lid.176.ftz" for folder in folders)), None)


def run(bench: Bench) -> None:
    fasttext = find("fasttext", install="apt install fasttext")
    data_file(bench, "lang.train.xz")
    sizes = "Model", "As `.ftz`, in fastText"
    table(
        "Set",
        "fastText's defaults",
        "fastText, tuned",
        "`wv`",
        "Speed-up",
        "Calibration error",
        *sizes,
    )
    for name in TUNED:
        training(bench, fasttext, name)
    note(
        "fastText's models label 100 MB, made by repeating a test file, with the same labels in "
        "both programs. `wv` keeps nothing from one block to the next; fastText has one thread."
    )
    table(
        "Model",
        "`fasttext predict`",
        "`wv classify`",
        "Speed-up",
        "Its MiB",
        "`wv`'s",
        "For one line",
    )
    cases = [
        ("banking77, tuned", bench.scratch / "banking77.bin", "banking77"),
        ("banking77, defaults", bench.scratch / "banking77-defaults.bin", "banking77"),
    ]
    found = filter(None, [language_model(bench)])
    for case in [*(("`lid.176.ftz`", path, "lang") for path in found), *cases]:
        labelling(bench, fasttext, *case)
