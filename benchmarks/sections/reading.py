"""Records and logs, beside the same text or the same sessions written as plain lines."""

import csv
import json
from pathlib import Path

import pyarrow
import pyarrow.parquet

from benchmarks.bench import EPOCHS, MIN_COUNT, Bench, as_the_peers
from benchmarks.logs import EVENTS_PER_USER, FLAGS, write_log
from benchmarks.process import Command, Failed, Run, peer_script, run_once
from benchmarks.report import mib, note, row, seconds, speed_up, summarise, table

COPIES = 10
LOGS = {
    "CSV": ("log.csv", None),
    "Parquet": ("log.parquet", None),
    "CSV, ISO dates": ("iso.csv", "%Y-%m-%d %H:%M:%S"),
    "CSV, `13/09/2020 12:26:40`": ("dmy.csv", "%d/%m/%Y %H:%M:%S"),
}


def write_records(lines: list[str], folder: Path) -> dict[str, Path]:
    paths = {"JSON Lines": "job.jsonl", "CSV": "job.csv", "Parquet": "job.parquet"}
    with open(folder / paths["JSON Lines"], "w", encoding="utf-8") as file:
        file.writelines(json.dumps({"id": n, "text": line}) + "\n" for n, line in enumerate(lines))
    with open(folder / paths["CSV"], "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(lines)])
    columns = pyarrow.table({"id": range(len(lines)), "text": lines})
    pyarrow.parquet.write_table(columns, folder / paths["Parquet"])
    return {name: folder / path for name, path in paths.items()}


def beside(run: Run, plain: Run) -> str:
    return f"{seconds(run)}, {run.seconds / plain.seconds:.2f}×"


def count_words(bench: Bench) -> None:
    lines = bench.corpus.read_text("utf-8").removesuffix("\n").split("\n")
    records = write_records(lines, bench.scratch)
    vocab = ["wv", "vocab", "--threads", bench.threads, "--min-count", MIN_COUNT]
    table("`wv vocab`", "Plain text", *records)
    for name, copies in {"the corpus": 1, f"{COPIES} times over": COPIES}.items():
        plain = bench.measure([*vocab, *[bench.corpus] * copies])
        runs = [bench.measure([*vocab, *[p] * copies, "--field", "text"]) for p in records.values()]
        if any(run.out != plain.out for run in runs):
            raise Failed("records give another vocabulary than plain text")
        row(name, seconds(plain), *(beside(run, plain) for run in runs))


def as_lines(log: Path, path: Path) -> Path:
    """Write the log's sessions as plain lines."""
    parts = path.with_suffix(".a.tsv"), path.with_suffix(".b.tsv")
    run_once(["wv", "split", log, *FLAGS, "-o", parts[0], "--held-out", parts[1]])
    path.write_bytes(b"".join(part.read_bytes() for part in parts).replace(b"\t", b" "))
    return path


def use_logs(bench: Bench) -> None:
    folder, users = bench.scratch, bench.big_words
    model, among = folder / "log.safetensors", folder / "among.txt"
    among.write_text("".join(f"i{number}\n" for number in range(20)))
    jobs: dict[str, tuple[Command, Command, int]] = {
        "`train`": (["train"], ["-o", model], users),
        "`split`": (["split"], ["-o", folder / "a.tsv", "--held-out", folder / "b.tsv"], users),
        "`recommend`": (["recommend", model], ["-k", 1, "--among", among], users // 10),
        "`eval --next`": (["eval", model], ["--next", "--top", 1000], users // 100),
    }
    note(f"A log has {EVENTS_PER_USER} rows for each user.")
    table("Command", "Rows", "Lines", *LOGS, "MiB: lines, CSV")
    written = 0
    for name, (before, after, size) in jobs.items():
        if size != written:
            logs = [write_log(folder / file, size, form) for file, form in LOGS.values()]
            lines, written = as_lines(logs[0], folder / "sessions.txt"), size
        after = [*after, "--threads", bench.threads]
        plain = bench.measure(["wv", *before, lines, "--lists", "items", *after], runs=1)
        runs = [bench.measure(["wv", *before, log, *FLAGS, *after], runs=1) for log in logs]
        cells = [seconds(plain), *(beside(run, plain) for run in runs)]
        row(name, f"{size * EVENTS_PER_USER:,}", *cells, f"{mib(plain)}, {mib(runs[0])}")


def beside_gensim(bench: Bench) -> None:
    users, output = bench.big_words // 10, bench.scratch / "items.bin"
    log = write_log(bench.scratch / "short-log.csv", users)
    flags = as_the_peers(*FLAGS, "--threads", bench.threads)
    ours = bench.measure(["wv", "train", log, *flags, "-o", output])
    peer = bench.measure_peer([*peer_script("gensim_log"), log, output, EPOCHS, bench.threads])
    job = f"item vectors from a log of {users * EVENTS_PER_USER:,} rows"
    table("Job", "PyArrow and gensim", "`wv`", "Speed-up")
    row(job, seconds(peer), seconds(ours), speed_up(ours, peer))
    summarise(job, "PyArrow and gensim", peer, ours, "a random log")


def run(bench: Bench) -> None:
    count_words(bench)
    use_logs(bench)
    beside_gensim(bench)
