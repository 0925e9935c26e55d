import numpy as np
import pytest

from wv_cli.models.tables import Shape, address_of, new_tables


@pytest.mark.parametrize(
    "spoil", [np.copy, np.transpose, lambda t: t[1:], lambda t: t.view(np.int32)]
)
def test_only_a_whole_padded_table_becomes_an_address(spoil):
    table = new_tables({"w": Shape(5, 5)})["w"]
    assert address_of(table, 5, 5) == table.ctypes.data
    with pytest.raises(TypeError, match="padded float32 rows"):
        address_of(spoil(table), 5, 5)
