"""Tables far larger than the cache: a tenth of the large job's text with all of its words."""

from benchmarks.bench import SAMPLE, Bench
from benchmarks.large import SIZE, TOKENS, large_corpus
from benchmarks.process import peer_script, run_once
from benchmarks.report import mib, row, seconds, speed_up, summarise, table


def run(bench: Bench) -> None:
    corpus, output = large_corpus(bench.scratch, TOKENS // 10), bench.scratch / "large.bin"
    train = ["wv", "train", "--size", SIZE, "--epochs", 1, "--sample", SAMPLE, "--min-count", 1]
    train += ["--threads", bench.threads, "-o", output]
    run_once([*train, bench.tiny_corpus])
    ours = bench.measure([*train, corpus])
    settings = f"sg=1 vector_size={SIZE} epochs=1 min_count=1 workers={bench.threads}".split()
    gensim = bench.measure_peer([*peer_script("gensim_train"), corpus, output, *settings])
    with output.open("rb") as file:
        words = int(file.readline().split()[0])
    output.unlink()
    job = f"{words:,} words of size {SIZE}, one epoch"
    table("Job", "gensim", "`wv`", "Speed-up", "gensim's MiB", "`wv`'s MiB")
    row(job, seconds(gensim), seconds(ours), speed_up(ours, gensim), mib(gensim), mib(ours))
    summarise(job, "gensim", gensim, ours, "random text")
