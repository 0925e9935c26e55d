"""The job from JSON Lines, CSV and Parquet, beside plain text; and reading alone, from each."""

import csv
import json
from pathlib import Path

from benchmarks.bench import MIN_COUNT, Bench
from benchmarks.process import Failed, run_warm
from benchmarks.report import note, timing_row, timing_table

GROUPS, TINY_FILES = 20_000, 100_000


def write_records(lines: list[str], folder: Path) -> dict[str, Path]:
    import pyarrow
    import pyarrow.parquet

    paths = {"JSON Lines": "job.jsonl", "CSV": "job.csv", "Parquet": "job.parquet"}
    with open(folder / paths["JSON Lines"], "w", encoding="utf-8") as file:
        file.writelines(json.dumps({"id": n, "text": line}) + "\n" for n, line in enumerate(lines))
    with open(folder / paths["CSV"], "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(lines)])
    table = pyarrow.table({"id": range(len(lines)), "text": lines})
    pyarrow.parquet.write_table(table, folder / paths["Parquet"])
    return {name: folder / path for name, path in paths.items()}


def compare(bench: Bench, job: list[object], records: dict[str, Path]) -> None:
    plain = bench.measure([*job, bench.corpus])
    timing_row(f"`wv {job[1]}`, plain text", plain)
    for name, path in records.items():
        run = bench.measure([*job, path, "--field", "text"])
        if run.out != plain.out:
            raise Failed(f"{name} gives another vocabulary than plain text")
        timing_row(f"`wv {job[1]}`, {name}", run, f"{run.seconds / plain.seconds:.2f}")


def run(bench: Bench) -> None:
    lines = bench.corpus.read_text("utf-8").removesuffix("\n").split("\n")
    records, threads = write_records(lines, bench.scratch), ["--threads", bench.threads]
    timing_table("Time ÷ plain text's")
    compare(bench, ["wv", "train", *threads, "-o", bench.scratch / "records.bin"], records)
    compare(bench, ["wv", "vocab", *threads, "--min-count", MIN_COUNT], records)
    note("Each gives the vocabulary of plain text, with the same counts and order.")

    timing_table("Microseconds each")
    for number, line in enumerate(lines[:TINY_FILES]):
        path = bench.scratch / "tiny" / str(number // 1000) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(line + "\n", "utf-8")
    files = min(len(lines), TINY_FILES)
    tiny = bench.measure(["wv", "vocab", *threads, bench.scratch / "tiny"], runs=1)
    timing_row(f"`wv vocab`, {files:,} tiny files", tiny, f"{1e6 * tiny.seconds / files:.0f}")

    words, events = " ".join(lines).split(), bench.scratch / "events.csv"
    for rows in (len(words) // 8, len(words) // 3):
        with open(events, "w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("user", "item", "time"))
            writer.writerows((n % GROUPS, words[n], rows - n) for n in range(rows))
        flags = ["--field", "item", "--group-by", "user", "--order-by", "time"]
        grouped = run_warm(["wv", "vocab", *threads, events, *flags])
        timing_row(f"`--group-by`, {rows:,} rows", grouped, f"{1e6 * grouped.seconds / rows:.1f}")
