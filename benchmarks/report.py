"""Markdown tables, printed a row at a time so that an interrupted run keeps its figures."""

from benchmarks.bench import Bench, Trained
from benchmarks.process import Run
from benchmarks.quality import score

COSTS = ("Case", "Runs", "Time", "Peak memory")
_summary: list[tuple[str, ...]] = []


def note(text: str) -> None:
    print(f"\n{text}", flush=True)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def _rounded(value: float) -> str:
    """To about three digits: the next run would not repeat more."""
    return f"{value:,.{(value < 10) + (value < 100)}f}"


def seconds(run: Run) -> str:
    return f"{_rounded(run.seconds)} s"


def mib(run: Run) -> str:
    return f"{run.mib:,.0f}"


def figure(score: float) -> str:
    return f"{score:.3f}".replace("0.", ".")


def costs(case: str, run: Run) -> tuple[object, ...]:
    return case, run.runs, seconds(run), f"{mib(run)} MiB"


def speed_up(run: Run, peer: Run) -> str:
    ratio = peer.seconds / run.seconds
    return f"{ratio:.{1 + (ratio < 2)}f}×"


def summarise(job: str, peer_name: str, peer: Run, ours: Run, quality: str) -> None:
    """Keep a row for the README's table. `quality` names its measure, and has the peer's first."""
    _summary.append((job, peer_name, seconds(peer), seconds(ours), speed_up(ours, peer), quality))


def summarise_call(call: str, peer_name: str, peer: float, ours: float) -> None:
    """As `summarise`, for the microseconds of a call that gives the peer's answers."""
    times = (f"{_rounded(each)} µs" for each in (peer, ours))
    _summary.append((call, peer_name, *times, f"{peer / ours:.1f}×", "the same answers"))


def print_summary() -> None:
    if _summary:
        note("## For the README")
        table("Job", "Peer", "Its time", "`wv`'s", "Speed-up", "Quality: the peer's, `wv`'s")
    for cells in _summary:
        row(*cells)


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
