"""Walks, against transition probabilities that are worked out from a dense matrix."""

import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

import wv_cli
from wv_cli.graph.adjacency import Edges, build_graph
from wv_cli.graph.walks import Walking, walk_lines
from wv_cli.kernels.walks import ENDED, take_walks
from wv_cli.text.word_table import WordTable


def graph_of(rows, nodes, directed=False):
    sources, targets, *weights = np.array(rows).T
    edges = Edges(sources.astype(np.int32), targets.astype(np.int32), next(iter(weights), None))
    return build_graph(edges, nodes, directed=directed)


def walked(graph, starts, length, p=1.0, q=1.0):
    walks = np.empty((length, len(starts)), np.int32)
    walks[0] = starts
    take_walks(graph, Walking(1, length, p, q, 1).biases, 7, walks)
    return walks


def exact_chances(matrix, p, q):
    """By the last node, this one and the next."""
    bias = np.where(matrix > 0, 1.0, 1 / q)
    np.fill_diagonal(bias, 1 / p)
    weights = bias[:, None, :] * matrix[None, :, :]
    return weights / weights.sum(axis=2, keepdims=True).clip(min=1e-300)


def assert_drawn_from(counts, chances):
    """No count lies further out in its binomial distribution than one in ten million does."""
    totals = counts.sum(axis=-1, keepdims=True)
    tails = np.minimum(binom.cdf(counts, totals, chances), binom.sf(counts - 1, totals, chances))
    assert tails.min() > 1e-7


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "q"),
    [
        (1, 1),
        (0.25, 0.25),
        (4, 0.5),
        (0.5, 4),
        (0.05, 1),
        (30, 20),
        (50, 0.03),
        (1e9, 1e9),
        (1e9, 1e-9),
    ],
)
def test_transition_frequencies_are_the_exact_ones(p, q, weighted, directed):
    random, nodes = np.random.default_rng(3), 9
    # Unlike degrees, self-loops, a leaf, and with directions a dead end.
    matrix = random.random((nodes, nodes)) < np.linspace(1, 0.25, nodes)[:, None]
    matrix = matrix * (random.choice([0.1, 1, 2.5, 7], matrix.shape) if weighted else 1.0)
    matrix[1:, -1] = matrix[-1] = 0
    listed = matrix if directed else np.triu(matrix)
    matrix = listed if directed else np.maximum(listed, listed.T)
    rows = [(a, b, listed[a, b])[: 2 + weighted] for a, b in np.argwhere(listed)]
    graph = graph_of(random.permutation(rows), nodes, directed)

    walks = walked(graph, np.arange(90_000) % nodes, 6, p, q).astype(int)
    firsts = walks[:2, walks[1] != ENDED]
    counts = np.bincount(firsts[0] * nodes + firsts[1], minlength=nodes**2).reshape(nodes, nodes)
    assert_drawn_from(counts, matrix / matrix.sum(axis=1, keepdims=True).clip(min=1e-300))
    triples = ((walks[:-2] * nodes + walks[1:-1]) * nodes + walks[2:])[walks[2:] != ENDED]
    counts = np.bincount(triples, minlength=nodes**3).reshape(nodes, nodes, nodes)
    assert counts.sum() > 100_000
    assert_drawn_from(counts, exact_chances(matrix, p, q))
    stopped = walks[:-1][(walks[1:] == ENDED) & (walks[:-1] != ENDED)]
    assert set(stopped) == set(np.flatnonzero(matrix.sum(axis=1) == 0))


@pytest.mark.parametrize(
    ("p", "q", "returns"),
    [(1, 1e300, 1), (1e-320, 1, 1), (np.inf, 1, 0), (1, 1e-320, 0), (np.inf, np.inf, 0)],
)
def test_extreme_biases_at_a_hub_cost_no_scan_of_it(p, q, returns):
    """Scanning the hub at each step would take 10^11 operations."""
    leaves = 200_000
    graph = graph_of([(0, leaf) for leaf in range(1, leaves + 1)], leaves + 1)
    walks = walked(graph, np.arange(1, leaves + 1), 7, p, q)
    assert (walks[1::2] == 0).all()
    assert (walks[2::2] == walks[:-2:2]).mean() == pytest.approx(returns, abs=1e-4)
    assert sum(array.nbytes for array in graph) <= 17 * leaves


def test_weights_stay_exact_where_their_sums_wrap_around():
    nodes = 10_000  # at 2^52 each
    rows = [
        (a, (a + step) % nodes, w * 1e50 ** (a % 2))
        for a in range(nodes)
        for step, w in ((1, 1), (2, 3))
    ]
    walks = walked(graph_of(rows, nodes, directed=True), np.arange(nodes), 11)
    assert (np.diff(walks, axis=0) % nodes == 2).mean() == pytest.approx(0.75, abs=0.005)


def test_repeats_count_once_or_add_their_weights():
    def share_of_node_1(rows):
        return (walked(graph_of(rows, 3), np.zeros(40_000), 2)[1] == 1).mean()

    assert share_of_node_1([(0, 1), (0, 1), (1, 0), (0, 2)]) == pytest.approx(0.5, abs=0.01)
    weighted = [(0, 1, 1.0), (1, 0, 2.0), (0, 2, 1.0)]
    assert share_of_node_1(weighted) == pytest.approx(0.75, abs=0.01)


def test_the_seed_decides_the_text_and_the_threads_do_not():
    nodes, names = 3000, WordTable()
    names.add([f"né{node}" for node in range(nodes)])
    graph = graph_of(np.random.default_rng(1).integers(nodes, size=(9000, 2)), nodes, True)

    def text(seed, threads):
        return b"".join(walk_lines(graph, names.words, Walking(3, 50, 0.5, 2, seed), threads))

    assert text(1, 1) == text(1, 2) == text(1, 7) != text(2, 1)
    walks = [line.split(" ") for line in text(1, 1).decode().splitlines()]
    assert Counter(walk[0] for walk in walks) == dict.fromkeys(names.words, 3)
    assert max(map(len, walks)) == 50 and min(map(len, walks)) == 1
    long_walks = [tuple(walk) for walk in walks if len(walk) > 20]
    assert len(set(long_walks)) == len(long_walks) > 1000


def test_walks_end_at_dead_ends_and_every_node_appears(wv):
    done = wv("walks", "-", "--directed", "--walks", 2, stdin="a b 1\nb c 2\nc lone 0\n")
    assert sorted(done.out.splitlines()) == sorted(2 * ["a b c", "b c", "c", "lone"])
    assert "no edge leaves 2 of the nodes ('c', 'lone')" in done.err


def test_names_with_spaces_reach_the_vectors_and_communities_show(wv):
    north = ["New York", "Washington, D.C.", '"Big" Sur', "Los\xa0Angeles"]
    south = ["Lima", "La Paz", "São Paulo", "Quito"]
    rows = [
        *itertools.combinations(north, 2),
        *itertools.combinations(south, 2),
        (north[0], "Lima"),
    ]
    quoted = (",".join('"' + name.replace('"', '""') + '"' for name in row) for row in rows)
    Path("edges.csv").write_text("\n".join(["Source,Target", *quoted]), "utf-8")
    assert not wv("walks", "edges.csv", "--walks", 100, "-o", "walks.txt.gz", "--quiet").err
    vectors = wv_cli.train("walks.txt.gz", size=8, sample=0, threads=1)
    assert sorted(vectors.words) == sorted("_".join(name.split()) for name in north + south)
    assert {word for word, _ in vectors.similar("La Paz", k=3)} == {"Lima", "São_Paulo", "Quito"}


@pytest.mark.parametrize("flags", [("-o", "m.bin"), ("-o", "m.safetensors", "--delimiter", "tab")])
def test_each_name_finds_its_own_node_after_a_pipe(wv, flags):
    walks = wv("walks", "-", stdin="New York,La Paz\nLa Paz,Lima\nLima,New_York\n").out
    wv("train", "-", *flags, stdin=walks)
    for name, token in (("New York", "New%20York"), ("New_York",) * 2, ("La Paz", "La_Paz")):
        others = {row[1] for row in wv("similar", flags[1], name).rows}
        assert others == {"New%20York", "New_York", "La_Paz", "Lima"} - {token}


@pytest.mark.parametrize(
    ("edges", "cause"),
    [("a " + "b" * 1001, "over 1,000 bytes"), ("a b,a_b\na_b,a%20b\n", "written 'a%20b'")],
    ids=["long", "alike"],
)
def test_names_that_cannot_be_tokens_are_refused(wv, edges, cause):
    assert cause in wv("walks", "-", stdin=edges, status=1).err


def test_walks_among_names_with_commas_are_not_taken_for_a_table(wv):
    walks = wv("walks", "-", "--length", 2, stdin="a,b\tc,d\nc,d\te,f\n").out
    assert {len(line.split("\t")) for line in walks.splitlines()} == {2}
    wv("train", "-", "-o", "m.bin", stdin=walks)
    assert sorted(wv_cli.load("m.bin").words) == ["a,b", "c,d", "e,f"]


def test_the_flags_settle_what_the_file_leaves_open(wv):
    def nodes(text, flag):
        assert flag in wv("walks", "-", stdin=text, status=1).err
        return set(wv("walks", "-", flag, stdin=text).out.split())

    assert nodes("user,item\n1,2\n2,1", "--bipartite") == {"user:1", "user:2", "item:1", "item:2"}
    assert nodes("user,item\n1,2\n2,1", "--no-bipartite") == {"1", "2"}
    assert nodes("1 2 3 4\n2 1\n5\n", "--adjacency") == set("12345")


@pytest.mark.parametrize("flags", [("--p", 0), ("--q", "nan"), ("--columns", "1")])
def test_wrong_options_are_refused(wv, flags):
    assert flags[0] in wv("walks", "-", *flags, stdin="a b\n", status=2).err
