import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

from wv_cli.kernels.cbow import learn_cbow, new_streams
from wv_cli.kernels.objectives import GROUP, Plan, set_group_labels
from wv_cli.kernels.pairs import learn_pairs
from wv_cli.kernels.rows import NONE_FROZEN, Rows, frozen_rows
from wv_cli.kernels.skipgram import learn_skipgram
from wv_cli.kernels.subwords import Ngrams
from wv_cli.kernels.tile import MOST_INPUTS, aligned_zeros, new_tile
from wv_cli.kernels.windows import Windows
from wv_cli.models.huffman import NO_PATHS, huffman_paths
from wv_cli.models.learner import Shape, new_tables

# Small enough that updates within a run hardly meet, large enough to show in float32.
SMALL_RATE = 6e-5


def tables_holding(**arrays):
    tables = new_tables({name: Shape(*np.shape(array)) for name, array in arrays.items()})
    for name, array in arrays.items():
        tables[name][:] = array
    return tables.values()


def windows_of(sentences, window):
    bounds, begun = [], 0
    for sentence in sentences:
        end = begun + len(sentence)
        bounds += [(max(i - window, begun), min(i + window + 1, end)) for i in range(begun, end)]
        begun = end
    starts, stops = np.array(bounds, np.int32).T.copy()
    return Windows(np.concatenate(sentences).astype(np.int32), 0, starts, stops)


def run_kernel(
    model,
    w,
    c,
    windows,
    rate,
    negatives=None,
    paths=NO_PATHS,
    limits=(GROUP, MOST_INPUTS),
    ngrams=None,
    restart_every=8,
    frozen=NONE_FROZEN,
    own=(),
):
    group, most_inputs = limits
    row_bytes, size = w.strides[0], w.shape[1]
    if negatives is None:
        group, negatives, tile = 1, np.zeros((0, 0)), new_tile(2, len(c), size, frozen)
    else:
        tile = new_tile(1 << GROUP, GROUP + negatives.shape[1], size, frozen)
        set_group_labels(tile, negatives.shape[1])
    addresses = Rows(w.ctypes.data), Rows(c.ctypes.data)
    if own:
        addresses = [
            Rows(table.ctypes.data, copy.ctypes.data, len(copy))
            for table, copy in zip((w, c), own, strict=True)
        ]
    plan = Plan(*addresses, group, most_inputs, negatives.astype(np.int32), *paths, rate, rate, 1)
    centres = np.arange(len(windows.starts))
    window = int(max((centres - windows.starts).max(), (windows.stops - centres - 1).max()))
    if model == "skipgram":
        ring = aligned_zeros(1 << (2 * window + GROUP - 1).bit_length(), 2, row_bytes // 4)
        return learn_skipgram(windows, window, restart_every, ngrams, ring, plan, tile)
    if model == "pairs":
        return learn_pairs(np.roll(windows.words, 1), windows.words, plan, tile)
    streams, divide = new_streams(2 * window + 1, row_bytes), model == "cbow-corrected"
    return learn_cbow(windows, window, divide, restart_every, ngrams, streams, plan, tile)


def inputs_by_centre(model, windows):
    """For each centre, the lists of input rows that predict it."""
    for centre, (start, stop) in enumerate(zip(windows.starts, windows.stops, strict=True)):
        context = [windows.words[i] for i in range(start, stop) if i != centre]
        if model == "pairs":
            yield [[windows.words[centre - 1]]]
        else:
            yield [[word] for word in context] if model == "skipgram" else [context] * bool(context)


def assert_step_is_gradient(before, after, gradient):
    assert np.abs(gradient).max() > 0.01
    assert_allclose((before - after) / SMALL_RATE, gradient, atol=0.02 * np.abs(gradient).max())
    with_padding = np.lib.stride_tricks.as_strided(after, (len(after), after.strides[0] // 4))
    assert not with_padding[:, after.shape[1] :].any()


def random_problem(words, size, window, seed):
    random = np.random.default_rng(seed)
    w, c = tables_holding(
        w=random.normal(size=(words, size)) / size**0.25,
        c=random.normal(size=(words, size)) / size**0.25,
    )
    sentences = [random.integers(words, size=length) for length in (1, 7, 2, 40, 1, 1, 4)]
    return random, w, c, windows_of(sentences, window)


MODELS = ["skipgram", "cbow-original", "cbow-corrected", "pairs"]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("words", "size", "window", "count"),
    [(5, 3, 2, 5), (50, 1, 1, 1), (200, 100, 5, 5), (30, 33, 20, 7), (9, 300, 8, 2)]
    + [(40, 17, 3, count) for count in range(1, 26)],
)
def test_negative_sampling_matches_the_reference(model, words, size, window, count):
    random, w, c, windows = random_problem(words, size, window, seed=count)
    negatives = random.integers(words, size=(len(windows.words) // GROUP + 2, count))

    def group_of(centre):
        return centre % -(-len(windows.words) // GROUP) if "cbow" in model else centre // GROUP

    cases = [
        reference.against_noise(inputs, windows.words[centre], negatives[group_of(centre)])
        for centre, lists in enumerate(inputs_by_centre(model, windows))
        for inputs in lists
    ]
    loss, w_gradient, c_gradient = reference.predictions(w, c, cases, model != "cbow-original")
    old_w, old_c = w.astype(float), c.astype(float)

    assert run_kernel(model, w, c, windows, 0.0, negatives) == pytest.approx(
        (loss, len(cases)), 1e-5
    )
    run_kernel(model, w, c, windows, SMALL_RATE, negatives)
    assert_step_is_gradient(old_w, w, w_gradient)
    assert_step_is_gradient(old_c, c, c_gradient)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("words", "size"), [(2, 5), (5, 16), (24, 41)])
def test_hierarchical_softmax_matches_the_reference(model, words, size):
    _, w, nodes, windows = random_problem(words, size, 4, seed=words)
    paths = huffman_paths(2 ** np.arange(words)[::-1])  # the deepest tree there is
    cases = []
    for word, lists in zip(windows.words, inputs_by_centre(model, windows), strict=True):
        path = paths.nodes[paths.starts[word] : paths.starts[word + 1]]
        cases += [(inputs, np.where(path < 0, ~path, path), path >= 0) for inputs in lists]
    loss, w_gradient, gradient = reference.predictions(w, nodes, cases, model != "cbow-original")
    old_w, old_nodes = w.astype(float), nodes.astype(float)

    measured = run_kernel(model, w, nodes, windows, 0.0, paths=paths)
    assert measured == pytest.approx((loss, len(cases)), 1e-5)
    run_kernel(model, w, nodes, windows, SMALL_RATE, paths=paths)
    assert_step_is_gradient(old_w, w, w_gradient)
    assert_step_is_gradient(old_nodes, nodes, gradient)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("most_inputs", [2, 5, 16])
def test_smaller_steps_take_the_same_pairs(model, most_inputs):
    random, w, c, windows = random_problem(20, 9, 12, seed=2)
    negatives = random.integers(20, size=(len(windows.words) + 2, 6))
    cases = [
        reference.against_noise(inputs, windows.words[centre], negatives[centre])
        for centre, lists in enumerate(inputs_by_centre(model, windows))
        for inputs in lists
    ]
    loss, _, c_gradient = reference.predictions(w, c, cases)
    old_c = c.astype(float)
    measured = run_kernel(model, w, c, windows, SMALL_RATE, negatives, limits=(1, most_inputs))
    assert measured == pytest.approx((loss, len(cases)), 0.01)
    assert_step_is_gradient(old_c, c, c_gradient)


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("objective", ["negatives", "tree"])
@pytest.mark.parametrize(("size", "window"), [(3, 1), (100, 5), (41, 12)])
def test_subwords_match_the_reference(model, objective, size, window):
    """A prediction takes the mean of all of its words' rows, and each row gets the whole step."""
    words = 30
    random, rows, c, windows = random_problem(words + 50, size, window, seed=size)
    windows = windows._replace(words=windows.words % words)
    listed = [random.integers(50, size=n).tolist() for n in random.integers(12, size=words)]
    starts = np.cumsum([0, *map(len, listed)])
    ngrams = Ngrams(Rows(rows[words:].ctypes.data), starts, np.concatenate(listed).astype(np.int32))
    turns = -(-len(windows.words) // GROUP)
    negatives, paths = random.integers(words, size=(turns + 2, 5)), huffman_paths(np.arange(words))
    cases = []
    for centre, lists in enumerate(inputs_by_centre(model, windows)):
        word, group = windows.words[centre], centre % turns if "cbow" in model else centre // GROUP
        path = paths.nodes[paths.starts[word] : paths.starts[word + 1]]
        for inputs in lists:
            inputs = [row for w in inputs for row in (w, *(words + n for n in listed[w]))]
            by_tree = inputs, np.where(path < 0, ~path, path), path >= 0
            cases.append(
                by_tree
                if objective == "tree"
                else reference.against_noise(inputs, word, negatives[group])
            )
    loss, gradient, c_gradient = reference.predictions(rows, c, cases, model == "cbow-corrected")
    old, old_c = rows.astype(float), c.astype(float)
    options = {"paths": paths} if objective == "tree" else {"negatives": negatives}

    measured = run_kernel(model, rows, c, windows, 0.0, ngrams=ngrams, **options)
    assert measured == pytest.approx((loss, len(cases)), 1e-5)
    run_kernel(model, rows, c, windows, SMALL_RATE, ngrams=ngrams, **options)
    assert_step_is_gradient(old, rows, gradient)
    assert_step_is_gradient(old_c, c, c_gradient)


@pytest.mark.parametrize("model", MODELS)
def test_frozen_rows_teach_the_others_and_stay_as_they_are(model):
    random, w, c, windows = random_problem(20, 41, 4, seed=3)
    negatives, flags = random.integers(20, size=(30, 7)), random.random((2, 20)) < 0.5
    old, free = np.array([w, c]), list(tables_holding(w=w, c=c))
    run_kernel(model, *free, windows, SMALL_RATE, negatives)
    frozen = frozen_rows(flags)._replace(tables_at=np.array([w.ctypes.data, c.ctypes.data]))
    run_kernel(model, w, c, windows, SMALL_RATE, negatives, frozen=frozen)
    steps, free_steps = np.array([w, c]) - old, np.array(free) - old
    assert not steps[flags].any()
    assert_allclose(steps[~flags], free_steps[~flags], atol=0.02 * np.abs(free_steps).max())


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("objective", ["negatives", "tree"])
def test_a_threads_own_rows_are_trained_in_place_of_the_tables(model, objective):
    random, w, c, windows = random_problem(20, 41, 4, seed=3)
    options = {"negatives": random.integers(20, size=(30, 7))}
    options = {"paths": huffman_paths(np.arange(20))} if objective == "tree" else options
    old, plain = np.array([w, c]), list(tables_holding(w=w, c=c))
    own = list(tables_holding(w=w[:6], c=c[:6]))
    run_kernel(model, *plain, windows, 0.1, **options)
    run_kernel(model, w, c, windows, 0.1, own=own, **options)
    assert np.array_equal(np.array([w, c])[:, :6], old[:, :6])
    assert np.array_equal(np.concatenate([own, [w[6:], c[6:]]], axis=1), plain)


@pytest.mark.parametrize("model", MODELS[:2])
def test_frozen_ngrams_stay_as_they_are(model):
    random, rows, c, windows = random_problem(30, 20, 3, seed=1)
    windows = windows._replace(words=windows.words % 10)
    ngrams = Ngrams(Rows(rows[10:].ctypes.data), np.arange(0, 22, 2), np.arange(20, dtype=np.int32))
    flags, old = np.arange(30) % 3 == 0, rows.copy()
    frozen = frozen_rows([flags])._replace(tables_at=np.array([rows.ctypes.data]))
    negatives = random.integers(10, size=(30, 5))
    run_kernel(model, rows, c, windows, 0.01, negatives, ngrams=ngrams, frozen=frozen)
    assert ((rows == old).all(axis=1) == flags).all()


@pytest.mark.parametrize("count", [1, 5, 6, 25])
def test_a_large_step_comes_from_the_old_values_in_every_panel(count):
    _, w, c, _ = random_problem(30, 37, 1, seed=count)
    windows = Windows(np.arange(4, dtype=np.int32), 0, *np.array([[0], [4]], np.int32))
    negatives = np.tile(np.arange(4, 4 + count), (2, 1))
    cases = [reference.against_noise([word], 0, negatives[0]) for word in (1, 2, 3)]
    _, w_gradient, c_gradient = reference.predictions(w, c, cases)
    expected_w, expected_c = w - w_gradient, c - c_gradient
    run_kernel("skipgram", w, c, windows, 1.0, negatives)
    assert_allclose(w, expected_w, atol=1e-3)
    assert_allclose(c, expected_c, atol=1e-3)


def test_a_tied_matrix_gets_both_gradients():
    random, w, _, windows = random_problem(12, 20, 3, seed=1)
    w *= 0.5
    negatives = random.integers(12, size=(30, 4))
    cases = [
        reference.against_noise(inputs, windows.words[centre], negatives[centre // GROUP])
        for centre, lists in enumerate(inputs_by_centre("skipgram", windows))
        for inputs in lists
    ]
    old = w.astype(float)
    run_kernel("skipgram", w, w, windows, SMALL_RATE, negatives)
    gradient = reference.finite_differences(lambda: reference.predictions(old, old, cases)[0], old)
    assert_step_is_gradient(old, w, gradient)


def test_the_reference_gradients_match_finite_differences():
    w, c = np.random.default_rng(0).normal(size=(2, 5, 3))
    cases = [([0], [1, 2, 2], [1, 0, 0]), ([1, 1, 4], [0, 3], [0, 1])]
    _, *gradients = reference.predictions(w, c, cases)
    for array, gradient in zip((w, c), gradients, strict=True):
        slope = reference.finite_differences(lambda: reference.predictions(w, c, cases)[0], array)
        assert_allclose(gradient, slope, atol=1e-7)


@pytest.mark.parametrize(
    ("model", "contexts", "expected"),
    [
        ("skipgram", 1, (-0.1742, -0.3896)),
        ("cbow-original", 2, (-0.1742, -0.3896)),
        ("cbow-corrected", 2, (-0.0871, -0.1948)),
    ],
)
def test_the_worked_example(model, contexts, expected):
    outputs = np.array([(0.5, 1), (-1, 0.5), (0.5, -0.5)])
    w, c = tables_holding(w=[(1, 0.5)] * 3, c=outputs)
    one_window = np.array([[0], [1 + contexts]], np.int32)
    windows = Windows(np.arange(3, dtype=np.int32), 0, *one_window)

    loss, measured = run_kernel(model, w, c, windows, 1.0, np.array([[1, 2], [1, 2]]))

    assert (loss, measured) == pytest.approx((1.5261, 1), abs=1e-4)
    assert_allclose((1, 0.5) - w[1], expected, atol=1e-4)
    assert_allclose(
        outputs - c, [(-0.2689, -0.1345), (0.3208, 0.1604), (0.5622, 0.2811)], atol=1e-4
    )


@pytest.mark.parametrize("score", [*np.linspace(-19, 19, 39), -1e6, 1e6, 0.01])
def test_the_sigmoid_is_accurate_even_in_its_tails(score):
    w, c = tables_holding(w=[(score, 0), (0, 0)], c=[(0, 0), (1, 1)])
    windows = Windows(np.array([0], np.int32), 0, *np.zeros((2, 1), np.int32))
    run_kernel("pairs", w, c, windows, 1.0, np.array([[1], [1]]))
    assert -w[0, 1] == pytest.approx(reference.sigmoid(np.clip(score, -50, 50)), 1e-4, 1e-9)


def test_nan_reaches_the_loss():
    random, w, c, windows = random_problem(5, 4, 2, seed=0)
    w[:] = np.nan
    assert np.isnan(run_kernel("skipgram", w, c, windows, 0.1, random.integers(5, size=(30, 2)))[0])


@pytest.mark.parametrize("seed", range(5))
def test_huffman_codes_are_shortest_and_their_chances_add_up_to_one(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 10 ** (seed * 3 + 1), size=50)  # in no order; some above 2^32
    starts, nodes = huffman_paths(counts)
    assert np.diff(starts) @ counts == reference.shortest_code_length(counts.tolist())
    left = random.random(49)
    chances = np.where(nodes >= 0, left[nodes], 1 - left[~nodes])
    assert np.multiply.reduceat(chances, starts[:-1]).sum() == pytest.approx(1)
