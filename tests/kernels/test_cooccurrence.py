"""The counter against a dictionary of pairs, cut into batches and tasks of many sizes."""

from collections import Counter

import numpy as np
import pytest
from count_references import cooccurrences, random_sentences
from samples import encoded, pair_rows

from wv_cli.counts import cooccurrence as counter
from wv_cli.counts.cells import list_cells
from wv_cli.counts.cooccurrence import count_cooccurrences

PLENTY = 1 << 30


def count(data, window=5, distance="flat", memory=PLENTY, threads=1):
    return count_cooccurrences(
        data, window=window, distance=distance, memory=memory, threads=threads
    )


def cells_of(matrix, data):
    names = data.vocabulary.words, data.contexts.words
    return {
        (w, c): value for w, c, value in list_cells(matrix.bands(size=500), *names, whole=False)
    }


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(counter, "_SMALLEST_BATCH", 50)
    monkeypatch.setattr(counter, "_LARGEST_BATCH", 300)
    monkeypatch.setattr(counter, "_TERMS_PER_TASK", 700)


@pytest.mark.parametrize("distance", ["flat", "harmonic"])
@pytest.mark.parametrize(("window", "longest"), [(1, 3), (3, 12), (10, 400), (10**6, 70)])
def test_counts_match_the_reference_across_batch_edges(small_batches, distance, window, longest):
    sentences = random_sentences(200, 4000 // longest, longest)
    corpus = encoded(sentences)
    expected = cooccurrences(sentences, window, harmonic=distance == "harmonic")
    found = cells_of(count(corpus, window, distance, threads=2), corpus)
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[pair] for pair in expected], [*expected.values()], 1e-12)


def test_columns_are_in_order_in_a_wide_vocabulary():
    words = [f"w{number}" for number in range(10_000)]
    sentences = [words, *(["hub", word] for word in reversed(words))]
    corpus = encoded(sentences)
    matrix = count(corpus, 2)
    assert cells_of(matrix, corpus) == cooccurrences(sentences, 2)
    for band in matrix.bands():
        places = band.by_cell(np.arange(matrix.shape[0])) * matrix.shape[1] + band.cells["column"]
        assert (np.diff(places) > 0).all()


def listed_rows(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        (f"w{word}", f"c{context}", 10 ** random.uniform(-9, 9))
        for word, context in random.integers(40, size=(4000, 2))
    ]
    path = tmp_path / "rows.tsv"
    path.write_text("".join(f"{word}\t{context}\t{value}\n" for word, context, value in rows))
    return rows, pair_rows(path)


def test_repeated_rows_are_summed(small_batches, tmp_path):
    rows, data = listed_rows(tmp_path)
    expected = Counter()
    for word, context, value in rows:
        expected[word, context] += value
    assert cells_of(count(data), data) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("listed", [False, True])
def test_threads_and_memory_change_no_bit(small_batches, tmp_path, listed):
    data = listed_rows(tmp_path)[1] if listed else encoded(random_sentences(600, 700))
    expected = list(cells_of(count(data, 7, "harmonic"), data).items())
    for threads, memory in [(1, 1), (2, 5000), (8, 20_000), (3, PLENTY)]:
        assert list(cells_of(count(data, 7, "harmonic", memory, threads), data).items()) == expected


@pytest.mark.parametrize("memory", [1, 10_000, PLENTY])
def test_cells_in_memory_keep_to_the_budget_and_are_freed_when_taken(small_batches, memory):
    matrix = count(encoded(random_sentences(600, 700)), memory=memory, threads=2)
    held = sum(piece.held.nbytes for piece in matrix._pieces if piece.held is not None)
    assert held == memory - matrix._budget.left <= memory
    assert (held == 12 * len(matrix)) == (memory == PLENTY)
    assert sum(len(band.cells) for band in matrix.bands(take=True, size=333)) == len(matrix)
    assert matrix._budget.left == memory


def test_a_count_past_float32_stays_exact():
    corpus = encoded([["a"] * 100_001])
    assert cells_of(count(corpus, 100), corpus) == {("a", "a"): 2 * (100 * 100_001 - 5050)}
