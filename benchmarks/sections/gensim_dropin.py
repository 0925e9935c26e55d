"""One call of the constructor on lists in memory, with gensim's defaults and two imports."""

from dataclasses import replace
from statistics import median

from benchmarks.bench import Bench, Trained
from benchmarks.process import Failed, peer_script, run_once
from benchmarks.quality import score
from benchmarks.report import figure, speed_up, summarise, table
from benchmarks.sections.training import COLUMNS, add

MOST_LOST = 0.02  # of Q; twice what two seeds may differ by


def constructed(bench: Bench, name: str, runs: int, settings: dict[str, int]) -> Trained:
    pairs = [f"{key}={value}" for key, value in {"workers": bench.threads, **settings}.items()]
    output = bench.scratch / f"{name}-{'-'.join(pairs)}.bin".replace(":", "-")
    command = [*peer_script("gensim_lists"), bench.corpus, output, name, *pairs]
    done = [run_once(command) for _ in range(runs)]
    return Trained(replace(done[-1], seconds=median(float(run.out) for run in done)), output)


def compare(bench: Bench, job: str, model: str, **settings: int) -> tuple[Trained, Trained]:
    ours = constructed(bench, f"wv_cli.dropin.gensim:{model}", bench.runs, settings)
    gensim = constructed(bench, f"gensim.models:{model}", bench.peer_runs, settings)
    add(job, "the drop-in", ours, speed_up(ours.run, gensim.run))
    add("", "gensim", gensim)
    if score(ours.vectors).q < score(gensim.vectors).q - MOST_LOST:
        raise Failed(f"the drop-in's vectors of {job} are worse than gensim's")
    return gensim, ours


def run(bench: Bench) -> None:
    table(*COLUMNS)
    gensim, ours = compare(bench, "`Word2Vec(sg=1)`", "Word2Vec", sg=1)
    quality = f"Q {figure(score(gensim.vectors).q)}, {figure(score(ours.vectors).q)}"
    summarise("`Word2Vec(lists, sg=1)`, by the drop-in", "gensim", gensim.run, ours.run, quality)
