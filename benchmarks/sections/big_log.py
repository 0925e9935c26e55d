"""One epoch on a log of ten times the usual rows and users, with 2 GB of address space."""

from benchmarks.bench import Bench
from benchmarks.logs import EVENTS_PER_USER, FLAGS, write_log
from benchmarks.process import run_warm
from benchmarks.report import timing_row, timing_table

CAP_KIB = 2 * 10**9 // 1024


def run(bench: Bench) -> None:
    users, rows = 10 * bench.big_words, 10 * bench.big_words * EVENTS_PER_USER
    log, output = write_log(bench.scratch / "big.csv", users), bench.scratch / "big.safetensors"
    capped = ["sh", "-c", f'ulimit -v {CAP_KIB} && exec "$@"', "sh"]
    train = ["wv", "train", log, *FLAGS, "--epochs", 1, "--threads", bench.threads, "-o", output]
    timing_table("The file")
    size = f"{log.stat().st_size / 1e6:,.0f} MB"
    timing_row(f"`wv train`, {rows:,} rows of {users:,} users", run_warm([*capped, *train]), size)
    log.unlink()
