"""Vectors of the corpus. The preset stands beside gensim's default skip-gram."""

from benchmarks.bench import Bench, Trained
from benchmarks.quality import score
from benchmarks.report import figure, mib, row, seconds, speed_up, summarise, table

COLUMNS = ("Job", "Program", "Time", "Speed-up", "MiB", "Google", "WordSim", "SimLex", "Q")


def add(job: str, program: str, trained: Trained, speed: str = "") -> None:
    run, quality = trained.run, score(trained.vectors)
    row(job, program, seconds(run), speed, mib(run), *map(figure, (*quality, quality.q)))


def compare(job: str, ours: Trained, gensim: Trained, *, show_gensim: bool = True) -> None:
    add(job, "`wv`", ours, speed_up(ours.run, gensim.run))
    if show_gensim:
        add("", "gensim", gensim)
    quality = f"Q {figure(score(gensim.vectors).q)}, {figure(score(ours.vectors).q)}"
    summarise(job, "gensim", gensim.run, ours.run, quality)


def run(bench: Bench) -> None:
    table(*COLUMNS)
    compare("skip-gram", bench.wv_train(), skipgram := bench.gensim_train())
    preset = bench.wv_train("--preset", "quality")
    compare("`--preset quality`", preset, skipgram, show_gensim=False)
    compare("CBOW", bench.wv_train("--model", "cbow"), bench.gensim_train(sg=0, alpha=0.05))
    tree = bench.wv_train("--hs", "--negative", 0)
    compare("hierarchical softmax", tree, bench.gensim_train(hs=1, negative=0))
    compare("subwords", bench.wv_subwords(), bench.gensim_subwords())
