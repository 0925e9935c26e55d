"""Each log's last tenth of sessions is held out. The score is hit@20 of the next item that is new
to its session, on about 5,000 steps; an unknown item is a miss. `wv` gets no tuning flags."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import numpy as np

import wv_cli
from benchmarks.bench import SIZE, Bench
from benchmarks.items import Sessions, data_file
from benchmarks.process import HERE, Run, peer_script, run_once, run_warm
from benchmarks.report import figure, mib, note, row, seconds, summarise, table
from wv_cli.formats.writing import save
from wv_cli.vectors.model import Model
from wv_cli.vectors.successors import Successors

K, STEPS, LONGEST_HISTORY = 20, 5000, 50
LOGS = {  # the file, and its item, session and time
    "MovieLens, by user": ("ratings.csv.xz", "movieId", "userId", "timestamp"),
    "Online Retail, by invoice": ("shop.csv.xz", "item", "session", "time"),
}
Offers = Iterable[Iterable[str]]


def written(path: Path, lines: Iterable[Iterable[object]]) -> Path:
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return path


def sessions_in(path: Path) -> Sessions:
    return [line.split() for line in path.read_text().splitlines()]


def printed(run: Run, count: int) -> Offers:
    offers: list[list[str]] = [[] for _ in range(count)]
    for number, item, *_ in map(str.split, run.out.splitlines()):
        offers[int(number) - 1].append(item)
    return offers


def first_new(ranked: Iterable[str], history: list[str]) -> list[str]:
    seen = set(history)
    return [item for item in dict.fromkeys(ranked) if item not in seen][:K]


def by_counts(sessions: Sessions, histories: Sessions, popular: list[str]) -> Offers:
    """Shares of the items within 5 places, each counting 1/distance; older items weigh less."""
    near: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for session in sessions:
        for distance in range(1, 6):
            for a, b in zip(session, session[distance:], strict=False):
                if a != b:
                    near[a][b] += 1 / distance
                    near[b][a] += 1 / distance
    place = {item: at for at, item in enumerate(popular)}
    shares = {
        item: (
            np.array([place[each] for each in own]),
            np.array([*own.values()]) / sum(own.values()),
        )
        for item, own in near.items()
    }
    for history in histories:
        scores = np.zeros(len(popular))
        for age, (places, own) in enumerate(shares[i] for i in history[::-1] if i in shares):
            scores[places] += 0.7**age * own
        best = np.argsort(-scores, kind="stable")[: K + len(history)]
        yield first_new((popular[at] for at in best), history)


def quality(bench: Bench, log: str) -> None:
    name, item, session, time = LOGS[log]
    earlier, latest, model = (bench.scratch / n for n in ("a.tsv", "b.tsv", "log.safetensors"))
    reading = ["--field", item, "--group-by", session, "--order-by", time]
    run_once(["wv", "split", data_file(bench, name), *reading, "-o", earlier, "--held-out", latest])
    steps = [
        (own[max(at - LONGEST_HISTORY, 0) : at], wanted)
        for own in sessions_in(latest)
        for at, wanted in enumerate(own)
        if 0 < at == own.index(wanted)
    ]
    histories, wanted = map(list, zip(*steps[:: max(len(steps) // STEPS, 1)], strict=True))
    asked, threads = (
        written(bench.scratch / "histories.txt", histories),
        ["--threads", bench.threads],
    )

    def score(offers: Offers) -> str:
        return figure(fmean(a in own for a, own in zip(wanted, offers, strict=True)))

    trained = run_warm(["wv", "train", earlier, "--delimiter", "tab", *threads, "-o", model])
    served = run_warm(["wv", "recommend", model, asked, "-k", K, *threads])
    ours, our_score = (
        replace(served, seconds=trained.seconds + served.seconds),
        score(printed(served, len(wanted))),
    )
    sessions, vectors = sessions_in(earlier), wv_cli.load(model)
    popular = [item for item, _ in Counter(i for own in sessions for i in own).most_common()]
    nearest = dict(zip(vectors, vectors.similar_many(vectors, K + LONGEST_HISTORY), strict=True))
    als = "absent"
    if find_spec("implicit"):
        peer = run_once([*peer_script("implicit_als"), earlier, asked, K, bench.threads])
        peer_score = score(printed(peer, len(wanted)))
        als = f"{peer_score} in {seconds(peer)}"
        if name.startswith("shop"):
            job = f"recommending from a shop's {sum(map(len, sessions)):,} sales"
            summarise(job, "implicit's ALS", peer, ours, f"hit@{K} {peer_score}, {our_score}")
    row(
        log,
        score(first_new(popular[: K + len(h)], h) for h in histories),
        score(first_new(dict(nearest.get(h[-1], ())), h) for h in histories),
        score(by_counts(sessions, histories, popular)),
        als,
        f"{our_score} in {seconds(ours)}",
    )


def random_model(path: Path, items: int, successors: int = 20) -> None:
    rng = np.random.default_rng(1)
    w, c = (rng.standard_normal((items, SIZE), np.float32) * np.float32(0.3) for _ in "wc")
    following = (rng.integers(items, size=(items, 1)) + 7 * np.arange(successors)) % items
    counts = np.tile(20 / np.arange(1, successors + 1), items).astype(np.float32)
    starts, totals = successors * np.arange(items + 1), np.full(items, 150, np.float32)
    extra = Successors(starts, following.astype(np.int32).ravel(), counts, totals).as_extra()
    frequencies = 5 + 10 * items // np.arange(10, items + 10)
    save(Model(list(map(str, range(items))), w, frequencies, c, extra=extra), path, "model")


def speed(bench: Bench) -> None:
    items, model, rng = bench.big_words, bench.scratch / "big.safetensors", np.random.default_rng(2)
    random_model(model, items)
    stock = written(bench.scratch / "stock.txt", zip(rng.permutation(items)[: items // 100]))
    command = ["wv", "recommend", model, "--threads", bench.threads]

    def histories(count: int) -> Path:
        return written(bench.scratch / "requests.txt", rng.integers(items, size=(count, 10)))

    def report(case: str, run: Run, count: int | None = None) -> None:
        row(case, f"{count / run.seconds if count else float(run.out):,.0f}", mib(run))

    note(
        f"{items:,} random items of size {SIZE} (a {model.stat().st_size >> 20:,} MiB file) "
        "meet histories of 10. NumPy does only the product, bias and selection. Start-up counts "
        "only where `wv` reads a file."
    )
    table("Case", "Requests a second", "MiB")
    numpy, threads = [*peer_script("numpy_recommend"), model], str(bench.threads)
    driver = [sys.executable, HERE / "coprocess.py"]
    report("NumPy, one at a time", run_once([*numpy, 1, 200], OPENBLAS_NUM_THREADS=threads))
    report("`--reply`, one at a time", run_once([*driver, histories(200), *command, "--reply"]))
    among = [*command, "--among", stock]
    report(
        "the same, `--among` 1% of the items",
        run_once([*driver, histories(2000), *among, "--reply"]),
    )
    report("NumPy, 200 at a time", run_once([*numpy, 200, 1000], OPENBLAS_NUM_THREADS=threads))
    for case, each, count in (("", command, items // 100), (", `--among` 1%", among, items // 10)):
        report(f"a file of {count:,} histories{case}", run_warm([*each, histories(count)]), count)
    model.unlink()


def run(bench: Bench) -> None:
    for name, *_ in LOGS.values():
        data_file(bench, name)
    table(
        "Log",
        "Popularity",
        "`wv similar` to the last item",
        "Counts",
        "implicit's ALS",
        "`wv recommend`",
    )
    for log in LOGS:
        quality(bench, log)
    note("Times are of training and answering. ALS has 100 factors, and favours the latest items.")
    speed(bench)
