from dataclasses import dataclass, field

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

from wv_cli.corpus.windows import Stretch
from wv_cli.kernels.cbow import Text, learn_cbow, new_round
from wv_cli.kernels.objectives import Negatives, RateSchedule, Tree, new_notes
from wv_cli.kernels.pairs import learn_pairs
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.simd import LANES
from wv_cli.kernels.skipgram import learn_skipgram
from wv_cli.kernels.subwords import Ngrams
from wv_cli.kernels.tile import INPUTS, LEAST_SQUARE, MOST_SHIFT, aligned_zeros, new_tiles
from wv_cli.models.blocks import BlockCutter
from wv_cli.models.huffman import huffman_paths
from wv_cli.models.learner import Shape, new_tables
from wv_cli.models.rests import NO_RESTS

SPACING = 3
ROUND = INPUTS * SPACING
# Small enough that updates within a run hardly meet, large enough to show in float32.
SMALL_RATE = 6e-5
MODELS = ["skipgram", "cbow-original", "cbow-corrected", "pairs"]


def tables_holding(**arrays):
    tables = new_tables({name: Shape(*np.shape(array)) for name, array in arrays.items()})
    for name, array in arrays.items():
        tables[name][:] = array
    return tables.values()


@dataclass
class Problem:
    """Inputs are rows of `w`, words first; outputs are rows of `c`, contexts first."""

    model: str
    sentences: list
    window: int
    w: np.ndarray
    c: np.ndarray
    drawn: np.ndarray | None = None  # for each tile
    weight: float = 1.0  # of a draw
    paths: tuple | None = None
    first_node: int = 0
    ngrams: list | None = None  # for each word, more rows of `w`
    rates: list = field(default_factory=lambda: [np.ones(1000, np.float32)] * 2)
    own: tuple = ()
    moved: int | None = None  # of the draws, if not all
    rests: np.ndarray = field(default_factory=NO_RESTS.copy)

    def __post_init__(self):
        self.words = np.concatenate(self.sentences).astype(np.int32)
        lengths = list(map(len, self.sentences))
        self.lines = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
        self.cutter = BlockCutter(self.window, fixed=False)
        self.blocks = self.cutter.cut(Stretch(self.words, self.lines, slice(0, len(self.words))), 0)

    def context_of(self, centre):
        near = range(max(centre - self.window, 0), min(centre + self.window + 1, len(self.words)))
        return [i for i in near if self.lines[i] == self.lines[centre]]

    def predictions(self):
        """Each one's input places, target place, weight and tile."""
        block, tiles = self.cutter.length, (self.blocks.tiles // INPUTS - 1).tolist()
        for centre in range(len(self.words)):
            others = [i for i in self.context_of(centre) if i != centre]
            if self.model == "pairs":
                yield [centre - 1], centre, 1, centre // INPUTS
            elif self.model != "skipgram":
                yield from [
                    (others, centre, 1, centre // ROUND * SPACING + centre % SPACING)
                ] * bool(others)
            for i in others if self.model == "skipgram" else ():
                if (i + INPUTS) // block == (centre + INPUTS) // block:
                    chance = reference.window_chance(abs(i - centre), self.window, False)
                    weight = chance * block / (block - abs(i - centre))
                    yield [i], centre, weight, tiles.index([i // INPUTS, centre // INPUTS])

    def expected(self, w, c):
        """The loss, its gradients, and the summed weight of the predictions."""
        cases, total = [], 0
        for places, centre, weight, tile in self.predictions():
            inputs, target, total = self.words[places].tolist(), self.words[centre], total + weight
            inputs += [row for word in inputs for row in self.ngrams[word]] if self.ngrams else []
            if self.drawn is not None:
                _, outputs, labels = reference.against_noise(inputs, target, self.drawn[tile])
                cases.append((inputs, outputs, labels, weight * np.where(labels, 1, self.weight)))
            if self.paths:
                path = self.paths.nodes[self.paths.starts[target] : self.paths.starts[target + 1]]
                nodes = self.first_node + np.where(path < 0, ~path, path)
                cases.append((inputs, nodes, path >= 0, weight))
        divide = self.model == "cbow-corrected"
        return *reference.predictions(w, c, cases, divide), total

    def rows(self, side, first=0):
        table, rates = (self.w, self.c)[side], self.rates[side]
        own = (self.own[side].ctypes.data, len(self.own[side])) if self.own else (0, 0)
        return TableRows(
            table[first:].ctypes.data, table.strides[0], rates[first:].ctypes.data, len(table), *own
        )

    def train(self, rate, fixed=True, key=0):
        negatives = tree = ngrams = None
        if self.drawn is not None:
            drawn = np.array(self.drawn, np.int32)
            negatives = Negatives(self.rows(1), drawn, self.weight, self.moved or drawn.shape[1])
        if self.paths:
            tree = Tree(self.rows(1, self.first_node), *self.paths, self.rests, new_notes())
        if self.ngrams:
            starts = np.cumsum([0, *map(len, self.ngrams)])
            ngrams = Ngrams(self.rows(0), starts, np.concatenate(self.ngrams).astype(np.int32))
        tiles, _memory = new_tiles(200, self.w.shape[1])
        inputs, rest = self.rows(0), (negatives, tree, RateSchedule(rate, rate, 1), tiles)
        if self.model == "skipgram":
            scratch = aligned_zeros(3 * INPUTS, inputs.row_bytes // 4)
            return learn_skipgram(self.blocks, scratch, inputs, ngrams, *rest)
        if self.model == "pairs":
            pairs = (np.pad(each, (0, LANES)) for each in (np.roll(self.words, 1), self.words))
            return learn_pairs(*pairs, inputs, *rest)
        text = Text(self.words, self.lines, 0, len(self.words), self.window, fixed, key)
        space = new_round(SPACING, self.window, inputs.row_bytes)
        return learn_cbow(text, self.model == "cbow-corrected", space, inputs, ngrams, *rest)

    def check(self, rate=SMALL_RATE):
        before = self.w.astype(float), self.c.astype(float)
        loss, *gradients, weight = self.expected(*before)
        assert self.train(0.0) == pytest.approx((loss, weight), 2e-5)
        self.train(rate)
        for old, new, gradient, rates in zip(
            before, (self.w, self.c), gradients, self.rates, strict=True
        ):
            assert_step_is_gradient(old, new, gradient * rates[: len(old), None], rate)


def assert_step_is_gradient(before, after, gradient, rate=SMALL_RATE):
    assert np.abs(gradient).max() > 0.01
    assert_allclose((before - after) / rate, gradient, atol=0.02 * np.abs(gradient).max())
    with_padding = np.lib.stride_tricks.as_strided(after, (len(after), after.strides[0] // 4))
    assert not with_padding[:, after.shape[1] :].any()


def random_problem(model, words, size, window, draws=0, rows=0, lengths=(1, 7, 2, 40, 1, 1, 4)):
    random = np.random.default_rng(size + draws)
    w, c = random.normal(size=(2, words + rows, size)) / size**0.25
    sentences = [random.integers(words, size=length) for length in lengths]
    drawn = random.integers(words, size=(400, draws)) if draws else None
    return Problem(model, sentences, window, *tables_holding(w=w, c=c), drawn, weight=0.5)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("words", "size", "window", "draws"),
    [
        (5, 3, 2, 5),
        (50, 1, 1, 1),
        (200, 100, 5, 10),
        (30, 33, 20, 7),
        (9, 300, 8, 2),
        (40, 17, 6, 25),
        (40, 170, 3, 4),
    ],
)
def test_negative_sampling_matches_the_reference(model, words, size, window, draws):
    random_problem(model, words, size, window, draws).check()


@pytest.mark.parametrize("model", MODELS)
def test_a_long_stretch_matches_the_reference(model):
    random_problem(model, 400, 9, 3, draws=3, lengths=(500, 3, 700)).check()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("draws", [0, 3])
@pytest.mark.parametrize(("words", "size"), [(2, 5), (24, 41), (450, 16)])
def test_hierarchical_softmax_matches_the_reference(model, words, size, draws):
    problem = random_problem(model, words, size, 4, draws, rows=words)
    counts = 2 ** np.arange(words)[::-1] if words < 50 else np.ones(words, int)  # deep, or wide
    problem.paths, problem.first_node = huffman_paths(counts), words
    problem.check()


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("draws", [0, 5], ids=["tree", "negatives"])
@pytest.mark.parametrize(("size", "window"), [(3, 1), (100, 5), (41, 12), (170, 3)])
def test_subwords_match_the_reference(model, draws, size, window):
    """A prediction takes the mean of all of its words' rows, and each row gets the whole step."""
    problem, random = random_problem(model, 30, size, window, draws, 50), np.random.default_rng(1)
    problem.ngrams = [random.integers(30, 80, n).tolist() for n in random.integers(12, size=30)]
    problem.paths = None if draws else huffman_paths(np.arange(30))
    problem.rates = list(random.uniform(0, 2, (2, 80)).astype(np.float32))
    problem.rates[0][:30] = 1  # a word's own rate would scale its n-grams' too
    problem.check()


@pytest.mark.parametrize("model", MODELS[:2])
def test_ngrams_move_at_the_rate_of_their_word(model):
    moves = []
    for rate in (1, 0.5):
        problem = random_problem(model, 10, 8, 2, draws=3, rows=10)
        problem.ngrams, before = [[10 + word] for word in range(10)], problem.w[10:].copy()
        problem.rates = [np.float32([rate] * 10 + [1] * 10), np.ones(20, np.float32)]
        problem.train(1e-3)
        moves.append(problem.w[10:] - before)
    assert_allclose(moves[1], moves[0] / 2, atol=0.02 * np.abs(moves[0]).max())


@pytest.mark.parametrize("model", MODELS)
def test_each_row_moves_at_its_own_rate_and_at_0_not_at_all(model):
    problem = random_problem(model, 20, 41, 4, draws=7)
    problem.rates = list(np.random.default_rng(0).integers(3, size=(2, 20)).astype(np.float32))
    old = np.array([problem.w, problem.c])
    problem.check()
    unchanged = (np.array([problem.w, problem.c]) == old).all(axis=2)
    assert unchanged[np.array(problem.rates) == 0].all()


@pytest.mark.parametrize("model", MODELS)
def test_all_negatives_move_the_inputs_but_only_the_first_move_themselves(model):
    problem, first = (random_problem(model, 60, 41, 4, draws=7) for _ in range(2))
    problem.moved, first.drawn, first.weight = 3, first.drawn[:, :3], first.weight * 7 / 3
    old = problem.w.astype(float), problem.c.astype(float)
    problem.train(SMALL_RATE)
    assert_step_is_gradient(old[0], problem.w, problem.expected(*old)[1])
    assert_step_is_gradient(old[1], problem.c, first.expected(*old)[2])


def test_resting_nodes_move_the_inputs_but_not_themselves():
    problem = random_problem("skipgram", 24, 41, 4)
    problem.paths, problem.rests = huffman_paths(np.ones(24, int)), np.int32([5])
    old = problem.w.astype(float), problem.c.astype(float)
    _, of_inputs, of_nodes, _ = problem.expected(*old)
    problem.train(SMALL_RATE)
    assert_step_is_gradient(old[0], problem.w, of_inputs)
    assert_step_is_gradient(old[1][5:], problem.c[5:], of_nodes[5:])
    assert np.array_equal(problem.c[:5], old[1][:5])


def test_cbow_draws_every_reach_equally_often():
    problem = random_problem("cbow-original", 20, 8, 1, draws=2, lengths=(ROUND,))
    losses = []
    for problem.window in (1, 2, 3):
        losses.append(problem.expected(problem.w.astype(float), problem.c.astype(float))[0])
    found = np.array([problem.train(0.0, fixed=False, key=key)[0] for key in range(600)])
    times = np.isclose(found[:, None], losses, rtol=2e-5).sum(axis=0)
    assert times.sum() == 600
    assert times.min() > 160


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("draws", [0, 7], ids=["tree", "negatives"])
def test_a_threads_own_rows_are_trained_in_place_of_the_tables(model, draws):
    plain, split = (random_problem(model, 20, 41, 4, draws) for _ in range(2))
    plain.paths = split.paths = None if draws else huffman_paths(np.arange(20))
    old, split.own = np.array([split.w, split.c]), [*tables_holding(w=split.w[:6], c=split.c[:6])]
    plain.train(0.1)
    split.train(0.1)
    assert np.array_equal(np.array([split.w, split.c])[:, :6], old[:, :6])
    joined = np.concatenate([split.own, [split.w[6:], split.c[6:]]], axis=1)
    assert np.array_equal(joined, [plain.w, plain.c])


@pytest.mark.parametrize("draws", [1, 10, 25])
def test_a_large_step_comes_from_the_old_values(draws):
    w, c = tables_holding(
        **dict(zip("wc", np.random.default_rng(0).normal(0, 0.2, (2, 40, 37)), strict=True))
    )
    Problem("skipgram", [range(6)], 5, w, c, [range(6, 6 + draws)]).check(rate=0.025)


def test_no_step_exceeds_the_cap():
    w, c = tables_holding(w=[(30, 40)], c=[(0, 0), (0, 0)])
    Problem("pairs", [[0]], 1, w, c, [[1]]).train(1e6)
    assert_allclose(c @ w[0] / 2500, np.array([1, -1]) * MOST_SHIFT / (2500 + LEAST_SQUARE), 1e-5)


def test_a_tied_matrix_gets_both_gradients():
    problem = random_problem("skipgram", 12, 20, 3, draws=4)
    problem.w *= 0.5
    problem.c, old = problem.w, problem.w.astype(float)
    problem.train(SMALL_RATE)
    gradient = reference.finite_differences(lambda: problem.expected(old, old)[0], old)
    assert_step_is_gradient(old, problem.w, gradient)


def test_the_reference_gradients_match_finite_differences():
    w, c = np.random.default_rng(0).normal(size=(2, 5, 3))
    cases = [([0], [1, 2, 2], [1, 0, 0]), ([1, 1, 4], [0, 3], [0, 1], [0.5, 2])]
    _, *gradients = reference.predictions(w, c, cases)
    for array, gradient in zip((w, c), gradients, strict=True):
        slope = reference.finite_differences(lambda: reference.predictions(w, c, cases)[0], array)
        assert_allclose(gradient, slope, atol=1e-7)


def test_the_worked_example():
    outputs = np.array([(0.5, 1), (-1, 0.5), (0.5, -0.5)])
    w, c = tables_holding(w=[(1, 0.5)], c=outputs)

    measured = Problem("pairs", [[0]], 1, w, c, [[1, 2]]).train(0.1)

    assert measured == pytest.approx((1.5261, 1), abs=1e-4)
    assert_allclose(((1, 0.5) - w[0]) * 10, (-0.1742, -0.3896), atol=1e-4)
    assert_allclose(
        (outputs - c) * 10, [(-0.2689, -0.1345), (0.3208, 0.1604), (0.5622, 0.2811)], atol=1e-4
    )


@pytest.mark.parametrize("score", [*np.linspace(-19, 19, 39), -1e6, 1e6, 0.01])
def test_the_sigmoid_and_the_loss_are_accurate_even_in_their_tails(score):
    w, c = tables_holding(w=[(1, 0)], c=[(0, 0), (score, 1)])
    loss, _ = Problem("pairs", [[0]], 1, w, c, [[1]]).train(0.1)
    assert -10 * w[0, 1] == pytest.approx(reference.sigmoid(np.clip(score, -50, 50)), 1e-4, 1e-9)
    assert loss == pytest.approx(np.log(2) + np.logaddexp(0, score), 1e-6, 2e-5)


def test_nan_reaches_the_loss():
    problem = random_problem("skipgram", 5, 4, 2, draws=2)
    problem.w[:] = np.nan
    assert np.isnan(problem.train(0.1)[0])


@pytest.mark.parametrize("seed", range(5))
def test_huffman_codes_are_shortest_and_their_chances_add_up_to_one(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 10 ** (seed * 3 + 1), size=50)  # in no order; some above 2^32
    starts, nodes = huffman_paths(counts)
    assert np.diff(starts) @ counts == reference.shortest_code_length(counts.tolist())
    left = random.random(49)
    chances = np.where(nodes >= 0, left[nodes], 1 - left[~nodes])
    assert np.multiply.reduceat(chances, starts[:-1]).sum() == pytest.approx(1)
