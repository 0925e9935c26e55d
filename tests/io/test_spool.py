import numpy as np
import pytest

from wv_cli.io.spool import Spool
from wv_cli.runtime.errors import DataError


def test_a_short_read_is_an_error():
    spool = Spool(None)
    spool.append(np.arange(9))
    spool._file.truncate(20)
    assert spool.read(0, 5).tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(DataError, match="lost its end"):
        spool.read(0, 6)
