import numpy as np
import pytest

from wv_cli.models.learner import Shape, new_tables, table_address


@pytest.mark.parametrize(
    "spoil", [np.copy, np.transpose, lambda t: t[1:], lambda t: t.view(np.int32)]
)
def test_only_a_whole_padded_table_becomes_an_address(spoil):
    table = new_tables({"w": Shape(5, 5)})["w"]
    assert table_address(table, 5, 5) == table.ctypes.data
    with pytest.raises(TypeError, match="padded float32 rows"):
        table_address(spoil(table), 5, 5)
