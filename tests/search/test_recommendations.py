"""`wv recommend`, `Vectors.recommend` and the section `recommend`, against plain references."""

import json
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from running import WV

import wv_cli
from wv_cli.api.vectors import as_vectors, model_of
from wv_cli.corpus import documents
from wv_cli.corpus.sources.lines import Lines
from wv_cli.runtime.errors import DataError
from wv_cli.search import index
from wv_cli.search.histories import histories_in
from wv_cli.search.recommendations import history_of, recommender_of
from wv_cli.settings.reading import TextOptions
from wv_cli.training.preset import centred


def sessions(count, seed):
    """Of 40 items that mostly follow each other, and many that are seen once or twice."""
    rng = np.random.default_rng(seed)
    steps = rng.choice([0, 1, 1, 1, 2, 7], (count, 6))
    chains = (rng.integers(40, size=(count, 1)) + steps.cumsum(axis=1)) % 40
    odd = rng.random(chains.shape) < 0.03
    chains[odd] = rng.integers(100, 160, odd.sum())
    return [[f"i{item}" for item in chain] for chain in chains]


LOG, HELD = sessions(500, 1), sessions(30, 2)


@pytest.fixture(scope="module")
def trained():
    return wv_cli.train(LOG, lists="items", size=8, threads=1)


@pytest.fixture
def saved(wv, trained):
    trained.save("m.safetensors")
    return "m.safetensors"


@pytest.fixture(scope="module")
def reference(trained):
    counts = defaultdict(Counter)
    for session in LOG:
        for gap in range(1, 6):
            for a, b in zip(session, session[gap:], strict=False):
                counts[a][b] += 1 / gap
                counts[b][a] += 0.4 / gap
    assert max(map(len, counts.values())) <= 50
    w, c = (
        dict(zip(v.words, v.matrix.astype(float), strict=True)) for v in (trained, trained.contexts)
    )
    noise = dict(zip(w, trained.counts**0.75 / np.sum(trained.counts**0.75), strict=True))

    def scores(history):
        recent = [item for item in history if item in counts][::-1][:20]
        weighted = [(item, (age + 1) ** -1.2) for age, item in enumerate(recent)]
        chances = Counter()
        for item, weight in weighted:
            for other, n in counts[item].items():
                share = n * n / (n + 1) / counts[item].total()
                chances[other] += weight * share / sum(each for _, each in weighted)
        trust, known = 3 * (1 - chances.total()), [(w[i], x) for i, x in weighted if i in w]
        h = known and np.average([v for v, _ in known], 0, [x for _, x in known])
        for item in w:
            chances[item] += trust * noise[item] * (5 * np.exp(h @ c[item]) if known else 1)
        return {item: np.log(chance) for item, chance in chances.items()}

    return scores


def rare_items(trained):
    return sorted({item for session in LOG for item in session}.difference(trained.words))


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("among", [None, "first", "few", "most", "rare"])
def test_offers_match_the_formula(trained, reference, among, repeats, monkeypatch):
    monkeypatch.setattr(index.Index, "_block_length", lambda *_: 7)
    words, rare = list(trained.words), rare_items(trained)
    choices = {"first": words[:9], "few": words[3::4] + rare[::2], "most": words[2:], "rare": rare}
    among, recommender = choices.get(among), recommender_of(model_of(trained), "m")
    row = {item: row for row, item in enumerate(recommender.items.words)}
    histories = [*HELD, [rare[0]], ["new", rare[1], "i3", "new"], np.ravel(HELD[:5]).tolist()]
    asked = [history_of(np.array([row[i] for i in h if i in row]), repeats) for h in histories]
    together = recommender.answers(asked * 2, 8, among and np.sort([row[i] for i in among]), 2)
    for history, answer in zip(histories * 2, together, strict=True):
        scores = reference(history)
        allowed = [i for i in scores if i in (among or scores) and (repeats or i not in history)]
        best = sorted(map(scores.get, allowed), reverse=True)[:8]
        for found in (answer.named(list(row)), trained.recommend(history, 8, among, repeats)):
            assert [score for _, score in found] == pytest.approx(best, abs=1e-5)
            assert [scores[item] for item, _ in found] == pytest.approx(best, abs=1e-5)
            assert len({item for item, _ in found}.intersection(allowed)) == len(best)


def test_without_counts_of_successors_the_vectors_rank(trained):
    bare = as_vectors(replace(model_of(trained), extra={}))
    noise = trained.counts**0.75
    scores = trained.contexts.matrix @ trained["i3"] + np.log(5 * noise / noise.sum())
    expected = dict(zip(trained.words, scores, strict=True))
    assert dict(bare.recommend(["i3"], 10**30, repeats=True)) == pytest.approx(expected, abs=1e-5)


def test_centring_changes_no_offer(trained):
    moved = as_vectors(centred(model_of(trained)))
    for history in (HELD[0], rare_items(trained)[:1]):
        expected = dict(trained.recommend(history))
        assert dict(moved.recommend(history)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("model", ["cbow", "softmax", "glove", "svd"])
def test_other_models_recommend_too(model):
    epochs = 60 if model == "glove" else None
    vectors = wv_cli.train(LOG, lists="items", model=model, size=16, epochs=epochs, threads=1)
    offers = [{item for item, _ in vectors.recommend([f"i{n}"], 6)} for n in range(39)]
    assert np.mean([f"i{n + 1}" in own for n, own in enumerate(offers)]) > 0.8


def test_no_known_item_gets_the_most_popular(trained):
    counts = Counter(item for session in LOG for item in session)
    for history in ([], ["new"], 7):
        assert [counts[item] for item, _ in trained.recommend(history, 3)] == [
            count for _, count in counts.most_common(3)
        ]
    some = trained.words[4:30:5]
    assert [item for item, _ in trained.recommend([], 2, among=some[::-1])] == some[:2]


def test_an_item_that_only_stood_alone_gets_the_most_popular():
    vectors = wv_cli.train([["i1", "i2"]] * 9 + [["i2"], ["i3"]], lists="items", size=2, threads=1)
    assert [item for item, _ in vectors.recommend(["i3"])] == ["i2", "i1"]


def rows_for(trained, histories, keys, **options):
    return [
        [str(key), item, f"{score:.6f}"]
        for key, history in zip(keys, histories, strict=True)
        for item, score in trained.recommend(history, **options)
    ]


def test_lines_files_groups_and_records_give_the_same_offers(wv, trained, saved):
    histories = [*HELD[:3], [], ["I3"], ["i3"]]
    text = "".join(" ".join(history) + "\n" for history in histories)
    Path("lines").write_text(text)
    expected = rows_for(trained, histories, range(1, 7))
    typed = wv("recommend", saved, stdin=text, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert typed.rows == wv("recommend", saved, "lines").rows == expected
    assert "2 of 6 histories hold no known" in typed.err and not re.search(r"\bnumba\b", typed.err)
    assert (
        wv("recommend", saved, "--delimiter", ";", stdin=text.replace(" ", "; ")).rows == expected
    )

    events = [f"u{n},x,{item},{t}\n" for n in range(3) for t, item in enumerate(HELD[n])]
    Path("log.csv").write_text("user,shop,item,time\n" + "".join(reversed(events)))
    Path("stock").write_text("i5\ni9\ni30\nnew\n")
    flags = ["--field", "item", "--group-by", "user", "--group-by", "shop", "--order-by", "time"]
    grouped = wv("recommend", saved, "log.csv", *flags, "--among", "stock", "--repeats", "-k", 2)
    options = {"k": 2, "among": ["i5", "i9", "i30"], "repeats": True}
    assert grouped.rows == rows_for(trained, HELD[2::-1], ["u2,x", "u1,x", "u0,x"], **options)

    record = json.dumps({"who": "ann", "seen": HELD[0]})
    listed = wv("recommend", saved, "--field", "seen", "--id", "who", "--rank", stdin=record)
    rows = rows_for(trained, HELD[:1], ["ann"])
    assert listed.rows == [[*row, str(rank)] for rank, row in enumerate(rows, 1)]


def test_a_history_may_span_batches(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "BATCH_BYTES", 16)
    (path := tmp_path / "log").write_text("".join(" ".join(s) + " new\n" for s in LOG[:9]))
    items = recommender_of(model_of(trained), "m").items
    batches = histories_in(documents.Documents(Lines([str(path)], TextOptions())), items, False)
    assert [[items.words[row] for row in h.rows] for _, own in batches for h in own] == LOG[:9]


def test_names_with_spaces_are_typed_between_tabs():
    vectors = wv_cli.train(
        [["Toy Story", "Up", "The Matrix"]] * 9, lists="items", size=2, lowercase=False
    )
    assert [item for item, _ in vectors.recommend("Toy Story\tUp")] == ["The Matrix"]


def test_a_coprocess_gets_a_reply_to_each_line(trained, saved):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*WV, "recommend", saved, "--reply", "-k", "2"], **pipes) as process:
        for line in ("i1 i2", "x" * (1 << 21), "", "i7"):
            print(line, file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
            if len(line) > 9:
                assert "characters long" in reply["error"]
                continue
            offers = trained.recommend(line.split(), 2)
            answers = [{"item": item, "score": round(score, 6)} for item, score in offers]
            assert reply == {"query": line, "answers": answers}
    assert process.returncode == 0


def test_what_cannot_recommend_says_which_file_can(wv, trained, saved):
    trained.save("m.bin")
    err = wv("recommend", "m.bin", stdin="i1", status=1).err
    assert "m.bin holds no context vectors or counts" in err and ".safetensors" in err
    assert "leave out INPUT" in wv("recommend", saved, "x", "--reply", status=2).err
    assert "without --field" in wv("recommend", saved, "--id", "x", status=2).err
    assert (
        "no context" in wv("eval", "m.bin", "-", "--next", "--repeats", stdin="i1 i2", status=1).err
    )
    model = model_of(trained)
    for broken, message in [
        (replace(model, w_counts=None), "no counts"),
        (replace(model, c_words=list(model.words)), "not its own items"),
        (replace(model, c=model.c * np.nan), "nan or inf"),
    ]:
        with pytest.raises(DataError, match=message):
            as_vectors(broken).recommend(["i1"])


@pytest.mark.parametrize("repeats", [False, True])
def test_eval_scores_what_is_served(wv, trained, saved, repeats):
    held = [*HELD, ["new", "i1", "new", "newer", "i2"], ["i1"]]
    Path("held").write_text("".join(" ".join(session) + "\n" for session in held))
    steps = [(s[:i], s[i]) for s in held for i in range(1, len(s)) if repeats or s[i] not in s[:i]]
    known = {item for session in LOG for item in session}
    counts = [str(sum(item in known for _, item in steps)), str(len(steps))]
    offers = {
        "popularity": lambda h: [i for i in trained.words if repeats or i not in h][:3],
        "recommend": lambda h: [i for i, _ in trained.recommend(h, 3, repeats=repeats)],
    }
    expected = []
    for section, offer in offers.items():
        ranks = np.array([offer(h).index(item) + 1 for h, item in steps if item in offer(h)])
        for metric, gain in (("hit@3", len(ranks)), ("mrr@3", np.sum(1 / ranks))):
            expected.append(["held", section, metric, f"{gain / len(steps):.6f}", *counts])
    flags = ["--next", "-k", 3, *["--repeats"] * repeats, "--at-least", 0.99]
    result = wv("eval", saved, "held", *flags, status=1)
    assert result.rows[0][1] == "all" and result.rows[1:] == expected
    assert f"hit@3 is {expected[2][3]}, below" in result.err


@pytest.fixture
def grocer(wv):
    log = [["Whole Milk", "Green Tea", '"Q" 2', "Rye, Dark", "jam"], ["milk", "tea"]] * 9
    wv_cli.train(log, lists="items", size=4, threads=1, lowercase=True).save("g.safetensors")
    return "g.safetensors"


def test_names_with_spaces_are_whole_by_every_route(wv, grocer):
    text = 'Whole Milk\nRye, Dark\n\noat milk\tGreen Tea\n"""Q"" 2"\tjam\nmilk tea\n'
    histories = [
        ["whole milk"],
        ["rye, dark"],
        [],
        ["green tea"],
        ['"q" 2', "jam"],
        ["milk", "tea"],
    ]
    expected = rows_for(wv_cli.load(grocer), histories, range(1, 7))
    Path("h").write_text(text)
    for route in ([], ["-"], ["h"]):
        assert wv("recommend", grocer, *route, stdin=text).rows == expected
    Path("log.csv").write_text("user,item,time\n1,Whole Milk,5\n1,jam,6\n")
    assert "--group-by" in wv("recommend", grocer, "log.csv", status=1).err


@pytest.mark.parametrize("more", ["", "Oat Cake\nWhole Milk\tOat Cake\tjam\nGreen Tea\n"])
def test_eval_reads_tabs_as_the_models_names_show(wv, grocer, more):
    Path("held").write_text("Whole Milk\tGreen Tea\n" * 4 + more)
    rows = wv("eval", grocer, "held", "--next", "-k", 1).rows
    assert rows == wv("eval", grocer, "held", "--next", "-k", 1, "--delimiter", "tab").rows
    assert rows[-1][-1] == ("6" if more else "4")


def test_sequences_without_next_are_pointed_to_it(wv, grocer):
    Path("held").write_text("a\tb\tc\nd\te\n")
    assert "--next" in wv("eval", grocer, "held", "--delimiter", "tab", status=1).err


def test_a_reply_names_the_unknown_items(wv, saved):
    out = wv("recommend", saved, "--reply", stdin="i1,i2\nnew i1 new\ni1\n").out
    found = [json.loads(line).get("unknown") for line in out.splitlines()]
    assert found == [["i1,i2"], ["new"], None]
