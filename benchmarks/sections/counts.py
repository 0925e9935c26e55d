"""GloVe and SVD, with gensim's skip-gram as the yardstick, and tf-idf search over the lines."""

from benchmarks.bench import Bench
from benchmarks.process import peer_script
from benchmarks.report import beside_skipgram, note, speed_up, timing_row, timing_table

GLOVE = ("--model", "glove", "--window", 10, "--x-max", 10, "--epochs", 15)


def run(bench: Bench) -> None:
    table = beside_skipgram(bench)
    table.add_wv(bench, *GLOVE, also_at=())
    table.add_wv(bench, "--model", "svd", also_at=())

    timing_table("Speed ÷ scikit-learn's")
    peer = bench.measure_peer([*peer_script("sklearn_tfidf"), bench.corpus])
    timing_row("`TfidfVectorizer`, fit", peer)
    query = " ".join(bench.tiny_corpus.read_text("utf-8").split()[:5])
    ours = bench.measure(["wv", "search", bench.corpus, "--lines", f"--query={query}"])
    timing_row("`wv search --lines`, index and answer", ours, speed_up(ours, peer))
    note(f"Without start-up and imports, scikit-learn's last fit took {float(peer.out):.2f} s.")
