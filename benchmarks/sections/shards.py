"""Documents of about 3 KB in `.jsonl.gz` get their language from `lid.176.ftz`, and the English
ones are kept. Half are lines of the corpus, and half sentences in one of 75 languages. The scripts
have a process for each thread, orjson, and the same gzip library and level as `wv`."""

import json
import random
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import median

from xopen import xopen

from benchmarks.bench import Bench
from benchmarks.items import data_file
from benchmarks.process import HERE, Absent, Command, Failed, Run, find, run_once, run_warm
from benchmarks.report import note, speed_up, summarise, timing_row, timing_table
from benchmarks.sections.classify import language_model, lines_in

SHARDS, THRESHOLD = 16, 0.65
TINY_SHARDS_PER_MEGABYTE = 10
PEERS = {"fasttext": "fastText's Python package", "fasttext_new": "fasttext-new"}


def documents(bench: Bench) -> Iterator[bytes]:
    by_language = defaultdict(list)
    for line in lines_in(data_file(bench, "lang.train.xz")):
        label, _, sentence = line.partition(" ")
        by_language[label].append(sentence)
    english = bench.corpus.read_text("utf-8", "replace").splitlines()
    draw, languages = random.Random(1), list(by_language.values())
    for number in count():
        lines = draw.choice(languages) if draw.random() < 0.5 else english
        text = "\n".join(draw.choices(lines, k=draw.randint(2, 30)))
        record = {"id": number, "url": f"https://example.org/{number}", "text": text}
        yield json.dumps(record, ensure_ascii=False).encode() + b"\n"


def write_shards(folder: Path, lines: Iterator[bytes], shards: int, size: int) -> Path:
    """Each has at least `size` bytes before it is packed."""
    folder.mkdir()
    for number in range(shards):
        with xopen(folder / f"{number:06}.jsonl.gz", "wb", threads=0) as file:
            written = 0
            while written < size:
                written += file.write(next(lines))
    return folder


def kept_in(folder: Path) -> dict[int, float]:
    kept: dict[int, float] = {}
    for path in folder.glob("*.gz"):
        with xopen(path, "rb", threads=0) as file:
            kept |= {each["id"]: each["language_probability"] for each in map(json.loads, file)}
    return kept


def check_same(ours: dict[int, float], theirs: dict[int, float]) -> None:
    """fastText adds 0.00001 to a probability, which may decide a document at the threshold."""
    for key in ours.keys() | theirs.keys():
        if abs(ours.get(key, THRESHOLD) - theirs.get(key, THRESHOLD)) > 1e-4:
            raise Failed(f"wv and a script differ on the document {key}")


def afresh(bench: Bench, command: Command, output: Path) -> Run:
    """Finished shards would be skipped, so each run starts without them."""
    runs: list[Run] = []
    while len(runs) < bench.runs and not (runs and runs[0].seconds > bench.long_run):
        shutil.rmtree(output, ignore_errors=True)
        runs.append(run_once(command))
    seconds, mib = median(run.seconds for run in runs), max(run.mib for run in runs)
    return replace(runs[-1], seconds=seconds, mib=mib, runs=len(runs))


def run(bench: Bench) -> None:
    python, lines = find("fasttext-python", install="make peers"), documents(bench)
    if (model := language_model(bench)) is None:
        raise Absent("it needs lid.176.ftz, in the folder of `--data` or `--peers`.")
    size, output = bench.shard_megabytes * 10**6, bench.scratch / "labelled"
    shards = write_shards(bench.scratch / "shards", lines, SHARDS, size // SHARDS)

    def wv(inputs: Path) -> Command:
        flags = ["--field", "text", "--annotate", "language", "--keep", "en", "--threshold"]
        threads = ["--threads", bench.threads]
        return ["wv", "classify", model, inputs, *flags, THRESHOLD, *threads, "-o", f"{output}/"]

    run_warm(wv(next(shards.iterdir())))
    ours = afresh(bench, wv(shards), output)
    kept, job = kept_in(output), f"{bench.shard_megabytes:,} MB in {SHARDS} shards"
    timing_table("`wv`'s speed-up")
    timing_row(f"`wv classify`, {job}", ours)
    for module, name in PEERS.items():
        script = [python, HERE / "peers" / "label_shards.py", module, model, shards]
        peer = bench.measure_peer([*script, theirs := bench.scratch / module, bench.threads])
        check_same(kept, kept_in(theirs))
        timing_row(f"a script on {name}", peer, speed_up(ours, peer))
        summarise(f"annotating and filtering {job}", name, peer, ours, "the same documents")
        shutil.rmtree(theirs)
    with (joined := bench.scratch / "joined.jsonl.gz").open("wb") as file:
        file.writelines(path.read_bytes() for path in sorted(shards.iterdir()))
    timing_row("`wv classify`, the same as one shard", afresh(bench, wv(joined), output))
    many = TINY_SHARDS_PER_MEGABYTE * bench.shard_megabytes
    tiny = write_shards(bench.scratch / "tiny", lines, many, 1)
    timing_row(f"`wv classify`, {many:,} shards of one document", afresh(bench, wv(tiny), output))
    timing_row("the same again, with all finished", bench.measure(wv(tiny)))
    note("Memory is that of the largest process.")
    for folder in (shards, tiny, output):
        shutil.rmtree(folder)
    joined.unlink()
