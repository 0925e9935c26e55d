"""The quality preset, beside gensim's skip-gram at its defaults."""

from benchmarks.bench import Bench
from benchmarks.report import beside_skipgram


def run(bench: Bench) -> None:
    beside_skipgram(bench).add_wv(bench, "--preset", "quality", also_at=())
