"""Markdown tables, printed a row at a time so that an interrupted run keeps its figures."""

from benchmarks.bench import Bench, Trained
from benchmarks.process import Run
from benchmarks.quality import score

COSTS = ("Case", "Runs", "Time", "Peak memory")


def note(text: str) -> None:
    print(f"\n{text}", flush=True)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def costs(case: str, run: Run) -> tuple[object, ...]:
    return case, run.runs, f"{run.seconds:.2f} s", f"{run.mib:,.0f} MiB"


def speed_up(run: Run, peer: Run) -> str:
    return f"{peer.seconds / run.seconds:.2f}×"


def timing_table(comparison: str) -> None:
    table(*COSTS, comparison)


def timing_row(case: str, run: Run, comparison: str = "") -> None:
    row(*costs(case, run), comparison)


class TrainingTable:
    """Costs and quality, each row beside the first one: gensim's."""

    def __init__(self, peer_case: str, peer: Trained) -> None:
        self.peer = peer
        table(*COSTS, "Google", "WordSim", "SimLex", "Q", "Speed ÷ gensim's", "Q − gensim's")
        self.add(peer_case, peer)

    def add(self, case: str, trained: Trained) -> None:
        quality = score(trained.vectors)
        row(
            *costs(case, trained.run),
            *(f"{value:.3f}" for value in (*quality, quality.q)),
            speed_up(trained.run, self.peer.run),
            f"{quality.q - score(self.peer.vectors).q:+.3f}",
        )

    def add_wv(self, bench: Bench, *flags: object, also_at: tuple[int, ...] = (2, 32)) -> None:
        """Time wv at the job's thread count, then run it once at each other count for its Q."""
        for threads in dict.fromkeys([bench.threads, *also_at]):
            runs = bench.runs if threads == bench.threads else 1
            case = " ".join(map(str, ["wv train", *flags, "--threads", threads]))
            self.add(f"`{case}`", bench.wv_train(*flags, threads=threads, runs=runs))


def beside_skipgram(bench: Bench) -> TrainingTable:
    return TrainingTable("gensim skip-gram", bench.gensim_train())
