import queue
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

from wv_cli.models.learner import copy_of
from wv_cli.runtime.workers import Ranks
from wv_cli.training.parallel.replicas import MergedTable


class Rank(Ranks):
    """A thread that stands in for a process."""

    def __init__(self, rank, mail):
        self.rank, self.size, self._mail = rank, len(mail), mail

    def exchange(self, items):
        for boxes, item in zip(self._mail, items, strict=True):
            boxes[self.rank].put(item)
        return [box.get(timeout=200) for box in self._mail[self.rank]]

    def gather(self, item):
        return self.exchange([item] * self.size)


def workers_with(base, workers, as_ranks):
    """The workers' copies, and a function that merges their first rows."""
    copies = [copy_of(base) for _ in range(workers)]
    mail = [[queue.Queue() for _ in copies] for _ in copies]
    tables = [MergedTable([copy], Rank(rank, mail)) for rank, copy in enumerate(copies)]
    tables = tables if as_ranks else [MergedTable(copies, Ranks())]

    def merge(rows):
        with ThreadPoolExecutor(workers) as pool:
            return list(
                pool.map(lambda t: sum(t.merge(*batch) for batch in t.batches(rows)), tables)
            )

    return copies, merge


@pytest.mark.parametrize("as_ranks", [False, True])
@pytest.mark.parametrize(("workers", "rows", "size"), [(2, 9, 3), (5, 3, 17), (3, 4000, 300)])
def test_merges_follow_the_overlap_rule(workers, rows, size, as_ranks):
    random = np.random.default_rng(workers)
    copies, merge = workers_with(random.normal(size=(rows, size)), workers, as_ranks)
    for _ in range(2):
        base, common = copies[0].astype(float), random.normal(size=(rows, size))
        for copy in copies:
            touched = random.random((rows, 1)) < 0.6
            copy += touched * (common * random.normal() + random.normal(size=(rows, size)))
        expected = reference.overlap_rule(base, copies)
        merge(rows)
        assert_allclose(copies[0], expected, atol=1e-4)
        assert all(np.array_equal(copy, copies[0]) for copy in copies)


def test_equal_changes_are_averaged_and_unrelated_ones_summed():
    (first, second), merge = workers_with(np.zeros((3, 2)), 2, as_ranks=False)
    first[:2], second[:2] = [(1, 0), (1, 0)], [(1, 0), (0, 1)]
    merge(3)
    assert_array_equal(second, [(1, 0), (1, 1), (0, 0)])


def test_only_rows_that_changed_are_sent():
    (first, _), merge = workers_with(np.zeros((1000, 16)), 2, as_ranks=True)
    assert merge(1000) == [0, 0]
    first[999] = 1
    assert merge(1000) == [4 + 16 * 4 + 4] * 2  # to its owner, and back


def test_rows_that_wait_for_a_later_merge_keep_their_changes():
    (first, second), merge = workers_with(np.zeros((4, 1)), 2, as_ranks=False)
    first[:] = 1
    merge(2)
    assert second.ravel().tolist() == [1, 1, 0, 0]
    merge(4)
    assert second.ravel().tolist() == [1, 1, 1, 1]
