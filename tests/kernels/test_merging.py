import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

from wv_cli.training.merging import Replica, merge_rows
from wv_cli.training.tables import copy_of, new_tables
from wv_cli.training.team import Team


def replicas_of(base, workers):
    tables = new_tables({"w": base.shape})
    tables["w"][:] = base
    copies = [copy_of(tables)["w"] for _ in range(workers)]
    return copies, [Replica(copy, worker, workers) for worker, copy in enumerate(copies)]


@pytest.mark.parametrize(("workers", "rows", "size"), [(2, 9, 3), (5, 3, 17), (3, 4000, 300)])
def test_merges_follow_the_overlap_rule(workers, rows, size):
    random = np.random.default_rng(workers)
    copies, replicas = replicas_of(random.normal(size=(rows, size)), workers)
    for _ in range(2):
        base, common = copies[0].astype(float), random.normal(size=(rows, size))
        for copy in copies:
            touched = random.random((rows, 1)) < 0.6
            copy += touched * (common * random.normal() + random.normal(size=(rows, size)))
        expected = reference.overlap_rule(base, copies)
        merge_rows(replicas, rows, copies[0].strides[0], Team(), map)
        assert_allclose(copies[0], expected, atol=1e-4)
        assert all(np.array_equal(copy, copies[0]) for copy in copies)


def test_equal_changes_are_averaged_and_unrelated_ones_summed():
    (first, second), replicas = replicas_of(np.zeros((3, 2)), 2)
    first[:2], second[:2] = [(1, 0), (1, 0)], [(1, 0), (0, 1)]
    assert [len(parcel.rows) for parcel in replicas[0].changes(range(2, 3))] == [0, 0]
    merge_rows(replicas, 3, first.strides[0], Team(), map)
    assert_array_equal(second, [(1, 0), (1, 1), (0, 0)])


def test_rows_that_wait_for_a_later_merge_keep_their_changes():
    (first, second), replicas = replicas_of(np.zeros((4, 1)), 2)
    first[:] = 1
    merge_rows(replicas, 2, first.strides[0], Team(), map)
    assert second.ravel().tolist() == [1, 1, 0, 0]
    merge_rows(replicas, 4, first.strides[0], Team(), map)
    assert second.ravel().tolist() == [1, 1, 1, 1]
